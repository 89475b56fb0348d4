"""Learning curves and gate results, from the logs in run folders."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from nocross.game.rules import is_finite_number
from nocross.support.errors import NocrossError
from nocross.support.files import read_log
from nocross.viz.lettering import plain, plain_legend
from nocross.viz.pictures import offscreen_figure, save_picture

Entry = dict[str, Any]

MAX_PANELS = 40
_COLUMNS = 4
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_SMOOTH_TO = 60  # points on a smoothed curve


@dataclass(frozen=True)
class _Run:
    name: str
    metrics: list[Entry]
    gates: list[Entry]
    strength: list[Entry]  # matches against fixed opponents


def save_curves(folders: Sequence[Path], output: Path) -> None:
    """Write the runs' curves as PNG or SVG."""
    figure = offscreen_figure()
    draw_curves(figure, folders)
    save_picture(figure, output)


def draw_curves(figure: Figure, folders: Sequence[Path]) -> None:
    """A panel for each fixed opponent, the gate and each logged number; a colour for each run."""
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = [os.fspath(folder) for folder in folders]
    runs = [_read_run(folder, name) for folder, name in zip(folders, names, strict=True)]
    measured = [entry for run in runs for entry in run.strength]
    opponents = list(dict.fromkeys(name for entry in measured for name in _baselines(entry)))
    has_gates = any(run.gates for run in runs)
    keys = {key: None for run in runs for entry in run.metrics for key in _numbers(entry)}
    quantities = [key for key in keys if key not in ("step", "seconds", "generation")]
    titles = [f"Wins against {name}" for name in opponents]
    timed = [entry for entry in measured if _cpu_minutes(entry)]
    timed_opponents = list(dict.fromkeys(name for entry in timed for name in _baselines(entry)))
    titles += ["Gate: wins against the best so far"] * has_gates + quantities
    titles += [f"Wins against {name}, by CPU time" for name in timed_opponents]
    count = len(titles)
    if count > MAX_PANELS:
        raise NocrossError(f"the logs hold {count} curves, more than the limit of {MAX_PANELS}")
    legend_rows = _draw_legend(figure, names, has_gates, bool(opponents))
    panels = _panels(figure, count, max(map(_last_step, runs)), legend_rows)
    by_steps = count - len(timed_opponents)
    for axes in panels[by_steps:]:
        _show_cpu_minutes(axes, max(map(_cpu_minutes, timed)))
    for run, colour in zip(runs, cycle(_COLOURS), strict=False):
        for axes, opponent in zip(panels, opponents, strict=False):
            _draw_strength(axes, run.strength, opponent, colour)
        if has_gates:
            _draw_gates(panels[len(opponents)], run.gates, colour)
        for axes, key in zip(
            panels[len(opponents) + has_gates : by_steps], quantities, strict=True
        ):
            _draw_metric(axes, run.metrics, key, colour)
        by_time = [e | {"step": _cpu_minutes(e)} for e in run.strength if "cpu_seconds" in e]
        for axes, opponent in zip(panels[by_steps:], timed_opponents, strict=True):
            _draw_strength(axes, by_time, opponent, colour)
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title("", fontsize=10, y=1).update(plain(title[:60]))


def _read_run(folder: Path, name: str) -> _Run:
    if not (folder / "metrics.jsonl").is_file():
        raise NocrossError(f"{folder} is not a run folder: it has no metrics.jsonl")
    logs = ("metrics", "gates", "strength")
    metrics, gates, strength = (read_log(folder / f"{log}.jsonl") for log in logs)
    if not metrics and not gates:
        raise NocrossError(f"{folder} has logged nothing yet")
    # Older runs have these matches only in their gates.
    by_step = {entry["step"]: entry for entry in gates + strength}
    return _Run(name, metrics, gates, [by_step[step] for step in sorted(by_step)])


def _last_step(run: _Run) -> int:
    return int(max(entry["step"] for entry in run.metrics + run.gates))


def _cpu_minutes(entry: Entry) -> float:
    return entry["cpu_seconds"] / 60 if is_finite_number(entry.get("cpu_seconds")) else 0.0


def _numbers(entry: Entry) -> list[str]:
    return [key for key, value in entry.items() if is_finite_number(value)]


def _is_match(match: object) -> bool:
    return isinstance(match, dict) and is_finite_number(match.get("win_rate"))


def _baselines(entry: Entry) -> dict[str, Entry]:
    matches = entry["baselines"] if isinstance(entry.get("baselines"), dict) else {}
    return {name: match for name, match in matches.items() if _is_match(match)}


