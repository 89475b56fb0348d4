"""Drawing learning curves and gate results."""

import math
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, FixedLocator, MaxNLocator, PercentFormatter

from nocross.support.errors import NocrossError
from nocross.viz.curve_data import CPU, GATE, WINS, Panel, Subject, read_subjects, smoothed
from nocross.viz.lettering import plain, plain_legend
from nocross.viz.pictures import offscreen_figure, save_picture

MAX_PANELS = 40
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_COLUMNS = 4


def save_curves(folders: Sequence[Path], output: Path) -> None:
    """Write the runs' curves as PNG or SVG."""
    figure = offscreen_figure()
    draw_curves(figure, folders)
    save_picture(figure, output)


def draw_curves(
    figure: Figure, folders: Sequence[Path], wins_only: bool = False, spare: int = 0
) -> list[Axes]:
    """A panel for each fixed opponent, the gate and each logged number; a colour for each folder.

    Returns the `spare` panels, which come first and are left empty.
    """
    subjects = read_subjects(folders)
    found = dict.fromkeys(key for subject in subjects for key in subject.curves)
    keys = [key for key in found if key[0].startswith(WINS)]
    keys += [] if wins_only else sorted((k for k in found if k not in keys), key=GATE.__ne__)
    if len(keys) > MAX_PANELS:
        raise NocrossError(f"the logs hold {len(keys)} curves, more than the limit of {MAX_PANELS}")
    panels = _panels(figure, spare + len(keys), _draw_legend(figure, subjects, GATE in keys))
    for axes, key in zip(panels[spare:], keys, strict=True):
        for subject, colour in zip(subjects, cycle(COLOURS), strict=False):
            if key in subject.curves:
                _draw_curve(axes, subject, key, colour)
        ends = (p[-1, 0] for s in subjects for (_, by), p in s.curves.items() if by == key[1])
        _label(axes, key, max(*ends, 1))
    return panels[:spare]


def _panels(figure: Figure, count: int, legend_rows: int) -> list[Axes]:
    columns = max(2, min(count, _COLUMNS))
    rows = max(1, math.ceil(count / columns))
    # Fixed margins, in inches: a layout engine would take most of a short run's report.
    top = 0.45 + 0.23 * legend_rows
    width = 3.3 * columns
    height = 2.5 * rows + top
    figure.set_size_inches(width, height)
    figure.set_layout_engine("none")
    margins = {"left": 0.7 / width, "right": 1 - 0.15 / width}
    margins |= {"bottom": 0.5 / height, "top": 1 - top / height}
    grid = figure.add_gridspec(rows, columns, wspace=0.27, hspace=0.5, **margins)
    panels = [figure.add_subplot(grid[index]) for index in range(count)]
    for axes in panels:
        axes.tick_params(labelsize=8)
        # Ticks are most of the cost: few are made, and none is measured to place a label.
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
        axes.xaxis.set_label_coords(0.5, -0.15)
        axes.yaxis.set_label_coords(0, 0)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return panels


def _label(axes: Axes, key: Panel, end: float) -> None:
    title, unit = key
    axes.set_title("", fontsize=10, y=1).update(plain(title[:60]))
    axes.set_xlabel(unit, fontsize=9)
    axes.set_xlim(-0.03 * end, 1.04 * end)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter("{x:,.0f}" if unit == CPU else EngFormatter(sep=""))
    if key == GATE or title.startswith(WINS):
        axes.axhline(0.5, color="0.5", lw=0.8, ls=":")
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_locator(FixedLocator([0, 0.25, 0.5, 0.75, 1]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_curve(axes: Axes, subject: Subject, key: Panel, colour: str) -> None:
    x, y, low, high = (points := subject.curves[key]).T
    line = (points if key == GATE else smoothed(points)).T[:2]
    if key == GATE:  # a line joins only gates against one opponent, so it ends at each promotion
        line = np.insert(line, np.flatnonzero(subject.promotions) + 1, np.nan, axis=1)
        faces = [colour if promoted else "white" for promoted in subject.promotions]
        axes.scatter(x, y, s=22, facecolors=faces, edgecolors=colour, zorder=3)
    elif line.shape[1] < len(x):
        axes.plot(x, y, color=colour, alpha=0.2, lw=0.6)
    axes.plot(*line, color=colour, lw=1.3, marker="." if len(x) < 10 else "")
    if subject.runs > 1:
        axes.fill_between(x, low, high, color=colour, alpha=0.2, lw=0)
    elif np.isfinite(low).any():
        axes.vlines(x, low, high, color=colour, alpha=0.4, lw=2)


def _draw_legend(figure: Figure, subjects: list[Subject], has_gates: bool) -> int:
    """Returns the number of its rows."""
    handles: list[Artist] = [
        Line2D([], [], color=colour) for _, colour in zip(subjects, cycle(COLOURS), strict=False)
    ]
    labels = [subject.name[-90:] for subject in subjects]
    if has_gates:
        handles += [Line2D([], [], color="0.3", marker="o", ls="", mfc=c) for c in ("0.3", "white")]
        labels += ["promoted: the next gate's opponent", "not promoted"]
    if any(subject.runs == 1 for subject in subjects):
        handles.append(Line2D([], [], color="0.6", marker="|", ms=10, mew=2, ls=""))
        labels.append("95% interval")
    if any(subject.runs > 1 for subject in subjects):
        handles.append(Patch(color="0.85"))
        labels.append("95% interval of the mean over seeds")
    columns = _COLUMNS if max(map(len, labels)) < 40 else 2
    plain_legend(figure, handles, labels, loc="upper center", ncols=columns)
    return math.ceil(len(labels) / columns)
