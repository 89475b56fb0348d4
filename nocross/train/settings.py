"""Every setting of a run: one schema for each algorithm."""

import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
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
from nocross.encoding.rewards import TERMS, term_weights
from nocross.encoding.rows import BOARDS
from nocross.game.rules import Rules
from nocross.inference.design import SIZES, Design, new_design
from nocross.train.presets import layered, preset_named

BUDGET = ("steps", "minutes")
OPPONENTS = ("baseline", "strength_opponent")
FINE_TUNING = 0.1  # of the learning rate, since a trained model has much to lose

_VERBATIM = ("init", *OPPONENTS)
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")


def _stored_player(player: Any) -> Any:
    """What runs a program or the user's code is stored only as a name, for people to read."""
    is_plain = isinstance(player, str) and not is_engine_spec(player)
    return player if is_plain else {"own": player_name(player)}


def _checked_player(player: Any) -> Any:
    try:
        name = player_name(player)
    except TypeError as error:
        raise ValueError(error) from None
    return name if isinstance(player, os.PathLike) else player


Count = Annotated[int, Field(ge=1)]
Games = Annotated[int, Field(ge=2, le=MAX_GAMES)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=SIZES["width"][0], le=SIZES["width"][1])]
Blocks = Annotated[int, Field(ge=SIZES["blocks"][0], le=SIZES["blocks"][1])]
Envs = Annotated[int, Field(ge=1, le=65536)]
AnyPlayer = Annotated[Any, AfterValidator(_checked_player), PlainSerializer(_stored_player)]


