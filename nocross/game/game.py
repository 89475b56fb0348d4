"""`Game`: the checked Python face of the engine."""

import math
import operator
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from nocross.game import engine
from nocross.game.engine import Position, Positions, copy_positions, new_positions
from nocross.game.geometry import Geometry, geometry
from nocross.game.notation import path_text, point_name
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.jit import exclusive_kernel, kernel

_BOOLS = (bool, np.bool_)


class IllegalMoveError(NocrossError):
    """A move that the rules forbid. The message says why."""


class Game:
    """One game in progress. An action is the point `y*n + x`."""

    def __init__(self, rules: Rules = Rules()) -> None:
        if not isinstance(rules, Rules):
            raise TypeError(f"rules must be a nocross.Rules, not {rules!r}")
        self._rules = rules
        self._geo = geometry(rules.n)
        self._positions = new_positions(rules)

    @classmethod
    def from_moves(cls, actions: Iterable[SupportsIndex], rules: Rules = Rules()) -> Self:
        """The game after these actions."""
        game = cls(rules)
        for action in actions:
            game.push(action)
        return game

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def moves(self) -> list[int]:
        """The actions so far, the start point first."""
        position = self._positions[0]
        actions: list[int] = position["path"]["point"][: position["length"]].tolist()
        return actions

    @property
    def path(self) -> list[tuple[int, int]]:
        """The line's vertices as (x, y)."""
        return [(action % self._rules.n, action // self._rules.n) for action in self.moves]

    @property
    def phase(self) -> int:
        """0 to pick the start point, 1 to draw the first segment, then 2."""
        return min(int(self._positions["length"][0]), 2)

    @property
    def to_move(self) -> int:
        """The player who acts next, 0 or 1. In a finished game, the loser."""
        return _summary(self._geo, self._positions)[0]

    @property
    def energies(self) -> tuple[float, float]:
        """Player 0's and player 1's. The mover's is already refilled."""
        return _summary(self._geo, self._positions)[1]

    @property
    def winner(self) -> int | None:
        mover, _, can_move = _summary(self._geo, self._positions)
        return None if can_move else 1 - mover

    @property
    def is_over(self) -> bool:
        return self.winner is not None

    def legal_mask(self) -> NDArray[np.bool_]:
        """True at each legal action."""
        mask: NDArray[np.bool_] = legal_masks(self._rules, self._positions)[0]
        return mask

    def legal_moves(self) -> list[int]:
        """The legal actions in ascending order."""
        actions: list[int] = self.legal_mask().nonzero()[0].tolist()
        return actions

    def push(self, action: SupportsIndex) -> None:
        """Play an action. If it is refused, the game is unchanged."""
        point = checked_action(action, self._rules.points)
        if not _push_if_legal(self._geo, self._positions, point):
            raise IllegalMoveError(why_illegal(self, point))

    def pop(self) -> int:
        """Take back the last action, restoring the position exactly, and return it."""
        if (action := _pop(self._geo, self._positions)) < 0:
            raise IndexError("there is no move to take back")
        return action

    def copy(self) -> "Game":
        return game_at(self._rules, self._positions)

    __copy__ = copy

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_moves, (self.moves, self._rules)

    def _repr_svg_(self) -> str:
        """How a notebook draws the game."""
        return str(import_module("nocross.render.svg").board_svg(self))  # a later layer's work

    def __repr__(self) -> str:
        return f"<Game {self._rules}: {path_text(self.moves, self._rules.n) or 'empty'}>"


def compiled(game: Game) -> tuple[Geometry, Positions]:
    """A kernel's first two arguments. The position is a copy, so the kernel may search on it."""
    return game._geo, copy_positions(game._positions)


def stacked(games: Sequence[Game]) -> Positions:
    """Copies of the games' positions in one array. The games share one board size."""
    data = bytearray().join(game._positions.view(np.uint8).data for game in games)
    return np.frombuffer(data, games[0]._positions.dtype)


def legal_masks(rules: Rules, positions: Positions) -> NDArray[np.bool_]:
    """[positions, n*n], true at each legal action."""
    masks = np.zeros((len(positions), rules.points), np.bool_)
    _mark_legal(geometry(rules.n), positions, masks)
    return masks


def game_at(rules: Rules, positions: Positions) -> Game:
    """A game holding a copy of the only position in `positions`."""
    game = Game.__new__(Game)
    game._rules, game._geo, game._positions = rules, geometry(rules.n), copy_positions(positions)
    return game


def checked_action(action: Any, points: int) -> int:
    """The action as an int, if it is an integer that names a point."""
    try:
        if isinstance(action, _BOOLS):
            raise TypeError
        point = operator.index(action)
    except TypeError:
        raise TypeError(f"an action must be an integer, not {action!r}") from None
    if not 0 <= point < points:
        raise NocrossError(f"action {point} is off the board: actions run from 0 to {points - 1}")
    return point


def why_illegal(game: Game, action: int) -> str | None:
    """What forbids an action that is on the board, or None if it is legal."""
    game = game.copy()  # another thread may be playing on it
    if game.legal_mask()[action]:
        return None
    n, moves = game.rules.n, game.moves
    return f"{point_name(action, n)} is illegal: {_obstacle(game, moves, action)}"


def _obstacle(game: Game, moves: list[int], action: int) -> str:
    n = game.rules.n
    if game.is_over:
        return f"the game is over, player {game.winner} has won"
    if action == moves[-1]:
        return "the pen is already there"
    if action in moves:
        return "the line has already been there"
    affordable, segment = _first_obstacle(*compiled(game), action)
    if not affordable:
        needs = math.dist(divmod(action, n), divmod(moves[-1], n))
        has = game.energies[game.to_move]
        digits = next(d for d in range(1, 12) if round(needs, d) != round(has, d))
        return f"too far: needs {needs:.{digits}f}, has {has:.{digits}f}"
    name = f"{point_name(moves[segment], n)}–{point_name(moves[segment + 1], n)}"
    if segment == len(moves) - 2:
        return f"doubles back over {name}"
    pen, a, b, end = (complex(*divmod(p, n)) for p in (moves[-1], *moves[segment:][:2], action))
    corners = ((a - pen, end - pen), (b - pen, end - pen), (end - a, b - a))
    grazes = any((u.conjugate() * v).imag == 0 for u, v in corners)
    return f"{'touches' if grazes else 'crosses'} {name}"


@kernel
def _summary(geo: Geometry, positions: Positions) -> tuple[int, tuple[float, float], bool]:
    pos: Position = positions[0]
    return engine.mover(pos), engine.energies(pos), bool(engine.legal_moves(geo, pos))


@kernel
def _mark_legal(geo: Geometry, positions: Positions, masks: NDArray[np.bool_]) -> None:
    for row in range(len(positions)):
        for move in engine.legal_moves(geo, positions[row]):
            masks[row, move] = True


@exclusive_kernel
def _pop(geo: Geometry, positions: Positions) -> int:
    pos: Position = positions[0]
    if pos.length == 0:
        return -1
    action = engine.pen(pos)
    engine.pop(pos)
    return action


@exclusive_kernel
def _push_if_legal(geo: Geometry, positions: Positions, action: int) -> bool:
    legal = action in engine.legal_moves(geo, positions[0])
    if legal:
        engine.push(positions[0], action)
    return legal


@kernel
def _first_obstacle(geo: Geometry, positions: Positions, action: int) -> tuple[bool, int]:
    """Whether the point is within reach, and the index of a segment in the way."""
    pos: Position = positions[0]
    eye, last = engine.pen(pos), pos.length - 2
    if action not in engine.affordable_points(geo, pos):
        return False, 0
    if action in engine.doubling_back(geo, eye, pos.path[last].point):
        return True, last
    for segment in range(last):
        if action in engine.segments_shadow(geo, pos, eye, segment, segment + 1):
            return True, segment
    return True, 0  # straight at the start point
