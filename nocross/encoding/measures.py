"""The measures of moves that several encodings share, and the scale on which they store them."""

import math

import numpy as np

from nocross.game.bitboard import Board
from nocross.game.engine import MAX_POINTS, Position, coordinates
from nocross.support.jit import inline

NEAR = 2  # the squared distance of a point's eight neighbours; a move beyond them is "far"

_HALF_WAY = 4.0  # the count that is stored as 0.5
_COUNTS = np.arange(MAX_POINTS + 1)
SQUASHED = _COUNTS / (_COUNTS + _HALF_WAY)  # `squashed` of each whole count, without the division


@inline
def squashed(count: float) -> float:
    """Squeeze a count into [0, 1), so that the small values, which decide games, stay far apart."""
    return count / (count + _HALF_WAY)


@inline
def wall_distance(pos: Position, x: int, y: int) -> int:
    """Return the distance from a point to the nearest side of the board."""
    return min(min(x, y), pos.n - 1 - max(x, y))


@inline
def segment_vector(pos: Position, end: int) -> tuple[int, int]:
    """Return dx and dy of the segment that ends at the vertex with the index `end`."""
    head = pos.path[np.uint64(end)]
    tail = pos.path[np.uint64(end - 1)]
    return head.x - tail.x, head.y - tail.y


@inline
def last_turn(pos: Position, dx: int, dy: int) -> float:
    """Return how sharply the last segment, (dx, dy), turns from the one before it.

    That is `(1 - cos) / 2`: 0 for going straight on, and nearly 1 for going almost back.
    """
    earlier_dx, earlier_dy = segment_vector(pos, pos.length - 2)
    squared_length = dx * dx + dy * dy
    earlier_squared_length = earlier_dx * earlier_dx + earlier_dy * earlier_dy
    dot_product = dx * earlier_dx + dy * earlier_dy
    cosine = dot_product / math.sqrt(squared_length * earlier_squared_length)
    return (1 - cosine) / 2


@inline
def sum_of_moves(pos: Position, origin_x: int, origin_y: int, moves: Board) -> tuple[int, int, int]:
    """Return x and y of the sum of the vectors to the `moves`, and the longest's squared length."""
    sum_x = 0
    sum_y = 0
    longest_squared = 0
    for move in moves:
        x, y = coordinates(pos, move)
        dx, dy = x - origin_x, y - origin_y
        sum_x += dx
        sum_y += dy
        longest_squared = max(longest_squared, dx * dx + dy * dy)
    return sum_x, sum_y, longest_squared
