"""A review, drawn in the validator."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from nocross.render.board import PLAYER_MARKERS
from nocross.render.palette import MISTAKE_COLOUR, PLAYER_COLOURS
from nocross.study.review import Review


def draw_chances(axes: Axes, review: Review) -> None:
    """Player 0's chance after each move. A mistake's mark is filled where it is proven."""
    numbers = np.arange(len(review.chances)) - 1
    second_moves_next = (numbers > 0) & (numbers % 2 == 1)
    chances = np.where(second_moves_next, 1 - np.array(review.chances), review.chances)
    for colour, side in zip(PLAYER_COLOURS, (chances >= 0.5, chances <= 0.5), strict=True):
        axes.fill_between(
            numbers, chances, 0.5, where=side, interpolate=True, color=colour, alpha=0.3, lw=0
        )
    axes.plot(numbers, chances, color="0.25", lw=1)
    for mistake in review.mistakes:
        axes.plot(
            mistake.number,
            chances[mistake.number + 1],
            PLAYER_MARKERS[mistake.player],
            color=MISTAKE_COLOUR,
            mfc=MISTAKE_COLOUR if mistake.proven else "white",
            label="mistake",
        )
    axes.set_title("Player 0's chance; mistakes (filled: proven)", fontsize=9)
    axes.set_ylim(-0.08, 1.08)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
