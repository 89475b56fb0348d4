"""Positions kept as their lines, which take a fiftieth of the memory."""

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import Positions, new_positions, push
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.support.jit import kernel

Paths = NDArray[np.int16]  # [count, up to n*n]: a line's actions, then anything
Lengths = NDArray[np.int64]  # [count]: how many of a path's actions belong to its line


def replayed(rules: Rules, paths: Paths, lengths: Lengths) -> Positions:
    """Return the position at the end of each path."""
    positions = new_positions(rules, len(paths))
    _replay(geometry(rules.n), paths, lengths, positions)
    return positions


@kernel
def _replay(geo: Geometry, paths: Paths, lengths: Lengths, positions: Positions) -> None:
    for row in range(len(lengths)):
        for index in range(lengths[row]):
            push(positions[row], paths[row, index])
