"""A picture of a grade: the player's moves by depth, and the calibration of its value."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from nocross.arena.calibration import ValueScore
from nocross.arena.games import wilson_interval
from nocross.arena.grade import Grade
from nocross.render.palette import MODEL_COLOUR
from nocross.render.text import name_text
from nocross.viz.lettering import plain


def draw_grade(figure: Figure, exam: Grade) -> None:
    """Draw the winning moves that the player picked and, if it has a value, its calibration."""
    figure.set_size_inches(10 if exam.value else 7, 4.4)
    figure.set_layout_engine("constrained")
    panels = figure.subplots(1, 2 if exam.value else 1, squeeze=False)[0]
    _draw_moves(panels[0], exam)
    if exam.value:
        _draw_calibration(panels[1], exam.value)
    for axes in panels:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize=9)
    figure.suptitle("").update(plain(f"{name_text(exam.player)} ({exam.rules})"))


def _draw_moves(axes: Axes, exam: Grade) -> None:
    depths = list(exam.by_depth)
    scores = exam.by_depth.values()
    shares = [score.share for score in scores]
    intervals = [score.interval for score in scores]
    by_luck = [score.chance for score in scores]
    _draw_points(axes, depths, shares, intervals, "the player")
    axes.plot(depths, by_luck, "--", color="0.5", label="a random move")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title="Winning moves picked", xlabel="Plies that the win needs")


def _draw_calibration(axes: Axes, value: ValueScore) -> None:
    bins = value.calibration
    predicted = [part.predicted for part in bins]
    intervals = [wilson_interval(part.won, part.positions) for part in bins]
    shares = [part.positions / value.positions for part in bins]
    axes.bar(predicted, shares, width=0.03, color="0.85", label="share of the positions")
    axes.plot([0, 1], [0, 1], "--", color="0.5", label="a calibrated value")
    _draw_points(axes, predicted, [part.won for part in bins], intervals, "share really won")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(
        title=f"Value: Brier {value.brier:.3f}, against {value.even_brier:.3f} for always 50%",
        xlabel="The chance that the value gives the player to move",
        xlim=(-0.03, 1.03),
    )


def _draw_points(
    axes: Axes,
    places: list[float] | list[int],
    shares: list[float],
    intervals: list[tuple[float, float]],
    label: str,
) -> None:
    lows_and_highs = np.array(intervals).T
    errors = np.abs(lows_and_highs - shares)
    label = f"{label}, with 95% interval"
    axes.errorbar(places, shares, errors, fmt="o-", color=MODEL_COLOUR, elinewidth=0.8, label=label)
