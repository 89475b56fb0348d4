"""Which king's and knight's steps the line leaves free, for all points at once.

A point's room is the moves that are open from it. Finding a room takes a shadow for every segment,
but the encodings care only for rooms that are small. A point with many free short steps has a large
room, so only the other points need that closer look.

A set of steps is a board for each of `SHORT_STEPS`, which holds the points from which that step
touches nothing. Shifting a board by a step's change of index moves every point by that step.
"""

from typing import NamedTuple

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
LONGEST_STEP = 8  # the squared length of a diagonal step taken twice
TIGHT_ROOM = 6  # a point with at most so many moves is tight; `possibly_tight` is built for 6

_STEPS = np.array(SHORT_STEPS)
_KINGS_STEPS = 4  # they come first in SHORT_STEPS


class _Counts(NamedTuple):
    """A count for every point, in binary. Each field holds the points that have that digit."""

    ones: Board
    twos: Board
    fours: Board
    eight_or_more: Board


@inline
def _shift(pos: Position, step: int) -> int:
    """Return by how much a step raises a point's index."""
    return int(_STEPS[step, 1] * pos.n + _STEPS[step, 0])


@inline
def free_all_steps(geo: Geometry, free: Boards) -> None:
    """Write the steps of the empty board, which are all those that stay on it."""
    for step in range(DIRECTIONS):
        free[step] = with_step(geo, step)


@inline
def cut_steps(geo: Geometry, pos: Position, end: int, free: Boards, out: Boards) -> None:
    """Write to `out` the `free` steps that do not touch the segment that ends at vertex `end`.

    Two segments touch when each reaches from one side of the other's line to the other side. If
    both lie on one line that always holds, and then their ranges of indices must overlap as well.
    """
    a = pos.path[np.uint64(end - 1)].point
    b = pos.path[np.uint64(end)].point
    left = left_of(geo, a, b)
    right = left_of(geo, b, a)
    # The ranges overlap if the step ends in the first of these sets, and starts in the second.
    from_lower_end = onwards(geo, min(a, b), 1)
    up_to_higher_end = onwards(geo, max(a, b), -1)
    ends_left = left & from_lower_end
    ends_right = right & from_lower_end
    for step in range(DIRECTIONS):
        shift = _shift(pos, step)
        step_spans_segment = (left & (ends_right >> shift)) | (right & (ends_left >> shift))
        left_of_a, right_of_a = sides_of_step(geo, step, a)
        left_of_b, right_of_b = sides_of_step(geo, step, b)
        segment_spans_step = (left_of_a & right_of_b) | (left_of_b & right_of_a)
        out[step] = free[step] & ~(step_spans_segment & segment_spans_step & up_to_higher_end)


@inline
def possibly_tight(geo: Geometry, pos: Position, pen: int, free: Boards) -> Board:
    """Return all but the points sure to have more than TIGHT_ROOM moves after a move from `pen`.

    It counts each point's free steps, and its king's steps taken twice. The player who would move
    from there must be able to afford LONGEST_STEP.
    """
    nothing = empty(geo)
    before_pen = onwards(geo, pen, -1)
    beyond_pen = onwards(geo, pen, 1)
    counts = _Counts(nothing, nothing, nothing, nothing)
    for step in range(DIRECTIONS):
        left, right = sides_of_step(geo, step, pen)
        in_line_with_pen = left & right
        shift = _shift(pos, step)
        # A step towards the pen would double back.
        forth = free[step] & ~(in_line_with_pen & before_pen)
        back = (free[step] << shift) & ~(in_line_with_pen & beyond_pen)
        counts = _counted(counts, forth, back)
        if step < _KINGS_STEPS:
            twice_forth = forth & (forth >> shift)
            twice_back = back & (back << shift)
            counts = _counted(counts, twice_forth, twice_back)
    seven_or_more = counts.eight_or_more | (counts.fours & counts.twos & counts.ones)
    return ~seven_or_more


@inline
def _counted(counts: _Counts, a: Board, b: Board) -> _Counts:
    """Add 1 to the counts of the points of `a`, and 1 to those of `b`."""
    carry_to_twos = (a & b) | (counts.ones & (a ^ b))
    carry_to_fours = counts.twos & carry_to_twos
    carry_to_eights = counts.fours & carry_to_fours
    return _Counts(
        counts.ones ^ a ^ b,
        counts.twos ^ carry_to_twos,
        counts.fours ^ carry_to_fours,
        counts.eight_or_more | carry_to_eights,
    )
