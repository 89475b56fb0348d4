"""What our networks read of `planes` and `compact`, without the rest of the observation.

That is a row of planes for each legal move, and a window: the square of points round the pen, on
the picture planes. The window is mirrored so that the last segment always points into the same
octant, which is one eighth of the directions. It has one more plane, which is 1 on the board.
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

# The bits of an octant's number, which describe the last segment.
LEFTWARDS = 1  # dx < 0
DOWNWARDS = 2  # dy < 0
STEEP = 4  # |dy| > |dx|
_OCTANTS = 8


class BoardPlanes(NamedTuple):
    """Where a network finds its inputs among the planes of an encoding.

    Attributes:
        planes: The number of planes at each point.
        move_planes: How many of the last planes make a move's row.
        picture_planes: How many of the first planes the window shows.
        order: The index of the plane with the vertices' order.
        legal: The index of the plane that marks the legal moves.
    """

    planes: int
    move_planes: int
    picture_planes: int
    order: int
    legal: int


_PLANES_PICTURES = planes.LEGAL + 1
_COMPACT_PICTURES = compact.LEGAL + 1
BOARDS = {
    "planes": BoardPlanes(
        planes=planes.PLANES,
        move_planes=planes.PLANES,
        picture_planes=_PLANES_PICTURES,
        order=planes.ORDER,
        legal=planes.LEGAL,
    ),
    "compact": BoardPlanes(
        planes=compact.PLANES,
        move_planes=compact.MOVE_PLANES,
        picture_planes=_COMPACT_PICTURES,
        order=compact.ORDER,
        legal=compact.LEGAL,
    ),
}


class Window(NamedTuple):
    """The size of the window. Its cells come tile by tile, so that a convolution is one product.

    Attributes:
        side: The points on each side of the window, or 0 for a network that has none.
        tile: The points on each side of a tile.
    """

    side: int = 0
    tile: int = 1

    @property
    def tiles(self) -> int:
        """The number of tiles in the window."""
        return (self.side // self.tile) ** 2

    def shape(self, board: BoardPlanes) -> tuple[int, int]:
        """Return the shape of one position's window: its tiles, and the values in each."""
        return self.tiles, self.tile**2 * (board.picture_planes + 1)


@cache
def window_steps(window: Window) -> Integers:
    """Return an array `[octant, cell, 2]` with dx and dy from the pen to each of the cells."""
    side, tile = window
    tiles_per_side = side // tile
    from_centre = np.indices((side, side)) - side // 2
    # The axes are now y or x, the tile's row, the row in it, the tile's column, the column in it.
    tiled = from_centre.reshape(2, tiles_per_side, tile, tiles_per_side, tile)
    y, x = tiled.swapaxes(2, 3).reshape(2, -1)
    steps = []
    for octant in range(_OCTANTS):
        dx, dy = (y, x) if octant & STEEP else (x, y)
        if octant & LEFTWARDS:
            dx = -dx
        if octant & DOWNWARDS:
            dy = -dy
        steps.append(np.stack([dx, dy], axis=1))
    return np.array(steps, np.int64)


def move_rows(
    encoding: str, window: Window, rules: Rules, positions: Positions, counts: Integers
) -> tuple[Floats, Floats]:
    """Return the legal moves' rows, by position and then by point, and each position's window.

    `counts` has the number of rows for each position. A finished game has no move, and any row
    that it is given is zero.
    """
    board = BOARDS[encoding]
    rows = np.empty((counts.sum(), board.move_planes), np.float32)
    windows = np.empty((len(positions), *window.shape(board)), np.float32)
    cells = np.zeros(rules.points * board.planes, np.float32)  # for one position after another
    write = _write_planes if encoding == "planes" else _write_compact
    if len(positions):
        write(geometry(rules.n), positions, counts, cells, window_steps(window), rows, windows)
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
    backdrop = new_backdrop(geo)
    set_shared_backdrop(geo, positions, backdrop)
    first = 0
    for index in range(len(positions)):
        pos = positions[index]
        legal = planes.survey_planes(geo, pos, backdrop, cells)
        _write_rows(legal, cells, planes.PLANES, rows[first : first + counts[index]])
        _write_window(pos, cells, planes.PLANES, _PLANES_PICTURES, steps, windows[index])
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
    backdrop = new_backdrop(geo)
    first = 0
    for index in range(len(positions)):
        pos = positions[index]
        clear_backdrop(geo, pos, backdrop)
        legal = compact.survey_moves(geo, pos, backdrop, address_of(cells)).legal
        if steps.size:  # only a window shows the picture
            compact.write_picture(pos, legal, address_of(cells))
        _write_rows(legal, cells, compact.PLANES, rows[first : first + counts[index]])
        _write_window(pos, cells, compact.PLANES, _COMPACT_PICTURES, steps, windows[index])
        first += counts[index]


@inline
def _write_rows(legal: Board, cells: Floats, depth: int, rows: Floats) -> None:
    """Copy each legal move's row out of `cells`, with `depth` planes, and zero any rows left."""
    width = rows.shape[1]
    out = address_of(rows)
    packed = pack_rows(address_of(cells), legal, depth, width, out)
    for cell in range(packed * width, rows.size):
        out[cell] = 0.0


@inline
def _write_window(
    pos: Position, cells: Floats, depth: int, pictures: int, steps: Integers, window: Floats
) -> None:
    """Copy the first `pictures` of the `depth` planes in `cells`, at the points round the pen."""
    source = address_of(cells)
    out = address_of(window)
    # Point 0 stands in for a vertex that the line does not have yet.
    pen = engine.pen(pos) if pos.length > 0 else 0
    previous = pos.path[pos.length - 2].point if pos.length > 1 else 0
    pen_x, pen_y = engine.coordinates(pos, pen)
    previous_x, previous_y = engine.coordinates(pos, previous)
    octant = _octant(pen_x - previous_x, pen_y - previous_y)
    for cell in range(steps.shape[1]):
        x, y = pen_x + steps[octant, cell, 0], pen_y + steps[octant, cell, 1]
        is_on_board = min(x, y) >= 0 and max(x, y) < pos.n
        first = cell * (pictures + 1)
        for plane in range(pictures):
            shown = source[(y * pos.n + x) * depth + plane] if is_on_board else np.float32(0)
            out[first + plane] = shown
        out[first + pictures] = is_on_board


@inline
def _octant(dx: int, dy: int) -> int:
    octant = 0
    if dx < 0:
        octant |= LEFTWARDS
    if dy < 0:
        octant |= DOWNWARDS
    if abs(dy) > abs(dx):
        octant |= STEEP
    return octant


@inline
def pack_rows(cells: Any, moves: Board, depth: int, width: int, rows: Any) -> int:
    """Copy the last `width` of each move's `depth` planes, and return the number of moves."""
    count = 0
    for move in moves:
        first = (move + 1) * depth - width
        for plane in range(width):
            rows[count * width + plane] = cells[first + plane]
        count += 1
    return count
