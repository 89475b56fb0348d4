"""The compiled rules: a position, its legal moves, and making and unmaking them.

Legal moves come from shadows. Picture a lamp at the pen, which the code calls the eye. A new
segment would touch an old one exactly when it ends on that segment or in the shadow behind it. That
shadow is the wedge between the rays from the eye through the segment's two ends, less the part in
front of the segment. So it is the intersection of three closed half-planes: one for each ray, and
one for the far side of the segment. `geometry.left_of` looks a half-plane up as a set of points,
which gives a segment's shadow on the whole board in three look-ups.

Two things cast a shadow with no width, and are added apart. The start point hides the ray behind
it, and the last segment, which ends at the eye, hides its own direction. The legal moves are the
disc that the mover's energy pays for, less all these shadows.

Compiled code passes the geometry table `geo` and one position record `pos`. Nothing here checks
its arguments; `Game` is the safe way in.
"""

import math
from typing import Any, Protocol, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import Board, either
from nocross.game.geometry import (
    MAX_SQUARED_LENGTH,
    SMALL_SIDE,
    Geometry,
    all_points,
    disc,
    empty,
    left_of,
    onwards,
)
from nocross.game.rules import LENGTH_TOLERANCE, MAX_SIDE, Rules
from nocross.support.jit import inline

MAX_POINTS = MAX_SIDE * MAX_SIDE

_INVERSE_BITS = 16  # the binary places of `Position.inverse_n`


class Vertex(Protocol):
    """One vertex of the line.

    Attributes:
        spare: The energy left to the player who drew the segment that ends here, or 0 at the start.
        point: The vertex as an action, `y*n + x`.
        x: Its column, from 0.
        y: Its row, from 0.
    """

    spare: float
    point: int
    x: int
    y: int


class Vertices(Protocol):
    """The array of a position's vertices."""

    def __getitem__(self, index: SupportsIndex) -> Vertex: ...


class Position(Protocol):
    """One item of `new_positions`: a line, and the rules under which it is drawn.

    The player to move and both energies follow from the line, so a move is taken back by
    lowering `length`.

    Attributes:
        length: The number of vertices in use, which is 0 on the empty board.
        n: The points on each side of the board.
        inverse_n: Just over `2**16 / n`, so that `coordinates` can divide by multiplying.
        m: The energy that each refill adds.
        alpha: The share of unspent energy that a refill keeps.
        emax: The most energy that a refill can give.
        path: The vertices from the start point on. Those from `length` on mean nothing.
    """

    length: int
    n: int
    inverse_n: int
    m: float
    alpha: float
    emax: float
    path: Vertices


Positions = NDArray[Any]  # an array of Position records

_VERTEX = np.dtype([("spare", "f8"), ("point", "i2"), ("x", "i1"), ("y", "i1")])
_SCALAR_FIELDS = [
    ("length", "i8"),
    ("n", "i8"),
    ("inverse_n", "i8"),
    ("m", "f8"),
    ("alpha", "f8"),
    ("emax", "f8"),
]
# Two sizes cost no compiling, since kernels are compiled once for each width of Board anyway.
_SMALL_POSITION = np.dtype([*_SCALAR_FIELDS, ("path", _VERTEX, (SMALL_SIDE**2,))])
_LARGE_POSITION = np.dtype([*_SCALAR_FIELDS, ("path", _VERTEX, (MAX_POINTS,))])


def new_positions(rules: Rules, count: int = 1) -> Positions:
    """Return an array of `count` empty boards."""
    dtype = _SMALL_POSITION if rules.n <= SMALL_SIDE else _LARGE_POSITION
    positions = np.zeros(count, dtype)
    positions["n"] = rules.n
    positions["inverse_n"] = 2**_INVERSE_BITS // rules.n + 1
    positions["m"] = rules.m
    positions["alpha"] = rules.alpha
    positions["emax"] = rules.Emax
    return positions


def copy_positions(positions: Positions) -> Positions:
    """Copy positions as bytes. NumPy goes field by field, which is a hundred times slower."""
    data = bytearray(positions.view(np.uint8).data)
    return np.frombuffer(data, positions.dtype)


@inline
def coordinates(pos: Position, point: int) -> tuple[int, int]:
    """Return a point's x and y."""
    y = (point * pos.inverse_n) >> _INVERSE_BITS
    x = point - y * pos.n
    return x, y


@inline
def mover(pos: Position) -> int:
    """Return the player to move. Player 0 picks the start and also draws the first segment."""
    if pos.length == 0:
        return 0
    segments = int(pos.length - 1)
    return segments & 1


@inline
def pen(pos: Position) -> int:
    """Return the point at which the line ends. The board must not be empty."""
    return int(pos.path[pos.length - 1].point)


@inline
def refilled(pos: Position, spare: float) -> float:
    """Return the energy of a player who had `spare` left and is about to draw again."""
    return float(min(pos.emax, pos.m + pos.alpha * spare))


@inline
def mover_energy(pos: Position) -> float:
    """Return the mover's energy, which is refilled once there is a segment to draw."""
    if pos.length == 0:
        return 0.0
    # For a mover who has not drawn yet this is the start point, whose spare energy is 0.
    own_last_vertex = pos.path[max(pos.length - 2, 0)]
    return refilled(pos, own_last_vertex.spare)


@inline
def waiting_energy(pos: Position) -> float:
    """Return the energy of the player who is not to move, before its refill."""
    return 0.0 if pos.length == 0 else float(pos.path[pos.length - 1].spare)


