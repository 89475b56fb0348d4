"""The `compact` observation, version 1: [y, x, plane], from the mover's side, all within [0, 1].

It has the two-ply features that are cheap. A reply's room is the moves that are left after it, and
a reply is tight if those are at most TIGHT_ROOM. To find the room of every reply to every move
would take long. So `survey_moves` first counts each reply's free short steps (game/short_steps.py),
which proves most rooms large. Only the remaining suspects have their rooms worked out. The same
pass finds the kills and blunders that a search needs.

docs/observations.md defines every plane. Stored models depend on these values, so any change is a
new version.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.measures import (
    NEAR,
    SQUASHED,
    last_turn,
    segment_vector,
    squashed,
    sum_of_moves,
    wall_distance,
)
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

# The picture planes. Counts, lengths and energies in the planes after them are `squashed`.
ORDER = 0  # 1 at the pen, 1/2 at the vertex before it, and so on
LEGAL = 1  # 1 at each legal move
# The move planes describe the move to their point, and are 0 where that is not legal.
OPPONENT_ENERGY = 2  # the energy with which the opponent replies
NEXT_ENERGY = 3  # the mover's energy on their next turn
KILL = 4  # 1 if there is no reply
BLUNDER = 5  # 1 if a reply leaves no room
LENGTH = 6  # of the segment
TURN = 7  # from the segment before
WALL = 8  # the distance to the nearest wall
SCARCITY = 9  # 1 minus the number of replies
FAR = 10  # the replies that go beyond the eight neighbours
NEW = 11  # the replies that are not legal for the mover now
SIGHT = 12  # the replies that there would be with unlimited energy
ROOM_1 = 13  # the replies that leave one move
TIGHT = 14  # the tight replies
TIGHTEST = 15  # 1 minus the room of the tightest reply
TIGHTEST_FOCUS = 16  # the focus of that room
SECOND = 17  # the same two for the second tightest reply
SECOND_FOCUS = 18
MOST_FOCUS = 19  # the highest focus of any tight reply
PLANES = 20
FIRST_MOVE_PLANE = OPPONENT_ENERGY
MOVE_PLANES = PLANES - FIRST_MOVE_PLANE

Cells = Any  # a pointer to float32 values, with a point's plane at `point * PLANES + plane`

FEW_REPLIES = 12  # a win in three plies that leaves more is rare


class Tactics(NamedTuple):
    """What `survey_moves` finds out about a position's moves.

    Attributes:
        legal: All the legal moves.
        kills: Those that leave no reply.
        blunders: Those after which the opponent has a kill.
        cramping: Those that leave at most FEW_REPLIES replies, the kills among them.
    """

    legal: Board
    kills: Board
    blunders: Board
    cramping: Board


@inline
def write_compact(geo: Geometry, pos: Position, flat: NDArray[np.float32]) -> None:
    """Write a position's whole observation into a contiguous array."""
    cells = address_of(flat)
    for cell in range(PLANES * pos.n * pos.n):
        cells[cell] = 0.0
    backdrop = new_backdrop(geo)
    clear_backdrop(geo, pos, backdrop)
    tactics = survey_moves(geo, pos, backdrop, cells)
    write_picture(pos, tactics.legal, cells)


@inline
def write_picture(pos: Position, legal: Board, cells: Cells) -> None:
    """Write the planes ORDER and LEGAL at every point."""
    for point in range(pos.n * pos.n):
        cells[point * PLANES + ORDER] = 0.0
        cells[point * PLANES + LEGAL] = 0.0
    for index in range(pos.length):
        cells[pos.path[index].point * PLANES + ORDER] = 1 / (pos.length - index)
    for move in legal:
        cells[move * PLANES + LEGAL] = 1.0


