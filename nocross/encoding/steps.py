"""Actions as steps from the pen, as the `relative` encoding numbers them.

Steps are seen from a frame that turns and mirrors the board with the line's end, and are ordered
by length. So a number means the same step on every board and under all rules, which decide only
how many steps there are. Step 0 has no length: it is legal only as the start point in the
board's middle. Stored models depend on this order.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.game import engine
from nocross.game.engine import Position, Positions
from nocross.game.game import Game, compiled
from nocross.game.rules import LENGTH_TOLERANCE, MAX_SIDE, Rules
from nocross.support.jit import inline, kernel

OFF_BOARD = engine.MAX_POINTS  # in place of a point; no position has it among its legal moves

_RADIUS = int(2**0.5 * (MAX_SIDE - 1))
_SIDE = 2 * _RADIUS + 1
_GRID = _RADIUS - np.indices((_SIDE, _SIDE)).reshape(2, -1).T
STEPS = _GRID[np.argsort((_GRID**2).sum(axis=1), kind="stable")]  # (forward, sideways)
_SQUARED_LENGTHS = (STEPS**2).sum(axis=1)
_NUMBERS = np.empty((_SIDE, _SIDE), np.int16)
_NUMBERS[STEPS[:, 0] + _RADIUS, STEPS[:, 1] + _RADIUS] = np.arange(len(STEPS))


@cache
def step_count(rules: Rules) -> int:
    """Enough steps for every segment that can be afforded, and for every start point."""
    energy = min(rules.Emax, rules.m)
    for _ in range(rules.points // 2):  # a player who only ever draws unit segments
        energy = min(rules.Emax, rules.m + rules.alpha * (energy - 1))
    affordable = np.sqrt(_SQUARED_LENGTHS) <= energy + LENGTH_TOLERANCE
    fits = 2 * (rules.n - 1) ** 2 >= _SQUARED_LENGTHS
    starts = 2 * (rules.n // 2) ** 2 >= _SQUARED_LENGTHS
    return int(np.count_nonzero(affordable & fits | starts))


def legal_steps(game: Game) -> dict[int, int]:
    """The game's legal moves by their steps: `{step: y*n + x}`."""
    steps = np.empty((1, game.rules.points), np.int64)
    write_steps(compiled(game)[1], steps)
    moves = game.legal_moves()
    return dict(sorted(zip(steps[0, moves].tolist(), moves, strict=True)))


class Frame(NamedTuple):
    """Where steps begin, and the unit vectors of their two axes on the board."""

    x: int
    y: int
    forward_x: int
    forward_y: int
    side_x: int
    side_y: int


@inline
def frame_of(pos: Position) -> Frame:
    """The frame in which the last segment has `forward >= sideways >= 0`.

    Two frames do for a segment along an axis or a diagonal. Then it is the one in which the line's
    latest bend goes from forward towards sideways. On the empty board, steps begin in the middle.
    """
    if pos.length == 0:
        return Frame(pos.n // 2, pos.n // 2, 1, 0, 0, 1)
    (x, y), before = engine.coordinates(pos, engine.pen(pos)), pos.path[max(pos.length - 2, 0)]
    dx, dy = x - before.x, y - before.y
    sign_x, sign_y = -1 if dx < 0 else 1, -1 if dy < 0 else 1
    steep = abs(dy) > abs(dx)
    if dx == 0 or dy == 0 or abs(dx) == abs(dy):
        bend = _latest_bend(pos, dx, dy)
        if dy == 0:
            sign_y = sign_x * bend
        elif dx == 0:
            sign_x = -sign_y * bend
        else:
            steep = sign_x * sign_y != bend
    if steep:
        return Frame(x, y, 0, sign_y, sign_x, 0)
    return Frame(x, y, sign_x, 0, 0, sign_y)


@inline
def _latest_bend(pos: Position, dx: int, dy: int) -> int:
    """1 if the line last turned from x towards y, or never turned; otherwise -1."""
    pen = pos.path[pos.length - 1]
    for index in range(pos.length - 3, -1, -1):
        side = dx * (pos.path[index].y - pen.y) - dy * (pos.path[index].x - pen.x)
        if side != 0:
            return 1 if side > 0 else -1
    return 1


@inline
def in_frame(frame: Frame, x: int, y: int) -> tuple[int, int]:
    dx, dy = x - frame.x, y - frame.y
    return dx * frame.forward_x + dy * frame.forward_y, dx * frame.side_x + dy * frame.side_y


@inline
def step_to(pos: Position, frame: Frame, point: int) -> int:
    """The number of the step that ends at a point."""
    x, y = engine.coordinates(pos, point)
    forward, sideways = in_frame(frame, x, y)
    return int(_NUMBERS[forward + _RADIUS, sideways + _RADIUS])


@kernel
def write_points(positions: Positions, actions: NDArray[np.int64], out: NDArray[np.int64]) -> None:
    """Where each row's step ends. A negative action is copied as it is."""
    for row in range(len(actions)):
        pos, action = positions[row], actions[row]
        out[row] = action
        if action >= 0:
            frame, forward, sideways = frame_of(pos), STEPS[action, 0], STEPS[action, 1]
            x = frame.x + forward * frame.forward_x + sideways * frame.side_x
            y = frame.y + forward * frame.forward_y + sideways * frame.side_y
            out[row] = y * pos.n + x if min(x, y) >= 0 and max(x, y) < pos.n else OFF_BOARD


@kernel
def write_masks(positions: Positions, by_point: NDArray[np.bool_], out: NDArray[np.bool_]) -> None:
    """Set the steps to the marked points in `out`, which is false so far."""
    for row in range(len(out)):
        pos = positions[row]
        frame = frame_of(pos)
        for point in range(by_point.shape[1]):
            if by_point[row, point]:
                step = step_to(pos, frame, point)
                if step < out.shape[1]:  # a model may play under rules with more energy
                    out[row, step] = True


@kernel
def write_steps(positions: Positions, out: NDArray[np.int64]) -> None:
    """The step to each point."""
    for row in range(len(out)):
        pos = positions[row]
        frame = frame_of(pos)
        for point in range(out.shape[1]):
            out[row, point] = step_to(pos, frame, point)
