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

WORK_PER_POINT = 0.14  # the logarithm of the work grows by this for each point in play
MOST_POINTS_IN_PLAY = 40
HISTORY_WEIGHT = 2.5
LOSS_WEIGHT = 0.4  # most moves lose, so a loss says less than a win
HISTORY_DECAY = 0.9


def new_history(points: int) -> History:
    return np.zeros((points, points, 2), np.float32)


@inline
def note_result(history: History, start: int, end: int, won: bool) -> None:
    history[start, end, 0] = HISTORY_DECAY * history[start, end, 0] + won
    history[start, end, 1] = HISTORY_DECAY * history[start, end, 1] + (not won)


@inline
def first_numbers(
    history: History, start: int, end: int, replies: int, least_room: int, points: int
) -> tuple[float, float]:
    """The work to show that a segment loses, and that it wins.

    `least_room` is the fewest answers that a reply leaves. `points` are those in play: the replies,
    and all that they see.
    """
    wins, losses = history[start, end, 0], history[start, end, 1]
    promise = HISTORY_WEIGHT * (wins - LOSS_WEIGHT * losses) / (wins + losses + 2)
    size = WORK_PER_POINT * min(points, MOST_POINTS_IN_PLAY)
    return least_room * math.exp(size + promise / 2), replies * math.exp(size - promise)