@subroutine
def survey_moves(geo: Geometry, pos: Position, backdrop: Backdrop, cells: Cells) -> Tactics:
    """Write the move planes at each legal move, and leave the other cells as they are."""
    legal = _legal_moves(geo, pos, backdrop)
    _begin_move_planes(pos, legal, cells)
    kills = empty(geo)
    blunders = empty(geo)
    cramping = empty(geo)
    if pos.length == 0:
        return Tactics(legal, kills, blunders, cramping)

    pen = engine.pen(pos)
    opponent_energy = engine.refilled_waiting_energy(pos)
    opponent_reach = engine.squared_reach(opponent_energy)
    free_steps = scratch(legal, DIRECTIONS)
    write_free_steps(geo, pos, backdrop, free_steps)
    shadows = scratch(legal, MAX_POINTS)  # by point, what the present line hides from it
    for move in legal:
        shadows[move] = hidden_from(geo, pos, backdrop, move)

    # The first pass counts each move's replies, and picks out those that may be tight.
    suspects = scratch(legal, MAX_POINTS)  # by move, the replies that may be tight
    next_reach = scratch(0, MAX_POINTS)  # by move, the mover's squared reach on their next turn
    all_suspects = empty(geo)
    moves_with_suspects = empty(geo)
    for move in legal:
        row = move * PLANES
        just_move = single(geo, move)
        in_sight = ~(shadows[move] | engine.doubling_back(geo, move, pen) | just_move)
        replies = in_sight & disc(geo, move, opponent_reach)
        _write_reply_counts(geo, move, legal, in_sight, replies, cells)
        cramping |= only_if(len(replies) <= FEW_REPLIES, just_move)
        if not replies:
            cells[row + KILL] = 1.0
            kills |= just_move
        engine.push(pos, move)
        next_energy = engine.refilled_waiting_energy(pos)
        next_reach[move] = engine.squared_reach(next_energy)
        cells[row + OPPONENT_ENERGY] = squashed(opponent_energy)
        cells[row + NEXT_ENERGY] = squashed(next_energy)
        _write_segment(pos, cells, row)
        may_be_tight = _suspects(geo, pos, move, replies, next_reach[move], free_steps)
        engine.pop(pos)
        suspects[move] = may_be_tight
        all_suspects |= may_be_tight
        moves_with_suspects |= only_if(bool(may_be_tight), just_move)

    # The second pass works out the rooms of those replies.
    for reply in all_suspects & ~legal:
        shadows[reply] = hidden_from(geo, pos, backdrop, reply)
    for move in moves_with_suspects:
        is_safe = _write_tight_replies(
            geo, pos, move, suspects[move], next_reach[move], shadows, cells
        )
        if not is_safe:
            cells[move * PLANES + BLUNDER] = 1.0
            blunders |= single(geo, move)
    return Tactics(legal, kills, blunders, cramping)


@inline
def _legal_moves(geo: Geometry, pos: Position, backdrop: Backdrop) -> Board:
    """Return what `engine.legal_moves` does, with the help of the backdrop."""
    if pos.length == 0:
        return all_points(geo)
    pen = engine.pen(pos)
    legal = engine.affordable_points(geo, pos) & ~hidden_from(geo, pos, backdrop, pen)
    if pos.length > 1:
        legal &= ~engine.doubling_back(geo, pen, pos.path[pos.length - 2].point)
    return legal


@inline
def _begin_move_planes(pos: Position, legal: Board, cells: Cells) -> None:
    """Clear each legal move's planes and write WALL, the only one that a start point has."""
    for move in legal:
        row = move * PLANES
        x, y = engine.coordinates(pos, move)
        for plane in range(FIRST_MOVE_PLANE, PLANES):
            cells[row + plane] = 0.0
        cells[row + WALL] = SQUASHED[wall_distance(pos, x, y)]


@inline
def _write_reply_counts(
    geo: Geometry, move: int, legal: Board, in_sight: Board, replies: Board, cells: Cells
) -> None:
    row = move * PLANES
    cells[row + SCARCITY] = 1 - SQUASHED[len(replies)]
    cells[row + FAR] = SQUASHED[len(replies & ~disc(geo, move, NEAR))]
    cells[row + NEW] = SQUASHED[len(replies & ~legal)]
    cells[row + SIGHT] = SQUASHED[len(in_sight & all_points(geo))]


@inline
def _write_segment(pos: Position, cells: Cells, row: int) -> None:
    """Write the length and the turn of the move that was just pushed."""
    dx, dy = segment_vector(pos, pos.length - 1)
    cells[row + LENGTH] = squashed(math.sqrt(dx * dx + dy * dy))
    if pos.length > 2:
        cells[row + TURN] = last_turn(pos, dx, dy)


