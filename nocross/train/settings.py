"""Every setting of a run: one schema for each algorithm.

The manual's page of settings is built from the defaults and the docstrings here. How the settings
that a user leaves out follow those that are given is in `derived_settings.py`.
"""

import os
import re
import unicodedata
from decimal import Decimal, InvalidOperation
from math import isfinite
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    PlainSerializer,
    ValidationInfo,
    field_validator,
    model_validator,
)

from nocross.agents.make_agent import is_engine_spec
from nocross.agents.players import player_name
from nocross.arena.jobs import MAX_GAMES
from nocross.game.rules import Rules
from nocross.inference.design import SIZES, Design, new_design
from nocross.search.self_play.settings import RANGES, SelfPlaySettings, TrainingDefaults
from nocross.train.derived_settings import derived_values
from nocross.train.presets import layered, preset_named

BUDGET = ("steps", "minutes")
OPPONENTS = ("baseline", "strength_opponent")

_VERBATIM = ("init", *OPPONENTS)  # these may be paths, in which case and spaces matter
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
_MAX_EXPONENT = 400  # a number beyond it would take long to turn into an int


def _stored_player(player: Any) -> Any:
    """What runs a program or the user's code is stored only as a name, for people to read."""
    is_plain = isinstance(player, str) and not is_engine_spec(player)
    return player if is_plain else {"own": player_name(player)}


def _checked_player(player: Any) -> Any:
    """Refuse what is no player, and turn a path into text."""
    try:
        name = player_name(player)
    except TypeError as error:
        raise ValueError(error) from None
    return name if isinstance(player, os.PathLike) else player


def _between(least: float, most: float) -> Any:
    """Return the constraint for a range that includes its ends."""
    return Field(ge=least, le=most if isfinite(most) else None)


def _as_in_self_play(name: str) -> Any:
    """Return the constraint for a setting that datasets have too."""
    return _between(*RANGES[name])


def _number_or_word(text: str) -> Decimal | str | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None if text == "none" else text
    return number if abs(number.adjusted()) < _MAX_EXPONENT else text


Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, _between(0, 1)]
Width = Annotated[int, _between(*SIZES["width"])]
Blocks = Annotated[int, _between(*SIZES["blocks"])]
Envs = Annotated[int, _between(1, 65536)]
GateGames = Annotated[int, _between(10, MAX_GAMES)]
RandomStarts = Annotated[float, _as_in_self_play("random_starts")]
EndgameStarts = Annotated[float, _as_in_self_play("endgame_starts")]
AnyPlayer = Annotated[Any, AfterValidator(_checked_player), PlainSerializer(_stored_player)]


