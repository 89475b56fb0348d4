"""A comparison's picture: each run's rating, beside the groups' learning curves."""

from itertools import cycle
from pathlib import Path

import numpy as np

from nocross.experiments.results import Comparison
from nocross.viz.curves import COLOURS, draw_curves
from nocross.viz.pictures import offscreen_figure, save_picture


def save_comparison(comparison: Comparison, path: Path) -> None:
    figure, groups = offscreen_figure(), comparison.groups
    (axes,) = draw_curves(figure, [Path(group.name) for group in groups], wins_only=True, spare=1)
    for place, (group, colour) in enumerate(zip(groups, cycle(COLOURS), strict=False)):
        spread = place + np.linspace(-0.25, 0.25, len(group.runs) + 2)[1:-1]
        axes.scatter(spread, [run.rating for run in group.runs], s=16, color=colour)
        axes.hlines(group.rating, place - 0.3, place + 0.3, color=colour, lw=1.3)
        if len(group.runs) > 1:
            axes.fill_between(
                [place - 0.3, place + 0.3], *group.interval, color=colour, alpha=0.2, lw=0
            )
    axes.set(xticks=[], xlim=(-0.6, len(groups) - 0.4))
    axes.set_title("Benchmark rating of each seed", fontsize=10)
    save_picture(figure, path)
