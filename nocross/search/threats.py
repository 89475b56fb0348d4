"""Cheap proofs along forcing lines, as labels for a network to learn from."""

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import Positions, legal_moves, pop, push
from nocross.game.geometry import Geometry
from nocross.jit import kernel
from nocross.search.lookahead import forced_within

ILLEGAL, LOSES, UNKNOWN, WINS = range(4)
FORCING = 6  # a line is forcing while the defender has at most this many moves


@kernel
def label_moves(geo: Geometry, positions: Positions, plies: int, out: NDArray[np.int8]) -> None:
    """Mark each action of each position with what forcing lines of up to `plies` plies prove."""
    after = plies - 1
    for row in range(len(positions)):
        pos = positions[row]
        out[row] = ILLEGAL
        for move in legal_moves(geo, pos):
            out[row, move] = UNKNOWN
            if pos.length == 0:
                continue
            push(pos, move)
            if forced_within(geo, pos, after - after % 2, FORCING):
                out[row, move] = WINS
            elif forced_within(geo, pos, after - 1 + after % 2, FORCING):
                out[row, move] = LOSES
            pop(pos)