class Settings(BaseModel):
    """What `PpoConfig` and `AlphaZeroConfig` both have, with the `quick` preset's defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    preset: str = "quick"
    """The preset supplies the value of every setting that you leave out."""
    algorithm: Literal["ppo", "alphazero"] = "ppo"
    """The learning algorithm follows from the preset, so you need not set it."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Every random draw of the run follows from this number. With a budget in steps, the same seed
    gives the same weights again on the same machine."""
    steps: Count | None = 81_920
    """The run ends after this many steps, rounded up to a whole update. For PPO, a step is one move
    by the learner in one game."""
    minutes: Positive | None = None
    """The run ends after this many minutes of training. Setting `steps` or `minutes` replaces the
    preset's budget. If you set both, the run ends as soon as either is spent."""
    init: str | None = None
    """The run fine-tunes this model, which may be a run, a group, a model zip, an ONNX file or a
    shipped model. The model's rules, network and reward carry over. Unless you set them,
    `learning_rate` is a tenth of the preset's, and `ent_coef` starts at `final_ent_coef`."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    """The network learns on this device: `cpu`, `cuda`, `cuda:N` or `mps`. With `auto`, the run
    times the network on each device, and takes the fastest."""
    threads: Annotated[int, _between(0, 1024)] = 1
    """The run keeps this many cores busy. With 0 it takes all of them, and the runs of a group
    share them out. The number changes the trained weights only with a network of your own, a dense
    head, the `relative` encoding or AlphaZero."""

    n: int = Rules.n
    """The board has this many points on each side."""
    m: float = Rules.m
    """A player gains this much energy before each of their segments."""
    alpha: float = Rules.alpha
    """A player keeps this share of their unspent energy from one turn to the next."""
    Emax: float = Rules.Emax
    """A player's energy never rises above this."""

    encoding: Literal["flat", "planes", "compact", "relative"] = "planes"
    """The network sees each position in this form. Only PPO takes `relative`."""
    width: Width = 32
    """Each hidden layer of the network has this many units."""
    blocks: Blocks = 1
    """Each move's features pass through this many hidden layers after the first."""
    filters: int | None = 0
    """On `planes` and `compact`, a convolutional branch with this many filters looks at the board
    around the pen. With 0 there is no such branch. None means 8 on `planes`, and 0 on `compact`."""
    dense_head: bool = False
    """If true, the network has an output with weights of its own for each point, as in the `large`
    preset. It is only for the `flat` encoding, and ties the network to one size of board."""

    random_starts: RandomStarts = 0.02
    """This share of the games begins at a random start point."""
    endgame_starts: EndgameStarts = 0.98
    """This share of the games begins up to 12 plies before the end of a random game without
    blunders. In the games that neither share takes, the policy picks the start. A whole game is ten
    times as long as an endgame, so a few of them give many steps. If you set only one of the two
    shares, the other shrinks to fit."""

    n_envs: Envs = 256
    """This many games are played side by side."""
    batch_size: Annotated[int, Field(ge=2)] = 256
    """One step of the optimizer learns from at most this many positions."""
    learning_rate: Positive = 1e-2
    """The learning rate starts here, and falls in a straight line over the budget."""
    final_learning_rate: NotNegative = 1e-4
    """The learning rate ends here. Unless you set it, it keeps the preset's ratio to
    `learning_rate`."""
    optimizer: Literal["adam", "soap"] = "soap"
    """This optimizer updates the weights. A step of `soap` takes longer than one of `adam`, and
    learns more."""
    vf_coef: NotNegative = 1.5
    """The value's loss is multiplied by this before it is added to the policy's."""
    max_grad_norm: Positive = 0.8
    """A gradient that is longer than this is scaled down to this length."""

    gate_every: Count | None = None
    """A gate is played after every so many steps, and at the end. It is a match that decides
    whether the newest weights replace the best so far. None means after each quarter of the
    budget."""
    gate_games: GateGames = 30
    """A gate has this many games. With `init` it has 400 unless you set it."""
    strength_opponent: AnyPlayer = "lookahead:2"
    """The learning curve shows the win rate against this fixed opponent, which may be any
    player."""
    strength_every: Count | None = None
    """The fixed opponent is played at the start and at each gate. If you set this, it is also
    played after every so many steps."""
    strength_games: Annotated[int, _between(2, MAX_GAMES)] = 60
    """A match against the fixed opponent has this many games."""
    strength_simulations: Annotated[int, _between(0, 10_000)] = 0
    """In gates and against the fixed opponent, the network searches with this many simulations a
    move. With 0 it plays without search. AlphaZero's gates have at least 16."""
    report_games: Annotated[int, _between(2, 100_000)] = 100
    """At the end, the policy is rated for its model card in about this many games of the
    benchmark."""
    checkpoint_every: Count = 100_000
    """After every so many steps the run saves a checkpoint, from which it can resume."""
    keep_snapshots: bool = False
    """If true, the model at each point of the learning curve is kept in `snapshots/`, so that
    `rate` can rate them all."""

    @property
    def rules(self) -> Rules:
        """The game that `n`, `m`, `alpha` and `Emax` describe."""
        return Rules(self.n, self.m, self.alpha, self.Emax)

    @property
    def design(self) -> Design:
        """The network of ours that the encoding and the sizes describe."""
        return new_design(self.encoding, self.width, self.blocks, self.filters, self.dense_head)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        """Accept words in any case and numbers in any spelling, but never True for 1."""
        name = info.field_name or ""
        if name == "init" and isinstance(value, os.PathLike):
            return os.fspath(value)
        if name in _VERBATIM or not isinstance(value, str | bool | float | Decimal):
            return value
        text = unicodedata.normalize("NFKC", str(value)).strip().lower()
        if _THOUSANDS_OR_DECIMALS.fullmatch(text) and cls._takes_whole_numbers(name):
            as_thousands = text.replace(".", "")
            as_decimals = text.split(".")[0]
            raise ValueError(f"{text} could be {as_thousands} or {as_decimals}")
        return _number_or_word(text)

    @classmethod
    def _takes_whole_numbers(cls, name: str) -> bool:
        return "int" in str(cls.model_fields[name].annotation)

    @model_validator(mode="wrap")
    @classmethod
    def _fill_in(
        cls, given: Any, parse: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        """Make the settings from layers of values, each of which goes over those before it.

        The layers are the defaults, the preset, what the preset changes for a budget this large,
        a parent model's settings, which come as pydantic's context, and what was given.
        """
        if not isinstance(given, dict):
            return parse(given)
        defaults = {name: field.default for name, field in cls.model_fields.items()}
        preset_name = given.get("preset", defaults["preset"])
        preset = preset_named(preset_name)
        if preset.algorithm != defaults["algorithm"]:
            raise ValueError(f"{preset_name} is not a preset of {defaults['algorithm']}")
        inherited = info.context or {}

        usual = layered(defaults, preset.settings, inherited)
        parsed = parse(layered(usual, given))
        if scale := preset.scale_for(parsed.steps, parsed.minutes):
            usual = layered(defaults, preset.settings, scale.settings, inherited)
            parsed = parse(layered(usual, given))

        settings = parse(derived_values(dict(parsed), given.keys(), usual))
        # Pydantic was handed every value, and would report them all as set by the user.
        settings.model_fields_set.intersection_update(given)
        return settings


class PpoConfig(Settings):
    """The settings of self-play with PPO, as keywords. What you leave out comes from `preset`.

    The manual's page of training settings explains each one.

    Raises:
        ValueError: If a setting is unknown or out of range, or two cannot go together.

    Examples:
        >>> from nocross.train import PpoConfig
        >>> config = PpoConfig(n=6, learning_rate=1e-3)
        >>> config.final_learning_rate
        1e-05
    """

    algorithm: Literal["ppo"] = "ppo"
    reward: Literal["shaped", "sparse"] = "sparse"
    """The `sparse` reward pays only for the result, so the value learns to estimate that. The
    `shaped` one also pays for pressure and kills, and charges for blunders. Unless you set it, it
    is `shaped` if you give `reward_weights`, or the `flat` or `relative` encoding with no
    `tactics_coef`, since those would learn slowly."""
    reward_weights: dict[str, float] | None = None
    """These weights, by term, replace those of the shaped reward. A term that you leave out has its
    weight in the env with both seats. On `flat` and `relative` it has its weight against an
    opponent, where a missed kill costs nothing."""
    pressure_bonus: Annotated[float, _between(0, 0.5)] = 0.05
    """With the `sparse` reward, a move's `pressure` times this is added to its advantage. That soon
    teaches the policy to save energy, and leaves the value an estimate of the result."""
    tactics_coef: NotNegative = 0.8
    """This is the weight of a further loss that teaches exact tactics: to take a proven win, and to
    avoid a proven loss. It judges all of a position's moves, where a reward judges only the one
    that was played."""
    tactics_plies: Annotated[int, _between(2, 6)] = 6
    """The proofs for that loss look this many plies ahead. With 2 they see kills and blunders."""
    mixed_precision: bool = False
    """If true, nocross's own networks multiply in bfloat16 while they learn, where the processor
    has instructions for that. It is faster, and the weights stay float32."""
    baseline: AnyPlayer = "tactics"
    """The learner plays some of its games against this opponent, which may be any player."""
    baseline_share: Share = 0.7
    """This share of the envs plays the baseline. It is a half if you name a `baseline` and leave
    this out. At 1, the gates judge each model by its games against the baseline."""
    pool_size: Annotated[int, _between(1, 100)] = 8
    """The pool keeps this many earlier best models as opponents."""
    pool_share: Share = 0.0
    """This share of the envs plays a model from the pool. It is a quarter if you set `pool_size`
    and leave this out."""
    n_steps: Count = 16
    """Each env makes this many steps between two updates. Together they are called a rollout."""
    n_epochs: Count = 2
    """An update makes this many passes over its rollout."""
    ent_coef: NotNegative = 0.01
    """The weight of the policy's entropy, which keeps it exploring, starts here. It falls in a
    straight line over the budget."""
    final_ent_coef: NotNegative = 0.002
    """The weight of the entropy ends here. Unless you set it, it keeps the preset's ratio to
    `ent_coef`."""
    clip_range: Positive = 0.2
    """An update gains nothing by changing a move's probability by more than this share of what it
    was."""
    target_kl: Positive | None = None
    """An update ends early once the policy's KL divergence from the one that played the rollout
    passes 1.5 times this. With None it never does."""
    gamma: Share = 0.99
    """A reward is discounted by this factor for each step that it lies ahead."""
    gae_lambda: Share = 0.7
    """This decides how far ahead a move's advantage looks. With 0 it relies on the value of the
    next position, and with 1 on the rewards that really followed."""


class AlphaZeroConfig(Settings):
    """The settings of self-play with search, as keywords, with the `alphazero` preset's defaults.

    The manual's page of training settings explains each one.

    Raises:
        ValueError: If a setting is unknown or out of range, or two cannot go together.

    Examples:
        >>> from nocross.train import AlphaZeroConfig
        >>> AlphaZeroConfig(simulations=64).quick_simulations
        6
    """

    preset: str = "alphazero"
    algorithm: Literal["alphazero"] = "alphazero"
    steps: Count | None = 80_000
    """A step is one position added to the replay window."""
    encoding: Literal["flat", "planes", "compact"] = "compact"
    width: Width = 32
    blocks: Blocks = 2
    filters: int | None = None
    random_starts: RandomStarts = TrainingDefaults.random_starts
    endgame_starts: EndgameStarts = TrainingDefaults.endgame_starts
    n_envs: Envs = 16
    """A worker is handed this many games at a time."""
    learning_rate: Positive = 4e-3
    optimizer: Literal["adam", "soap"] = "adam"
    vf_coef: NotNegative = 3.0
    strength_opponent: AnyPlayer = "lookahead:4"
    max_grad_norm: Positive = 2.0
    checkpoint_every: Count = 10_000
    gate_games: GateGames = 100

    simulations: Annotated[int, _as_in_self_play("simulations")] = TrainingDefaults.simulations
    """The full search for a move has this many simulations."""
    quick_simulations: Annotated[int, Field(ge=0)] = 12
    """If this is above 0, a move gets only so many simulations at first. It gets the full search,
    and is learnt from, if the quick one gives a chance outside 45% to 55%, if it is a game's first,
    or else one time in 25. A position that the quick search proves is learnt from too, unless it
    ends within four plies. Unless you set it, it keeps its ratio to `simulations`."""
    prover_nodes: Annotated[int, _between(0, 100_000)] = 0
    """The exact prover may visit this many nodes for each move. Its proofs become exact targets."""
    prior_temperature: Annotated[float, _as_in_self_play("prior_temperature")] = (
        SelfPlaySettings.prior_temperature
    )
    """The search divides the network's logits by this. Above 1, it keeps the policy from growing
    too sure of itself."""
    final_temperature: Annotated[float, _as_in_self_play("final_temperature")] = (
        SelfPlaySettings.final_temperature
    )
    """Each move is drawn from the search's policy, with a temperature that falls from 1 to this
    over a game's first `n` plies. A lower temperature favours the best move more."""
    random_plies: Annotated[int, _as_in_self_play("random_plies")] = TrainingDefaults.random_plies
    """A random start point is followed by up to this many random segments without blunders."""
    restarts: Annotated[float, _as_in_self_play("restarts")] = SelfPlaySettings.restarts
    """This share of the games replays the end of the game before. It begins 1 to 8 plies before the
    point from which that game's search had a proof at every move."""
    generation_games: Annotated[int, _between(1, 1_000_000)] = 128
    """This many games, called a generation, are played between two updates. Each `n_envs` of them
    keep one worker busy."""
    window: Annotated[int, _between(1, 1000)] = 8
    """The network learns from the positions of this many of the latest generations, which are
    called the replay window."""
    replays: Annotated[float, Field(gt=0, le=100)] = 3.0
    """On average, each position is learnt from this many times."""
    value_lambda: Annotated[float, _as_in_self_play("value_lambda")] = SelfPlaySettings.value_lambda
    """The value's target blends the search's value with what came later in the game. With 0 it is
    the search's value alone, and with 1 the game's result alone."""
    overlap: bool = True
    """If true, the workers play the next generation while the network learns from this one."""


SCHEMAS: dict[str, type[Settings]] = {"ppo": PpoConfig, "alphazero": AlphaZeroConfig}
