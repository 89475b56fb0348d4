"""What the beginning of a line hides and blocks, kept for all the positions that go on from it.

A search looks at thousands of positions that differ in their last few segments. With the rest in a
backdrop, the work for each no longer grows with the length of the game.
"""

from typing import Any, NamedTuple

from nocross.game.bitboard import Board, Boards, scratch
from nocross.game.engine import MAX_POINTS, Position, Positions, ray_behind, segments_shadow
from nocross.game.geometry import Geometry, empty
from nocross.game.short_steps import DIRECTIONS, cut_steps, free_all_steps
from nocross.support.jit import in_callers_frame, inline

_LAST = MAX_POINTS  # the place in `drawn` of the backdrop's own last vertex
_PLACES = MAX_POINTS + 1


class Backdrop(NamedTuple):
    shadows: Boards  # what is hidden from each point, worked out when it is first asked for
    drawn: Any  # for each point, the last vertex that its shadow takes in
    free_steps: Boards


@in_callers_frame
def new_backdrop(geo: Geometry) -> Backdrop:
    """`clear_backdrop` has to follow."""
    board = empty(geo)
    return Backdrop(scratch(board, MAX_POINTS), scratch(0, _PLACES), scratch(board, DIRECTIONS))


@inline
def clear_backdrop(geo: Geometry, pos: Position, backdrop: Backdrop) -> None:
    for point in range(pos.n * pos.n):
        backdrop.drawn[point] = 0
    backdrop.drawn[_LAST] = 0
    free_all_steps(geo, backdrop.free_steps)


@inline
def extend_backdrop(geo: Geometry, pos: Position, backdrop: Backdrop) -> None:
    """Take in the whole line, which must go on from the backdrop's."""
    for end in range(backdrop.drawn[_LAST] + 1, pos.length):
        cut_steps(geo, pos, end, backdrop.free_steps, backdrop.free_steps)
        backdrop.drawn[_LAST] = end


@inline
def set_shared_backdrop(geo: Geometry, positions: Positions, backdrop: Backdrop) -> None:
    """Take in the beginning that the positions have in common, as the leaves of one search do."""
    first = positions[0]
    length = shared = first.length
    for row in range(len(positions)):
        other, same = positions[row], 0
        while same < min(shared, other.length) and other.path[same].point == first.path[same].point:
            same += 1
        shared = same
    first.length = shared
    clear_backdrop(geo, first, backdrop)
    extend_backdrop(geo, first, backdrop)
    first.length = length


@inline
def hidden_from(geo: Geometry, pos: Position, backdrop: Backdrop, eye: int) -> Board:
    """What the line hides from `eye`, given that it goes on from its pen."""
    drawn, last = backdrop.drawn[eye], backdrop.drawn[_LAST]
    # Not kept: under a backdrop of the empty board, the start point varies too.
    hidden = ray_behind(geo, eye, pos.path[0].point)
    if drawn < last:
        newer = segments_shadow(geo, pos, eye, drawn, last)
        backdrop.shadows[eye] = newer | backdrop.shadows[eye] if drawn > 0 else newer
        backdrop.drawn[eye] = last
    if last > 0:
        hidden |= backdrop.shadows[eye]
    return hidden | segments_shadow(geo, pos, eye, last, pos.length - 1)


@inline
def write_free_steps(geo: Geometry, pos: Position, backdrop: Backdrop, out: Boards) -> None:
    for step in range(DIRECTIONS):
        out[step] = backdrop.free_steps[step]
    for end in range(backdrop.drawn[_LAST] + 1, pos.length):
        cut_steps(geo, pos, end, out, out)
