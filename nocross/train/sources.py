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

# These are arguments of `train` in their own right.
_NOT_SETTINGS = {
    "config",
    "features",
    "network",
    "on_progress",
    "out",
    "ray",
    "resume",
    "reward_fn",
    "seeds",
    "verbose",
    "workers",
}
_STRING_OR_ODD_SPACE = re.compile(r"""(?P<string>"[^"\n]*+"|'[^'\n]*+')|[\u00a0\u3000]""")
_TOML_OPENERS = ("{", "[", '"', "'")  # of a table, a list or a quoted string


def stages_given(file: Path | None, overrides: Values) -> list[dict[str, Any]]:
    """Return what is set for each stage, of which most runs have one. Overrides beat the file."""
    shared = _read_toml(file) if file else {}
    overrides = dict(overrides)
    stages_in_file = shared.pop("stages", [{}])
    stages = overrides.pop("stages", stages_in_file)
    is_list = isinstance(stages, list | tuple) and 1 <= len(stages) <= MAX_STAGES
    if not is_list or not all(isinstance(stage, dict) for stage in stages):
        raise NocrossError(f"stages must be a list of 1 to {MAX_STAGES} tables of settings")
    if any("init" in stage for stage in stages[1:]):
        raise NocrossError("only the first stage takes init: the others start from the one before")
    given = [layered(shared, stage, overrides) for stage in stages]
    for index in range(1, len(given)):
        given[index]["init"] = f"stage-{index}"  # the stage before, since their names count from 1
    return given


def new_settings(given: Values, inherited: Values | None = None, file: object = None) -> Settings:
    """Make the settings of a new run, which must pass two more checks than a stored run's.

    Args:
        given: What the user has set.
        inherited: The settings that carry over from a parent model.
        file: The file that may have held a bad setting, for errors to name.
    """
    config = checked_settings(given, inherited, file)
    if config.final_learning_rate > config.learning_rate:
        raise NocrossError(
            f"final_learning_rate = {config.final_learning_rate:g} is above learning_rate = "
            f"{config.learning_rate:g}, so the rate would rise all through the run"
        )
    if isinstance(config, PpoConfig) and "pressure_bonus" in given:
        _require_use_for_bonus(config)
    return config


def _require_use_for_bonus(config: PpoConfig) -> None:
    default = PpoConfig.model_fields["pressure_bonus"].default
    if config.reward == "shaped" and config.pressure_bonus not in (0, default):
        raise NocrossError(
            "with the shaped reward, set reward_weights.pressure, not pressure_bonus"
        )


def checked_settings(given: Values, inherited: Values | None, file: object) -> Settings:
    """Make the settings of the right algorithm, and turn pydantic's errors into one plain line."""
    schema = _schema_for(given)
    inherited = inherited or {}
    context = {name: value for name, value in inherited.items() if name in schema.model_fields}
    try:
        return schema.model_validate(dict(given), context=context)
    except ValidationError as error:
        problems = [_explain(problem, schema, given) for problem in error.errors()]
        message = "; ".join(dict.fromkeys(problems))  # each only once
        raise NocrossError(f"{file}: {message}" if file else message) from None


def _schema_for(given: Values) -> type[Settings]:
    """Choose by the algorithm if one is named, and otherwise by the preset."""
    algorithm = str(given.get("algorithm")).strip().lower()
    if algorithm not in SCHEMAS:
        algorithm = preset_named(given.get("preset", "quick")).algorithm
    return SCHEMAS[algorithm]


def require_no_code(values: Values, file: Path) -> None:
    """Refuse an opponent from a file that would start a program, or import one."""
    for key in OPPONENTS:
        player = values.get(key)
        if isinstance(player, dict) or is_engine_spec(str(player)):
            raise NocrossError(
                f"{file}: {key} is an engine or a player of your own, which is never taken from a "
                f"file: name it with --set {key}=... or {key}="
            )


def parse_settings(texts: Sequence[str], others: Values) -> dict[str, Any]:
    """Read the texts of `--set`, and refuse a setting that the `others` have too.

    Each is `key=value` or `table.key=value`, as in a file but with no need of quotes.
    """
    values: dict[str, Any] = {}
    for text in texts:
        key, value = _key_and_value(text)
        if "." in key:
            table_name, key = key.split(".", 1)
            table = values.setdefault(table_name, {})
            is_set_twice = not isinstance(table, dict) or key in table
        else:
            table = values
            is_set_twice = key in values or key in others
        if is_set_twice:
            typed_key, _, _ = text.partition("=")
            raise NocrossError(f"{typed_key} is set twice")
        table[key] = value
    for key in values:
        if key in _NOT_SETTINGS:
            raise NocrossError(f"{key} is not a setting")
    return values


def _key_and_value(text: str) -> tuple[str, Any]:
    key, _, value = text.partition("=")
    key = key.strip()
    value = value.strip()
    if not (key and value):
        raise NocrossError(f"a setting is written key=value, not {text!r}")
    if value.startswith(_TOML_OPENERS):
        return key, _parsed(f"value = {value}", text)["value"]
    return key, value


def _explain(problem: Any, schema: type[Settings], given: Values) -> str:
    """Put one of pydantic's errors into the user's terms."""
    if not problem["loc"]:  # it is about several settings together
        return str(problem["ctx"]["error"])
    key = problem["loc"][0]
    value = given.get(key, problem["input"])
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}"
    if problem["type"] == "extra_forbidden":
        return _explain_unknown_key(key, value, schema)
    if key == "device":  # pydantic would show the pattern
        wanted = "it should be auto, cpu, cuda, cuda:N or mps"
    else:
        wanted = problem["msg"].replace("Input should", "it should")
    as_typed = str(value) if isinstance(value, Decimal) else repr(value)
    return f"{key} = {as_typed}: {wanted}"


def _explain_unknown_key(key: Any, value: Any, schema: type[Settings]) -> str:
    if key in _NOT_SETTINGS:
        return f"{key} is not a setting, but an option or a keyword of its own"
    for algorithm, other in SCHEMAS.items():
        if key in other.model_fields:
            own = schema.model_fields["algorithm"].default
            return f"{key} is a setting of {algorithm}, and this run's algorithm is {own}"
    by_lower_case = {name.lower(): name for name in [*schema.model_fields, "stages"]}
    if close := get_close_matches(str(key).lower(), by_lower_case, 1):
        return f"unknown key {key!r} (did you mean {by_lower_case[close[0]]}?)"
    if isinstance(value, dict):
        return f"unknown table [{key}]: settings go at the top level, without a table"
    return f"unknown key {key!r}"


def _read_toml(path: Path) -> dict[str, Any]:
    text = CODE_FENCE.sub("", read_text(path, MAX_CONFIG_BYTES))
    # Text pasted from a web page brings no-break spaces, which TOML allows only inside strings.
    text = _STRING_OR_ODD_SPACE.sub(lambda found: found["string"] or " ", text)
    values = _parsed(text, path)
    if not values:
        raise NocrossError(f"{path} holds no settings")
    require_no_code(values, path)
    stages = values.get("stages")
    if isinstance(stages, list):  # `stages_given` refuses anything but a list of tables
        for stage in stages:
            if isinstance(stage, dict):
                require_no_code(stage, path)
    return values


def _parsed(text: str, source: object) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=Decimal)  # which keeps 400.000 as it was written
    except RecursionError:
        raise NocrossError(f"{source} is nested too deeply") from None
    except (ArithmeticError, ValueError) as error:
        raise NocrossError(f"{source} is not valid TOML: {error}") from None
