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


def save_curves(folders: Sequence[Path], output: Path) -> None:
    """Write the runs' curves as PNG or SVG."""
    figure = offscreen_figure()
    draw_curves(figure, folders)
    save_picture(figure, output)


def draw_curves(figure: Figure, folders: Sequence[Path]) -> None:
    """A panel for the gate, for each baseline and for each logged number; a colour for each run."""
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = [os.fspath(folder) for folder in folders]
    runs = [_read_run(folder, name) for folder, name in zip(folders, names, strict=True)]
    gates = [gate for run in runs for gate in run.gates]
    opponents = list(dict.fromkeys(name for gate in gates for name in _results(gate)))
    keys = {key: None for run in runs for entry in run.metrics for key in _numbers(entry)}
    quantities = [key for key in keys if key not in ("step", "seconds", "generation")]
    count = len(opponents) + len(quantities)
    if count > MAX_PANELS:
        raise NocrossError(f"the logs hold {count} curves, more than the limit of {MAX_PANELS}")
    panels = _panels(figure, count, last_step=max(_last_step(run) for run in runs))
    for run, colour in zip(runs, cycle(_COLOURS), strict=False):
        for axes, opponent in zip(panels, opponents, strict=False):
            _draw_wins(axes, run.gates, opponent, colour)
        for axes, key in zip(panels[len(opponents) :], quantities, strict=True):
            _draw_metric(axes, run.metrics, key, colour)
    titles = [
        f"Wins against {name}" if name else "Gate: wins against the best" for name in opponents
    ]
    for axes, title in zip(panels, titles + quantities, strict=True):
        axes.set_title("", fontsize=10).update(plain(title[:60]))
    _draw_legend(figure, names, bool(gates))


def _read_run(folder: Path, name: str) -> _Run:
    if not (folder / "metrics.jsonl").is_file():
        raise NocrossError(f"{folder} is not a run folder: it has no metrics.jsonl")
    metrics, gates = (read_log(folder / f"{log}.jsonl") for log in ("metrics", "gates"))
    if not metrics and not gates:
        raise NocrossError(f"{folder} has logged nothing yet")
    return _Run(name, metrics, gates)


def _last_step(run: _Run) -> int:
    return int(max(entry["step"] for entry in run.metrics + run.gates))


def _numbers(entry: Entry) -> list[str]:
    return [key for key, value in entry.items() if is_finite_number(value)]


def _results(gate: Entry) -> dict[str, Entry]:
    """A gate's matches by opponent. The best model so far has the empty name."""
    baselines = gate.get("baselines")
    matches = {"": gate} | (baselines if isinstance(baselines, dict) else {})
    return {
        name: match
        for name, match in matches.items()
        if isinstance(match, dict) and is_finite_number(match.get("win_rate"))
    }


def _panels(figure: Figure, count: int, last_step: int) -> list[Axes]:
    columns = max(2, min(count, _COLUMNS))
    rows = max(1, math.ceil(count / columns))
    figure.set_size_inches(3.3 * columns, 2.3 * rows + 0.6)
    figure.set_layout_engine("constrained")
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for axes in panels:
        axes.set_xlim(0, 1.04 * max(last_step, 1))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.tick_params(labelsize=8)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    for axes in panels[-columns:]:
        axes.set_xlabel("steps", fontsize=9)
    return panels


def _draw_wins(axes: Axes, gates: list[Entry], opponent: str, colour: str) -> None:
    played = [(gate, _results(gate)[opponent]) for gate in gates if opponent in _results(gate)]
    steps, rates = [gate["step"] for gate, _ in played], [match["win_rate"] for _, match in played]
    axes.plot(steps, rates, color=colour, lw=1.3)
    spans = [(gate["step"], *span) for gate, match in played if (span := _interval(match))]
    if spans:
        axes.vlines(*zip(*spans, strict=True), color=colour, alpha=0.4, lw=2)
    faces = [colour if gate.get("promoted") else "white" for gate, _ in played]
    axes.scatter(steps, rates, s=22, facecolors=faces, edgecolors=colour, zorder=3)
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


def _draw_legend(figure: Figure, names: list[str], has_gates: bool) -> None:
    handles = [Line2D([], [], color=c) for _, c in zip(names, cycle(_COLOURS), strict=False)]
    labels = [name[-60:] for name in names]
    if has_gates:
        handles += [Line2D([], [], color="0.3", marker="o", ls="", mfc=c) for c in ("0.3", "white")]
        handles.append(Line2D([], [], color="0.6", marker="|", ms=10, mew=2, ls=""))
        labels += ["promoted", "not promoted", "95% interval"]
    plain_legend(figure, handles, labels, loc="outside upper center", ncols=4)
