"""The curves in the logs of a run, or of a group of runs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
Panel = tuple[str, str]  # a title, and what x counts

STEPS = "steps"
CPU = "CPU seconds"
WINS = "Wins against "
GATE: Panel = ("Gate: wins against the best so far", STEPS)
SMOOTH_TO = 60  # points on a smoothed curve
_NOT_CURVES = ("step", "seconds", "cpu_seconds", "generation")


@dataclass(frozen=True)
class Subject:
    """A run, or the mean of a group's runs with an interval over their seeds."""

    name: str
    runs: int
    curves: dict[Panel, Points]
    promotions: Sequence[bool] = ()  # of a run's gates


def read_subjects(folders: Sequence[Path]) -> list[Subject]:
    """A name says which of a group's runs were left out, and the rules where they differ."""
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = [os.fspath(folder) for folder in folders]
    rules = [{_rules(run) for run in runs_in(folder) or [folder]} - {""} for folder in folders]
    if len(set().union(*rules)) > 1:
        names = [" under ".join([name, *sorted(of)]) for name, of in zip(names, rules, strict=True)]
    return [
        _read_group(folder, name) if runs_in(folder) else _read_run(folder, name)
        for folder, name in zip(folders, names, strict=True)
    ]


def curve_table(*folders: PathLike) -> list[Entry]:
    """A row for each point of the curves that `plot` draws for these runs or groups."""
    return [
        {"name": subject.name, "runs": subject.runs, "curve": title, "by": unit}
        | {
            key: number if np.isfinite(number) else None
            for key, number in zip(("x", "value", "low", "high"), point, strict=True)
        }
        for subject in read_subjects(list(map(Path, folders)))
        for (title, unit), points in subject.curves.items()
        for point in points.tolist()
    ]


def smoothed(points: Points) -> Points:
    if len(points) <= 2 * SMOOTH_TO:
        return points
    return np.array([part.mean(axis=0) for part in np.array_split(points, SMOOTH_TO)])


def _rules(run: Path) -> str:
    return str(read_record(run).rules) if has_record(run) else ""


def _read_group(folder: Path, name: str) -> Subject:
    """Until one has finished, it is drawn as far as all that have begun have come."""
    every = runs_in(folder)
    require_one_group({run: read_record(run) for run in every if has_record(run)})
    finished = list(filter(is_finished, every))
    runs = finished or [run for run in every if any(map(_has_logged, _stages(run)))]
    if not runs:
        raise NocrossError(f"{folder} has logged nothing yet")
    if len(finished) < len(every):
        name += f" ({len(finished)} of {len(every)} runs finished)"
    first, *_ = read = [_read_run(run, name).curves for run in runs]
    # Each run's gates have opponents of their own, so they have no mean.
    shared = [key for key in first if key != GATE and all(key in curves for curves in read)]
    return Subject(name, len(runs), {key: _mean([run[key] for run in read]) for key in shared})


def _mean(curves: list[Points]) -> Points:
    """As far as the shortest goes, with straight lines between each one's points."""
    curves = list(map(smoothed, curves))
    shortest = min(curves, key=lambda points: points[-1, 0])[:, 0]
    values = np.array([np.interp(shortest, *points.T[:2]) for points in curves])
    mean = values.mean(axis=0)
    margin = np.nan
    if (count := len(curves)) > 1:
        margin = stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(count)
    return np.column_stack([shortest, mean, mean - margin, mean + margin])


def _stages(run: Path) -> list[Path]:
    return stages_of(run, len(read_record(run).stages) if has_record(run) else 1)


def _has_logged(stage: Path) -> bool:
    return bool(read_log(stage / METRICS) or read_log(stage / GATES))


def _joined_log(stages: Sequence[Path], log: str) -> list[Entry]:
    """The stages' entries in turn, with steps and CPU time counted from the start of the first."""
    entries = []
    for index, stage in enumerate(stages):
        before = cost_of(stages[:index])
        entries += [_counted_on(entry, before) for entry in read_log(stage / log)]
    return entries


def _counted_on(entry: Entry, before: Cost) -> Entry:
    seconds = None
    if before.cpu_seconds is not None and is_finite_number(entry.get("cpu_seconds")):
        seconds = before.cpu_seconds + entry["cpu_seconds"]
    return entry | {"step": before.steps + entry["step"], "cpu_seconds": seconds}


def _read_run(folder: Path, name: str) -> Subject:
    stages = _stages(folder)
    if not has_record(folder) and not (folder / METRICS).is_file():
        raise NocrossError(f"{folder} is not a run folder: it has no {METRICS}")
    if not any(map(_has_logged, stages)):
        raise NocrossError(f"{folder} has logged nothing yet")
    metrics, gates, strength = (_joined_log(stages, log) for log in (METRICS, GATES, STRENGTH))
    rows: dict[Panel, list[tuple[Any, ...]]] = {}
    # Older runs have the matches against fixed opponents only in their gates.
    for _, entry in sorted({entry["step"]: entry for entry in gates + strength}.items()):
        matches = entry["baselines"] if isinstance(entry.get("baselines"), dict) else {}
        for opponent, match in matches.items():
            for unit, x in ((STEPS, entry["step"]), (CPU, entry["cpu_seconds"])):
                if _is_match(match) and is_finite_number(x):
                    rows.setdefault((WINS + opponent, unit), []).append((x, *_wins(match)))
    promotions = []
    for gate in filter(_is_match, gates):
        panel = (f"{WINS}{gate['opponent']} in gates", STEPS) if "opponent" in gate else GATE
        rows.setdefault(panel, []).append((gate["step"], *_wins(gate)))
        if panel == GATE:
            promotions.append(bool(gate.get("promoted")))
    for entry in metrics:
        for key, value in entry.items():
            if key not in _NOT_CURVES and is_finite_number(value):
                rows.setdefault((key, STEPS), []).append((entry["step"], value, np.nan, np.nan))
    curves = {key: np.array(points, float) for key, points in rows.items()}
    return Subject(name, 1, curves, promotions)


def _is_match(match: object) -> bool:
    return isinstance(match, dict) and is_finite_number(match.get("win_rate"))


def _wins(played: Entry) -> tuple[float, float, float]:
    match played.get("interval"):
        case [low, high] if is_finite_number(low) and is_finite_number(high):
            return played["win_rate"], low, high
    return played["win_rate"], np.nan, np.nan
