"""The line as a picture: each segment fades from its start towards its end."""

from typing import Any

import numpy as np

from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.jit import inline


@inline
def write_segment_plane(pos: Position, out: Any) -> None:
    """Fill `out[:n*n]`. Sums are float64 and rounding is half to even, as the layout demands."""
    points = pos.n * pos.n
    plane = scratch(0.0, MAX_POINTS)
    for cell in range(points):
        plane[cell] = 0.0
    for index in range(1, pos.length):
        start, end = pos.path[index - 1], pos.path[index]
        dx, dy = end.x - start.x, end.y - start.y
        steps = max(abs(dx), abs(dy))
        plane[start.point] += 0.8
        for step in range(1, steps):  # the last step, t = 1, adds nothing
            t = step / steps
            cell = int(np.rint(start.y + t * dy)) * pos.n + int(np.rint(start.x + t * dx))
            plane[cell] += 0.8 * (1 - t)
    for cell in range(points):
        out[cell] = min(plane[cell], 1.0)
