"""Guesses at the work that a move's position will take, which decide the order of a proof search.

They change how soon a proof is found, and never what it says.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nocross.support.jit import inline

# For each segment, by its start and its end: how often it has lately won, and lost. A search meets
# the same segment in many positions that differ little, and whose turn it is hardly matters.
History = NDArray[np.float32]
_WINS = 0
_LOSSES = 1

WORK_PER_POINT = 0.14  # the logarithm of the work grows by this for each point in play
MOST_POINTS_IN_PLAY = 40
HISTORY_WEIGHT = 2.5
LOSS_WEIGHT = 0.4  # most moves lose, so a loss says less than a win
HISTORY_DECAY = 0.9
_NEUTRAL_RESULTS = 2  # counted besides the real ones, so that a few results say little


def new_history(points: int) -> History:
    """Return the history of a board on which no segment has won or lost."""
    return np.zeros((points, points, 2), np.float32)


@inline
def note_result(history: History, start: int, end: int, won: bool) -> None:
    """Count a segment's result, and let its earlier ones fade."""
    win = 1.0 if won else 0.0
    history[start, end, _WINS] = HISTORY_DECAY * history[start, end, _WINS] + win
    history[start, end, _LOSSES] = HISTORY_DECAY * history[start, end, _LOSSES] + (1 - win)


@inline
def first_numbers(
    history: History, start: int, end: int, replies: int, least_room: int, points: int
) -> tuple[float, float]:
    """Return the work to show that a segment loses, and the work to show that it wins.

    Args:
        history: The segments' recent results.
        start: The point that the segment starts from.
        end: The point that it ends at.
        replies: How many moves it leaves the opponent.
        least_room: The fewest answers that one of those replies leaves.
        points: How many points are in play: the replies, and all that they see.
    """
    wins = history[start, end, _WINS]
    losses = history[start, end, _LOSSES]
    promise = HISTORY_WEIGHT * (wins - LOSS_WEIGHT * losses) / (wins + losses + _NEUTRAL_RESULTS)
    log_work = WORK_PER_POINT * min(points, MOST_POINTS_IN_PLAY)
    to_show_loss = least_room * math.exp(log_work + promise / 2)
    to_show_win = replies * math.exp(log_work - promise)
    return to_show_loss, to_show_win
