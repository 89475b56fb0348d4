"""The line as a picture: each segment fades from its start towards its end."""

from typing import Any

import numpy as np

from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.support.jit import inline


@inline
def write_segment_plane(pos: Position, out: Any) -> None:
    sums = scratch(0.0, MAX_POINTS)
    extend_segment_plane(pos, 0, sums, out)


@inline
def extend_segment_plane(pos: Position, drawn: int, sums: Any, out: Any) -> None:
    """Bring up to date a plane that shows the first `drawn` vertices.

    The layout demands float64 sums, which `sums` carries between calls, and halves rounded to even.
    """
    if drawn == 0:
        for cell in range(pos.n * pos.n):
            sums[cell] = out[cell] = 0.0
    for index in range(max(drawn, 1), pos.length):
        start, end = pos.path[np.uint64(index - 1)], pos.path[np.uint64(index)]
        dx, dy = end.x - start.x, end.y - start.y
        steps = max(abs(dx), abs(dy))
        _add(sums, out, start.point, 0.8)
        for step in range(1, steps):  # the last step, t = 1, adds nothing
            t = step / steps
            cell = int(np.rint(start.y + t * dy) * pos.n + np.rint(start.x + t * dx))
            _add(sums, out, cell, 0.8 * (1 - t))


@inline
def _add(sums: Any, out: Any, cell: int, gain: float) -> None:
    sums[cell] += gain
    out[np.uint64(cell)] = min(sums[cell], 1.0)