class Settings(BaseModel):
    """What both algorithms have. The defaults are the `quick` preset's at its own budget."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    preset: str = "quick"
    """Whose values the settings have that you leave out."""
    algorithm: Literal["ppo", "alphazero"] = "ppo"
    """It follows the preset."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """With a budget in steps, a seed gives the same weights again on the same machine."""
    steps: Count | None = 131_072
    """The budget, rounded up to a whole update."""
    minutes: Positive | None = None
    """A budget by the clock. Either budget replaces the preset's; of two, the first to end wins."""
    init: str | None = None
    """A run, group, model zip, ONNX file or shipped model to fine-tune. Its rules, network and
    reward carry over, the learning rate is a tenth, and `ent_coef` starts at its end."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    """`cpu`, `cuda`, `cuda:N` or `mps`. `auto` times the network on each, and takes the fastest."""
    threads: Annotated[int, Field(ge=0, le=1024)] = 1
    """The cores to use, or 0 for all of them, which the runs of a group share. Only with a network
    of your own, a dense head, `relative` or AlphaZero do the weights depend on the number."""

    n: int = Rules.n
    """The board's points a side."""
    m: float = Rules.m
    """The energy's refill."""
    alpha: float = Rules.alpha
    """The share of unspent energy that is kept."""
    Emax: float = Rules.Emax
    """The energy's cap."""

    encoding: Literal["flat", "planes", "compact", "relative"] = "planes"
    """What the network sees. Only PPO takes `relative`."""
    width: Width = 32
    """The units in a layer."""
    blocks: Blocks = 1
    """The layers that each move passes through after its first."""
    filters: int | None = 0
    """The CNN branch's filters on `planes` and `compact`, or 0 for no CNN. None means 8 on
    `planes`, and 0 on `compact`."""
    dense_head: bool = False
    """On `flat`, whether each point has an output of its own, as in the `large` preset."""

    random_starts: Share = 0.02
    """The share of games from a random start point."""
    endgame_starts: Share = 0.98
    """The share from up to 12 plies before the end of a blunder-free random game. In the rest, the
    policy picks the start. Whole games are ten times as long, so a few give many steps. If you set
    one share, the other shrinks to fit."""

    n_envs: Envs = 256
    """Games played side by side."""
    batch_size: Annotated[int, Field(ge=2)] = 256
    """Positions in a step of the optimizer, at most."""
    learning_rate: Positive = 1e-2
    """At the start. It falls in a straight line over the budget."""
    final_learning_rate: NotNegative = 1e-4
    """At the end. Unless you set it, it keeps the preset's ratio to `learning_rate`."""
    optimizer: Literal["adam", "soap"] = "soap"
    """`soap` takes longer over a step than `adam`, and learns more from it."""
    vf_coef: NotNegative = 0.5
    """The weight of the value's loss."""
    max_grad_norm: Positive = 0.8
    """Longer gradients are cut to this length."""

    gate_every: Count | None = None
    """Steps between gates. None means a quarter of the budget. A run also ends with one."""
    gate_games: Annotated[int, Field(ge=10, le=MAX_GAMES)] = 30
    """Games in a gate. With `init` there are 400 unless you set it."""
    strength_opponent: AnyPlayer = "lookahead:2"
    """The fixed opponent of the learning curve, which is any player."""
    strength_every: Count | None = None
    """Steps between further matches against it. It is always played at the start and at gates."""
    strength_games: Games = 60
    """Games in such a match."""
    strength_simulations: Annotated[int, Field(ge=0, le=10_000)] = 0
    """The search that the network gets in those matches and in gates. AlphaZero's gates have 16
    simulations at least."""
    report_games: Annotated[int, Field(ge=2, le=100_000)] = 100
    """About how many games the card's run of the benchmark has."""
    checkpoint_every: Count = 100_000
    """Steps between checkpoints."""
    keep_snapshots: bool = False
    """Whether `snapshots/` gets the model of every point of the learning curve, for `rate`."""

    @property
    def rules(self) -> Rules:
        return Rules(self.n, self.m, self.alpha, self.Emax)

    @property
    def design(self) -> Design:
        return new_design(self.encoding, self.width, self.blocks, self.filters, self.dense_head)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        """Words in any case, and numbers in any spelling. True must not pass for 1."""
        name = info.field_name or ""
        if name == "init" and isinstance(value, os.PathLike):
            return os.fspath(value)
        if name in _VERBATIM or not isinstance(value, str | bool | float | Decimal):
            return value
        text = unicodedata.normalize("NFKC", str(value)).strip().lower()
        if _THOUSANDS_OR_DECIMALS.fullmatch(text) and "int" in str(
            cls.model_fields[name].annotation
        ):
            raise ValueError(f"{text} could be {text.replace('.', '')} or {text.split('.')[0]}")
        with suppress(InvalidOperation):
            if abs((number := Decimal(text)).adjusted()) < 400:  # an int can be had from it at once
                return number
        return None if text == "none" else text

    @model_validator(mode="wrap")
    @classmethod
    def _over_preset(
        cls, given: Any, build: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        """The context has a parent model's settings, which go between the preset and the given."""
        if not isinstance(given, dict):
            return build(given)
        defaults = {name: field.default for name, field in cls.model_fields.items()}
        preset = preset_named(name := given.get("preset", defaults["preset"]))
        if preset.algorithm != defaults["algorithm"]:
            raise ValueError(f"{name} is not a preset of {defaults['algorithm']}")
        parents = info.context or {}
        base = layered(defaults, preset.settings, parents)
        self = build(layered(base, given))
        if scale := preset.scale_for(self.steps, self.minutes):
            base = layered(defaults, preset.settings, scale.settings, parents)
            self = build(layered(base, given))
        self.model_fields_set.intersection_update(given)
        self._follow(base)
        self._check()
        return self

    def _default(self, name: str, value: Any) -> None:
        if isinstance(value, float):
            value = float(f"{value:.12g}")  # a tenth of 0.006 would be 0.0006000000000000001
        if name not in self.model_fields_set:
            vars(self)[name] = value

    def _follow(self, base: Mapping[str, Any]) -> None:
        """Adjust what was left out to what was given. `base` has what it would be otherwise."""
        if self.init is not None:
            self._default("learning_rate", base["learning_rate"] * FINE_TUNING)
        ratio = self.learning_rate / base["learning_rate"]
        self._default("final_learning_rate", base["final_learning_rate"] * ratio)
        if self.init is not None:  # the sign test needs them
            self._default("gate_games", max(self.gate_games, 400))
        self._default("dense_head", self.dense_head and self.encoding == "flat")
        if self.encoding not in BOARDS:
            self._default("filters", None)
        self._make_room("random_starts", "endgame_starts")

    def _make_room(self, one: str, other: str) -> None:
        for name, rest in ((one, other), (other, one)):
            self._default(name, min(getattr(self, name), round(1 - getattr(self, rest), 9)))
        if getattr(self, one) + getattr(self, other) > 1 + 1e-9:
            raise ValueError(f"{one} and {other} add up to more than 1")

    def _check(self) -> None:
        _ = self.rules, self.design
        if self.steps is None and self.minutes is None:
            raise ValueError("a run needs steps or minutes")


class PpoConfig(Settings):
    """Self-play with PPO. What you leave out has the value of `preset`."""

    algorithm: Literal["ppo"] = "ppo"
    reward: Literal["shaped", "sparse"] = "sparse"
    """With `sparse`, the value estimates the game's result. It becomes `shaped` if you give
    `reward_weights`, or the `flat` or `relative` encoding with no `tactics_coef`, since those
    would learn slowly."""
    reward_weights: dict[str, float] | None = None
    """The shaped reward's weights by term, over those of the env with both seats. On `flat` and
    `relative` they go over those against an opponent, which do not punish a missed kill."""
    pressure_bonus: Annotated[float, Field(ge=0, le=0.5)] = 0.05
    """With `sparse`, this much of a move's `pressure` is added to its advantage. That soon teaches
    the policy to save energy, and leaves the value an estimate of the result."""
    tactics_coef: NotNegative = 0.0
    """The weight of a loss that teaches exact tactics: take a proven win, and avoid a proven loss.
    It judges all of a position's moves, where a reward judges only the one that was played."""
    tactics_plies: Annotated[int, Field(ge=2, le=6)] = 2
    """How far those proofs look. 2 sees kills and blunders."""
    mixed_precision: bool = False
    """Whether our networks learn with products in bfloat16, if the processor has instructions for
    them. That is faster, and the weights stay float32."""
    baseline: AnyPlayer = "tactics"
    """An opponent to learn against, which is any player."""
    baseline_share: Share = 0.5
    """The share of envs that play it. Naming a `baseline` makes it a half. At 1, the gates judge
    by the games against it."""
    pool_size: Annotated[int, Field(ge=1, le=100)] = 8
    """How many earlier best models are kept as opponents."""
    pool_share: Share = 0.0
    """The share of envs that play one of them. Setting `pool_size` makes it a quarter."""
    n_steps: Count = 16
    """The length of a rollout."""
    n_epochs: Count = 1
    """The passes over it."""
    ent_coef: NotNegative = 0.01
    """The weight of the policy's entropy at the start. It falls in a straight line."""
    final_ent_coef: NotNegative = 0.002
    """At the end. Unless you set it, it keeps the preset's ratio to `ent_coef`."""
    clip_range: Positive = 0.2
    """How far an update may move a move's probability, as a ratio."""
    target_kl: Positive | None = None
    """An update ends early once the policy has moved half as far again as this."""
    gamma: Share = 0.99
    """The discount."""
    gae_lambda: Share = 0.7
    """How far back an advantage reaches."""

    def _follow(self, base: Mapping[str, Any]) -> None:
        super()._follow(base)
        given = self.model_fields_set
        ratio = self.ent_coef / base["ent_coef"]
        self._default("final_ent_coef", base["final_ent_coef"] * ratio)
        if self.init is not None:
            self._default("ent_coef", self.final_ent_coef)
        is_blind = self.encoding in ("flat", "relative")
        needs_shaping = is_blind and not self.tactics_coef and self.init is None
        if needs_shaping or ("reward_weights" in given and self.reward_weights):
            self._default("reward", "shaped")
        if self.reward == "sparse":
            self._default("reward_weights", None)
        weights = term_weights(self.reward, self.reward_weights, both_seats=not is_blind).tolist()
        if self.reward == "shaped":  # all of them, so that a stored run keeps its reward
            vars(self)["reward_weights"] = dict(zip(TERMS[:-1], weights, strict=False))
        if "baseline" in given:
            self._default("baseline_share", 0.5)
        if "pool_size" in given:
            self._default("pool_share", self.pool_share or 0.25)
        self._make_room("baseline_share", "pool_share")

    def _check(self) -> None:
        super()._check()
        if self.n_envs * self.n_steps < 2:
            raise ValueError("n_envs × n_steps must be at least 2")


class AlphaZeroConfig(Settings):
    """Self-play with search. The defaults are the `alphazero` preset's."""

    preset: str = "alphazero"
    algorithm: Literal["alphazero"] = "alphazero"
    steps: Count | None = 80_000
    """The budget. A step is one position added to the replay window."""
    encoding: Literal["flat", "planes", "compact"] = "compact"
    width: Width = 32
    blocks: Blocks = 2
    filters: int | None = None
    random_starts: Share = 0.8
    endgame_starts: Share = 0.1
    n_envs: Envs = 16
    """Games in a job, which one worker plays."""
    learning_rate: Positive = 4e-3
    optimizer: Literal["adam", "soap"] = "adam"
    vf_coef: NotNegative = 3.0
    strength_opponent: AnyPlayer = "lookahead:4"
    max_grad_norm: Positive = 2.0
    checkpoint_every: Count = 10_000
    gate_games: Annotated[int, Field(ge=10, le=MAX_GAMES)] = 100

    simulations: Annotated[int, Field(ge=2, le=10_000)] = 128
    """The search's budget for each move."""
    quick_simulations: Annotated[int, Field(ge=0)] = 12
    """If above 0, a move gets only so many at first. It gets the full search, and is learnt from,
    if the quick one gives a chance outside 45% to 55%, if it is a game's first, or else one time in
    25. A position that the quick search proves is learnt from too, unless it ends in four plies.
    Unless you set it, it keeps its ratio to `simulations`."""
    prover_nodes: Annotated[int, Field(ge=0, le=100_000)] = 0
    """What the exact prover may spend on each move. Its proofs become exact targets."""
    prior_temperature: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    """Divides the network's logits. Above 1 it keeps the policy from growing too sure of itself."""
    final_temperature: NotNegative = 0.25
    """For drawing the move from the policy target. It falls from 1 to this over `n` plies."""
    random_plies: Annotated[int, Field(ge=0, le=1000)] = 24
    """A random start point is followed by up to this many blunder-free random segments."""
    restarts: Share = 0.0
    """The share of games that go back to the game before, 1 to 8 plies before the point from which
    its search had a proof to the end."""
    generation_games: Annotated[int, Field(ge=1, le=1_000_000)] = 128
    """Games between updates. Each `n_envs` of them keep one worker busy."""
    window: Annotated[int, Field(ge=1, le=1000)] = 8
    """Generations in the replay window."""
    replays: Annotated[float, Field(gt=0, le=100)] = 3.0
    """How often a position is learnt from, on average."""
    value_lambda: Share = 0.8
    """The value target: 0 is the search's value alone, and 1 the game's result alone."""
    overlap: bool = True
    """Whether the workers play the next generation while this one is learnt from."""

    def _follow(self, base: Mapping[str, Any]) -> None:
        super()._follow(base)
        quick = base["quick_simulations"] * self.simulations // base["simulations"]
        self._default("quick_simulations", quick)

    def _check(self) -> None:
        super()._check()
        if self.quick_simulations >= self.simulations:
            raise ValueError("quick_simulations must be fewer than simulations")


SCHEMAS: dict[str, type[Settings]] = {"ppo": PpoConfig, "alphazero": AlphaZeroConfig}
