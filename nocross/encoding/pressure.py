"""The reward's `pressure` term, for moves that are about to be played."""

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.rewards import PRESSURE, TERMS, RewardTerms, add_terms
from nocross.game.engine import Positions, legal_moves, pop, push
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.support.jit import kernel


def move_pressures(
    rules: Rules, positions: Positions, points: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Return for each position the share of the opponent's reach that its move takes away.

    `points` has a move for each position. A start point and an illegal move give 0.
    """
    weights = np.zeros(len(TERMS))
    weights[PRESSURE] = 1
    terms = np.zeros((len(positions), len(TERMS)))
    _add_terms_of_moves(geometry(rules.n), positions, points, weights, terms)
    return terms[:, PRESSURE]


@kernel
def _add_terms_of_moves(
    geo: Geometry,
    positions: Positions,
    points: NDArray[np.int64],
    weights: RewardTerms,
    terms: NDArray[np.float64],
) -> None:
    for row in range(len(positions)):
        pos = positions[row]
        point = points[row]
        if 0 <= point < pos.n * pos.n and point in legal_moves(geo, pos):
            push(pos, point)
            replies = legal_moves(geo, pos)
            sign = 1
            could_kill = False
            add_terms(geo, pos, replies, weights, sign, could_kill, terms[row])
            pop(pos)
