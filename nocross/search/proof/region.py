"""What is left of the board: the points that the pen may yet reach, and which of them see which.

Every later segment joins two such points, and whether two segments clash is fixed geometry. So
positions with the same pen and the same sight lines are the same game, apart from the energies.

`sight` has a block of rows for each level of a search: a point's row is the set that it sees.
"""

import numpy as np
from numpy.typing import NDArray

from nocross.game.backdrop import Backdrop, clear_backdrop, hidden_from, new_backdrop
from nocross.game.bitboard import Board, Boards, Table, capacity, load, only_if, scratch, word
from nocross.game.engine import (
    MAX_POINTS,
    Position,
    Positions,
    doubling_back,
    hidden_points,
    path_shadow,
    pen,
    ray_behind,
    segments_shadow,
    squared_reach,
)
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry, disc, empty, single
from nocross.support.jit import inline, kernel

Key = tuple[np.uint64, np.uint64]
Words = NDArray[np.int64]

_SALTS = np.random.default_rng(0).integers(2**64, size=(2, 26 * 26 * 12), dtype=np.uint64)


def new_sight(geo: Geometry, points: int) -> tuple[Table, Words]:
    """The table, and a flat view to write it through."""
    sight = np.empty((points * points, *geo.shape[1:]), np.uint64)
    return sight, sight.reshape(-1).view(np.int64)


@inline
def seen_from(sight: Table, pos: Position, level: int, point: int) -> Board:
    board: Board = load(sight, level * pos.n * pos.n + point)
    return board


@inline
def seen_on_arrival(geo: Geometry, sight: Table, pos: Position, level: int, move: int) -> Board:
    """What the pen will see after `move`."""
    return seen_from(sight, pos, level, move) & ~doubling_back(geo, move, pen(pos))


@inline
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return bits ^ (bits >> np.uint64(32))


@inline
def _record(
    geo: Geometry, words: Words, pos: Position, level: int, point: int, seen: Board, key: Key
) -> Key:
    """Write the point's row, and add it to the key."""
    width, points = capacity(geo) >> 6, pos.n * pos.n
    first = (level * points + point) * width
    for index in range(width):
        words[np.uint64(first + index)] = word(seen, index)
    low, high = key
    for index in range((points + 63) >> 6):
        bits, slot = np.uint64(words[np.uint64(first + index)]), np.uint64(point * width + index)
        low += _mixed(bits ^ _SALTS[0, slot])
        high += _mixed(bits ^ _SALTS[1, slot])
    return low, high


@inline
def _seen_afresh(geo: Geometry, pos: Position, point: int, reach: int) -> Board:
    return disc(geo, point, reach) & ~path_shadow(geo, pos, point, pos.length - 1)


@inline
def survey(geo: Geometry, sight: Table, words: Words, pos: Position, level: int) -> Key:
    """Fill in a level, from the one before it if there is one, and return its 128-bit key."""
    eye, last, reach = pen(pos), pos.length - 1, squared_reach(pos.emax)
    if level == 0:
        reached = disc(geo, eye, reach) & ~hidden_points(geo, pos)
    else:
        behind = doubling_back(geo, eye, pos.path[last - 1].point)
        reached = seen_from(sight, pos, level - 1, eye) & ~behind
    key = _record(geo, words, pos, level, eye, reached, (np.uint64(0), np.uint64(0)))
    frontier = reached
    while frontier:
        found = empty(geo)
        for point in frontier:
            if level == 0:
                seen = _seen_afresh(geo, pos, point, reach)
            else:
                shadow = segments_shadow(geo, pos, point, last - 1, last)
                seen = seen_from(sight, pos, level - 1, point) & ~shadow
            seen &= ~ray_behind(geo, point, eye)
            key = _record(geo, words, pos, level, point, seen, key)
            found |= seen
        frontier = found & ~reached
        reached |= found
    return key


def open_points(game: Game) -> int:
    """How many points the pen may yet reach, given full energy."""
    return _open_points(*compiled(game)) if game.phase else game.rules.points


@kernel
def _open_points(geo: Geometry, positions: Positions) -> int:
    pos, backdrop = positions[0], new_backdrop(geo)
    clear_backdrop(geo, pos, backdrop)
    return len(enclosure(geo, pos, backdrop, scratch(empty(geo), MAX_POINTS), MAX_POINTS)) - 1


@inline
def enclosure(geo: Geometry, pos: Position, backdrop: Backdrop, sight: Boards, most: int) -> Board:
    """The pen and the points that it may yet reach. What each sees of the others goes to `sight`.

    It stops half-way once there are more than `most`.
    """
    eye, reach = pen(pos), squared_reach(pos.emax)
    frontier = disc(geo, eye, reach) & ~hidden_from(geo, pos, backdrop, eye)
    if pos.length > 1:
        frontier &= ~doubling_back(geo, eye, pos.path[pos.length - 2].point)
    sight[eye], reached = frontier, frontier | single(geo, eye)
    while frontier and len(reached) <= most:
        found = reached
        for point in frontier:
            hidden = hidden_from(geo, pos, backdrop, point) | ray_behind(geo, point, eye)
            sight[point] = disc(geo, point, reach) & ~hidden
            sight[point] |= only_if(point in sight[eye], single(geo, eye))
            found |= sight[point]
            if len(found) > most:
                break
        reached, frontier = found, found & ~reached
    return reached
