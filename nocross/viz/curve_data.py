"""The curves in the logs of a run, or of a group of runs."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from nocross.agents.model_files import is_finished
from nocross.game.rules import is_finite_number
from nocross.study.runs.cost import Cost, cost_of
from nocross.study.runs.record import has_record, read_record
from nocross.study.runs.traits import require_one_group
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.support.run_layout import GATES, METRICS, STRENGTH, read_log, runs_in, stages_of

Entry = dict[str, Any]
Points = NDArray[np.float64]  # rows of x, the value, and the ends of its 95% interval or NaN
_Point = tuple[float, float, float, float]  # one such row


class Panel(NamedTuple):
    """What a curve shows. Curves with the same panel are drawn together."""

    title: str
    unit: str  # what x counts: STEPS or CPU


STEPS = "steps"
CPU = "CPU seconds"
WINS = "Wins against "  # the start of a title
GATE = Panel("Gate: wins against the best so far", STEPS)
SMOOTH_TO = 60  # points on a smoothed curve
_NOT_CURVES = ("step", "seconds", "cpu_seconds", "generation")


@dataclass(frozen=True)
class Subject:
    """A run, or the mean of a group's runs with an interval over their seeds."""

    name: str
    runs: int  # how many it stands for
    curves: dict[Panel, Points]
    promotions: Sequence[bool] = ()  # for each of a run's gates, whether the model won it


def read_subjects(folders: Sequence[Path]) -> list[Subject]:
    """Read the curves of each folder, which is a run or a group of runs."""
    return [
        _read_group(folder, name) if runs_in(folder) else _read_run(folder, name)
        for folder, name in zip(folders, _names(folders), strict=True)
    ]


def curve_table(*folders: PathLike) -> list[Entry]:
    """Return the numbers behind the curves that `plot` draws, as rows for a table.

    Args:
        *folders: Run folders, or folders of a group of runs.

    Returns:
        A dict for each point. It has the folder's `name`, its number of `runs`, the `curve`'s
        title, what x counts (`by`), `x`, the `value`, and the `low` and `high` ends of its 95%
        interval. A number that is not known is None.

    Raises:
        NocrossError: If a folder is not a run or a group of runs, or has logged nothing yet.
    """
    rows = []
    for subject in read_subjects([Path(folder) for folder in folders]):
        for (title, unit), points in subject.curves.items():
            labels = {"name": subject.name, "runs": subject.runs, "curve": title, "by": unit}
            rows += [labels | _named_numbers(point) for point in points.tolist()]
    return rows


def _named_numbers(point: Sequence[float]) -> Entry:
    return {
        name: number if np.isfinite(number) else None
        for name, number in zip(("x", "value", "low", "high"), point, strict=True)
    }


def smoothed(points: Points) -> Points:
    """Return a long curve as the means of SMOOTH_TO equal parts, and a short one as it is."""
    if len(points) <= 2 * SMOOTH_TO:
        return points
    return np.array([part.mean(axis=0) for part in np.array_split(points, SMOOTH_TO)])


def last_x(points: Points) -> float:
    """Return how far a curve goes."""
    return float(points[-1, 0])


def _names(folders: Sequence[Path]) -> list[str]:
    """Name the folders so that they can be told apart, and with their rules if those differ."""
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = [os.fspath(folder) for folder in folders]
    rules_by_folder = [_rules_in(folder) for folder in folders]
    if len(set().union(*rules_by_folder)) <= 1:
        return names
    return [
        " under ".join([name, *sorted(rules)])
        for name, rules in zip(names, rules_by_folder, strict=True)
    ]


def _rules_in(folder: Path) -> set[str]:
    runs = runs_in(folder) or [folder]
    return {str(read_record(run).rules) for run in runs if has_record(run)}


def _read_group(folder: Path, name: str) -> Subject:
    """Average the group's finished runs or, until there is one, all that have begun."""
    every_run = runs_in(folder)
    require_one_group({run: read_record(run) for run in every_run if has_record(run)})
    finished = [run for run in every_run if is_finished(run)]
    runs = finished or [run for run in every_run if _has_logged(_stages(run))]
    if not runs:
        raise NocrossError(f"{folder} has logged nothing yet")
    if len(finished) < len(every_run):
        name += f" ({len(finished)} of {len(every_run)} runs finished)"

    curves_by_run = [_read_run(run, name).curves for run in runs]
    means = {}
    for panel in curves_by_run[0]:
        # Each run's gates have opponents of their own, so they have no mean.
        if panel != GATE and all(panel in curves for curves in curves_by_run):
            means[panel] = _mean([curves[panel] for curves in curves_by_run])
    return Subject(name, len(runs), means)


