"""Every setting of a run. docs/training.md describes each.

A default is what a stored config or a recipe means by leaving the key out, so it never changes.
"""

import os
import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from nocross.arena.jobs import MAX_GAMES
from nocross.game.rules import Rules
from nocross.networks.limits import MAX_BLOCKS, MAX_WIDTH, MIN_WIDTH
from nocross.support.errors import NocrossError
from nocross.support.files import CODE_FENCE, read_text
from nocross.train.presets import PRESETS

MAX_CONFIG_BYTES = 2**20

_STRING_OR_ODD_SPACE = re.compile(r"""("[^"\n]*+"|'[^'\n]*+')|[\u00a0\u3000]""")
_FORMS = {
    "device": "auto, cpu, cuda or cuda:N",
    "baseline": "random, or lookahead:1 to 6",
    "strength_opponent": "random, lookahead:1 to 6, or uct:1 to 999999",
}

SourceOf = Callable[[str], Path | None]  # the file that a setting came from, if any
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]

# pydantic takes a whole Decimal for an int, however it was spelt: "1e6" too.
_NUMBER_OR_WORD: TypeAdapter[Decimal | str] = TypeAdapter(
    Annotated[Annotated[Decimal, Field(max_digits=400)] | str, Field(union_mode="left_to_right")]
)


def _as_meant(value: Any) -> Any:
    """Words in any case or width. True becomes a word, so that it cannot pass for 1."""
    if not isinstance(value, str | bool | float):
        return value
    return _NUMBER_OR_WORD.validate_python(
        unicodedata.normalize("NFKC", str(value)).strip().lower()
    )


