"""The `planes` observation, version 1: [y, x, plane], from the mover's side, all within [0, 1].

The board planes describe the position. The move planes are non-zero only at legal moves. They count
and measure the replies to a move, and each reply's room, which is the moves that are left after it.
None of those moves is ever played, since that would be search.

docs/observations.md defines every plane. Stored models depend on these values, so any change to
them is a new version.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.flat import write_segment_plane
from nocross.encoding.measures import NEAR, last_turn, segment_vector, squashed, sum_of_moves
from nocross.game import engine
from nocross.game.backdrop import Backdrop, hidden_from
from nocross.game.bitboard import Board, Boards, scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry, all_points, disc, empty, single
from nocross.support.jit import inline, subroutine
from nocross.support.llvm import address_of

_Values = NDArray[np.float32]  # the flattened observation, or its tail from some point or group on

# The board planes. The first four are the picture planes.
PEN = 0  # 1 at the pen
ORDER = 1  # 1 at the pen, 1/2 at the vertex before it, and so on
SEGMENTS = 2  # the segment plane of `flat`
LEGAL = 3  # 1 at each legal move
ENERGY = 4  # everywhere, the mover's energy over Emax
OPPONENT_ENERGY = 5  # everywhere, the opponent's refilled energy over Emax
# The move planes describe the move to their point. Counts and lengths are `squashed`.
NEAR_WALL = 6  # the distance to the nearest wall
FAR_WALL = 7  # the distance to the nearer of the two walls across that one
NEXT_ENERGY = 8  # the mover's energy on their next turn, over Emax
KILL = 9  # 1 if there is no reply
BLUNDER = 10  # 1 if a reply leaves no room
MEAN_ROOM = 11  # the mean size of the replies' rooms
MOST_ROOM = 12  # the largest
TOTAL_ROOM = 13  # the points that are in any of them
ROOM_1 = 14  # the replies that leave at most 1 move
ROOM_2 = 15  # at most 2
ROOM_4 = 16  # at most 4
ROOM_8 = 17  # at most 8
LEAST_NEW_ROOM = 18  # the fewest moves in a room that are not replies too
LEAST_FAR_ROOM = 19  # the fewest far moves in a room
# Then come groups of planes, which each describe a segment and the moves that are open after it.
# The first is for the move itself, and the others are for its tightest replies.
MOVE_GROUP = 20
# The places within a group.
SCARCITY = 0  # 1 minus the number of those moves
NEW = 1  # those that were not among the segment's own alternatives
FAR = 2  # those that go beyond the eight neighbours
SHARED = 3  # those that are legal for the mover now
SIGHT = 4  # those that there would be with unlimited energy
LENGTH = 5  # of the segment
TURN = 6  # of the segment, from the one before
LONGEST = 7  # the length of the longest move
FOCUS = 8  # the length of the moves' mean vector, over LONGEST
HEADING = 9  # that vector's part along the segment, over LONGEST, mapped to [0, 1]
GROUP = 10
TIGHT_REPLIES = 5  # the replies that get a group
PLANES = MOVE_GROUP + GROUP * (1 + TIGHT_REPLIES)

TIGHT_ROOM = 12  # a reply that leaves more room than this gets no group

# A reply's key is five numbers in one integer, so that sorting the keys puts the tightest first.
_KEY_FIELD_BITS = 11  # enough for any count, squared length or point
_KEY_REPLY_MASK = (1 << _KEY_FIELD_BITS) - 1
_KEY_ROOM_SHIFT = 4 * _KEY_FIELD_BITS
_NO_REPLY = 1 << 62  # higher than every key


@inline
def write_planes(geo: Geometry, pos: Position, backdrop: Backdrop, flat: _Values) -> None:
    """Write a position's whole observation into a contiguous array."""
    for cell in range(PLANES * pos.n * pos.n):
        flat[cell] = 0.0
    survey_planes(geo, pos, backdrop, flat)
    for point in range(pos.n * pos.n):
        _write_energies(pos, flat[point * PLANES :])