def _panels(figure: Figure, count: int, last_step: int, legend_rows: int) -> list[Axes]:
    columns = max(2, min(count, _COLUMNS))
    rows = max(1, math.ceil(count / columns))
    # Fixed margins, in inches: a layout engine would take most of a short run's report.
    top = 0.45 + 0.23 * legend_rows
    width, height = 3.3 * columns, 2.3 * rows + top
    figure.set_size_inches(width, height)
    figure.set_layout_engine("none")
    margins = {"left": 0.7 / width, "right": 1 - 0.15 / width}
    margins |= {"bottom": 0.5 / height, "top": 1 - top / height}
    grid = figure.add_gridspec(rows, columns, wspace=0.27, hspace=0.42, **margins)
    panels = [figure.add_subplot(grid[index]) for index in range(count)]
    for axes in panels:
        axes.set_xlim(-0.03 * max(last_step, 1), 1.04 * max(last_step, 1))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.tick_params(labelsize=8)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    for axes in panels[-columns:]:
        axes.set_xlabel("steps", fontsize=9)
    return panels


def _show_cpu_minutes(axes: Axes, end: float) -> None:
    axes.set_xlim(-0.03 * end, 1.04 * end)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("CPU minutes", fontsize=9)


def _draw_strength(axes: Axes, entries: list[Entry], opponent: str, colour: str) -> None:
    played = [
        {**match, "step": entry["step"]}
        for entry in entries
        if (match := _baselines(entry).get(opponent))
    ]
    axes.plot(*_wins(played), color=colour, lw=1.3, marker=".")
    _draw_intervals(axes, played, colour)


def _draw_gates(axes: Axes, gates: list[Entry], colour: str) -> None:
    """A line joins only gates against one opponent, so it ends at each promotion."""
    played = list(filter(_is_match, gates))
    ends = [index + 1 for index, gate in enumerate(played) if gate.get("promoted")]
    axes.plot(*np.insert(_wins(played), ends, np.nan, axis=1), color=colour, lw=1.3)
    _draw_intervals(axes, played, colour)
    faces = [colour if gate.get("promoted") else "white" for gate in played]
    steps, wins = _wins(played)
    axes.scatter(steps, wins, s=22, facecolors=faces, edgecolors=colour, zorder=3)


def _wins(played: list[Entry]) -> NDArray[np.float64]:
    """A row of steps and a row of win rates."""
    return np.array([[match[key] for match in played] for key in ("step", "win_rate")], float)


def _draw_intervals(axes: Axes, played: list[Entry], colour: str) -> None:
    spans = [(match["step"], *span) for match in played if (span := _interval(match))]
    if spans:
        axes.vlines(*zip(*spans, strict=True), color=colour, alpha=0.4, lw=2)
    axes.axhline(0.5, color="0.5", lw=0.8, ls=":")
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _interval(match: Entry) -> tuple[float, float] | None:
    match match.get("interval"):
        case [low, high] if is_finite_number(low) and is_finite_number(high):
            return low, high
    return None


def _draw_metric(axes: Axes, metrics: list[Entry], key: str, colour: str) -> None:
    logged = [(entry["step"], entry[key]) for entry in metrics if is_finite_number(entry.get(key))]
    points = np.array(logged, float).reshape(-1, 2)
    if len(points) > 2 * _SMOOTH_TO:
        axes.plot(*points.T, color=colour, alpha=0.2, lw=0.6)
        points = np.array([part.mean(axis=0) for part in np.array_split(points, _SMOOTH_TO)])
    axes.plot(*points.T, color=colour, lw=1.3, marker="." if len(points) < 10 else "")


def _draw_legend(figure: Figure, names: list[str], has_gates: bool, has_matches: bool) -> int:
    """Returns the number of its rows."""
    handles = [Line2D([], [], color=c) for _, c in zip(names, cycle(_COLOURS), strict=False)]
    labels = [name[-60:] for name in names]
    if has_gates:
        handles += [Line2D([], [], color="0.3", marker="o", ls="", mfc=c) for c in ("0.3", "white")]
        labels += ["promoted: the next gate's opponent", "not promoted"]
    if has_gates or has_matches:
        handles.append(Line2D([], [], color="0.6", marker="|", ms=10, mew=2, ls=""))
        labels.append("95% interval")
    plain_legend(figure, handles, labels, loc="upper center", ncols=_COLUMNS)
    return math.ceil(len(labels) / _COLUMNS)
