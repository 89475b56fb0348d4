"""Which king's and knight's steps the line leaves free, for all points at once.

A point with many free steps has room, so only the other points need a closer look. A set of steps
is a board for each of `SHORT_STEPS`, of the points from which that step touches nothing.
"""

import numpy as np

from nocross.game.bitboard import Board, Boards, either
from nocross.game.engine import Position
from nocross.game.geometry import (
    SHORT_STEPS,
    Geometry,
    empty,
    left_of,
    onwards,
    star,
    strip,
    with_step,
)
from nocross.support.jit import inline

DIRECTIONS = len(SHORT_STEPS)
LONGEST_STEP = 5  # squared
TIGHT_ROOM = 6  # a point with at most so many moves is tight

_STEPS = np.array(SHORT_STEPS)


@inline
def free_all_steps(geo: Geometry, free: Boards) -> None:
    for step in range(DIRECTIONS):
        free[step] = with_step(geo, step)


@inline
def cut_steps(geo: Geometry, pos: Position, end: int, free: Boards, out: Boards) -> None:
    """Write the `free` steps that do not touch the segment to vertex `end`."""
    start, stop = pos.path[np.uint64(end - 1)], pos.path[np.uint64(end)]
    a, b, dx, dy = int(start.point), int(stop.point), stop.x - start.x, stop.y - start.y
    left, right = left_of(geo, a, b), left_of(geo, b, a)
    # The indices settle a step that lies on the segment's own line.
    from_first, up_to_last = onwards(geo, min(a, b), 1), onwards(geo, max(a, b), -1)
    ends_left, ends_right = left & from_first, right & from_first
    for step in range(DIRECTIONS):
        x, y = _STEPS[step, 0], _STEPS[step, 1]
        shift, turns_left = y * pos.n + x, x * dy >= y * dx
        spans = (left & (ends_right >> shift)) | (right & (ends_left >> shift))
        band = strip(geo, step, either(turns_left, a, b), either(turns_left, b, a))
        out[step] = free[step] & ~(spans & band & up_to_last)


@inline
def possibly_tight(geo: Geometry, pos: Position, pen: int, free: Boards) -> Board:
    """All but the points sure to keep more than TIGHT_ROOM steps after a move from `pen`."""
    ones = twos = fours = eights = empty(geo)  # the binary digits of each point's count
    for step in range(DIRECTIONS):
        forth = free[step]
        back = forth << (_STEPS[step, 1] * pos.n + _STEPS[step, 0])
        carry = (forth & back) | (ones & (forth ^ back))
        ones = ones ^ forth ^ back
        eights |= fours & twos & carry
        fours = fours ^ (twos & carry)
        twos = twos ^ carry
    # The move itself blocks one more step at most, and only if it runs in a step's direction.
    return ~(eights | (fours & twos & ones & ~star(geo, pen)))