@inline
def _suspects(
    geo: Geometry, pos: Position, move: int, replies: Board, reach: int, free_steps: Boards
) -> Board:
    """Return the replies to the move just pushed that its short steps do not prove roomy.

    `reach` is the mover's on their next turn, and `free_steps` are those before the move.
    """
    if reach < LONGEST_STEP:  # a free step may then be too long
        return replies
    free_after_move = scratch(replies, DIRECTIONS)
    cut_steps(geo, pos, pos.length - 1, free_steps, free_after_move)
    return replies & possibly_tight(geo, pos, move, free_after_move)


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
    """Write a move's planes from ROOM_1 on. For a blunder, write nothing and return False."""
    tight = scratch(0, MAX_POINTS)
    rooms = scratch(suspects, MAX_POINTS)
    count = _list_tight_replies(geo, pos, move, suspects, reach, shadows, tight, rooms)
    tightest_size = MAX_POINTS
    tightest_focus = 0.0
    second_size = MAX_POINTS
    second_focus = 0.0
    most_focus = 0.0
    forcing = 0  # the replies that leave one move
    for index in range(count):
        size = len(rooms[index])
        if size == 0:
            return False
        focus = _focus(pos, tight[index], rooms[index], size)
        forcing += int(size == 1)
        most_focus = max(most_focus, focus)
        if _is_tighter(size, focus, tightest_size, tightest_focus):
            second_size = tightest_size
            second_focus = tightest_focus
            tightest_size = size
            tightest_focus = focus
        elif _is_tighter(size, focus, second_size, second_focus):
            second_size = size
            second_focus = focus
    row = move * PLANES
    cells[row + ROOM_1] = SQUASHED[forcing]
    cells[row + TIGHT] = SQUASHED[count]
    cells[row + TIGHTEST] = 1 - SQUASHED[tightest_size] if count > 0 else 0.0
    cells[row + TIGHTEST_FOCUS] = tightest_focus
    cells[row + SECOND] = 1 - SQUASHED[second_size] if count > 1 else 0.0
    cells[row + SECOND_FOCUS] = second_focus
    cells[row + MOST_FOCUS] = most_focus
    return True


@inline
def _list_tight_replies(
    geo: Geometry,
    pos: Position,
    move: int,
    suspects: Board,
    reach: int,
    shadows: Boards,
    tight: Any,
    rooms: Boards,
) -> int:
    """List in `tight` the suspects that are tight, and in `rooms` their rooms. Return how many."""
    pen = pos.path[np.uint64(pos.length - 1)]
    x, y = engine.coordinates(pos, move)
    count = 0
    for reply in suspects:
        eye_x, eye_y = engine.coordinates(pos, reply)
        turn = (pen.x - eye_x) * (y - eye_y) - (pen.y - eye_y) * (x - eye_x)
        hidden = shadows[reply] | engine.segment_shadow(geo, reply, pen.point, move, turn)
        room = disc(geo, reply, reach) & ~(hidden | engine.doubling_back(geo, reply, move))
        # Each reply is written down, and the next overwrites it unless it is tight. With no branch
        # on the result, the processor can overlap the look-ups of several replies.
        tight[count] = reply
        rooms[count] = room
        count += int(len(room) <= TIGHT_ROOM)
    return count


@inline
def _is_tighter(size: int, focus: float, other_size: int, other_focus: float) -> bool:
    """Tell whether a room is smaller than another, or as large and more focused."""
    return size < other_size or (size == other_size and focus > other_focus)


@inline
def _focus(pos: Position, reply: int, room: Board, size: int) -> float:
    """Return how far the moves in a reply's room go one way, from 0 to 1.

    With a vector from the reply to each move, that is `|mean vector| / |longest vector|`.
    """
    x, y = engine.coordinates(pos, reply)
    sum_x, sum_y, longest_squared = sum_of_moves(pos, x, y, room)
    return math.sqrt((sum_x * sum_x + sum_y * sum_y) / (size * size * longest_squared))