def _mean(curves: list[Points]) -> Points:
    """Average curves at the points of the one that ends first, with Student's 95% interval."""
    curves = [smoothed(points) for points in curves]
    shortest = min(curves, key=last_x)
    x = shortest[:, 0]
    values = np.array([np.interp(x, points[:, 0], points[:, 1]) for points in curves])
    mean = values.mean(axis=0)
    margin = np.nan
    count = len(curves)
    if count > 1:
        t_quantile = stdtrit(count - 1, 0.975)
        margin = t_quantile * values.std(axis=0, ddof=1) / np.sqrt(count)
    return np.column_stack([x, mean, mean - margin, mean + margin])


def _stages(run: Path) -> list[Path]:
    count = len(read_record(run).stages) if has_record(run) else 1
    return stages_of(run, count)


def _has_logged(stages: Sequence[Path]) -> bool:
    return any(read_log(stage / METRICS) or read_log(stage / GATES) for stage in stages)


def _joined_log(stages: Sequence[Path], log: str) -> list[Entry]:
    """Read the stages' logs in turn, with steps and CPU time counted from the first's start."""
    entries = []
    for index, stage in enumerate(stages):
        before = cost_of(stages[:index])
        entries += [_counted_on(entry, before) for entry in read_log(stage / log)]
    return entries


def _counted_on(entry: Entry, before: Cost) -> Entry:
    """Add the earlier stages' steps and CPU time to an entry's."""
    seconds = None
    if before.cpu_seconds is not None and is_finite_number(entry.get("cpu_seconds")):
        seconds = before.cpu_seconds + entry["cpu_seconds"]
    return entry | {"step": before.steps + entry["step"], "cpu_seconds": seconds}


def _read_run(folder: Path, name: str) -> Subject:
    stages = _stages(folder)
    if not has_record(folder) and not (folder / METRICS).is_file():
        raise NocrossError(f"{folder} is not a run folder: it has no {METRICS}")
    if not _has_logged(stages):
        raise NocrossError(f"{folder} has logged nothing yet")
    metrics = _joined_log(stages, METRICS)
    gates = _joined_log(stages, GATES)
    strength = _joined_log(stages, STRENGTH)
    played_gates = [gate for gate in gates if _is_match(gate)]

    # Older runs have the matches against fixed opponents only in their gates.
    found = [
        *_baseline_points(gates + strength),
        *_gate_points(played_gates),
        *_metric_points(metrics),
    ]
    points_by_panel: dict[Panel, list[_Point]] = {}
    for panel, point in found:
        points_by_panel.setdefault(panel, []).append(point)
    curves = {panel: np.array(points, float) for panel, points in points_by_panel.items()}
    promotions = [bool(gate.get("promoted")) for gate in played_gates if _panel_of(gate) == GATE]
    return Subject(name, 1, curves, promotions)


def _baseline_points(entries: list[Entry]) -> Iterator[tuple[Panel, _Point]]:
    """Yield the wins against each fixed opponent. Of two entries for a step, the later counts."""
    by_step = {entry["step"]: entry for entry in entries}
    for step in sorted(by_step):
        entry = by_step[step]
        if not isinstance(entry.get("baselines"), dict):
            continue
        for opponent, match in entry["baselines"].items():
            for unit, x in ((STEPS, step), (CPU, entry["cpu_seconds"])):
                if _is_match(match) and is_finite_number(x):
                    yield Panel(WINS + opponent, unit), (x, *_wins(match))


def _gate_points(gates: list[Entry]) -> Iterator[tuple[Panel, _Point]]:
    for gate in gates:
        yield _panel_of(gate), (gate["step"], *_wins(gate))


def _panel_of(gate: Entry) -> Panel:
    if "opponent" in gate:  # a fixed one, and not the best model so far
        return Panel(f"{WINS}{gate['opponent']} in gates", STEPS)
    return GATE


def _metric_points(metrics: list[Entry]) -> Iterator[tuple[Panel, _Point]]:
    for entry in metrics:
        for name, value in entry.items():
            if name not in _NOT_CURVES and is_finite_number(value):
                yield Panel(name, STEPS), (entry["step"], value, np.nan, np.nan)


def _is_match(match: object) -> bool:
    return isinstance(match, dict) and is_finite_number(match.get("win_rate"))


def _wins(played: Entry) -> tuple[float, float, float]:
    """Return a match's win rate and the ends of its interval, which are NaN if it has none."""
    match played.get("interval"):
        case [low, high] if is_finite_number(low) and is_finite_number(high):
            return played["win_rate"], low, high
    return played["win_rate"], np.nan, np.nan
