"""Precomputed point sets for one board size, all in one table, and their look-ups."""

from functools import lru_cache
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import Board, Table, capacity, load
from nocross.game.rules import MAX_SIDE
from nocross.support.jit import inline, kernel
from nocross.support.llvm import aligned

Geometry = Table

SMALL_SIDE = 16  # up to here a set of points takes 256 bits
# The king's and the knight's steps that raise a point's index. Their opposites are the other eight.
SHORT_STEPS = ((1, 0), (0, 1), (1, 1), (-1, 1), (2, 1), (-2, 1), (1, 2), (-1, 2))
_STEPS = np.array(SHORT_STEPS)

# Only sums of two squares occur as squared lengths, so discs are stored by their rank among those.
_SQUARED_LENGTHS = np.unique(np.add.outer(np.arange(MAX_SIDE) ** 2, np.arange(MAX_SIDE) ** 2))
MAX_SQUARED_LENGTH = int(_SQUARED_LENGTHS[-1])
_DISC_RANK = (
    np.searchsorted(_SQUARED_LENGTHS, np.arange(MAX_SQUARED_LENGTH + 1), side="right") - 1
).astype(np.int16)

# The table is a grid with a column for each point. These are its rows.
_MISC, _SINGLE, _FROM, _UP_TO, _AXES, _BEYOND = range(6)
_DISCS = _BEYOND + 2 * len(SHORT_STEPS)
_PAIRS = _DISCS + len(_SQUARED_LENGTHS)
# The columns of the _MISC row.
_EMPTY, _ALL, _HAS_STEP = range(3)
# After _PAIRS come three blocks with a row for each point.
_LEFT, _CUTS_RIGHT, _CUTS_UP = range(3)


@inline
def _cell(geo: Geometry, row: int, column: int) -> int:
    # The odd stride keeps a column's boards in different cache sets.
    return int(row * (capacity(geo) + 1) + column)


@inline
def _pair(geo: Geometry, block: int, a: int, b: int) -> int:
    return _cell(geo, _PAIRS + block * capacity(geo) + a, b)


@inline
def _at(geo: Geometry, cell: int) -> Board:
    board: Board = load(geo, cell)
    return board


@inline
def empty(geo: Geometry) -> Board:
    return _at(geo, _cell(geo, _MISC, _EMPTY))


@inline
def all_points(geo: Geometry) -> Board:
    return _at(geo, _cell(geo, _MISC, _ALL))


@inline
def single(geo: Geometry, point: int) -> Board:
    return _at(geo, _cell(geo, _SINGLE, point))


@inline
def onwards(geo: Geometry, point: int, step: int) -> Board:
    """`point` and the points whose index lies beyond it, in the direction of `step`'s sign."""
    return _at(geo, _cell(geo, _FROM - (step >> 63), point))


@inline
def axes(geo: Geometry, point: int) -> Board:
    """The point's row and column."""
    return _at(geo, _cell(geo, _AXES, point))


@inline
def disc(geo: Geometry, centre: int, squared_radius: int) -> Board:
    """The points within a distance of `centre`, the centre aside."""
    return _at(geo, _cell(geo, _DISCS + _DISC_RANK[squared_radius], centre))


@inline
def left_of(geo: Geometry, a: int, b: int) -> Board:
    """The closed half-plane to the left of the line from `a` to `b`; empty when they are equal."""
    return _at(geo, _pair(geo, _LEFT, a, b))


@inline
def with_step(geo: Geometry, step: int) -> Board:
    """The points from which `SHORT_STEPS[step]` stays on the board."""
    return _at(geo, _cell(geo, _MISC, _HAS_STEP + step))


@inline
def sides_of_step(geo: Geometry, step: int, point: int) -> tuple[Board, Board]:
    """The closed half-planes left and right of the line through a point along a short step."""
    row = _BEYOND + 2 * step
    return _at(geo, _cell(geo, row, point)), _at(geo, _cell(geo, row + 1, point))


