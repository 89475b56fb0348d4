"""The segments that can be drawn in an enclosure, numbered so that a position is one set of them.

A segment gets its number when it first turns up, and then its clashes with all the earlier ones are
worked out. The numbers hold from one position to the next, until they run out. A set of segments
is a `Board` with a bit for each number.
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
_SET_SHAPE = (2, 2, 4)  # of those words; compiled code tells a set's width by its dimensions
_UNNUMBERED = 0

# The rows of `Segments.fields`: the lower and the higher end, where the lower is, and the step.
_FIELD_COUNT = 6
_FIRST, _SECOND, _X, _Y, _DX, _DY = range(_FIELD_COUNT)
_ALONE = np.packbits(np.eye(MOST_SEGMENTS, dtype=bool), bitorder="little").view(np.uint64)


class Segments(NamedTuple):
    """The segments that have numbers, and the sets of them that a move needs."""

    used: NDArray[np.int64]  # one value: how many numbers have been given
    numbers: NDArray[np.int16]  # by the pair of ends: the number plus 1, or _UNNUMBERED
    fields: NDArray[np.int16]  # [field, number]
    lengths: NDArray[np.float64]  # by the number
    at_point: Table  # by the point: the segments that end there
    clashing: Table  # by the number: those that share more with it than a common end
    within: Table  # by a squared length: the segments that are no longer
    alone: Table  # by the number: the set of that segment alone
    spare: Table  # one row: the numbers that no segment has


def new_sets(count: int, zeroed: bool = True) -> Table:
    """Return a table of so many sets of segments, which are empty if they are `zeroed`."""
    sets: Table = aligned(count * _WORDS, np.uint64, zeroed).reshape(count, *_SET_SHAPE)
    return sets


def new_segments(rules: Rules) -> Segments:
    """Return the tables for these rules, with no segment numbered yet."""
    beyond_any_length = min(rules.Emax + 1, 2 * MAX_SIDE)
    return Segments(
        used=np.zeros(1, np.int64),
        numbers=np.zeros(rules.points**2, np.int16),
        fields=np.empty((_FIELD_COUNT, MOST_SEGMENTS), np.int16),
        lengths=np.empty(MOST_SEGMENTS),
        at_point=new_sets(rules.points),
        clashing=new_sets(MOST_SEGMENTS, zeroed=False),
        within=new_sets(int(beyond_any_length**2)),
        alone=_ALONE.reshape(MOST_SEGMENTS, *_SET_SHAPE),
        spare=~new_sets(1),
    )


@inline
def no_segments(segments: Segments) -> Board:
    """Return the empty set."""
    any_set: Board = load(segments.spare, 0)
    return any_set & ~any_set


@inline
def other_end(segments: Segments, number: int, point: int) -> int:
    """Return where a segment leads from `point`, which is one of its ends."""
    fields = address_of(segments.fields)
    return int(_field(fields, _FIRST, number) + _field(fields, _SECOND, number) - point)


@inline
def count_unnumbered(
    geo: Geometry, pos: Position, segments: Segments, points: Board, sight: Boards
) -> int:
    """Return how many of the sight lines between these points have no number yet."""
    numbers = address_of(segments.numbers)
    count = 0
    for first in points:
        for second in sight[first] & onwards(geo, first, 1):
            is_new = numbers[_pair(pos, first, second)] == _UNNUMBERED
            count += int(is_new)
    return count


@inline
def forget_numbers(pos: Position, segments: Segments) -> None:
    """Take every number back. Any set that was made with them then means nothing."""
    fields = segments.fields
    nothing = no_segments(segments)
    for number in range(segments.used[0]):
        pair = _pair(pos, fields[_FIRST, number], fields[_SECOND, number])
        segments.numbers[pair] = _UNNUMBERED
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
    """Return the set of sight lines between these points. New ones need numbers to be left."""
    numbers = address_of(segments.numbers)
    lines = no_segments(segments)
    for first in points:
        for second in sight[first] & onwards(geo, first, 1):
            pair = _pair(pos, first, second)
            if numbers[pair] == _UNNUMBERED:
                _add(pos, segments, first, second)
                numbers[pair] = segments.used[0]
            lines |= load(segments.alone, numbers[pair] - 1)
    return lines


@inline
def _pair(pos: Position, first: int, second: int) -> int:
    """Return the index in `Segments.numbers` of the segment from a lower point to a higher."""
    return first * pos.n * pos.n + second


@inline
def _field(fields: Any, field: int, number: int) -> Any:
    """Read `Segments.fields` through its address."""
    return fields[field * MOST_SEGMENTS + number]


@inline
def _add_bit(table: Table, row: int, number: int, bit: int) -> None:
    """Put a segment into one of a table's sets if `bit` is 1, with no branch."""
    word_index = number >> 6
    place = np.uint64(number & 63)
    address_of(table)[row * _WORDS + word_index] |= np.uint64(bit) << place


