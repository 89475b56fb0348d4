"""What our networks read of `planes` and `compact`, without the rest of the observation.

That is a row of planes for each legal move, and a window round the pen on the picture planes, which
come first. The window is mirrored so that the last segment points into one octant, and has one
more plane, which is 1 on the board.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.encoding import compact, planes
from nocross.game import engine
from nocross.game.backdrop import clear_backdrop, new_backdrop, set_shared_backdrop
from nocross.game.bitboard import Board
from nocross.game.engine import Position, Positions
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.support.jit import inline, kernel
from nocross.support.llvm import address_of

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


class BoardPlanes(NamedTuple):
    planes: int
    move_planes: int  # the last ones
    picture_planes: int
    order: int
    legal: int


BOARDS = {
    "planes": BoardPlanes(
        planes.PLANES, planes.PLANES, planes.LEGAL + 1, planes.ORDER, planes.LEGAL
    ),
    "compact": BoardPlanes(
        compact.PLANES, compact.MOVE_PLANES, compact.LEGAL + 1, compact.ORDER, compact.LEGAL
    ),
}


class Window(NamedTuple):
    """Its cells come square by square, so that a convolution is one product of matrices."""

    side: int = 0
    tile: int = 1

    @property
    def tiles(self) -> int:
        return (self.side // self.tile) ** 2

    def shape(self, board: BoardPlanes) -> tuple[int, int]:
        return self.tiles, self.tile**2 * (board.picture_planes + 1)


@cache
def window_steps(window: Window) -> Integers:
    """[octant, cell, 2]: x and y from the centre. The octant's bits are dx < 0, dy < 0, steep."""
    (side, tile), across = window, window.side // window.tile
    grid = np.indices((side, side)).reshape(2, across, tile, across, tile) - side // 2
    y, x = grid.transpose(0, 1, 3, 2, 4).reshape(2, -1)
    turns = [(a, b, i, j) for a, b in ((x, y), (y, x)) for j in (1, -1) for i in (1, -1)]
    return np.array([np.stack([i * a, j * b], 1) for a, b, i, j in turns], np.int64)


def move_rows(
    encoding: str, window: Window, rules: Rules, positions: Positions, counts: Integers
) -> tuple[Floats, Floats]:
    """The rows, by position and then by point, and the windows. `counts` are each position's rows.

    A finished game has no move, and any row that it is given is zero.
    """
    board, write = BOARDS[encoding], _write_planes if encoding == "planes" else _write_compact
    rows = np.empty((counts.sum(), board.move_planes), np.float32)
    windows = np.empty((len(positions), *window.shape(board)), np.float32)
    cells, steps = np.zeros(rules.points * board.planes, np.float32), window_steps(window)
    if len(positions):
        write(geometry(rules.n), positions, counts, cells, steps, rows, windows)
    return rows, windows


@kernel
def _write_planes(
    geo: Geometry,
    positions: Positions,
    counts: Integers,
    cells: Floats,
    steps: Integers,
    rows: Floats,
    windows: Floats,
) -> None:
    backdrop, first = new_backdrop(geo), 0
    set_shared_backdrop(geo, positions, backdrop)
    for index in range(len(positions)):
        pos, out = positions[index], rows[first : first + counts[index]]
        legal = planes.survey_planes(geo, pos, backdrop, cells)
        _write(pos, legal, cells, planes.PLANES, planes.LEGAL + 1, steps, out, windows[index])
        first += counts[index]


@kernel
def _write_compact(
    geo: Geometry,
    positions: Positions,
    counts: Integers,
    cells: Floats,
    steps: Integers,
    rows: Floats,
    windows: Floats,
) -> None:
    backdrop, first = new_backdrop(geo), 0
    for index in range(len(positions)):
        pos, out = positions[index], rows[first : first + counts[index]]
        clear_backdrop(geo, pos, backdrop)
        legal = compact.survey_moves(geo, pos, backdrop, address_of(cells)).legal
        if steps.size:
            compact.write_picture(pos, legal, address_of(cells))
        _write(pos, legal, cells, compact.PLANES, compact.LEGAL + 1, steps, out, windows[index])
        first += counts[index]


@inline
def _write(
    pos: Position,
    legal: Board,
    cells: Floats,
    depth: int,
    pictures: int,
    steps: Integers,
    rows: Floats,
    window: Floats,
) -> None:
    source, out = address_of(cells), address_of(window)
    packed = pack_rows(source, legal, depth, rows.shape[1], address_of(rows))
    for cell in range(packed * rows.shape[1], rows.size):
        address_of(rows)[cell] = 0.0
    # Point 0 stands in for a vertex that the line does not have yet.
    x, y = engine.coordinates(pos, engine.pen(pos) if pos.length > 0 else 0)
    from_x, from_y = engine.coordinates(
        pos, pos.path[pos.length - 2].point if pos.length > 1 else 0
    )
    octant = (x < from_x) + 2 * (y < from_y) + 4 * (abs(y - from_y) > abs(x - from_x))
    for cell in range(steps.shape[1]):
        column, row = x + steps[octant, cell, 0], y + steps[octant, cell, 1]
        inside = min(column, row) >= 0 and max(column, row) < pos.n
        for plane in range(pictures):
            shown = source[(row * pos.n + column) * depth + plane] if inside else np.float32(0)
            out[cell * (pictures + 1) + plane] = shown
        out[cell * (pictures + 1) + pictures] = inside


@inline
def pack_rows(cells: Any, moves: Board, depth: int, width: int, rows: Any) -> int:
    """Copy the last `width` of each move's `depth` planes, and return the number of moves."""
    count = 0
    for move in moves:
        for plane in range(width):
            rows[count * width + plane] = cells[(move + 1) * depth - width + plane]
        count += 1
    return count
