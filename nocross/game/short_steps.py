"""Which king's and knight's steps the line leaves free, for all points at once.

A point with many free steps has room, so only the other points need a closer look. A set of steps
is a board for each of `SHORT_STEPS`, of the points from which that step touches nothing.
"""

import numpy as np

from nocross.game.bitboard import Board, Boards
from nocross.game.engine import Position
from nocross.game.geometry import (
    SHORT_STEPS,
    Geometry,
    empty,
    left_of,
    onwards,
    sides_of_step,
    with_step,
)
from nocross.support.jit import inline

DIRECTIONS = len(SHORT_STEPS)
LONGEST_STEP = 8  # squared: a diagonal taken twice
TIGHT_ROOM = 6  # a point with at most so many moves is tight

_STEPS = np.array(SHORT_STEPS)
_KINGS_STEPS = 4

Digits = tuple[Board, Board, Board, Board]  # of a count for each point: 1, 2, 4, and 8 or more


@inline
def _shift(pos: Position, step: int) -> int:
    return int(_STEPS[step, 1] * pos.n + _STEPS[step, 0])


@inline
def free_all_steps(geo: Geometry, free: Boards) -> None:
    for step in range(DIRECTIONS):
        free[step] = with_step(geo, step)


@inline
def cut_steps(geo: Geometry, pos: Position, end: int, free: Boards, out: Boards) -> None:
    """Write the `free` steps that do not touch the segment to vertex `end`."""
    a, b = pos.path[np.uint64(end - 1)].point, pos.path[np.uint64(end)].point
    left, right = left_of(geo, a, b), left_of(geo, b, a)
    # The indices settle a step that lies on the segment's own line.
    from_first, up_to_last = onwards(geo, min(a, b), 1), onwards(geo, max(a, b), -1)
    ends_left, ends_right = left & from_first, right & from_first
    for step in range(DIRECTIONS):
        shift = _shift(pos, step)
        spans = (left & (ends_right >> shift)) | (right & (ends_left >> shift))
        left_of_a, right_of_a = sides_of_step(geo, step, a)
        left_of_b, right_of_b = sides_of_step(geo, step, b)
        band = (left_of_a & right_of_b) | (left_of_b & right_of_a)
        out[step] = free[step] & ~(spans & band & up_to_last)


@inline
def possibly_tight(geo: Geometry, pos: Position, pen: int, free: Boards) -> Board:
    """All but the points sure to keep more than TIGHT_ROOM moves after a move from `pen`.

    It counts the free steps, and the king's steps taken twice.
    """
    nothing, before, beyond = empty(geo), onwards(geo, pen, -1), onwards(geo, pen, 1)
    digits = nothing, nothing, nothing, nothing
    for step in range(DIRECTIONS):
        left, right = sides_of_step(geo, step, pen)
        shift, line = _shift(pos, step), left & right
        # A step back towards the pen would double back.
        forth, back = free[step] & ~(line & before), (free[step] << shift) & ~(line & beyond)
        digits = _counted(digits, forth, back)
        if step < _KINGS_STEPS:
            digits = _counted(digits, forth & (forth >> shift), back & (back << shift))
    ones, twos, fours, more = digits
    return ~(more | (fours & twos & ones))


@inline
def _counted(digits: Digits, a: Board, b: Board) -> Digits:
    """Add 1 at the points of `a`, and 1 at those of `b`."""
    ones, twos, fours, more = digits
    carry = (a & b) | (ones & (a ^ b))
    return ones ^ a ^ b, twos ^ carry, fours ^ (twos & carry), more | (fours & twos & carry)
