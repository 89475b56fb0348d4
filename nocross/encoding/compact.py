"""The `compact` observation, version 1: [y, x, plane], from the mover's side, all within [0, 1].

It has the two-ply features that are cheap: only a reply that leaves little room is looked at
closely. The same pass finds the kills and blunders that a search needs. docs/observations.md
describes every plane. Stored models depend on these values, so any change is a new version.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.squash import SQUASHED, squashed
from nocross.game import engine
from nocross.game.backdrop import (
    Backdrop,
    clear_backdrop,
    hidden_from,
    new_backdrop,
    write_free_steps,
)
from nocross.game.bitboard import Board, Boards, only_if, scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry, all_points, disc, empty, single
from nocross.game.short_steps import (
    DIRECTIONS,
    LONGEST_STEP,
    TIGHT_ROOM,
    cut_steps,
    possibly_tight,
)
from nocross.support.jit import inline, subroutine
from nocross.support.llvm import address_of

ORDER, LEGAL = range(2)
# The move planes, which are 0 where there is no legal move.
OPPONENT_ENERGY, NEXT_ENERGY, KILL, BLUNDER, LENGTH, TURN, WALL = range(2, 9)
SCARCITY, FAR, NEW, SIGHT, ROOM_1, TIGHT = range(9, 15)
TIGHTEST, TIGHTEST_FOCUS, SECOND, SECOND_FOCUS, MOST_FOCUS = range(15, 20)
PLANES = 20
FIRST_MOVE_PLANE = OPPONENT_ENERGY
MOVE_PLANES = PLANES - FIRST_MOVE_PLANE

Cells = Any  # a pointer to float32 [point, plane]

FEW_REPLIES = 12  # a win in three plies that leaves more is rare
_NEAR = 2  # the squared distance of a point's eight neighbours


class Tactics(NamedTuple):
    legal: Board
    kills: Board
    blunders: Board
    cramping: Board  # the moves that leave few replies


@inline
def write_compact(geo: Geometry, pos: Position, flat: NDArray[np.float32]) -> None:
    cells = address_of(flat)
    for cell in range(PLANES * pos.n * pos.n):
        cells[cell] = 0.0
    backdrop = new_backdrop(geo)
    clear_backdrop(geo, pos, backdrop)
    write_picture(pos, survey_moves(geo, pos, backdrop, cells).legal, cells)


@inline
def write_picture(pos: Position, legal: Board, cells: Cells) -> None:
    for point in range(pos.n * pos.n):
        cells[point * PLANES + ORDER] = cells[point * PLANES + LEGAL] = 0.0
    for index in range(pos.length):
        cells[pos.path[index].point * PLANES + ORDER] = 1 / (pos.length - index)
    for move in legal:
        cells[move * PLANES + LEGAL] = 1.0


@subroutine
def survey_moves(geo: Geometry, pos: Position, backdrop: Backdrop, cells: Cells) -> Tactics:
    """Write the move planes at each legal move, and leave the other cells as they are."""
    legal = all_points(geo)
    kills = blunders = cramping = empty(geo)
    pen, reach, opponent_energy = 0, 0, 0.0
    if pos.length > 0:
        pen, opponent_energy = engine.pen(pos), engine.refilled(pos, engine.waiting_energy(pos))
        legal = engine.affordable_points(geo, pos) & ~hidden_from(geo, pos, backdrop, pen)
        reach = engine.squared_reach(opponent_energy)
    if pos.length > 1:
        legal &= ~engine.doubling_back(geo, pen, pos.path[pos.length - 2].point)
    for move in legal:
        row, (x, y) = move * PLANES, engine.coordinates(pos, move)
        for plane in range(FIRST_MOVE_PLANE, PLANES):
            cells[row + plane] = 0.0
        cells[row + WALL] = SQUASHED[min(min(x, y), pos.n - 1 - max(x, y))]
    if pos.length == 0:
        return Tactics(legal, kills, blunders, cramping)
    shadows, suspects = scratch(legal, MAX_POINTS), scratch(legal, MAX_POINTS)
    free, free_after = scratch(legal, DIRECTIONS), scratch(legal, DIRECTIONS)
    next_reach, any_suspect, risky = scratch(0, MAX_POINTS), empty(geo), empty(geo)
    write_free_steps(geo, pos, backdrop, free)
    for move in legal:
        shadows[move] = hidden_from(geo, pos, backdrop, move)
    for move in legal:
        row, itself = move * PLANES, single(geo, move)
        seen = ~(shadows[move] | engine.doubling_back(geo, move, pen) | itself)
        replies = seen & disc(geo, move, reach)
        cells[row + SCARCITY] = 1 - SQUASHED[len(replies)]
        cells[row + FAR] = SQUASHED[len(replies & ~disc(geo, move, _NEAR))]
        cells[row + NEW] = SQUASHED[len(replies & ~legal)]
        cells[row + SIGHT] = SQUASHED[len(seen & all_points(geo))]
        cramping |= only_if(len(replies) <= FEW_REPLIES, itself)
        if not replies:
            cells[row + KILL], kills = 1.0, kills | itself
        engine.push(pos, move)
        next_energy = engine.refilled(pos, engine.waiting_energy(pos))
        next_reach[move] = engine.squared_reach(next_energy)
        cells[row + OPPONENT_ENERGY] = squashed(opponent_energy)
        cells[row + NEXT_ENERGY] = squashed(next_energy)
        _write_segment(pos, cells, row)
        if next_reach[move] >= LONGEST_STEP:
            cut_steps(geo, pos, pos.length - 1, free, free_after)
            replies &= possibly_tight(geo, pos, move, free_after)
        engine.pop(pos)
        suspects[move], any_suspect = replies, any_suspect | replies
        risky |= only_if(bool(replies), itself)
    for reply in any_suspect & ~legal:
        shadows[reply] = hidden_from(geo, pos, backdrop, reply)
    for move in risky:
        if not _write_tight_replies(
            geo, pos, move, suspects[move], next_reach[move], shadows, cells
        ):
            cells[move * PLANES + BLUNDER], blunders = 1.0, blunders | single(geo, move)
    return Tactics(legal, kills, blunders, cramping)


@inline
def _write_segment(pos: Position, cells: Cells, row: int) -> None:
    end, start = pos.path[np.uint64(pos.length - 1)], pos.path[np.uint64(pos.length - 2)]
    dx, dy = end.x - start.x, end.y - start.y
    square = dx * dx + dy * dy
    cells[row + LENGTH] = squashed(math.sqrt(square))
    if pos.length > 2:
        earlier = pos.path[np.uint64(pos.length - 3)]
        ex, ey = start.x - earlier.x, start.y - earlier.y
        cells[row + TURN] = (1 - (dx * ex + dy * ey) / math.sqrt(square * (ex * ex + ey * ey))) / 2


@inline
def _write_tight_replies(
    geo: Geometry,
    pos: Position,
    move: int,
    suspects: Board,
    reach: int,
    shadows: Boards,
    cells: Cells,
) -> bool:
    """False, with nothing written, if a reply leaves no room."""
    pen, (x, y) = pos.path[np.uint64(pos.length - 1)], engine.coordinates(pos, move)
    tight, rooms = scratch(0, MAX_POINTS), scratch(suspects, MAX_POINTS)
    count = 0
    for reply in suspects:  # with no branch on what it finds, so that the look-ups overlap
        eye_x, eye_y = engine.coordinates(pos, reply)
        turn = (pen.x - eye_x) * (y - eye_y) - (pen.y - eye_y) * (x - eye_x)
        hidden = shadows[reply] | engine.segment_shadow(geo, reply, pen.point, move, turn)
        room = disc(geo, reply, reach) & ~(hidden | engine.doubling_back(geo, reply, move))
        tight[count], rooms[count] = reply, room
        count += len(room) <= TIGHT_ROOM
    least = second = MAX_POINTS
    least_focus = second_focus = most_focus = 0.0
    forced = 0
    for index in range(count):
        size = len(rooms[index])
        if size == 0:
            return False
        focus = _focus(pos, tight[index], rooms[index], size)
        forced, most_focus = forced + (size == 1), max(most_focus, focus)
        if size < least or (size == least and focus > least_focus):
            second, second_focus, least, least_focus = least, least_focus, size, focus
        elif size < second or (size == second and focus > second_focus):
            second, second_focus = size, focus
    row = move * PLANES
    cells[row + ROOM_1], cells[row + TIGHT] = SQUASHED[forced], SQUASHED[count]
    cells[row + TIGHTEST] = 1 - SQUASHED[least] if count > 0 else 0.0
    cells[row + SECOND] = 1 - SQUASHED[second] if count > 1 else 0.0
    cells[row + TIGHTEST_FOCUS], cells[row + SECOND_FOCUS] = least_focus, second_focus
    cells[row + MOST_FOCUS] = most_focus
    return True


@inline
def _focus(pos: Position, eye: int, room: Board, size: int) -> float:
    """The length of the moves' mean vector over the longest's: 1 where they all go one way."""
    eye_x, eye_y = engine.coordinates(pos, eye)
    sum_x = sum_y = longest = 0
    for point in room:
        x, y = engine.coordinates(pos, point)
        dx, dy = x - eye_x, y - eye_y
        sum_x, sum_y, longest = sum_x + dx, sum_y + dy, max(longest, dx * dx + dy * dy)
    return math.sqrt((sum_x * sum_x + sum_y * sum_y) / (size * size * longest))