@inline
def refilled_waiting_energy(pos: Position) -> float:
    """Return the energy with which the player who is not to move will draw next."""
    return refilled(pos, waiting_energy(pos))


@inline
def energies(pos: Position) -> tuple[float, float]:
    """Return player 0's energy and player 1's."""
    if mover(pos) == 0:
        return mover_energy(pos), waiting_energy(pos)
    return waiting_energy(pos), mover_energy(pos)


@inline
def squared_reach(energy: float) -> int:
    """Return the largest squared length that the energy pays for."""
    limit = energy + LENGTH_TOLERANCE
    reach = int(min(limit * limit, MAX_SQUARED_LENGTH))
    # Squaring rounds, so let the rule's own comparison settle the last step.
    if math.sqrt(reach) > limit:
        return reach - 1
    if reach < MAX_SQUARED_LENGTH and math.sqrt(reach + 1) <= limit:
        return reach + 1
    return reach


@inline
def push(pos: Position, point: int) -> None:
    """Extend the line to a point, and charge the mover for the segment."""
    vertex = pos.path[pos.length]
    x, y = coordinates(pos, point)
    vertex.point = point
    vertex.x = x
    vertex.y = y
    vertex.spare = 0.0
    if pos.length > 0:
        last = pos.path[pos.length - 1]
        dx, dy = x - last.x, y - last.y
        vertex.spare = mover_energy(pos) - math.sqrt(dx * dx + dy * dy)
    pos.length += 1


@inline
def pop(pos: Position) -> None:
    """Take the last move back."""
    pos.length -= 1


@inline
def copy_line(source: Position, target: Position) -> None:
    """Give `target` the line of `source`, which has the same rules."""
    target.length = source.length
    for index in range(source.length):
        # An unsigned index, here and elsewhere, saves numba's test for a negative one.
        old = source.path[np.uint64(index)]
        new = target.path[np.uint64(index)]
        new.spare = old.spare
        new.point = old.point
        new.x = old.x
        new.y = old.y


@inline
def _line_through(geo: Geometry, a: int, b: int) -> Board:
    """Return the points in line with `a` and `b`, which lie in both closed half-planes."""
    return left_of(geo, a, b) & left_of(geo, b, a)


@inline
def ray_behind(geo: Geometry, eye: int, point: int) -> Board:
    """Return `point` and what it hides from `eye`."""
    # Along a straight line, the points' indices only rise or only fall.
    return _line_through(geo, eye, point) & onwards(geo, point, point - eye)


@inline
def segment_shadow(geo: Geometry, eye: int, a: int, b: int, turn: int) -> Board:
    """Return what the segment from `a` to `b` hides from `eye`, the segment itself included.

    `turn` is the cross product of the vectors from the eye to `a` and to `b`. Its sign tells which
    end the eye sees on the right. At 0 both ends become `b`, which makes the shadow empty.
    """
    right = either(turn > 0, a, b)
    left = either(turn >= 0, b, a)
    wedge = left_of(geo, eye, right) & left_of(geo, left, eye)
    far_side = left_of(geo, left, right)
    return wedge & far_side


@inline
def segments_shadow(geo: Geometry, pos: Position, eye: int, first: int, last: int) -> Board:
    """Return what the segments between vertices `first` and `last` hide from the point `eye`.

    A segment in line with the eye adds nothing: its nearer end is shaded by the next segment that
    is not in line, or else is the path's start or the eye itself.
    """
    eye_x, eye_y = coordinates(pos, eye)
    shadow = empty(geo)
    start = pos.path[first]
    a = int(start.point)
    ax, ay = start.x - eye_x, start.y - eye_y
    for index in range(first + 1, last + 1):
        end = pos.path[np.uint64(index)]
        b = int(end.point)
        bx, by = end.x - eye_x, end.y - eye_y
        shadow |= segment_shadow(geo, eye, a, b, ax * by - ay * bx)
        a = b
        ax, ay = bx, by
    return shadow


@inline
def path_shadow(geo: Geometry, pos: Position, eye: int, last: int) -> Board:
    """Return what the path up to vertex `last` hides from `eye`, if it goes on from that vertex."""
    return segments_shadow(geo, pos, eye, 0, last) | ray_behind(geo, eye, pos.path[0].point)


@inline
def doubling_back(geo: Geometry, eye: int, previous: int) -> Board:
    """Return the whole ray from `eye` through `previous`, the vertex before it."""
    return _line_through(geo, eye, previous) & onwards(geo, eye, previous - eye)


@inline
def hidden_points(geo: Geometry, pos: Position) -> Board:
    """Return the points that the pen cannot reach with any energy. There must be a pen."""
    if pos.length == 1:
        return empty(geo)
    eye = pen(pos)
    previous = pos.length - 2
    return path_shadow(geo, pos, eye, previous) | doubling_back(geo, eye, pos.path[previous].point)


@inline
def affordable_points(geo: Geometry, pos: Position) -> Board:
    """Return the points within the mover's reach, the pen aside. There must be a pen."""
    return disc(geo, pen(pos), squared_reach(mover_energy(pos)))


@inline
def legal_moves(geo: Geometry, pos: Position) -> Board:
    """Return the points that the mover may play: all on the empty board, and none at the end."""
    if pos.length == 0:
        return all_points(geo)
    return affordable_points(geo, pos) & ~hidden_points(geo, pos)