@inline
def unit_steps(geo: Geometry) -> tuple[Board, Board]:
    """The points with a neighbour at x + 1, and those with one at y + 1."""
    return with_step(geo, 0), with_step(geo, 1)


@inline
def unit_steps_cut(geo: Geometry, a: int, b: int) -> tuple[Board, Board]:
    """The points whose step to x + 1, and those whose step to y + 1, touches segment `a`-`b`."""
    return _at(geo, _pair(geo, _CUTS_RIGHT, a, b)), _at(geo, _pair(geo, _CUTS_UP, a, b))


_tables: WeakValueDictionary[int, Geometry] = WeakValueDictionary()


@lru_cache(maxsize=4)
def geometry(n: int) -> Geometry:
    """The table for an n×n board. There is one, kept while it is in use or among the latest."""
    table = _tables.get(n)
    return _tables.setdefault(n, _new_table(n)) if table is None else table


def _new_table(n: int) -> Geometry:
    """Rows that a small board leaves untouched take no memory."""
    row_shape = (4,) if n <= SMALL_SIDE else (3, 4)
    words = int(np.prod(row_shape))
    cells = (_PAIRS + 3 * 64 * words) * (64 * words + 1)
    flat = aligned(cells * words, np.uint64)
    geo = flat.reshape(cells, *row_shape)
    _fill(geo, flat.view(np.int64), n)
    return geo


@inline
def _add(geo: Geometry, words: NDArray[np.int64], cell: int, point: int, wanted: bool) -> None:
    words[cell * (capacity(geo) >> 6) + (point >> 6)] |= int(wanted) << (point & 63)


@kernel
def _fill(geo: Geometry, words: NDArray[np.int64], n: int) -> None:
    for a in range(n * n):
        ax, ay = a % n, a // n
        _add(geo, words, _cell(geo, _MISC, _ALL), a, True)
        for step in range(len(_STEPS)):
            fits = 0 <= ax + _STEPS[step, 0] < n and ay + _STEPS[step, 1] < n
            _add(geo, words, _cell(geo, _MISC, _HAS_STEP + step), a, fits)
        _add(geo, words, _cell(geo, _SINGLE, a), a, True)
        for b in range(n * n):
            dx, dy = b % n - ax, b // n - ay
            _add(geo, words, _cell(geo, _FROM, a), b, b >= a)
            _add(geo, words, _cell(geo, _UP_TO, a), b, b <= a)
            _add(geo, words, _cell(geo, _AXES, a), b, dx == 0 or dy == 0)
            for step in range(len(_STEPS)):
                side = _STEPS[step, 0] * dy - _STEPS[step, 1] * dx
                _add(geo, words, _cell(geo, _BEYOND + 2 * step, a), b, side >= 0)
                _add(geo, words, _cell(geo, _BEYOND + 2 * step + 1, a), b, side <= 0)
            if a == b:
                continue
            for rank in range(_DISC_RANK[dx * dx + dy * dy], _PAIRS - _DISCS):
                _add(geo, words, _cell(geo, _DISCS + rank, a), b, True)
            for y in range(n):
                near_y = min(ay, ay + dy) - 1 <= y <= max(ay, ay + dy)
                for x in range(n):
                    side = dx * (y - ay) - dy * (x - ax)
                    _add(geo, words, _pair(geo, _LEFT, a, b), y * n + x, side >= 0)
                    if near_y and min(ax, ax + dx) - 1 <= x <= max(ax, ax + dx):
                        # A step touches the segment when their boxes meet and it spans the line.
                        right = y >= min(ay, ay + dy) and side * (side - dy) <= 0
                        up = x >= min(ax, ax + dx) and side * (side + dx) <= 0
                        _add(geo, words, _pair(geo, _CUTS_RIGHT, a, b), y * n + x, right)
                        _add(geo, words, _pair(geo, _CUTS_UP, a, b), y * n + x, up)
