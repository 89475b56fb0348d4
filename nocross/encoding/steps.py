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

_RADIUS = int(2**0.5 * (MAX_SIDE - 1))  # the diagonal of the largest board
_SIDE = 2 * _RADIUS + 1


def _ordered_steps() -> NDArray[np.int64]:
    """Return each step as (forward, sideways): by length, and then with higher values first."""
    offsets = _RADIUS - np.indices((_SIDE, _SIDE)).reshape(2, -1).T
    squared_lengths = (offsets**2).sum(axis=1)
    steps: NDArray[np.int64] = offsets[np.argsort(squared_lengths, kind="stable")]
    return steps


STEPS = _ordered_steps()
_SQUARED_LENGTHS = (STEPS**2).sum(axis=1)
# The inverse of STEPS: a step's number is at [forward + _RADIUS, sideways + _RADIUS].
_NUMBERS = np.empty((_SIDE, _SIDE), np.int16)
_NUMBERS[STEPS[:, 0] + _RADIUS, STEPS[:, 1] + _RADIUS] = np.arange(len(STEPS))


@cache
def step_count(rules: Rules) -> int:
    """Count the steps that cover every segment that can be afforded, and every start point."""
    most_energy = min(rules.Emax, rules.m)
    for _ in range(rules.points // 2):  # a player who only ever draws unit segments
        most_energy = min(rules.Emax, rules.m + rules.alpha * (most_energy - 1))
    is_affordable = np.sqrt(_SQUARED_LENGTHS) <= most_energy + LENGTH_TOLERANCE
    squared_diagonal = 2 * (rules.n - 1) ** 2
    squared_middle_to_corner = 2 * (rules.n // 2) ** 2
    is_segment = is_affordable & (squared_diagonal >= _SQUARED_LENGTHS)
    is_start = squared_middle_to_corner >= _SQUARED_LENGTHS
    return int(np.count_nonzero(is_segment | is_start))


def legal_steps(game: Game) -> dict[int, int]:
    """Translate the legal actions of the `relative` encoding into points.

    Args:
        game: The position, such as `env.unwrapped.game`.

    Returns:
        The point `y*n + x` for each legal step, in the order of the steps.

    Examples:
        Step 1 is one point straight on.

        >>> import nocross
        >>> from nocross.encoding.steps import legal_steps
        >>> legal_steps(nocross.Game.from_moves([90, 91]))[1]
        92
    """
    _, positions = compiled(game)
    steps = np.empty((1, game.rules.points), np.int64)
    write_steps(positions, steps)
    step_of_point = steps[0].tolist()
    return dict(sorted((step_of_point[move], move) for move in game.legal_moves()))


class Frame(NamedTuple):
    """The origin and the axes from which steps are seen.

    Attributes:
        x: The column in which steps begin.
        y: The row in which they begin.
        forward_x: The change of x for one unit forward: -1, 0 or 1.
        forward_y: The change of y for it.
        side_x: The change of x for one unit sideways.
        side_y: The change of y for it.
    """

    x: int
    y: int
    forward_x: int
    forward_y: int
    side_x: int
    side_y: int


@inline
def frame_of(pos: Position) -> Frame:
    """Return the frame at the pen in which the last segment has `forward >= sideways >= 0`.

    Two frames do for a segment along an axis or a diagonal. Then it is the one in which the line's
    latest bend goes from forward towards sideways. On the empty board, steps begin in the middle.
    """
    if pos.length == 0:
        return Frame(pos.n // 2, pos.n // 2, 1, 0, 0, 1)
    x, y = engine.coordinates(pos, engine.pen(pos))
    before = pos.path[max(pos.length - 2, 0)]
    dx, dy = x - before.x, y - before.y
    sign_x = -1 if dx < 0 else 1
    sign_y = -1 if dy < 0 else 1
    is_forward_along_y = abs(dy) > abs(dx)
    has_two_frames = dx == 0 or dy == 0 or abs(dx) == abs(dy)
    if has_two_frames:
        bend = _latest_bend(pos, dx, dy)
        if dy == 0:
            sign_y = sign_x * bend
        elif dx == 0:
            sign_x = -sign_y * bend
        else:
            is_forward_along_y = sign_x * sign_y != bend
    if is_forward_along_y:
        return Frame(x, y, 0, sign_y, sign_x, 0)
    return Frame(x, y, sign_x, 0, 0, sign_y)


@inline
def _latest_bend(pos: Position, dx: int, dy: int) -> int:
    """Return 1 if the line last turned from x towards y, or never turned, and otherwise -1."""
    pen = pos.path[pos.length - 1]
    for index in range(pos.length - 3, -1, -1):
        side = dx * (pos.path[index].y - pen.y) - dy * (pos.path[index].x - pen.x)
        if side != 0:
            return 1 if side > 0 else -1
    return 1


@inline
def step_to(pos: Position, frame: Frame, point: int) -> int:
    """Return the number of the step that ends at a point."""
    x, y = engine.coordinates(pos, point)
    dx, dy = x - frame.x, y - frame.y
    forward = dx * frame.forward_x + dy * frame.forward_y
    sideways = dx * frame.side_x + dy * frame.side_y
    return int(_NUMBERS[forward + _RADIUS, sideways + _RADIUS])


@inline
def _end_of_step(pos: Position, frame: Frame, step: int) -> int:
    """Return the point at which a step ends, or OFF_BOARD."""
    forward = int(STEPS[step, 0])
    sideways = int(STEPS[step, 1])
    x = frame.x + forward * frame.forward_x + sideways * frame.side_x
    y = frame.y + forward * frame.forward_y + sideways * frame.side_y
    is_on_board = min(x, y) >= 0 and max(x, y) < pos.n
    return y * pos.n + x if is_on_board else OFF_BOARD


@kernel
def write_points(positions: Positions, actions: NDArray[np.int64], out: NDArray[np.int64]) -> None:
    """Write where each row's step ends. A negative action is an env's command, and is copied."""
    for row in range(len(actions)):
        pos = positions[row]
        action = actions[row]
        if action >= 0:
            out[row] = _end_of_step(pos, frame_of(pos), action)
        else:
            out[row] = action


@kernel
def write_masks(positions: Positions, by_point: NDArray[np.bool_], out: NDArray[np.bool_]) -> None:
    """Set the steps to the marked points in `out`, which must be all false."""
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
    """Write for each position the number of the step to each point."""
    for row in range(len(out)):
        pos = positions[row]
        frame = frame_of(pos)
        for point in range(out.shape[1]):
            out[row, point] = step_to(pos, frame, point)
