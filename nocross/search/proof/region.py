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

Key = tuple[np.uint64, np.uint64]  # the low and the high half of a 128-bit hash
Words = NDArray[np.int64]

_MOST_WORDS = 12  # of 64 bits, in a set of points
# For each half of a key, a random number for each word of each point's row.
_SALTS = np.random.default_rng(0).integers(
    2**64, size=(2, MAX_POINTS * _MOST_WORDS), dtype=np.uint64
)
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_HALF_WORD = np.uint64(32)


def new_sight(geo: Geometry, points: int) -> tuple[Table, Words]:
    """Return a table of sight for every level, and a flat view to write it through."""
    sight = np.empty((points * points, *geo.shape[1:]), np.uint64)
    return sight, sight.reshape(-1).view(np.int64)


@inline
def seen_from(sight: Table, pos: Position, level: int, point: int) -> Board:
    """Return the points that a point sees, at a level that has been surveyed."""
    board: Board = load(sight, level * pos.n * pos.n + point)
    return board


@inline
def seen_on_arrival(geo: Geometry, sight: Table, pos: Position, level: int, move: int) -> Board:
    """Return what the pen will see after `move`."""
    return seen_from(sight, pos, level, move) & ~doubling_back(geo, move, pen(pos))


@inline
def survey(geo: Geometry, sight: Table, words: Words, pos: Position, level: int) -> Key:
    """Fill in a level's sight by a flood from the pen, and return the position's key.

    Level 0 is worked out from the whole line. Any other is the level before it, less what the
    last segment hides.
    """
    eye = pen(pos)
    last = pos.length - 1
    reach = squared_reach(pos.emax)
    if level == 0:
        reached = disc(geo, eye, reach) & ~hidden_points(geo, pos)
    else:
        behind = doubling_back(geo, eye, pos.path[last - 1].point)
        reached = seen_from(sight, pos, level - 1, eye) & ~behind
    key = np.uint64(0), np.uint64(0)
    key = _record(geo, words, pos, level, eye, reached, key)

    frontier = reached
    while frontier:
        found = empty(geo)
        for point in frontier:
            if level == 0:
                seen = disc(geo, point, reach) & ~path_shadow(geo, pos, point, last)
            else:
                shadow = segments_shadow(geo, pos, point, last - 1, last)
                seen = seen_from(sight, pos, level - 1, point) & ~shadow
            seen &= ~ray_behind(geo, point, eye)
            key = _record(geo, words, pos, level, point, seen, key)
            found |= seen
        frontier = found & ~reached
        reached |= found
    return key


@inline
def _record(
    geo: Geometry, words: Words, pos: Position, level: int, point: int, seen: Board, key: Key
) -> Key:
    """Write the point's row, and return the key with that row added."""
    points = pos.n * pos.n
    row_words = capacity(geo) // 64
    first = (level * points + point) * row_words
    for index in range(row_words):
        words[np.uint64(first + index)] = word(seen, index)

    low, high = key
    used_words = (points + 63) // 64
    for index in range(used_words):
        bits = np.uint64(words[np.uint64(first + index)])
        place = np.uint64(point * row_words + index)
        low += _mixed(bits ^ _SALTS[0, place])
        high += _mixed(bits ^ _SALTS[1, place])
    return low, high


@inline
def _mixed(bits: np.uint64) -> np.uint64:
    """Scramble a word, so that each of its bits bears on all of the result."""
    bits = (bits ^ (bits >> _HALF_WORD)) * _MIXER
    bits = (bits ^ (bits >> _HALF_WORD)) * _MIXER
    return bits ^ (bits >> _HALF_WORD)


def open_points(game: Game) -> int:
    """Return how many points the pen may yet reach, given full energy."""
    if game.phase == 0:
        return game.rules.points
    return _open_points(*compiled(game))


@kernel
def _open_points(geo: Geometry, positions: Positions) -> int:
    pos = positions[0]
    backdrop = new_backdrop(geo)
    clear_backdrop(geo, pos, backdrop)
    sight = scratch(empty(geo), MAX_POINTS)
    with_the_pen = enclosure(geo, pos, backdrop, sight, MAX_POINTS)
    return len(with_the_pen) - 1


@inline
def enclosure(geo: Geometry, pos: Position, backdrop: Backdrop, sight: Boards, most: int) -> Board:
    """Return the pen and the points that it may yet reach, by a flood from the pen.

    What each of them sees of the others goes to `sight`. The flood stops half-way once it has more
    than `most` points.
    """
    eye = pen(pos)
    reach = squared_reach(pos.emax)
    frontier = disc(geo, eye, reach) & ~hidden_from(geo, pos, backdrop, eye)
    if pos.length > 1:
        frontier &= ~doubling_back(geo, eye, pos.path[pos.length - 2].point)
    sight[eye] = frontier
    reached = frontier | single(geo, eye)
    while frontier and len(reached) <= most:
        found = reached
        for point in frontier:
            hidden = hidden_from(geo, pos, backdrop, point) | ray_behind(geo, point, eye)
            sight[point] = disc(geo, point, reach) & ~hidden
            sight[point] |= only_if(point in sight[eye], single(geo, eye))
            found |= sight[point]
            if len(found) > most:
                break
        frontier = found & ~reached
        reached = found
    return reached
