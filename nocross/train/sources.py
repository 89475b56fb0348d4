"""Settings from a file, keywords and options, which all mean the same."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from nocross.agents.make_agent import is_engine_spec
from nocross.support.errors import NocrossError
from nocross.support.files import CODE_FENCE, read_text
from nocross.train.presets import layered, preset_named
from nocross.train.settings import OPPONENTS, SCHEMAS, PpoConfig, Settings

MAX_CONFIG_BYTES = 2**20
MAX_STAGES = 100

Values = Mapping[str, Any]

_NOT_SETTINGS = {
    *("config", "out", "resume", "seeds", "on_progress", "verbose", "workers", "ray"),
    *("network", "reward_fn", "features"),
}
_STRING_OR_ODD_SPACE = re.compile(r"""("[^"\n]*+"|'[^'\n]*+')|[\u00a0\u3000]""")


def stages_given(file: Path | None, overrides: Values) -> list[dict[str, Any]]:
    """What is set for each stage. Most runs have one."""
    shared = _read_toml(file) if file else {}
    overrides = dict(overrides)
    stages = overrides.pop("stages", shared.pop("stages", [{}]))
    is_list = isinstance(stages, list | tuple) and 1 <= len(stages) <= MAX_STAGES
    if not is_list or not all(isinstance(stage, dict) for stage in stages):
        raise NocrossError(f"stages must be a list of 1 to {MAX_STAGES} tables of settings")
    if any("init" in stage for stage in stages[1:]):
        raise NocrossError("only the first stage takes init: the others start from the one before")
    given = [layered(shared, stage, overrides) for stage in stages]
    return [given[0], *(v | {"init": f"stage-{k}"} for k, v in enumerate(given[1:], 1))]


def new_settings(given: Values, inherited: Values | None = None, file: object = None) -> Settings:
    """`inherited` are a parent model's. Errors name the `file` that may have held the setting."""
    config = checked_settings(given, inherited, file)
    if config.final_learning_rate > config.learning_rate:
        raise NocrossError(
            f"final_learning_rate = {config.final_learning_rate:g} is above learning_rate = "
            f"{config.learning_rate:g}, so the rate would rise all through the run"
        )
    unset = 0, PpoConfig.model_fields["pressure_bonus"].default
    if (
        isinstance(config, PpoConfig)
        and config.reward == "shaped"
        and "pressure_bonus" in given
        and config.pressure_bonus not in unset
    ):
        raise NocrossError(
            "with the shaped reward, set reward_weights.pressure, not pressure_bonus"
        )
    return config


def checked_settings(given: Values, inherited: Values | None, file: object) -> Settings:
    schema = SCHEMAS.get(str(given.get("algorithm")).strip().lower())
    schema = schema or SCHEMAS[preset_named(given.get("preset", "quick")).algorithm]
    inherited = {
        key: value for key, value in (inherited or {}).items() if key in schema.model_fields
    }
    try:
        return schema.model_validate(dict(given), context=inherited)
    except ValidationError as error:
        problems = dict.fromkeys(_explain(problem, schema, given) for problem in error.errors())
        raise NocrossError(f"{f'{file}: ' if file else ''}{'; '.join(problems)}") from None


def require_no_code(values: Values, file: Path) -> None:
    """Reading a file never starts a program, and never imports one."""
    for key in OPPONENTS:
        if isinstance(player := values.get(key), dict) or is_engine_spec(str(player)):
            raise NocrossError(
                f"{file}: {key} is an engine or a player of your own, which is never taken from a "
                f"file: name it with --set {key}=... or {key}="
            )


def parse_settings(texts: Sequence[str], others: Values) -> dict[str, Any]:
    """Each is `key=value` or `table.key=value`, as in a file but with no need of quotes."""
    values: dict[str, Any] = {}
    for text in texts:
        key, is_pair, value = (part.strip() for part in text.partition("="))
        if not (key and is_pair and value):
            raise NocrossError(f"a setting is written key=value, not {text!r}")
        if value[0] in "{[\"'":
            value = _parsed(f"value = {value}", text)["value"]
        *table, key = key.split(".", 1)
        holder = values.setdefault(table[0], {}) if table else values
        if not isinstance(holder, dict) or key in holder or (key in others and not table):
            raise NocrossError(f"{text.partition('=')[0]} is set twice")
        holder[key] = value
    for key in values.keys() & _NOT_SETTINGS:
        raise NocrossError(f"{key} is not a setting")
    return values


def _explain(problem: Any, schema: type[Settings], given: Values) -> str:
    if not problem["loc"]:
        return str(problem["ctx"]["error"])
    key = problem["loc"][0]
    value = given.get(key, problem["input"])
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}"
    if problem["type"] != "extra_forbidden":
        wanted = problem["msg"].replace("Input should", "it should")
        wanted = "it should be auto, cpu, cuda, cuda:N or mps" if key == "device" else wanted
        return f"{key} = {str(value) if isinstance(value, Decimal) else repr(value)}: {wanted}"
    if key in _NOT_SETTINGS:
        return f"{key} is not a setting, but an option or a keyword of its own"
    for algorithm, other in SCHEMAS.items():
        if key in other.model_fields:
            own = schema.model_fields["algorithm"].default
            return f"{key} is a setting of {algorithm}, and this run's algorithm is {own}"
    spelled = {name.lower(): name for name in [*schema.model_fields, "stages"]}
    close = get_close_matches(str(key).lower(), spelled, 1)
    if isinstance(value, dict) and not close:
        return f"unknown table [{key}]: settings go at the top level, without a table"
    return f"unknown key {key!r}" + (f" (did you mean {spelled[close[0]]}?)" if close else "")


def _read_toml(path: Path) -> dict[str, Any]:
    text = CODE_FENCE.sub("", read_text(path, MAX_CONFIG_BYTES))
    # Text pasted from a web page brings no-break spaces, which TOML allows only inside strings.
    values = _parsed(_STRING_OR_ODD_SPACE.sub(lambda found: found[1] or " ", text), path)
    if not values:
        raise NocrossError(f"{path} holds no settings")
    stages = values.get("stages")
    for table in [values, *(stages if isinstance(stages, list) else [])]:
        require_no_code(table if isinstance(table, dict) else {}, path)
    return values


def _parsed(text: str, source: object) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=Decimal)  # which keeps 400.000 as it was written
    except RecursionError:
        raise NocrossError(f"{source} is nested too deeply") from None
    except (ArithmeticError, ValueError) as error:
        raise NocrossError(f"{source} is not valid TOML: {error}") from None
