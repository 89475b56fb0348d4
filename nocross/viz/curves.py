"""Drawing learning curves and gate results."""

import math
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, FixedLocator, MaxNLocator, PercentFormatter

from nocross.support.errors import NocrossError
from nocross.viz.curve_data import CPU, GATE, WINS, Panel, Subject, last_x, read_subjects, smoothed
from nocross.viz.lettering import plain, plain_legend
from nocross.viz.pictures import offscreen_figure, save_picture

MAX_PANELS = 40
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_COLUMNS = 4
_LONGEST_TITLE = 60  # characters
_LONGEST_NAME = 90
_LONG_LABEL = 40  # with one of this length, the legend has only two columns
_FEW_POINTS = 10  # a curve with fewer has a dot on each
_ROUND_STEPS = [1, 2, 2.5, 5, 10]  # between ticks

# In inches. The margins are fixed, since a layout engine would take most of a short run's report.
_PANEL_WIDTH = 3.3
_PANEL_HEIGHT = 2.5
_LEFT_MARGIN = 0.7
_RIGHT_MARGIN = 0.15
_BOTTOM_MARGIN = 0.5
_TOP_MARGIN = 0.45  # and the legend's rows
_LEGEND_ROW = 0.23


def save_curves(folders: Sequence[Path], output: Path) -> None:
    """Write the runs' curves as PNG or SVG."""
    figure = offscreen_figure()
    draw_curves(figure, folders)
    save_picture(figure, output)


def draw_curves(
    figure: Figure, folders: Sequence[Path], wins_only: bool = False, spare: int = 0
) -> list[Axes]:
    """Draw a panel for each fixed opponent, the gate and each logged number.

    Args:
        figure: An empty figure, which is resized to fit.
        folders: Runs or groups of runs, each of which gets a colour.
        wins_only: Whether to draw only the panels of the fixed opponents.
        spare: How many panels to leave empty, before the others.

    Returns:
        The axes of the spare panels.
    """
    subjects = read_subjects(folders)
    panels = _panels_to_draw(subjects, wins_only)
    legend_rows = _draw_legend(figure, subjects, has_gates=GATE in panels)
    grid = _add_grid(figure, spare + len(panels), legend_rows)
    for axes, panel in zip(grid[spare:], panels, strict=True):
        for subject, colour in zip(subjects, cycle(COLOURS), strict=False):
            if panel in subject.curves:
                _draw_curve(axes, subject, panel, colour)
        _label(axes, panel, _end_of_x(subjects, panel.unit))
    return grid[:spare]


def _panels_to_draw(subjects: list[Subject], wins_only: bool) -> list[Panel]:
    """List the fixed opponents' panels, then the gate's, and then the rest as they were logged."""
    found = dict.fromkeys(panel for subject in subjects for panel in subject.curves)
    panels = [panel for panel in found if panel.title.startswith(WINS)]
    if not wins_only:
        if GATE in found:
            panels.append(GATE)
        panels += [panel for panel in found if panel not in panels]
    if len(panels) > MAX_PANELS:
        raise NocrossError(
            f"the logs hold {len(panels)} curves, more than the limit of {MAX_PANELS}"
        )
    return panels


def _end_of_x(subjects: list[Subject], unit: str) -> float:
    """Return how far any curve in this unit goes, so that their panels share one scale."""
    end = 1.0
    for subject in subjects:
        for panel, points in subject.curves.items():
            if panel.unit == unit:
                end = max(end, last_x(points))
    return end


def _add_grid(figure: Figure, count: int, legend_rows: int) -> list[Axes]:
    """Size the figure for so many panels below the legend, and return their empty axes."""
    columns = max(2, min(count, _COLUMNS))
    rows = max(1, math.ceil(count / columns))
    top_margin = _TOP_MARGIN + _LEGEND_ROW * legend_rows
    width = _PANEL_WIDTH * columns
    height = _PANEL_HEIGHT * rows + top_margin
    figure.set_size_inches(width, height)
    figure.set_layout_engine("none")
    cells = figure.add_gridspec(
        rows,
        columns,
        wspace=0.27,
        hspace=0.5,
        left=_LEFT_MARGIN / width,
        right=1 - _RIGHT_MARGIN / width,
        bottom=_BOTTOM_MARGIN / height,
        top=1 - top_margin / height,
    )
    grid = [figure.add_subplot(cells[index]) for index in range(count)]
    for axes in grid:
        axes.tick_params(labelsize=8)
        # Ticks are most of the cost: few are made, and none is measured to place a label.
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=_ROUND_STEPS))
        axes.xaxis.set_label_coords(0.5, -0.15)
        axes.yaxis.set_label_coords(0, 0)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return grid


def _label(axes: Axes, panel: Panel, end: float) -> None:
    title, unit = panel
    axes.set_title("", fontsize=10, y=1).update(plain(title[:_LONGEST_TITLE]))
    axes.set_xlabel(unit, fontsize=9)
    axes.set_xlim(-0.03 * end, 1.04 * end)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=_ROUND_STEPS))
    axes.xaxis.set_major_formatter("{x:,.0f}" if unit == CPU else EngFormatter(sep=""))
    if panel == GATE or title.startswith(WINS):
        axes.axhline(0.5, color="0.5", lw=0.8, ls=":")
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_locator(FixedLocator([0, 0.25, 0.5, 0.75, 1]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_curve(axes: Axes, subject: Subject, panel: Panel, colour: str) -> None:
    points = subject.curves[panel]
    x, y, low, high = points.T
    if panel == GATE:
        faces = [colour if promoted else "white" for promoted in subject.promotions]
        axes.scatter(x, y, s=22, facecolors=faces, edgecolors=colour, zorder=3)
        # A line joins only gates against one opponent, so a NaN breaks it after each promotion.
        breaks = np.flatnonzero(subject.promotions) + 1
        line = np.insert(points, breaks, np.nan, axis=0)
    else:
        line = smoothed(points)
        if len(line) < len(points):
            axes.plot(x, y, color=colour, alpha=0.2, lw=0.6)
    line_x, line_y, _, _ = line.T
    axes.plot(line_x, line_y, color=colour, lw=1.3, marker="." if len(x) < _FEW_POINTS else "")
    if subject.runs > 1:
        axes.fill_between(x, low, high, color=colour, alpha=0.2, lw=0)
    elif np.isfinite(low).any():
        axes.vlines(x, low, high, color=colour, alpha=0.4, lw=2)


def _draw_legend(figure: Figure, subjects: list[Subject], has_gates: bool) -> int:
    """Draw the figure's legend, and return the number of its rows."""
    colours = islice(cycle(COLOURS), len(subjects))
    handles: list[Artist] = [Line2D([], [], color=colour) for colour in colours]
    labels = [subject.name[-_LONGEST_NAME:] for subject in subjects]
    if has_gates:
        handles.append(Line2D([], [], color="0.3", marker="o", ls="", mfc="0.3"))
        labels.append("promoted: the next gate's opponent")
        handles.append(Line2D([], [], color="0.3", marker="o", ls="", mfc="white"))
        labels.append("not promoted")
    if any(subject.runs == 1 for subject in subjects):
        handles.append(Line2D([], [], color="0.6", marker="|", ms=10, mew=2, ls=""))
        labels.append("95% interval")
    if any(subject.runs > 1 for subject in subjects):
        handles.append(Patch(color="0.85"))
        labels.append("95% interval of the mean over seeds")
    columns = _COLUMNS if max(map(len, labels)) < _LONG_LABEL else 2
    plain_legend(figure, handles, labels, loc="upper center", ncols=columns)
    return math.ceil(len(labels) / columns)
