"""`Game`: the checked Python face of the engine."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from nocross.game import engine
from nocross.game.engine import Position, Positions, copy_positions, new_positions
from nocross.game.geometry import Geometry, geometry
from nocross.game.notation import Point, path_text, point_name
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.jit import exclusive_kernel, kernel

_BOOLS = (bool, np.bool_)
_NO_MOVE = -1


class IllegalMoveError(NocrossError):
    """The rules forbid a move. The message says why, as in `d2 is illegal: crosses c3–e3`."""


class Game:
    """One game, which starts on the empty board. An action is the point `y*n + x`.

    Args:
        rules: The size of the board and the rules of energy.

    Raises:
        TypeError: If `rules` is not a `Rules`.

    Examples:
        Player 0 picks the start point, and also draws the first segment.

        >>> import nocross
        >>> game = nocross.Game(nocross.Rules(n=3))
        >>> game.push(0)
        >>> game.push(4)
        >>> game.path
        [(0, 0), (1, 1)]
        >>> game.to_move
        1
        >>> game.legal_moves()
        [1, 2, 3, 5, 6, 7, 8]
    """

    def __init__(self, rules: Rules = Rules()) -> None:
        if not isinstance(rules, Rules):
            raise TypeError(f"rules must be a nocross.Rules, not {rules!r}")
        self._set_up(rules, new_positions(rules))

    def _set_up(self, rules: Rules, positions: Positions) -> None:
        self._rules = rules
        self._geo = geometry(rules.n)
        self._positions = positions  # an array of one, since that is what kernels take

    @classmethod
    def from_moves(cls, actions: Iterable[SupportsIndex], rules: Rules = Rules()) -> Self:
        """Play some actions from the empty board.

        Args:
            actions: The start point, and then the end of each segment.
            rules: The rules to play under.

        Returns:
            The game after the last action.

        Raises:
            IllegalMoveError: If the rules forbid an action.
            NocrossError: If an action is off the board.
            TypeError: If an action is not an integer, or `rules` is not a `Rules`.

        Examples:
            >>> import nocross
            >>> nocross.Game.from_moves([0, 1, 3, 2], nocross.Rules(n=2)).winner
            0
        """
        game = cls(rules)
        for action in actions:
            game.push(action)
        return game

    @property
    def rules(self) -> Rules:
        """The rules under which this game is played."""
        return self._rules

    @property
    def moves(self) -> list[int]:
        """The actions so far, the start point first."""
        position = self._positions[0]
        actions: list[int] = position["path"]["point"][: position["length"]].tolist()
        return actions

    @property
    def path(self) -> list[tuple[int, int]]:
        """The line's vertices as `(x, y)`, the start point first."""
        n = self._rules.n
        return [(action % n, action // n) for action in self.moves]

    @property
    def phase(self) -> int:
        """The stage: 0 to pick the start point, 1 to draw the first segment, and 2 from then on."""
        return min(int(self._positions["length"][0]), 2)

    @property
    def to_move(self) -> int:
        """The player who acts next, 0 or 1. In a finished game that is the loser."""
        mover, _, _ = _summary(self._geo, self._positions)
        return mover

    @property
    def energies(self) -> tuple[float, float]:
        """Player 0's energy and player 1's. The mover's is already refilled."""
        _, energies, _ = _summary(self._geo, self._positions)
        return energies

    @property
    def winner(self) -> int | None:
        """The player who has won, or None while the game goes on."""
        mover, _, can_move = _summary(self._geo, self._positions)
        return None if can_move else 1 - mover

    @property
    def is_over(self) -> bool:
        """Whether the player to move has no legal move, and so has lost."""
        return self.winner is not None

    def legal_mask(self) -> NDArray[np.bool_]:
        """Mark the legal actions.

        Returns:
            A new array of length `n*n`, which is true at each legal action.
        """
        mask: NDArray[np.bool_] = legal_masks(self._rules, self._positions)[0]
        return mask

    def legal_moves(self) -> list[int]:
        """List the legal actions.

        Returns:
            The actions in ascending order. A finished game has none.
        """
        (actions,) = self.legal_mask().nonzero()
        moves: list[int] = actions.tolist()
        return moves

    def push(self, action: SupportsIndex) -> None:
        """Play an action. If it is refused, the game is unchanged.

        Args:
            action: The start point on the empty board, and otherwise the end of the next segment.

        Raises:
            IllegalMoveError: If the rules forbid the action, or the game is over.
            NocrossError: If the action is off the board.
            TypeError: If the action is not an integer.
        """
        point = checked_action(action, self._rules.points)
        if not _push_if_legal(self._geo, self._positions, point):
            raise IllegalMoveError(why_illegal(self, point))

    def pop(self) -> int:
        """Take back the last action, which restores the position before it exactly.

        Returns:
            The action that was taken back.

        Raises:
            IndexError: If the board is empty.
        """
        action = _pop(self._geo, self._positions)
        if action == _NO_MOVE:
            raise IndexError("there is no move to take back")
        return action

    def copy(self) -> "Game":
        """Copy the game.

        Returns:
            A game in the same position, whose further moves leave this one as it is.
        """
        return game_at(self._rules, self._positions)

    __copy__ = copy

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_moves, (self.moves, self._rules)

    def _repr_svg_(self) -> str:
        """Draw the game for a notebook."""
        # Notebooks look for this method on the class, so it is the one place that imports a later
        # layer. pyproject.toml names it as the exception.
        from nocross.render.svg import board_svg

        return board_svg(self)

    def __repr__(self) -> str:
        return f"<Game {self._rules}: {path_text(self.moves, self._rules.n) or 'empty'}>"


def compiled(game: Game) -> tuple[Geometry, Positions]:
    """Return a kernel's first two arguments. The position is a copy, which it may search on."""
    return game._geo, copy_positions(game._positions)


def stacked(games: Sequence[Game]) -> Positions:
    """Return copies of the games' positions in one array. The games share one board size."""
    data = bytearray().join(game._positions.view(np.uint8).data for game in games)
    return np.frombuffer(data, games[0]._positions.dtype)


def legal_masks(rules: Rules, positions: Positions) -> NDArray[np.bool_]:
    """Return an array `[positions, n*n]` that is true at each legal action."""
    masks = np.zeros((len(positions), rules.points), np.bool_)
    _mark_legal(geometry(rules.n), positions, masks)
    return masks


def game_at(rules: Rules, positions: Positions) -> Game:
    """Return a game that holds a copy of the only position in `positions`."""
    game = Game.__new__(Game)  # without the empty board that `__init__` would make
    game._set_up(rules, copy_positions(positions))
    return game


def checked_action(action: Any, points: int) -> int:
    """Return the action as an int, and refuse anything but an integer from 0 to `points - 1`."""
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
    """Say what forbids an action that is on the board, or return None if it is legal."""
    game = game.copy()  # another thread may be playing on it
    if game.legal_mask()[action]:
        return None
    return f"{point_name(action, game.rules.n)} is illegal: {_obstacle(game, action)}"


def _obstacle(game: Game, action: int) -> str:
    """Name what stands in the way of an illegal action."""
    n = game.rules.n
    moves = game.moves
    if game.is_over:
        return f"the game is over, player {game.winner} has won"
    if action == moves[-1]:
        return "the pen is already there"
    if action in moves:
        return "the line has already been there"
    path = game.path
    target = (action % n, action // n)
    is_affordable, segment = _first_obstacle(*compiled(game), action)
    if not is_affordable:
        return _too_far(math.dist(target, path[-1]), game.energies[game.to_move])
    name = f"{point_name(moves[segment], n)}–{point_name(moves[segment + 1], n)}"
    last_segment = len(moves) - 2
    if segment == last_segment:
        return f"doubles back over {name}"
    if _only_touches(path[-1], target, path[segment], path[segment + 1]):
        return f"touches {name}"
    return f"crosses {name}"


def _too_far(length: float, energy: float) -> str:
    """Give the length and the energy with the fewest decimals that tell them apart."""
    decimals = 1
    while round(length, decimals) == round(energy, decimals):
        decimals += 1
    return f"too far: needs {length:.{decimals}f}, has {energy:.{decimals}f}"


def _only_touches(pen: Point, target: Point, a: Point, b: Point) -> bool:
    """Tell whether a move that meets segment a-b passes through one of its ends, or ends on it."""
    return _in_line(pen, target, a) or _in_line(pen, target, b) or _in_line(a, b, target)


def _in_line(a: Point, b: Point, c: Point) -> bool:
    ax, ay = a
    bx, by = b
    cx, cy = c
    return (bx - ax) * (cy - ay) == (by - ay) * (cx - ax)


@kernel
def _summary(geo: Geometry, positions: Positions) -> tuple[int, tuple[float, float], bool]:
    """Return the player to move, both energies, and whether there is a legal move."""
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
        return _NO_MOVE
    action = engine.pen(pos)
    engine.pop(pos)
    return action


@exclusive_kernel
def _push_if_legal(geo: Geometry, positions: Positions, action: int) -> bool:
    is_legal = action in engine.legal_moves(geo, positions[0])
    if is_legal:
        engine.push(positions[0], action)
    return is_legal


@kernel
def _first_obstacle(geo: Geometry, positions: Positions, action: int) -> tuple[bool, int]:
    """Return whether an illegal action is within reach and, if so, which segment is in its way."""
    pos: Position = positions[0]
    eye = engine.pen(pos)
    last_segment = pos.length - 2
    if action not in engine.affordable_points(geo, pos):
        return False, 0
    if action in engine.doubling_back(geo, eye, pos.path[last_segment].point):
        return True, last_segment
    for segment in range(last_segment):
        if action in engine.segments_shadow(geo, pos, eye, segment, segment + 1):
            return True, segment
    return True, 0  # the move runs straight at the start point


def sample_games(rules: Rules, count: int) -> list[Game]:
    """Return the unfinished positions of random games, in order. They are always the same ones."""
    rng = np.random.default_rng(0)
    games = [Game(rules)]
    while len(games) < count:
        game = games[-1].copy()
        game.push(rng.choice(game.legal_moves()))
        games.append(Game(rules) if game.is_over else game)
    return games
