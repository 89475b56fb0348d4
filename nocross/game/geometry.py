"""Precomputed sets of points for one board size, and their look-ups.

All the sets lie in one table, so that a kernel needs one argument for them. Think of the table as
a grid of boards, with a column for each point. A row holds one kind of set, such as "the disc of
radius 2 round this point". A kind of set that depends on two points takes a block of rows, with a
row for the first point. The constants below name every row and block, and the look-ups are the
only code that knows them.
"""

from functools import lru_cache
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import WORD_BITS, Board, Table, capacity, load, word_count
from nocross.game.rules import MAX_SIDE
from nocross.support.jit import inline, kernel
from nocross.support.llvm import aligned

Geometry = Table
_Words = NDArray[np.int64]  # the same memory as a flat array, through which it is filled

SMALL_SIDE = 16  # up to here a set of points takes 256 bits
# The king's and the knight's steps that raise a point's index. Their opposites are the other eight.
SHORT_STEPS = ((1, 0), (0, 1), (1, 1), (-1, 1), (2, 1), (-2, 1), (1, 2), (-1, 2))
_STEPS = np.array(SHORT_STEPS)
_STEP_RIGHT = SHORT_STEPS.index((1, 0))
_STEP_UP = SHORT_STEPS.index((0, 1))

# Only sums of two squares occur as squared lengths, so discs are stored by their rank among those.
_SQUARES = np.arange(MAX_SIDE) ** 2
_SQUARED_LENGTHS = np.unique(np.add.outer(_SQUARES, _SQUARES))
_DISC_COUNT = len(_SQUARED_LENGTHS)
MAX_SQUARED_LENGTH = int(_SQUARED_LENGTHS[-1])
_LENGTHS_UP_TO = np.searchsorted(_SQUARED_LENGTHS, np.arange(MAX_SQUARED_LENGTH + 1), side="right")
_DISC_RANK = (_LENGTHS_UP_TO - 1).astype(np.int16)  # by squared radius

# The rows. Each describes the set in the column of a point.
_CONSTANTS = 0  # the exception: sets that depend on no point, in the columns named below
_SINGLE = 1  # the point alone
_FROM = 2  # the point and those with a higher index
_UP_TO = 3  # the point and those with a lower index; `onwards` needs this row right after _FROM
_AXES = 4  # the point's row and column
_STEP_SIDES = 5  # two rows for each short step: the half-planes left and right of its line
_DISCS = _STEP_SIDES + 2 * len(SHORT_STEPS)  # a row for each of _SQUARED_LENGTHS
_BLOCKS = _DISCS + _DISC_COUNT  # where the blocks begin

# The columns of the row _CONSTANTS.
_EMPTY = 0
_ALL = 1
_HAS_STEP = 2  # a column for each short step: the points from which it stays on the board

# The blocks. Each describes the set for the segment from its row's point to its column's.
_LEFT = 0  # the closed half-plane to its left
_CUTS_RIGHT = 1  # the points whose step to x + 1 touches it
_CUTS_UP = 2  # the points whose step to y + 1 touches it
_BLOCK_COUNT = 3


@inline
def _cell(geo: Geometry, row: int, column: int) -> int:
    """Return the index in the table of a row and a column of the grid."""
    # The odd stride keeps a column's boards in different cache sets.
    return int(row * (capacity(geo) + 1) + column)


@inline
def _pair(geo: Geometry, block: int, a: int, b: int) -> int:
    """Return the index in the table of a block's set for the segment from `a` to `b`."""
    return _cell(geo, _BLOCKS + block * capacity(geo) + a, b)


@inline
def _at(geo: Geometry, cell: int) -> Board:
    board: Board = load(geo, cell)
    return board


@inline
def empty(geo: Geometry) -> Board:
    """Return the set with no point."""
    return _at(geo, _cell(geo, _CONSTANTS, _EMPTY))


@inline
def all_points(geo: Geometry) -> Board:
    """Return the n*n points. The complement of a board also has bits beyond those."""
    return _at(geo, _cell(geo, _CONSTANTS, _ALL))


@inline
def single(geo: Geometry, point: int) -> Board:
    """Return the set that holds just this point."""
    return _at(geo, _cell(geo, _SINGLE, point))


@inline
def onwards(geo: Geometry, point: int, step: int) -> Board:
    """Return `point` and the points with a higher index, or a lower one if `step` is negative."""
    minus_one_if_negative = step >> 63  # which picks _UP_TO without a branch
    return _at(geo, _cell(geo, _FROM - minus_one_if_negative, point))


@inline
def axes(geo: Geometry, point: int) -> Board:
    """Return the point's row and column."""
    return _at(geo, _cell(geo, _AXES, point))


@inline
def disc(geo: Geometry, centre: int, squared_radius: int) -> Board:
    """Return the points within a distance of `centre`, the centre aside."""
    return _at(geo, _cell(geo, _DISCS + _DISC_RANK[squared_radius], centre))


@inline
def left_of(geo: Geometry, a: int, b: int) -> Board:
    """Return the closed half-plane left of the line from `a` to `b`. It is empty if `a == b`."""
    return _at(geo, _pair(geo, _LEFT, a, b))


@inline
def with_step(geo: Geometry, step: int) -> Board:
    """Return the points from which `SHORT_STEPS[step]` stays on the board."""
    return _at(geo, _cell(geo, _CONSTANTS, _HAS_STEP + step))


