"""What makes runs alike: their records as flat tables, and the rows in which those differ."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from nocross.encoding.rows import BOARDS
from nocross.inference.design import default_filters
from nocross.old_formats.run_settings import Values
from nocross.study.runs.record import Opponent, Record
from nocross.support.errors import NocrossError

UNKNOWN = "unknown"
FUNCTIONS = ("reward_fn", "features")  # the keywords that take a function of the user's
OUR_NETWORK = ("width", "blocks", "filters", "dense_head")  # the settings that shape only ours

# A trait is a plain value, UNKNOWN, or a tuple of the fingerprints that stood in one place.
Traits = dict[str, Any]

# These settings are no traits, or become traits in another form.
_OUTSIDE_TRAITS = ("seed", "device", "init", "baseline", "strength_opponent", "reward_weights")
# Each of these settings has no effect while the one beside it is 0.
_IDLE_WITHOUT = {"pool_size": "pool_share", "tactics_plies": "tactics_coef"}


def traits_of(record: Record) -> Traits:
    """Return all that decides what a run learns, but for its seed.

    A setting without effect is left out. The names are such as `width`, `reward_weights.kill` and,
    for a stage before the last, `stage-1.steps`.
    """
    traits: Traits = {"network": None, "init": None}
    if record.own_network:
        traits["network"] = (record.own_network,)
    if record.parent:
        traits["init"] = (record.parent.group or record.parent.weights,)
    for keyword in FUNCTIONS:
        history = record.functions.get(keyword)
        traits[keyword] = tuple(history) if history else None
    traits["stages"] = len(record.stages)

    has_own_network = record.own_network is not None
    by_stage = [
        _stage_traits(settings, opponents, has_own_network)
        for settings, opponents in zip(record.stages, record.opponents, strict=True)
    ]
    *earlier, last = by_stage
    traits |= last
    for number, stage in enumerate(earlier, 1):
        traits |= {f"stage-{number}.{name}": value for name, value in stage.items()}
    if record.weights is not None or has_own_network:
        traits["weights"] = record.weights or UNKNOWN
    return traits


def _stage_traits(settings: Values, opponents: dict[str, Opponent], is_own: bool) -> Traits:
    traits = {name: value for name, value in settings.items() if name not in _OUTSIDE_TRAITS}
    for term, weight in (settings.get("reward_weights") or {}).items():
        traits[f"reward_weights.{term}"] = weight
    if "baseline" in settings:
        traits["baseline"] = None  # unless the stage meets it
    traits |= {role: tuple(opponent.met) for role, opponent in opponents.items()}
    if traits.get("filters") is None:
        traits["filters"] = default_filters(settings["encoding"])
    idle = _idle_settings(settings, is_own)
    # Earlier releases stored what they worked out unrounded.
    return {name: rounded(value) for name, value in traits.items() if name not in idle}


def _idle_settings(settings: Values, is_own: bool) -> list[str]:
    """Return the settings that have no effect on this stage."""
    idle = [name for name, needed in _IDLE_WITHOUT.items() if not settings.get(needed)]
    if is_own:
        idle += OUR_NETWORK
    if settings["encoding"] not in BOARDS:
        idle.append("filters")
    if settings.get("reward") == "shaped":
        idle.append("pressure_bonus")
    return idle


def rounded(value: Any) -> Any:
    """Round a float to 12 digits, since a tenth of 0.006 would be 0.0006000000000000001."""
    return float(f"{value:.12g}") if isinstance(value, float) else value


def differing(tables: Sequence[Traits]) -> list[str]:
    """Return the traits on which two of the tables that have them are known to disagree."""
    return [name for name in _names_in(tables) if _first_disagreement(name, tables)]


def _names_in(tables: Sequence[Traits]) -> list[str]:
    """Return the name of every trait once, in the order in which they first appear."""
    return list(dict.fromkeys(name for table in tables for name in table))


def _first_disagreement(name: str, tables: Sequence[Traits]) -> tuple[int, int] | None:
    """Return the places of two tables that disagree on this trait, if there are any."""
    distinct: dict[str, int] = {}  # a group's many runs have few values
    for place, table in enumerate(tables):
        if name in table:
            distinct.setdefault(repr(table[name]), place)
    for one, other in combinations(distinct.values(), 2):
        if not _agree(tables[one][name], tables[other][name]):
            return one, other
    return None


def _agree(one: Any, other: Any) -> bool:
    if isinstance(one, tuple) and isinstance(other, tuple):
        if len(one) != len(other):
            return False
        return all(ours.agrees_with(theirs) for ours, theirs in zip(one, other, strict=True))
    return UNKNOWN in (one, other) or bool(one == other)


def is_known(trait: Any) -> bool:
    """Tell whether the run recorded enough of this trait to compare it."""
    if isinstance(trait, tuple):
        return all(fingerprint.is_known for fingerprint in trait)
    return bool(trait != UNKNOWN)


def shown(trait: Any) -> Any:
    """Return the trait as a plain value, for a table or a message."""
    return ", then ".join(map(str, trait)) if isinstance(trait, tuple) else trait


def require_one_group(records: Mapping[Path, Record]) -> None:
    """Refuse runs that differ in more than their seeds, and name the difference."""
    runs = list(records)
    tables = [traits_of(record) for record in records.values()]
    for name in _names_in(tables):
        if disagreement := _first_disagreement(name, tables):
            one, other = disagreement
            raise NocrossError(
                f"{runs[other]} and {runs[one]} are not one group: they differ in {name} "
                f"({shown(tables[other][name])} against {shown(tables[one][name])})"
            )
