"""What the beginning of a line hides and blocks, kept for all the positions that go on from it.

To find what a line hides from a point, the engine goes through every segment. A search does that
for thousands of positions that differ only in their last few segments, and for many points in each.
A backdrop stands for the beginning that those positions share. The first time that a point is asked
about, the beginning's shadow from there is worked out and kept. From then on only the segments
after the beginning are added to it, so the work no longer grows with the length of the game. The
backdrop also keeps the short steps that the beginning leaves free (see short_steps.py).

Make one with `new_backdrop`, and then call `clear_backdrop`. `extend_backdrop` makes a position's
whole line the beginning. Every position that is used with it afterwards must go on from that line.
"""

from typing import Any, NamedTuple

from nocross.game.bitboard import Board, Boards, scratch
from nocross.game.engine import MAX_POINTS, Position, Positions, ray_behind, segments_shadow
from nocross.game.geometry import Geometry, empty
from nocross.game.short_steps import DIRECTIONS, cut_steps, free_all_steps
from nocross.support.jit import in_callers_frame, inline


class Backdrop(NamedTuple):
    """The shared beginning of some lines. Each field points to memory on the maker's stack.

    Attributes:
        shadows: For each point, what the segments up to its `shaded_up_to` hide from it.
        shaded_up_to: For each point, the index of the last vertex that its shadow takes in. It is
            0 while the point has no shadow yet, and lags until the point is asked about again.
        last_vertex: One integer, the index of the beginning's last vertex. It is 0 while the
            beginning has no segment.
        free_steps: For each short step, the points from which it touches none of the beginning.
    """

    shadows: Boards
    shaded_up_to: Any
    last_vertex: Any
    free_steps: Boards


@in_callers_frame
def new_backdrop(geo: Geometry) -> Backdrop:
    """Return an uninitialised backdrop, which lasts until the caller returns."""
    board = empty(geo)
    shadows = scratch(board, MAX_POINTS)
    shaded_up_to = scratch(0, MAX_POINTS)
    last_vertex = scratch(0, 1)
    free_steps = scratch(board, DIRECTIONS)
    return Backdrop(shadows, shaded_up_to, last_vertex, free_steps)


@inline
def clear_backdrop(geo: Geometry, pos: Position, backdrop: Backdrop) -> None:
    """Make the backdrop that of the empty board, from which every line goes on."""
    for point in range(pos.n * pos.n):
        backdrop.shaded_up_to[point] = 0
    backdrop.last_vertex[0] = 0
    free_all_steps(geo, backdrop.free_steps)


@inline
def extend_backdrop(geo: Geometry, pos: Position, backdrop: Backdrop) -> None:
    """Take in the position's whole line, which must go on from the backdrop's."""
    for end in range(backdrop.last_vertex[0] + 1, pos.length):
        cut_steps(geo, pos, end, backdrop.free_steps, backdrop.free_steps)
        backdrop.last_vertex[0] = end


@inline
def set_shared_backdrop(geo: Geometry, positions: Positions, backdrop: Backdrop) -> None:
    """Take in the beginning that the positions have in common, as the leaves of one search do."""
    first = positions[0]
    whole_length = first.length
    # For the moment, the first position is cut back to stand for the beginning.
    first.length = _shared_length(positions)
    clear_backdrop(geo, first, backdrop)
    extend_backdrop(geo, first, backdrop)
    first.length = whole_length


@inline
def _shared_length(positions: Positions) -> int:
    """Count the vertices with which all the lines begin."""
    first = positions[0]
    shared: int = first.length
    for row in range(len(positions)):
        other = positions[row]
        most = min(shared, other.length)
        shared = 0
        while shared < most and other.path[shared].point == first.path[shared].point:
            shared += 1
    return shared


@inline
def hidden_from(geo: Geometry, pos: Position, backdrop: Backdrop, eye: int) -> Board:
    """Return what the position's line hides from `eye`, if it goes on from its pen."""
    shaded_up_to = backdrop.shaded_up_to[eye]
    last_vertex = backdrop.last_vertex[0]
    # This ray is not kept, since the start point varies under a backdrop of the empty board.
    hidden = ray_behind(geo, eye, pos.path[0].point)
    if shaded_up_to < last_vertex:
        shadow = segments_shadow(geo, pos, eye, shaded_up_to, last_vertex)
        if shaded_up_to > 0:
            shadow |= backdrop.shadows[eye]
        backdrop.shadows[eye] = shadow
        backdrop.shaded_up_to[eye] = last_vertex
    if last_vertex > 0:
        hidden |= backdrop.shadows[eye]
    return hidden | segments_shadow(geo, pos, eye, last_vertex, pos.length - 1)


@inline
def write_free_steps(geo: Geometry, pos: Position, backdrop: Backdrop, out: Boards) -> None:
    """Write the short steps that the position's whole line leaves free."""
    for step in range(DIRECTIONS):
        out[step] = backdrop.free_steps[step]
    for end in range(backdrop.last_vertex[0] + 1, pos.length):
        cut_steps(geo, pos, end, out, out)