@subroutine
def survey_planes(geo: Geometry, pos: Position, backdrop: Backdrop, flat: _Values) -> Board:
    """Write the picture planes everywhere and all planes at the legal moves. Return those moves."""
    legal = engine.legal_moves(geo, pos)
    _write_board(pos, legal, flat)
    if pos.length == 0:
        return legal
    pen = engine.pen(pos)
    opponent_reach = engine.squared_reach(engine.refilled_waiting_energy(pos))
    # What the present line hides from each point. A reply's is worked out when it first turns up.
    shadows = scratch(legal, MAX_POINTS)
    for move in legal:
        shadows[move] = hidden_from(geo, pos, backdrop, move)
    has_shadow = legal
    for move in legal:
        out = flat[move * PLANES :]
        hidden = shadows[move] | engine.doubling_back(geo, move, pen)
        replies = disc(geo, move, opponent_reach) & ~hidden
        for reply in replies & ~has_shadow:
            shadows[reply] = hidden_from(geo, pos, backdrop, reply)
        has_shadow |= replies
        engine.push(pos, move)
        _write_group(geo, pos, replies, hidden, legal, legal, out[MOVE_GROUP:])
        out[NEXT_ENERGY] = engine.refilled_waiting_energy(pos) / pos.emax
        if replies:
            _write_replies(geo, pos, legal, replies, shadows, out)
        else:
            out[KILL] = 1.0
        engine.pop(pos)
    return legal


@inline
def _write_board(pos: Position, legal: Board, flat: _Values) -> None:
    """Write the picture planes, and at the legal moves the energies, the walls and else zeros."""
    n = pos.n
    cells = address_of(flat)
    for point in range(n * n):
        for plane in range(LEGAL + 1):
            cells[point * PLANES + plane] = 0.0
    for move in legal:
        for plane in range(PLANES):
            cells[move * PLANES + plane] = 0.0
    for index in range(pos.length):
        flat[pos.path[index].point * PLANES + ORDER] = 1 / (pos.length - index)
    write_segment_plane(pos, flat[SEGMENTS::PLANES])
    for move in legal:
        x, y = engine.coordinates(pos, move)
        to_left_or_right = min(x, n - 1 - x)
        to_bottom_or_top = min(y, n - 1 - y)
        out = flat[move * PLANES :]
        out[LEGAL] = 1.0
        _write_energies(pos, out)
        out[NEAR_WALL] = squashed(min(to_left_or_right, to_bottom_or_top))
        out[FAR_WALL] = squashed(max(to_left_or_right, to_bottom_or_top))
    if pos.length > 0:
        flat[engine.pen(pos) * PLANES + PEN] = 1.0


@inline
def _write_energies(pos: Position, out: _Values) -> None:
    if pos.length > 0:
        out[ENERGY] = engine.mover_energy(pos) / pos.emax
        out[OPPONENT_ENERGY] = engine.refilled_waiting_energy(pos) / pos.emax


@inline
def _write_group(
    geo: Geometry,
    pos: Position,
    moves: Board,
    hidden: Board,
    alternatives: Board,
    legal: Board,
    out: _Values,
) -> None:
    """Write the group of the segment that was just pushed.

    `moves` are open after it, and `hidden` is out of sight from its end. `alternatives` could have
    been played in its place, and `legal` are the moves of the position that is being encoded.
    """
    pen = engine.pen(pos)
    out[SCARCITY] = 1 - squashed(len(moves))
    out[NEW] = squashed(len(moves & ~alternatives))
    out[SHARED] = squashed(len(moves & legal))
    out[FAR] = squashed(len(moves & ~disc(geo, pen, NEAR)))
    out[SIGHT] = squashed(len(all_points(geo) & ~(hidden | single(geo, pen))))
    dx, dy = segment_vector(pos, pos.length - 1)
    length = math.sqrt(dx * dx + dy * dy)
    out[LENGTH] = squashed(length)
    if pos.length > 2:
        out[TURN] = last_turn(pos, dx, dy)
    end = pos.path[pos.length - 1]
    sum_x, sum_y, longest_squared = sum_of_moves(pos, end.x, end.y, moves)
    if longest_squared > 0:
        longest = math.sqrt(longest_squared)
        scale = len(moves) * longest
        out[LONGEST] = squashed(longest)
        out[FOCUS] = math.sqrt(sum_x * sum_x + sum_y * sum_y) / scale
        along_segment = (sum_x * dx + sum_y * dy) / (length * scale)
        out[HEADING] = max(0.0, 1 + along_segment) / 2


