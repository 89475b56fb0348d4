"""The `planes` observation, version 1: [y, x, plane], from the mover's side, all within [0, 1].

The board planes describe the position. The move planes are non-zero only at legal moves. They count
and measure the replies to a move and the moves left after each reply (its "room"), and never play
one of those. docs/observations.md describes every plane. Stored models depend on these values, so
any change to them is a new version.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.segment_plane import write_segment_plane
from nocross.encoding.squash import squashed
from nocross.game import engine
from nocross.game.backdrop import Backdrop, hidden_from
from nocross.game.bitboard import Board, scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry, all_points, disc, empty, single
from nocross.support.jit import inline, subroutine
from nocross.support.llvm import address_of

Features = NDArray[np.float32]  # the planes at one point, or some of them

PEN, ORDER, SEGMENTS, LEGAL, ENERGY, OPPONENT_ENERGY = range(6)
NEAR_WALL, FAR_WALL, NEXT_ENERGY, KILL, BLUNDER = range(6, 11)
MEAN_ROOM, MOST_ROOM, TOTAL_ROOM, ROOM_1, ROOM_2, ROOM_4, ROOM_8 = range(11, 18)
LEAST_NEW_ROOM, LEAST_FAR_ROOM = range(18, 20)
# Then come groups that each describe a segment and the moves open after it: first the move itself,
# then its tightest replies.
MOVE_GROUP = 20
SCARCITY, NEW, FAR, SHARED, SIGHT, LENGTH, TURN, LONGEST, FOCUS, HEADING = range(10)
GROUP = 10
TIGHT_REPLIES = 5
PLANES = MOVE_GROUP + GROUP * (1 + TIGHT_REPLIES)

TIGHT_ROOM = 12  # a reply that leaves more room than this gets no group
_NEAR = 2  # the squared distance of a point's eight neighbours
_NO_REPLY = 1 << 62


@inline
def write_planes(
    geo: Geometry, pos: Position, backdrop: Backdrop, flat: NDArray[np.float32]
) -> None:
    for cell in range(PLANES * pos.n * pos.n):
        flat[cell] = 0.0
    survey_planes(geo, pos, backdrop, flat)
    for point in range(pos.n * pos.n):
        _write_energies(pos, flat[point * PLANES :])


@subroutine
def survey_planes(geo: Geometry, pos: Position, backdrop: Backdrop, flat: Features) -> Board:
    """Write every plane at the legal moves, which are returned, and those to LEGAL everywhere."""
    legal = engine.legal_moves(geo, pos)
    _write_board(pos, legal, flat)
    if pos.length == 0:
        return legal
    # What the present line hides from each point, filled in as replies turn up.
    shadows, known, pen = scratch(legal, MAX_POINTS), legal, engine.pen(pos)
    reach = engine.squared_reach(engine.refilled(pos, engine.waiting_energy(pos)))
    for move in legal:
        shadows[move] = hidden_from(geo, pos, backdrop, move)
    for move in legal:
        out = flat[move * PLANES :]
        hidden = shadows[move] | engine.doubling_back(geo, move, pen)
        replies = disc(geo, move, reach) & ~hidden
        for reply in replies & ~known:
            shadows[reply] = hidden_from(geo, pos, backdrop, reply)
        known |= replies
        engine.push(pos, move)
        _write_group(geo, pos, replies, hidden, legal, legal, out[MOVE_GROUP:])
        out[NEXT_ENERGY] = engine.refilled(pos, engine.waiting_energy(pos)) / pos.emax
        if replies:
            _write_rooms(geo, pos, legal, replies, shadows, out)
        else:
            out[KILL] = 1.0
        engine.pop(pos)
    return legal


@inline
def _write_board(pos: Position, legal: Board, flat: NDArray[np.float32]) -> None:
    n, cells = pos.n, address_of(flat)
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
        across, along = min(x, n - 1 - x), min(y, n - 1 - y)
        out = flat[move * PLANES :]
        out[LEGAL] = 1.0
        _write_energies(pos, out)
        out[NEAR_WALL], out[FAR_WALL] = squashed(min(across, along)), squashed(max(across, along))
    if pos.length > 0:
        flat[engine.pen(pos) * PLANES + PEN] = 1.0


@inline
def _write_energies(pos: Position, out: Features) -> None:
    if pos.length > 0:
        out[ENERGY] = engine.mover_energy(pos) / pos.emax
        out[OPPONENT_ENERGY] = engine.refilled(pos, engine.waiting_energy(pos)) / pos.emax


@inline
def _from_pen(pos: Position, point: int) -> tuple[int, int]:
    x, y = engine.coordinates(pos, point)
    pen = pos.path[pos.length - 1]
    return x - pen.x, y - pen.y


@inline
def _write_group(
    geo: Geometry,
    pos: Position,
    moves: Board,
    hidden: Board,
    before: Board,
    legal: Board,
    out: Features,
) -> None:
    """The segment just pushed and the `moves` after it. `before` were its alternatives."""
    pen = engine.pen(pos)
    out[SCARCITY] = 1 - squashed(len(moves))
    out[NEW], out[SHARED] = squashed(len(moves & ~before)), squashed(len(moves & legal))
    out[FAR] = squashed(len(moves & ~disc(geo, pen, _NEAR)))
    out[SIGHT] = squashed(len(all_points(geo) & ~(hidden | single(geo, pen))))
    end, start = pos.path[pos.length - 1], pos.path[pos.length - 2]
    dx, dy = end.x - start.x, end.y - start.y
    length = math.sqrt(dx * dx + dy * dy)
    out[LENGTH] = squashed(length)
    if pos.length > 2:
        earlier = pos.path[pos.length - 3]
        ex, ey = start.x - earlier.x, start.y - earlier.y
        out[TURN] = (1 - (dx * ex + dy * ey) / math.sqrt((dx**2 + dy**2) * (ex**2 + ey**2))) / 2
    sum_x = sum_y = longest = 0
    for move in moves:
        x, y = _from_pen(pos, move)
        sum_x, sum_y, longest = sum_x + x, sum_y + y, max(longest, x * x + y * y)
    if longest > 0:
        scale = len(moves) * math.sqrt(longest)
        out[LONGEST] = squashed(math.sqrt(longest))
        out[FOCUS] = math.sqrt(sum_x * sum_x + sum_y * sum_y) / scale
        out[HEADING] = max(0.0, 1 + (sum_x * dx + sum_y * dy) / (length * scale)) / 2


@inline
def _hidden_after(geo: Geometry, pos: Position, shadows: Any, reply: int) -> Board:
    """What would be hidden from the pen after a reply to the move just pushed."""
    last = pos.length - 1
    hidden: Board = shadows[reply] | engine.segments_shadow(geo, pos, reply, last - 1, last)
    return hidden | engine.doubling_back(geo, reply, engine.pen(pos))


@inline
def _write_rooms(
    geo: Geometry, pos: Position, legal: Board, replies: Board, shadows: Any, out: Features
) -> None:
    reach = engine.squared_reach(engine.refilled(pos, engine.waiting_energy(pos)))
    tightest = scratch(0, TIGHT_REPLIES)
    for rank in range(TIGHT_REPLIES):
        tightest[rank] = _NO_REPLY
    least_new = least_far = MAX_POINTS
    total = most = up_to_1 = up_to_2 = up_to_4 = up_to_8 = 0
    anywhere = empty(geo)
    for reply in replies:
        left = disc(geo, reply, reach) & ~_hidden_after(geo, pos, shadows, reply)
        anywhere |= left
        room, new, far = len(left), len(left & ~replies), len(left & ~disc(geo, reply, _NEAR))
        least_new, least_far = min(least_new, new), min(least_far, far)
        total, most = total + room, max(most, room)
        up_to_1, up_to_2 = up_to_1 + int(room <= 1), up_to_2 + int(room <= 2)
        up_to_4, up_to_8 = up_to_4 + int(room <= 4), up_to_8 + int(room <= 8)
        if room <= TIGHT_ROOM:
            x, y = _from_pen(pos, reply)
            key = room << 44 | new << 33 | far << 22 | (x * x + y * y) << 11 | reply
            for rank in range(TIGHT_REPLIES):
                tightest[rank], key = min(tightest[rank], key), max(tightest[rank], key)
    out[MEAN_ROOM], out[MOST_ROOM] = squashed(total / len(replies)), squashed(most)
    out[TOTAL_ROOM] = squashed(len(anywhere))
    out[ROOM_1], out[ROOM_2] = squashed(up_to_1), squashed(up_to_2)
    out[ROOM_4], out[ROOM_8] = squashed(up_to_4), squashed(up_to_8)
    out[LEAST_NEW_ROOM], out[LEAST_FAR_ROOM] = squashed(least_new), squashed(least_far)
    if tightest[0] >> 44 == 0:
        out[BLUNDER] = 1.0
        return
    for rank in range(TIGHT_REPLIES):
        if tightest[rank] == _NO_REPLY:
            break
        reply = tightest[rank] & 2047
        hidden = _hidden_after(geo, pos, shadows, reply)
        group = out[MOVE_GROUP + GROUP * (1 + rank) :]
        engine.push(pos, reply)
        _write_group(geo, pos, disc(geo, reply, reach) & ~hidden, hidden, replies, legal, group)
        engine.pop(pos)
