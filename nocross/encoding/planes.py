"""The `planes` observation, version 1: [plane, y, x], from the mover's side, all within [0, 1].

The board planes describe the position. The move planes are non-zero only at legal moves, and look
no further than the move, the replies to it, and the number of moves left after each reply.
docs/environment.md describes every plane. Stored models depend on these values: any change to
them is a new version.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.segment_plane import write_segment_plane
from nocross.game import engine
from nocross.game.bitboard import Board, scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry, all_points, disc, empty, single
from nocross.jit import inline, kernel

PEN, ORDER, SEGMENTS, LEGAL, ENERGY, OPPONENT_ENERGY = range(6)
BOARD_PLANES = 6
(
    LENGTH,
    NEXT_ENERGY,
    TURN,
    NEAR_WALL,
    FAR_WALL,
    KILL,
    BLUNDER,
    REPLIES,
    NEW_REPLIES,
    FAR_REPLIES,
    SIGHT,
    LEAST_ROOM,
    SECOND_ROOM,
    MEAN_ROOM,
    MOST_ROOM,
    ROOM_1,
    ROOM_2,
    ROOM_4,
    ROOM_8,
    TIGHTEST_LENGTH,
    TIGHTEST_NEW_ROOM,
    TIGHTEST_FAR_ROOM,
    LEAST_NEW_ROOM,
    CLOSED_REPLIES,
    LEAST_FAR_ROOM,
    TOTAL_ROOM,
) = range(BOARD_PLANES, BOARD_PLANES + 26)
PLANES = TOTAL_ROOM + 1

PREVIOUS_VERTEX_ORDER = 0.5
_NEAR = 2  # the squared distance of a point's eight neighbours


@inline
def _plenty(count: float) -> float:
    """A count squeezed into [0, 1), keeping the small values, which decide games, far apart."""
    return count / (count + 4.0)


@kernel
def write_planes(geo: Geometry, pos: Position, flat: NDArray[np.float32]) -> None:
    points = pos.n * pos.n
    for cell in range(PLANES * points):
        flat[cell] = 0.0
    legal = engine.legal_moves(geo, pos)
    _write_board(pos, legal, flat)
    if pos.length == 0:
        return
    # What the present line hides from each reply point, filled in as replies turn up.
    shadows, known = scratch(legal, MAX_POINTS), empty(geo)
    for move in legal:
        _write_shape(pos, move, flat[move::points])
        engine.push(pos, move)
        visible = all_points(geo) & ~engine.hidden_points(geo, pos) & ~single(geo, move)
        replies = visible & engine.affordable_points(geo, pos)
        for reply in replies & ~known:
            shadows[reply] = engine.path_shadow(geo, pos, reply, pos.length - 2)
        known |= replies
        out = flat[move::points]
        out[SIGHT], out[REPLIES] = _plenty(len(visible)), _plenty(len(replies))
        out[NEW_REPLIES] = _plenty(len(replies & ~legal))
        out[FAR_REPLIES] = _plenty(len(replies & ~disc(geo, move, _NEAR)))
        next_energy = engine.refilled(pos, engine.waiting_energy(pos))
        out[NEXT_ENERGY] = next_energy / pos.emax
        if replies:
            _write_rooms(geo, pos, replies, shadows, engine.squared_reach(next_energy), out)
        else:
            out[KILL] = 1.0
        engine.pop(pos)


@inline
def _write_board(pos: Position, legal: Board, flat: NDArray[np.float32]) -> None:
    n, points = pos.n, pos.n * pos.n
    for index in range(pos.length):
        flat[ORDER * points + pos.path[index].point] = 1 / (pos.length - index)
    write_segment_plane(pos, flat[SEGMENTS * points :])
    for move in legal:
        x, y = engine.coordinates(pos, move)
        across, along = min(x, n - 1 - x), min(y, n - 1 - y)
        flat[LEGAL * points + move] = 1.0
        flat[NEAR_WALL * points + move] = _plenty(min(across, along))
        flat[FAR_WALL * points + move] = _plenty(max(across, along))
    if pos.length > 0:
        flat[PEN * points + engine.pen(pos)] = 1.0
        mine = engine.mover_energy(pos) / pos.emax
        theirs = engine.refilled(pos, engine.waiting_energy(pos)) / pos.emax
        for cell in range(points):
            flat[ENERGY * points + cell] = mine
            flat[OPPONENT_ENERGY * points + cell] = theirs


@inline
def _offset_from_pen(pos: Position, point: int) -> tuple[int, int]:
    x, y = engine.coordinates(pos, point)
    pen = pos.path[pos.length - 1]
    return x - pen.x, y - pen.y


@inline
def _write_shape(pos: Position, move: int, out: NDArray[np.float32]) -> None:
    dx, dy = _offset_from_pen(pos, move)
    out[LENGTH] = _plenty(math.sqrt(dx * dx + dy * dy))
    if pos.length > 1:
        bx, by = _offset_from_pen(pos, pos.path[pos.length - 2].point)
        cosine = (dx * bx + dy * by) / math.sqrt((dx * dx + dy * dy) * (bx * bx + by * by))
        out[TURN] = (1 + cosine) / 2


@inline
def _write_rooms(
    geo: Geometry, pos: Position, replies: Board, shadows: Any, reach: int, out: NDArray[np.float32]
) -> None:
    """Statistics of the room, the number of moves left after a reply to the move just pushed."""
    move, last = engine.pen(pos), pos.length - 1
    least = second = least_new = least_far = tightest = MAX_POINTS << 32
    total = most = closed = up_to_1 = up_to_2 = up_to_4 = up_to_8 = 0
    anywhere = empty(geo)
    for reply in replies:
        hidden = shadows[reply] | engine.segments_shadow(geo, pos, reply, last - 1, last)
        left = disc(geo, reply, reach) & ~(hidden | engine.doubling_back(geo, reply, move))
        anywhere |= left
        room, new, far = len(left), len(left & ~replies), len(left & ~disc(geo, reply, _NEAR))
        dx, dy = _offset_from_pen(pos, reply)
        # Ties go by the other counts and the length, never by index, to respect the symmetries.
        tightest = min(tightest, room << 31 | new << 21 | far << 11 | dx * dx + dy * dy)
        least, second = min(least, room), min(second, max(least, room))
        least_new, least_far = min(least_new, new), min(least_far, far)
        total, most, closed = total + room, max(most, room), closed + int(new == 0)
        up_to_1, up_to_2 = up_to_1 + int(room <= 1), up_to_2 + int(room <= 2)
        up_to_4, up_to_8 = up_to_4 + int(room <= 4), up_to_8 + int(room <= 8)
    out[BLUNDER] = least == 0
    out[LEAST_ROOM], out[SECOND_ROOM] = _plenty(least), _plenty(min(second, most))
    out[MEAN_ROOM], out[MOST_ROOM] = _plenty(total / len(replies)), _plenty(most)
    out[ROOM_1], out[ROOM_2] = _plenty(up_to_1), _plenty(up_to_2)
    out[ROOM_4], out[ROOM_8] = _plenty(up_to_4), _plenty(up_to_8)
    out[TIGHTEST_LENGTH] = _plenty(math.sqrt(tightest & 2047))
    out[TIGHTEST_NEW_ROOM] = _plenty(tightest >> 21 & 1023)
    out[TIGHTEST_FAR_ROOM] = _plenty(tightest >> 11 & 1023)
    out[LEAST_NEW_ROOM], out[LEAST_FAR_ROOM] = _plenty(least_new), _plenty(least_far)
    out[CLOSED_REPLIES], out[TOTAL_ROOM] = _plenty(closed), _plenty(len(anywhere))