@inline
def _hidden_after(geo: Geometry, pos: Position, shadows: Boards, reply: int) -> Board:
    """Return what would be hidden from the pen after a reply to the move just pushed."""
    last = pos.length - 1
    hidden = shadows[reply] | engine.segments_shadow(geo, pos, reply, last - 1, last)
    return hidden | engine.doubling_back(geo, reply, engine.pen(pos))


@inline
def _write_replies(
    geo: Geometry, pos: Position, legal: Board, replies: Board, shadows: Boards, out: _Values
) -> None:
    """Write all the planes that describe the replies to the move just pushed. It has some."""
    reach = engine.squared_reach(engine.refilled_waiting_energy(pos))
    tightest = scratch(0, TIGHT_REPLIES)  # the lowest keys, in order
    for rank in range(TIGHT_REPLIES):
        tightest[rank] = _NO_REPLY
    _write_rooms(geo, pos, replies, reach, shadows, tightest, out)
    smallest_room = tightest[0] >> _KEY_ROOM_SHIFT
    if smallest_room == 0:
        out[BLUNDER] = 1.0
        return
    for rank in range(TIGHT_REPLIES):
        if tightest[rank] == _NO_REPLY:
            break
        reply = tightest[rank] & _KEY_REPLY_MASK
        hidden = _hidden_after(geo, pos, shadows, reply)
        group = out[MOVE_GROUP + GROUP * (1 + rank) :]
        engine.push(pos, reply)
        room = disc(geo, reply, reach) & ~hidden
        _write_group(geo, pos, room, hidden, replies, legal, group)
        engine.pop(pos)


@inline
def _write_rooms(
    geo: Geometry,
    pos: Position,
    replies: Board,
    reach: int,
    shadows: Boards,
    tightest: Any,
    out: _Values,
) -> None:
    """Write the planes from MEAN_ROOM to LEAST_FAR_ROOM, and keep the lowest keys in `tightest`."""
    least_new = MAX_POINTS
    least_far = MAX_POINTS
    total_size = 0
    largest_size = 0
    up_to_1 = up_to_2 = up_to_4 = up_to_8 = 0
    in_any_room = empty(geo)
    for reply in replies:
        room = disc(geo, reply, reach) & ~_hidden_after(geo, pos, shadows, reply)
        in_any_room |= room
        size = len(room)
        new = len(room & ~replies)
        far = len(room & ~disc(geo, reply, NEAR))
        least_new = min(least_new, new)
        least_far = min(least_far, far)
        total_size += size
        largest_size = max(largest_size, size)
        up_to_1 += int(size <= 1)
        up_to_2 += int(size <= 2)
        up_to_4 += int(size <= 4)
        up_to_8 += int(size <= 8)
        if size <= TIGHT_ROOM:
            _keep_if_among_lowest(tightest, _reply_key(pos, reply, size, new, far))
    out[MEAN_ROOM] = squashed(total_size / len(replies))
    out[MOST_ROOM] = squashed(largest_size)
    out[TOTAL_ROOM] = squashed(len(in_any_room))
    out[ROOM_1] = squashed(up_to_1)
    out[ROOM_2] = squashed(up_to_2)
    out[ROOM_4] = squashed(up_to_4)
    out[ROOM_8] = squashed(up_to_8)
    out[LEAST_NEW_ROOM] = squashed(least_new)
    out[LEAST_FAR_ROOM] = squashed(least_far)


@inline
def _reply_key(pos: Position, reply: int, size: int, new: int, far: int) -> int:
    """Return a key that orders replies by room, new moves, far moves, length and action."""
    x, y = engine.coordinates(pos, reply)
    pen = pos.path[pos.length - 1]
    dx, dy = x - pen.x, y - pen.y
    key = size
    key = (key << _KEY_FIELD_BITS) | new
    key = (key << _KEY_FIELD_BITS) | far
    key = (key << _KEY_FIELD_BITS) | (dx * dx + dy * dy)
    return (key << _KEY_FIELD_BITS) | reply


@inline
def _keep_if_among_lowest(keys: Any, key: int) -> None:
    """Insert a key among the TIGHT_REPLIES sorted `keys`, and drop the highest."""
    for rank in range(TIGHT_REPLIES):
        kept = keys[rank]
        keys[rank] = min(kept, key)
        key = max(kept, key)