@subroutine
def _add(pos: Position, segments: Segments, first: int, second: int) -> None:
    """Give the next number to the segment between two points, and enter it in every table."""
    new = segments.used[0]
    segments.used[0] = new + 1
    x, y = engine.coordinates(pos, first)
    far_x, far_y = engine.coordinates(pos, second)
    dx, dy = far_x - x, far_y - y
    squared_length = dx * dx + dy * dy

    fields = segments.fields
    fields[_FIRST, new] = first
    fields[_SECOND, new] = second
    fields[_X, new] = x
    fields[_Y, new] = y
    fields[_DX, new] = dx
    fields[_DY, new] = dy
    segments.lengths[new] = math.sqrt(squared_length)

    itself = load(segments.alone, new)
    store(segments.spare, 0, load(segments.spare, 0) & ~itself)
    for reach in range(squared_length, len(segments.within)):
        _add_bit(segments.within, reach, new, 1)
    store(segments.at_point, first, load(segments.at_point, first) | itself)
    store(segments.at_point, second, load(segments.at_point, second) | itself)

    store(segments.clashing, new, itself)
    clashes = scratch(np.uint8(0), MOST_SEGMENTS)
    for old in range(new):  # apart from the next loop, so that it runs on vectors
        clashes[old] = _clash(address_of(fields), old, first, second, x, y, dx, dy)
    for old in range(new):
        _add_bit(segments.clashing, new, old, clashes[old])
        _add_bit(segments.clashing, old, new, clashes[old])


@inline
def _clash(fields: Any, old: int, first: int, second: int, x: int, y: int, dx: int, dy: int) -> int:
    """Return 1 if a new segment shares more than a common end with the one numbered `old`.

    It has no branch and counts in 32 bits, so that many are tested at once.
    """
    old_first = _field(fields, _FIRST, old)
    old_second = _field(fields, _SECOND, old)
    old_dx = _field(fields, _DX, old)
    old_dy = _field(fields, _DY, old)
    gap_x = _field(fields, _X, old) - x
    gap_y = _field(fields, _Y, old) - y

    # Cross products tell the side of one segment's line that the other starts on. With `turn`
    # added they tell the side that it ends on. They meet if each reaches over the other's line.
    turn = np.int32(dx * old_dy - dy * old_dx)
    old_side = np.int32(dx * gap_y - dy * gap_x)
    new_side = np.int32(old_dx * gap_y - old_dy * gap_x)
    old_spans = np.int32(old_side * (old_side + turn)) <= 0
    new_spans = np.int32(new_side * (new_side + turn)) <= 0
    first_is_apart = (old_first != first) & (old_second != first)
    second_is_apart = (old_first != second) & (old_second != second)
    crosses = old_spans & new_spans & first_is_apart & second_is_apart

    # Along a line, indices only rise or only fall.
    is_in_line = (turn == 0) & (old_side == 0)
    overlaps = (old_first < second) & (first < old_second)
    return int((is_in_line & overlaps) | (~is_in_line & crosses))
