"""The `flat` observation: vertices, pen and segment plane (n*n each), then four scalars."""

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.segment_plane import write_segment_plane
from nocross.game.engine import Position, energies, mover, pen
from nocross.support.jit import inline

VERTICES, PEN, SEGMENTS = range(3)
PLANES = 3
SCALARS = 4


def flat_size(n: int) -> int:
    return PLANES * n * n + SCALARS


@inline
def write_flat(pos: Position, out: NDArray[np.float32]) -> None:
    write_segment_plane(pos, out[SEGMENTS * pos.n * pos.n :])
    _write_the_rest(pos, out)


@inline
def write_flat_from(pos: Position, segments: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """The same, for a caller that keeps the segment plane from move to move."""
    plane = out[SEGMENTS * pos.n * pos.n :]
    for cell in range(len(segments)):
        plane[cell] = segments[cell]
    _write_the_rest(pos, out)


@inline
def _write_the_rest(pos: Position, out: NDArray[np.float32]) -> None:
    points = pos.n * pos.n
    for cell in range(SEGMENTS * points):
        out[cell] = 0.0
    for index in range(pos.length):
        out[np.uint64(pos.path[index].point)] = 1.0
    if pos.length > 0:
        out[PEN * points + pen(pos)] = 1.0
    first, second = energies(pos)
    scalars = out[PLANES * points :]
    # The length tolerance can leave an energy a hair below zero.
    scalars[0], scalars[1] = max(first, 0.0) / pos.emax, max(second, 0.0) / pos.emax
    scalars[2], scalars[3] = min(pos.length, 2) / 2, mover(pos)


def segment_plane_in(observation: NDArray[np.float32], n: int) -> NDArray[np.float32]:
    """Indexed [y, x]."""
    return observation[SEGMENTS * n * n : (SEGMENTS + 1) * n * n].reshape(n, n)


def energy_shares_in(observation: NDArray[np.float32], n: int) -> NDArray[np.float32]:
    """Player 0's energy and player 1's, over `Emax`."""
    return observation[PLANES * n * n :][:2]
