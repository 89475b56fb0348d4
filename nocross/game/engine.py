"""The compiled rules: a position, its legal moves, and making and unmaking them.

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

_VERTEX = np.dtype([("spare", "f8"), ("point", "i2"), ("x", "i1"), ("y", "i1")])
_HEAD = [(name, "i8") for name in ("length", "n", "inverse_n")]
_HEAD += [(name, "f8") for name in ("m", "alpha", "emax")]
# Kernels are compiled once for each of the two widths of board anyway.
_SMALL_POSITION = np.dtype([*_HEAD, ("path", _VERTEX, (SMALL_SIDE**2,))])
_LARGE_POSITION = np.dtype([*_HEAD, ("path", _VERTEX, (MAX_POINTS,))])
Positions = NDArray[Any]


class Vertex(Protocol):
    spare: float  # the energy left to the player who drew the segment that ends here
    point: int
    x: int
    y: int


class Vertices(Protocol):
    def __getitem__(self, index: SupportsIndex) -> Vertex: ...


class Position(Protocol):
    """One item of `new_positions`."""

    length: int  # the vertices in use
    n: int
    inverse_n: int  # 2**16 / n, rounded up, to divide by multiplying
    m: float
    alpha: float
    emax: float
    path: Vertices


def new_positions(rules: Rules, count: int = 1) -> Positions:
    """An array of empty boards."""
    positions = np.zeros(count, _SMALL_POSITION if rules.n <= SMALL_SIDE else _LARGE_POSITION)
    positions["n"], positions["inverse_n"] = rules.n, 2**16 // rules.n + 1
    positions["m"], positions["alpha"], positions["emax"] = rules.m, rules.alpha, rules.Emax
    return positions


def copy_positions(positions: Positions) -> Positions:
    # NumPy copies nested records field by field, a hundred times slower than their bytes.
    return np.frombuffer(bytearray(positions.view(np.uint8).data), positions.dtype)


@inline
def coordinates(pos: Position, point: int) -> tuple[int, int]:
    y = (point * pos.inverse_n) >> 16
    return point - y * pos.n, y


@inline
def mover(pos: Position) -> int:
    return 0 if pos.length == 0 else int(pos.length - 1) & 1


@inline
def pen(pos: Position) -> int:
    return int(pos.path[pos.length - 1].point)


@inline
def refilled(pos: Position, spare: float) -> float:
    return float(min(pos.emax, pos.m + pos.alpha * spare))


@inline
def mover_energy(pos: Position) -> float:
    """The mover's energy, refilled once there is a segment to draw."""
    if pos.length == 0:
        return 0.0
    return refilled(pos, pos.path[max(pos.length - 2, 0)].spare)


@inline
def waiting_energy(pos: Position) -> float:
    """The other player's energy, not yet refilled."""
    return 0.0 if pos.length == 0 else float(pos.path[pos.length - 1].spare)


@inline
def energies(pos: Position) -> tuple[float, float]:
    """Player 0's energy and player 1's."""
    if mover(pos) == 0:
        return mover_energy(pos), waiting_energy(pos)
    return waiting_energy(pos), mover_energy(pos)


@inline
def squared_reach(energy: float) -> int:
    """The largest squared length that the energy pays for."""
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
    vertex = pos.path[pos.length]
    x, y = coordinates(pos, point)
    vertex.point, vertex.x, vertex.y, vertex.spare = point, x, y, 0.0
    if pos.length > 0:
        last = pos.path[pos.length - 1]
        dx, dy = x - last.x, y - last.y
        vertex.spare = mover_energy(pos) - math.sqrt(dx * dx + dy * dy)
    pos.length += 1


@inline
def pop(pos: Position) -> None:
    pos.length -= 1


@inline
def copy_line(source: Position, target: Position) -> None:
    target.length = source.length
    for index in range(source.length):
        old, new = source.path[np.uint64(index)], target.path[np.uint64(index)]
        new.spare, new.point, new.x, new.y = old.spare, old.point, old.x, old.y


@inline
def ray_behind(geo: Geometry, eye: int, point: int) -> Board:
    """`point` and what it hides from `eye`. Along a line, indices only rise or only fall."""
    return left_of(geo, eye, point) & left_of(geo, point, eye) & onwards(geo, point, point - eye)


@inline
def segment_shadow(geo: Geometry, eye: int, a: int, b: int, turn: int) -> Board:
    """What segment `a`-`b` hides from `eye`. `turn` is their cross product, seen from there."""
    right, left = either(turn > 0, a, b), either(turn >= 0, b, a)
    return left_of(geo, eye, right) & left_of(geo, left, eye) & left_of(geo, left, right)


@inline
def segments_shadow(geo: Geometry, pos: Position, eye: int, first: int, last: int) -> Board:
    """What the segments between vertices `first` and `last` hide from the point `eye`.

    A segment in line with the eye adds nothing: its nearer end is shaded by the next segment that
    is not in line, or else is the path's start or the eye itself.
    """
    x, y = coordinates(pos, eye)
    shadow = empty(geo)
    start = pos.path[first]
    a, ax, ay = int(start.point), start.x - x, start.y - y
    for index in range(first + 1, last + 1):
        end = pos.path[np.uint64(index)]
        b, bx, by = int(end.point), end.x - x, end.y - y
        shadow |= segment_shadow(geo, eye, a, b, ax * by - ay * bx)
        a, ax, ay = b, bx, by
    return shadow


@inline
def path_shadow(geo: Geometry, pos: Position, eye: int, last: int) -> Board:
    """What the path up to vertex `last` hides from `eye`, given that it goes on from there."""
    return segments_shadow(geo, pos, eye, 0, last) | ray_behind(geo, eye, pos.path[0].point)


@inline
def doubling_back(geo: Geometry, eye: int, previous: int) -> Board:
    """The whole direction from `eye` towards the vertex before it."""
    line = left_of(geo, eye, previous) & left_of(geo, previous, eye)
    return line & onwards(geo, eye, previous - eye)


@inline
def hidden_points(geo: Geometry, pos: Position) -> Board:
    """The points that the pen cannot reach with any energy. There must be a pen."""
    if pos.length == 1:
        return empty(geo)
    eye, previous = pen(pos), pos.length - 2
    return path_shadow(geo, pos, eye, previous) | doubling_back(geo, eye, pos.path[previous].point)


@inline
def affordable_points(geo: Geometry, pos: Position) -> Board:
    """The points within the mover's reach, the pen aside. There must be a pen."""
    return disc(geo, pen(pos), squared_reach(mover_energy(pos)))


@inline
def legal_moves(geo: Geometry, pos: Position) -> Board:
    if pos.length == 0:
        return all_points(geo)
    return affordable_points(geo, pos) & ~hidden_points(geo, pos)
