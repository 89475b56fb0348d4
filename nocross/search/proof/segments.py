"""The segments that can be drawn in an enclosure, numbered so that a position is one set of them.

Numbers are given as segments turn up, and hold until they run out.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.game import engine
from nocross.game.bitboard import Board, Boards, Table, load, scratch, store
from nocross.game.engine import Position
from nocross.game.geometry import Geometry, onwards
from nocross.game.rules import MAX_SIDE, Rules
from nocross.support.jit import inline, subroutine
from nocross.support.llvm import address_of, aligned

MOST_SEGMENTS = 1024
_WORDS = MOST_SEGMENTS // 64
_FIRST, _SECOND, _X, _Y, _DX, _DY = range(6)


class Segments(NamedTuple):
    used: NDArray[np.int64]  # one number: how many have been given
    numbers: NDArray[np.int16]  # by the two ends, the lower first: the number plus 1, or 0
    fields: NDArray[np.int16]  # [field, number]
    lengths: NDArray[np.float64]
    at_point: Table  # the segments that end at each point
    clashing: Table  # for each segment, those that share more with it than a common end
    within: Table  # by a squared length, the segments that are no longer
    alone: Table  # each segment as a set
    spare: Table  # one row: the numbers that no segment has


def new_sets(count: int, zeroed: bool = True) -> Table:
    sets: Table = aligned(count * _WORDS, np.uint64, zeroed).reshape(count, 2, 2, 4)
    return sets


_ALONE = np.packbits(np.eye(MOST_SEGMENTS, dtype=bool), bitorder="little").view(np.uint64)


def new_segments(rules: Rules) -> Segments:
    return Segments(
        np.zeros(1, np.int64),
        np.zeros(rules.points**2, np.int16),
        np.empty((6, MOST_SEGMENTS), np.int16),
        np.empty(MOST_SEGMENTS),
        new_sets(rules.points),
        new_sets(MOST_SEGMENTS, zeroed=False),
        new_sets(int(min(rules.Emax + 1, 2 * MAX_SIDE) ** 2)),
        _ALONE.reshape(MOST_SEGMENTS, 2, 2, 4),
        ~new_sets(1),
    )


@inline
def no_segments(segments: Segments) -> Board:
    board: Board = load(segments.spare, 0)
    return board & ~board


@inline
def other_end(segments: Segments, number: int, point: int) -> int:
    fields = address_of(segments.fields)
    first = fields[_FIRST * MOST_SEGMENTS + number]
    return int(first + fields[_SECOND * MOST_SEGMENTS + number] - point)


@inline
def count_unnumbered(
    geo: Geometry, pos: Position, segments: Segments, points: Board, sight: Boards
) -> int:
    """Of the sight lines between these points."""
    numbers, count = address_of(segments.numbers), 0
    for first in points:
        for second in sight[first] & onwards(geo, first, 1):
            count += numbers[first * pos.n * pos.n + second] == 0
    return count


@inline
def forget_numbers(pos: Position, segments: Segments) -> None:
    fields, nothing = segments.fields, no_segments(segments)
    for number in range(segments.used[0]):
        segments.numbers[fields[_FIRST, number] * pos.n * pos.n + fields[_SECOND, number]] = 0
    for point in range(pos.n * pos.n):
        store(segments.at_point, point, nothing)
    for reach in range(len(segments.within)):
        store(segments.within, reach, nothing)
    store(segments.spare, 0, ~nothing)
    segments.used[0] = 0


@inline
def numbered(
    geo: Geometry, pos: Position, segments: Segments, points: Board, sight: Boards
) -> Board:
    """The sight lines between these points. There must be numbers left for the new ones."""
    numbers = address_of(segments.numbers)
    lines = no_segments(segments)
    for first in points:
        for second in sight[first] & onwards(geo, first, 1):
            pair = first * pos.n * pos.n + second
            if numbers[pair] == 0:
                _add(pos, segments, first, second)
                numbers[pair] = segments.used[0]
            lines |= load(segments.alone, numbers[pair] - 1)
    return lines


@subroutine
def _add(pos: Position, segments: Segments, first: int, second: int) -> None:
    new, fields = segments.used[0], segments.fields
    (x, y), (far_x, far_y) = engine.coordinates(pos, first), engine.coordinates(pos, second)
    dx, dy, itself = far_x - x, far_y - y, load(segments.alone, new)
    fields[_FIRST, new], fields[_SECOND, new] = first, second
    fields[_X, new], fields[_Y, new], fields[_DX, new], fields[_DY, new] = x, y, dx, dy
    segments.lengths[new], segments.used[0] = math.sqrt(dx * dx + dy * dy), new + 1
    store(segments.spare, 0, load(segments.spare, 0) & ~itself)
    for reach in range(dx * dx + dy * dy, len(segments.within)):
        address_of(segments.within)[reach * _WORDS + (new >> 6)] |= np.uint64(1 << (new & 63))
    store(segments.at_point, first, load(segments.at_point, first) | itself)
    store(segments.at_point, second, load(segments.at_point, second) | itself)
    store(segments.clashing, new, itself)
    clashes, words = scratch(np.uint8(0), MOST_SEGMENTS), address_of(segments.clashing)
    for old in range(new):  # apart from the next loop, so that it runs on vectors
        clashes[old] = _clash(address_of(fields), old, first, second, x, y, dx, dy)
    for old in range(new):
        words[new * _WORDS + (old >> 6)] |= np.uint64(clashes[old]) << np.uint64(old & 63)
        words[old * _WORDS + (new >> 6)] |= np.uint64(clashes[old]) << np.uint64(new & 63)


@inline
def _clash(fields: Any, old: int, first: int, second: int, x: int, y: int, dx: int, dy: int) -> int:
    low, high = fields[_FIRST * MOST_SEGMENTS + old], fields[_SECOND * MOST_SEGMENTS + old]
    ex, ey = fields[_DX * MOST_SEGMENTS + old], fields[_DY * MOST_SEGMENTS + old]
    gap_x, gap_y = fields[_X * MOST_SEGMENTS + old] - x, fields[_Y * MOST_SEGMENTS + old] - y
    turn = np.int32(dx * ey - dy * ex)
    its_side, my_side = np.int32(dx * gap_y - dy * gap_x), np.int32(ex * gap_y - ey * gap_x)
    spans = (np.int32(its_side * (its_side + turn)) <= 0) & (
        np.int32(my_side * (my_side + turn)) <= 0
    )
    is_apart = (low != first) & (low != second) & (high != first) & (high != second)
    # Along a line, indices only rise or only fall.
    overlaps = (low < second) & (first < high)
    is_in_line = (turn == 0) & (its_side == 0)
    return int((is_in_line & overlaps) | (~is_in_line & spans & is_apart))
