"""A comparison's picture: each run's rating, beside the groups' learning curves."""

from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from nocross.experiments.results import Comparison, Group
from nocross.viz.curves import COLOURS, draw_curves
from nocross.viz.pictures import offscreen_figure, save_picture

_NAME_LENGTH = 18  # characters; a longer name keeps its end, where paths differ

# Each group has a column one unit wide. These reach to each side of its middle.
_DOTS_REACH = 0.25
_MEAN_REACH = 0.3


def save_comparison(comparison: Comparison, path: Path) -> None:
    """Draw each seed's rating, with the curves of the groups that have any, into a file."""
    figure = offscreen_figure()
    groups = comparison.groups
    folders = [group.folder for group in groups if group.folder is not None]
    if folders:
        (axes,) = draw_curves(figure, folders, wins_only=True, spare=1)
    else:
        figure.set_size_inches(max(5, 1.6 * len(groups)), 3.5)
        figure.set_layout_engine("constrained")
        axes = figure.add_subplot()

    # The groups with curves take their colours first, so that each has the colour of its curves.
    columns = sorted(range(len(groups)), key=lambda column: groups[column].folder is None)
    for column, colour in zip(columns, cycle(COLOURS), strict=False):
        _draw_ratings(axes, groups[column], column, colour)
    axes.set(xticks=[], xlim=(-0.6, len(groups) - 0.4))
    if len(folders) < len(groups):  # the legend names only those with curves
        names = [group.name[-_NAME_LENGTH:] for group in groups]
        axes.set_xticks(range(len(groups)), names, fontsize=8, parse_math=False)
    axes.set_title("Benchmark rating of each seed", fontsize=10)
    save_picture(figure, path)


def _draw_ratings(axes: Axes, group: Group, column: int, colour: str) -> None:
    """Draw a dot for each run, and the mean with its interval."""
    # The two ends are dropped, so that a single dot lies in the middle.
    offsets = np.linspace(-_DOTS_REACH, _DOTS_REACH, len(group.runs) + 2)[1:-1]
    axes.scatter(column + offsets, [run.rating for run in group.runs], s=16, color=colour)
    left = column - _MEAN_REACH
    right = column + _MEAN_REACH
    axes.hlines(group.rating, left, right, color=colour, lw=1.3)
    if len(group.runs) > 1:
        low, high = group.interval
        axes.fill_between([left, right], low, high, color=colour, alpha=0.2, lw=0)