@inline
def sides_of_step(geo: Geometry, step: int, point: int) -> tuple[Board, Board]:
    """Return the closed half-planes left and right of the line of a short step from a point."""
    row = _STEP_SIDES + 2 * step
    return _at(geo, _cell(geo, row, point)), _at(geo, _cell(geo, row + 1, point))


@inline
def unit_steps(geo: Geometry) -> tuple[Board, Board]:
    """Return the points with a neighbour at x + 1, and those with one at y + 1."""
    return with_step(geo, _STEP_RIGHT), with_step(geo, _STEP_UP)


@inline
def unit_steps_cut(geo: Geometry, a: int, b: int) -> tuple[Board, Board]:
    """Return the points whose step to x + 1 touches segment `a`-`b`, and the same for y + 1."""
    return _at(geo, _pair(geo, _CUTS_RIGHT, a, b)), _at(geo, _pair(geo, _CUTS_UP, a, b))


_tables: WeakValueDictionary[int, Geometry] = WeakValueDictionary()


@lru_cache(maxsize=4)
def geometry(n: int) -> Geometry:
    """Return the one table for an n×n board, which is kept while in use or among the latest."""
    table = _tables.get(n)
    if table is None:
        table = _tables.setdefault(n, _new_table(n))  # another thread may have been faster
    return table


def _new_table(n: int) -> Geometry:
    """Build a table. The rows that a small board leaves untouched take no memory."""
    board_shape = (4,) if n <= SMALL_SIDE else (3, 4)  # bitboard.py reads the width from this
    words_per_board = int(np.prod(board_shape))
    bits_per_board = WORD_BITS * words_per_board
    rows = _BLOCKS + _BLOCK_COUNT * bits_per_board
    cells = rows * (bits_per_board + 1)
    words = aligned(cells * words_per_board, np.uint64)
    geo = words.reshape(cells, *board_shape)
    _fill(geo, words.view(np.int64), n)
    return geo


@kernel
def _fill(geo: Geometry, words: _Words, n: int) -> None:
    """Write every set into a table of zeros."""
    for a in range(n * n):
        ax, ay = a % n, a // n
        _add_if(geo, words, _cell(geo, _CONSTANTS, _ALL), a, True)
        _add_if(geo, words, _cell(geo, _SINGLE, a), a, True)
        for step in range(len(_STEPS)):
            fits = 0 <= ax + _STEPS[step, 0] < n and ay + _STEPS[step, 1] < n
            _add_if(geo, words, _cell(geo, _CONSTANTS, _HAS_STEP + step), a, fits)
        for b in range(n * n):
            _add_to_column(geo, words, n, a, b)
            if a != b:
                _fill_pair(geo, words, n, a, b)


@inline
def _add_to_column(geo: Geometry, words: _Words, n: int, a: int, b: int) -> None:
    """Add point `b` to each set in the column of point `a` to which it belongs."""
    dx, dy = b % n - a % n, b // n - a // n
    _add_if(geo, words, _cell(geo, _FROM, a), b, b >= a)
    _add_if(geo, words, _cell(geo, _UP_TO, a), b, b <= a)
    _add_if(geo, words, _cell(geo, _AXES, a), b, dx == 0 or dy == 0)
    for step in range(len(_STEPS)):
        side = _STEPS[step, 0] * dy - _STEPS[step, 1] * dx
        _add_if(geo, words, _cell(geo, _STEP_SIDES + 2 * step, a), b, side >= 0)
        _add_if(geo, words, _cell(geo, _STEP_SIDES + 2 * step + 1, a), b, side <= 0)
    for rank in range(_DISC_RANK[dx * dx + dy * dy], _DISC_COUNT):
        _add_if(geo, words, _cell(geo, _DISCS + rank, a), b, a != b)


@inline
def _fill_pair(geo: Geometry, words: _Words, n: int, a: int, b: int) -> None:
    """Write each block's set for the segment from `a` to `b`."""
    ax, ay = a % n, a // n
    bx, by = b % n, b // n
    dx, dy = bx - ax, by - ay
    for y in range(n):
        is_near_row = min(ay, by) - 1 <= y <= max(ay, by)
        for x in range(n):
            point = y * n + x
            side = dx * (y - ay) - dy * (x - ax)  # positive to the left of the segment
            _add_if(geo, words, _pair(geo, _LEFT, a, b), point, side >= 0)
            if is_near_row and min(ax, bx) - 1 <= x <= max(ax, bx):
                # A step touches the segment when their bounding boxes meet, and its two ends
                # are not strictly on one side of the segment's line.
                cuts_right = y >= min(ay, by) and side * (side - dy) <= 0
                cuts_up = x >= min(ax, bx) and side * (side + dx) <= 0
                _add_if(geo, words, _pair(geo, _CUTS_RIGHT, a, b), point, cuts_right)
                _add_if(geo, words, _pair(geo, _CUTS_UP, a, b), point, cuts_up)


@inline
def _add_if(geo: Geometry, words: _Words, cell: int, point: int, belongs: bool) -> None:
    """Add a point to the set in a cell of the table, if it belongs there."""
    index = cell * word_count(geo) + point // WORD_BITS
    words[index] |= int(belongs) << (point % WORD_BITS)