def preset_values(name: object) -> dict[str, Any]:
    if not isinstance(name := _as_meant(name), str) or name not in PRESETS:
        raise NocrossError(f"unknown preset {str(name)!r}: the presets are {', '.join(PRESETS)}")
    return PRESETS[name]


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Each layer goes over those before it. A new budget replaces the old one whole."""
    values: dict[str, Any] = {}
    for layer in layers:
        if layer.keys() & {"steps", "minutes"}:
            values |= {"steps": None, "minutes": None}
        values |= layer
    return values


class _SharedSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    preset: str = "quick"
    algorithm: Literal["ppo", "alphazero"] = "ppo"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    steps: Count | None = 400_000
    minutes: Positive | None = None
    init: str | None = None
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    threads: Annotated[int, Field(ge=0, le=1024)] = 1

    n: int = Rules.n
    m: float = Rules.m
    alpha: float = Rules.alpha
    Emax: float = Rules.Emax

    encoding: Literal["flat", "planes", "compact", "relative"] = "planes"
    encoding_version: Literal[1] = 1
    width: Annotated[int, Field(ge=MIN_WIDTH, le=MAX_WIDTH)] = 64
    blocks: Annotated[int, Field(ge=1, le=MAX_BLOCKS)] = 1
    dense_head: bool = True

    random_starts: Share = 0.5
    endgame_starts: Share = 0.0

    n_envs: Annotated[int, Field(ge=1, le=65536)] = 256
    batch_size: Annotated[int, Field(ge=2)] = 256
    learning_rate: Positive = 2e-3
    final_learning_rate: NotNegative = 1e-4
    adam_eps: Positive = 1e-5
    vf_coef: NotNegative = 0.5
    max_grad_norm: Positive = 0.8

    gate_every: Count = 100_000
    gate_games: Annotated[int, Field(ge=10, le=MAX_GAMES)] = 400
    strength_every: Count | None = None
    strength_games: Annotated[int, Field(ge=2, le=MAX_GAMES)] | None = None
    strength_opponent: Annotated[
        str, Field(pattern=r"^(random|lookahead:[1-6]|uct:[1-9][0-9]{0,5})$")
    ] = "lookahead:4"
    report_games: Annotated[int, Field(ge=2, le=MAX_GAMES)] = 400
    checkpoint_every: Count = 100_000

    @property
    def rules(self) -> Rules:
        return Rules(self.n, self.m, self.alpha, self.Emax)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        if info.field_name == "init":
            return os.fspath(value) if isinstance(value, os.PathLike) else value
        return _as_meant(value)


class PpoSettings(BaseModel):
    reward: Literal["shaped", "sparse"] = "shaped"
    baseline: Annotated[str, Field(pattern=r"^(random|lookahead:[1-6])$")] = "lookahead:4"
    baseline_share: Share = 0.0
    pool_share: Share = 0.0
    pool_size: Annotated[int, Field(ge=1, le=100)] = 8
    n_steps: Count = 16
    n_epochs: Count = 1
    ent_coef: NotNegative = 0.01
    final_ent_coef: NotNegative = 0.002
    clip_range: Positive = 0.2
    target_kl: Positive | None = None
    gamma: Share = 0.99
    gae_lambda: Share = 0.8


class AlphaZeroSettings(BaseModel):
    simulations: Annotated[int, Field(ge=2, le=10_000)] = 16
    quick_simulations: Annotated[int, Field(ge=0)] = 0
    root: Literal["gumbel", "puct"] = "gumbel"
    noise_share: Share = 0.25
    prior_temperature: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    temperature: NotNegative = 1.0
    final_temperature: NotNegative = 0.25
    temperature_plies: Count | None = None
    random_plies: Annotated[int, Field(ge=0, le=1000)] = 8
    restarts: Share = 0.0
    generation_games: Annotated[int, Field(ge=1, le=1_000_000)] = 128
    window: Annotated[int, Field(ge=1, le=1000)] = 8
    replays: Annotated[float, Field(gt=0, le=100)] = 4.0
    value_lambda: Share = 0.8
    weight_decay: NotNegative = 0.01
    graded_positions: Annotated[int, Field(ge=1, le=100_000)] = 300
    gate: bool = False
    teacher: Literal["ppo", "alphazero", "alphazero-v2"] = "alphazero"
    teacher_steps: Annotated[int, Field(ge=0)] = 0
    teacher_simulations: Annotated[int, Field(ge=2, le=10_000)] = 8
    overlap: bool = False
    strength_simulations: Annotated[int, Field(ge=0, le=10_000)] = 0


class TrainConfig(AlphaZeroSettings, PpoSettings, _SharedSettings):
    """The settings of both algorithms, as a run uses and stores them."""

    @property
    def is_gated(self) -> bool:
        return self.gate or self.algorithm == "ppo"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _ = self.rules
        if self.steps is None and self.minutes is None:
            raise ValueError("a run needs steps or minutes")
        if self.algorithm == "alphazero" and self.encoding == "relative":
            raise ValueError("alphazero learns on points, and the relative encoding has steps")
        if self.quick_simulations >= self.simulations:
            raise ValueError("quick_simulations must be fewer than simulations")
        if self.n_envs * self.n_steps < 2:
            raise ValueError("n_envs × n_steps must be at least 2")
        if (self.temperature_plies or 0) >= self.rules.points:
            raise ValueError(
                f"temperature_plies = {self.temperature_plies} outlasts every game on "
                f"{self.n}×{self.n}, so play would never settle"
            )
        for names in (("random_starts", "endgame_starts"), ("baseline_share", "pool_share")):
            if sum(getattr(self, name) for name in names) > 1 + 1e-9:
                raise ValueError(f"{' and '.join(names)} add up to more than 1")
        return self


class _OverPreset(_SharedSettings):
    @model_validator(mode="wrap")
    @classmethod
    def _over_preset(cls, given: Any, build: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(given, dict):
            return build(given)
        name = given.get("preset", cls.model_fields["preset"].default)
        preset, algorithm = preset_values(name), cls.model_fields["algorithm"].default
        if preset.get("algorithm", "ppo") != algorithm:
            raise ValueError(f"{name} is not a preset of {algorithm}")
        self = build(layered(preset, given))
        self.model_fields_set.intersection_update(given)  # a parent's values go over the others
        return self


class PpoConfig(PpoSettings, _OverPreset):
    """Self-play PPO. What is left out has the value of `preset`."""

    algorithm: Literal["ppo"] = "ppo"


class AlphaZeroConfig(AlphaZeroSettings, _OverPreset):
    """AlphaZero. What is left out has the value of `preset`."""

    preset: str = "alphazero"
    algorithm: Literal["alphazero"] = "alphazero"


def resolve_config(
    file: Path | None, overrides: Mapping[str, Any], inherited: Mapping[str, Any] | None = None
) -> TrainConfig:
    """`inherited` are a parent model's settings, which take the place of the preset's."""
    from_file = _read_toml(file) if file else {}
    given = {**from_file, **overrides}
    preset = preset_values(given.get("preset", "quick"))
    # A file that names no preset is a recipe, which means the same however `quick` is tuned.
    is_recipe = from_file and "preset" not in given
    values = layered({} if is_recipe else preset, inherited or {}, from_file, overrides)
    config = checked_config(
        values, lambda key: file if key in from_file.keys() - overrides else None
    )
    _refuse_idle_settings(config, from_file.keys() | overrides)
    return config


def _refuse_idle_settings(config: TrainConfig, given: set[str]) -> None:
    other = "ppo" if config.algorithm == "alphazero" else "alphazero"
    settings = PpoSettings if other == "ppo" else AlphaZeroSettings
    for key in sorted(given & settings.model_fields.keys()):
        if getattr(config, key) != TrainConfig.model_fields[key].default:
            raise NocrossError(
                f"{key} is a setting of {other}, and this run's algorithm is {config.algorithm}"
            )


def checked_config(values: Mapping[str, Any], source_of: SourceOf) -> TrainConfig:
    try:
        return TrainConfig.model_validate(values)
    except ValidationError as error:
        problems = (_explain(problem, values, source_of) for problem in error.errors())
        raise NocrossError("; ".join(dict.fromkeys(problems))) from None


def _explain(problem: Any, values: Mapping[str, Any], source_of: SourceOf) -> str:
    if not problem["loc"]:
        return str(problem["ctx"]["error"])
    key = problem["loc"][0]
    value = values[key]
    where = f"{source_of(key)}: " if source_of(key) else ""
    if problem["type"] == "value_error":
        return f"{where}{key}: {problem['ctx']['error']}"
    if key in _FORMS:
        return f"{where}{key} = {value!r}: it should be {_FORMS[key]}"
    if problem["type"] != "extra_forbidden":
        return f"{where}{key} = {value!r}: {problem['msg'].replace('Input should', 'it should')}"
    if isinstance(value, dict):
        return f"{where}unknown table [{key}]: settings go at the top level, without a table"
    spelled = {name.lower(): name for name in TrainConfig.model_fields}
    close = get_close_matches(key.lower(), spelled, 1)
    return f"{where}unknown key {key!r}" + (
        f" (did you mean {spelled[close[0]]}?)" if close else ""
    )


def _read_toml(path: Path) -> dict[str, Any]:
    text = CODE_FENCE.sub("", read_text(path, MAX_CONFIG_BYTES))
    # Text pasted from a web page brings no-break spaces, which TOML allows only inside strings.
    text = _STRING_OR_ODD_SPACE.sub(lambda found: found[1] or " ", text)
    try:
        values = tomllib.loads(text)
    except RecursionError:
        raise NocrossError(f"{path} is nested too deeply") from None
    except ValueError as error:
        raise NocrossError(f"{path} is not valid TOML: {error}") from None
    if not values:
        raise NocrossError(f"{path} holds no settings")
    return values
