"""A comparison's picture: each run's rating, beside the groups' learning curves."""

from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from nocross.experiments.results import Comparison, Group
from nocross.viz.curves import COLOURS, draw_curves
from nocross.viz.pictures import offscreen_figure, save_picture

_NAME_LENGTH = 18


def save_comparison(comparison: Comparison, path: Path) -> None:
    figure = offscreen_figure()
    groups = comparison.groups
    folders = [group.folder for group in groups if group.folder is not None]
    if folders:
        (axes,) = draw_curves(figure, folders, wins_only=True, spare=1)
    else:
        figure.set_size_inches(max(5, 1.6 * len(groups)), 3.5)
        figure.set_layout_engine("constrained")
        axes = figure.add_subplot()
    # The groups with curves come first, so that each has the colour of its curves.
    places = sorted(range(len(groups)), key=lambda place: groups[place].folder is None)
    for place, colour in zip(places, cycle(COLOURS), strict=False):
        _draw_ratings(axes, groups[place], place, colour)
    axes.set(xticks=[], xlim=(-0.6, len(groups) - 0.4))
    if len(folders) < len(groups):  # the legend names only those with curves
        names = [group.name[-_NAME_LENGTH:] for group in groups]
        axes.set_xticks(range(len(groups)), names, fontsize=8, parse_math=False)
    axes.set_title("Benchmark rating of each seed", fontsize=10)
    save_picture(figure, path)


def _draw_ratings(axes: Axes, group: Group, place: int, colour: str) -> None:
    """A dot for each run, and the mean with its interval."""
    spread = place + np.linspace(-0.25, 0.25, len(group.runs) + 2)[1:-1]
    axes.scatter(spread, [run.rating for run in group.runs], s=16, color=colour)
    axes.hlines(group.rating, place - 0.3, place + 0.3, color=colour, lw=1.3)
    if len(group.runs) > 1:
        sides = [place - 0.3, place + 0.3]
        axes.fill_between(sides, *group.interval, color=colour, alpha=0.2, lw=0)
