"""The `flat` observation: three planes of n*n values each, and then four scalars.

The third is the segment plane, which `planes` has too. It shows the line as a picture, in which
each segment fades from its start towards its end. docs/observations.md gives its formula. Models
made elsewhere depend on these values, so they never change.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position, energies, mover, pen
from nocross.support.jit import inline

VERTICES = 0  # 1 at each vertex of the line
PEN = 1  # 1 at the pen
SEGMENTS = 2  # the segment plane
PLANES = 3

_ENERGY_0 = 0  # player 0's energy over Emax
_ENERGY_1 = 1  # player 1's
_PHASE = 2  # the game's phase over 2
_MOVER = 3  # the player to move
SCALARS = 4

_INK = 0.8  # what a segment adds to the cell at its start


def flat_size(n: int) -> int:
    """Return the length of the observation on an n×n board."""
    return PLANES * n * n + SCALARS


def segment_plane_in(observation: NDArray[np.float32], n: int) -> NDArray[np.float32]:
    """Return a view of an observation's segment plane, indexed `[y, x]`."""
    return observation[SEGMENTS * n * n : (SEGMENTS + 1) * n * n].reshape(n, n)


def energy_shares_in(observation: NDArray[np.float32], n: int) -> NDArray[np.float32]:
    """Return a view of an observation's energies over `Emax`: player 0's, and then player 1's."""
    scalars = observation[PLANES * n * n :]
    return scalars[_ENERGY_0 : _ENERGY_1 + 1]


@inline
def write_flat(pos: Position, out: NDArray[np.float32]) -> None:
    """Write a position's whole observation."""
    write_segment_plane(pos, out[SEGMENTS * pos.n * pos.n :])
    _write_all_but_segments(pos, out)


@inline
def write_flat_from(pos: Position, segments: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """Write the observation, for a caller that keeps the segment plane from move to move."""
    plane = out[SEGMENTS * pos.n * pos.n :]
    for cell in range(len(segments)):
        plane[cell] = segments[cell]
    _write_all_but_segments(pos, out)


@inline
def _write_all_but_segments(pos: Position, out: NDArray[np.float32]) -> None:
    points = pos.n * pos.n
    for cell in range(SEGMENTS * points):
        out[cell] = 0.0
    for index in range(pos.length):
        out[np.uint64(VERTICES * points + pos.path[index].point)] = 1.0
    if pos.length > 0:
        out[PEN * points + pen(pos)] = 1.0
    energy_0, energy_1 = energies(pos)
    scalars = out[PLANES * points :]
    # The length tolerance can leave an energy a hair below zero.
    scalars[_ENERGY_0] = max(energy_0, 0.0) / pos.emax
    scalars[_ENERGY_1] = max(energy_1, 0.0) / pos.emax
    scalars[_PHASE] = min(pos.length, 2) / 2
    scalars[_MOVER] = mover(pos)


@inline
def write_segment_plane(pos: Position, out: Any) -> None:
    """Draw the segment plane afresh into the first n*n items of `out`."""
    sums = scratch(0.0, MAX_POINTS)
    extend_segment_plane(pos, 0, sums, out)


@inline
def extend_segment_plane(pos: Position, drawn: int, sums: Any, out: Any) -> None:
    """Bring up to date a plane that shows the first `drawn` vertices. With 0 it starts afresh.

    The layout demands float64 sums, which `sums` carries between calls, and halves rounded to even.
    """
    if drawn == 0:
        for cell in range(pos.n * pos.n):
            sums[cell] = 0.0
            out[cell] = 0.0
    for index in range(max(drawn, 1), pos.length):
        start = pos.path[np.uint64(index - 1)]
        end = pos.path[np.uint64(index)]
        dx, dy = end.x - start.x, end.y - start.y
        steps = max(abs(dx), abs(dy))
        _add_ink(sums, out, start.point, _INK)
        for step in range(1, steps):  # the last step, t = 1, adds nothing
            t = step / steps
            x, y = np.rint(start.x + t * dx), np.rint(start.y + t * dy)
            _add_ink(sums, out, int(y * pos.n + x), _INK * (1 - t))


@inline
def _add_ink(sums: Any, out: Any, cell: int, ink: float) -> None:
    sums[cell] += ink
    out[np.uint64(cell)] = min(sums[cell], 1.0)
