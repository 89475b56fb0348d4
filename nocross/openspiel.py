"""The game in OpenSpiel. Importing this module registers it: `pyspiel.load_game("nocross")`."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from nocross.agents.players import Player, as_agent
from nocross.agents.protocol import Agent, checked_move, require_unfinished
from nocross.encoding.observation import Encoding
from nocross.game.game import Game
from nocross.game.notation import path_text, point_name
from nocross.game.rules import Rules
from nocross.render.text import board_text
from nocross.support.errors import NocrossError, require_extra

require_extra("openspiel")

import pyspiel  # noqa: E402

__all__ = ["BotAgent", "as_bot", "to_game", "to_state"]

_NAME = "nocross"


def _parameters(rules: Rules) -> dict[str, float]:
    """OpenSpiel insists on a parameter's type."""
    return {name: float(value) for name, value in asdict(rules).items()} | {"n": rules.n}


_TYPE = pyspiel.GameType(
    short_name=_NAME,
    long_name="No-cross lines",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.DETERMINISTIC,
    information=pyspiel.GameType.Information.PERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=2,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={**_parameters(Rules()), "encoding": "planes"},
)


class _SpielGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        given = _TYPE.parameter_specification | (parameters or {})
        rules, encoding = _rules(given), Encoding(given["encoding"])
        if encoding.has_steps:
            raise NocrossError(f"OpenSpiel's actions are points, not the steps of {encoding.name}")
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.points,
            max_chance_outcomes=0,
            num_players=2,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=rules.points,
        )
        super().__init__(_TYPE, info, given)

    # OpenSpiel unpickles a game without its Python attributes, so this class has none.
    def new_initial_state(self) -> "_State":
        return _State(self)

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "_Observer":
        if isinstance(kind, dict):  # as C++ calls it when no kind is asked for
            kind, params = None, kind
        if params:
            raise NocrossError(f"the observer takes no parameters, and was given {params}")
        given = self.get_parameters()
        return _Observer(_rules(given), Encoding(given["encoding"]), kind)


def _rules(parameters: dict[str, Any]) -> Rules:
    return Rules(**{name: parameters[name] for name in asdict(Rules())})


class _Position:
    """A game that OpenSpiel clones without a replay, and that works out its moves only once."""

    def __init__(self, game: Game) -> None:
        self.game, self.mover, self.legal = game, game.to_move, game.legal_moves()

    def __deepcopy__(self, memo: object) -> "_Position":
        return self  # it never changes

    def __reduce__(self) -> tuple[Any, ...]:
        return _position, (self.game.moves, _parameters(self.game.rules))


def _position(moves: list[int], parameters: dict[str, Any]) -> _Position:
    """Serialised states name this function."""
    return _Position(Game.from_moves(moves, _rules(parameters)))


class _State(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: _SpielGame) -> None:
        super().__init__(game)
        self.position = _position([], game.get_parameters())

    def current_player(self) -> int:
        return self.position.mover if self.position.legal else int(pyspiel.PlayerId.TERMINAL)

    def is_terminal(self) -> bool:
        return not self.position.legal

    def returns(self) -> list[float]:
        if self.position.legal:
            return [0.0, 0.0]
        return [1.0, -1.0] if self.position.mover else [-1.0, 1.0]

    def _legal_actions(self, player: int) -> list[int]:
        return self.position.legal

    def _apply_action(self, action: int) -> None:
        game = self.position.game.copy()
        game.push(action)
        self.position = _Position(game)

    def _action_to_string(self, player: int, action: int) -> str:
        return point_name(action, self.position.game.rules.n)

    def __str__(self) -> str:
        return board_text(self.position.game)


class _Observer:
    """Both players see all: the line as text, and the env's observation with its planes first.

    Planes are from the mover's side, so one more follows that holds the mover's number.
    """

    def __init__(self, rules: Rules, encoding: Encoding, kind: Any) -> None:
        self._encoding, self._is_public = encoding, kind is None or kind.public_info
        *board, channels = encoding.shape(rules)
        planes = np.zeros((channels + bool(board), *board), np.float32)
        self.tensor = planes.reshape(-1) if self._is_public else None
        self.dict = {"observation": planes} if self._is_public else {}

    def set_from(self, state: _State, player: int) -> None:
        if self._is_public:
            planes = np.moveaxis(self._encoding.encode([state.position.game])[0][0], -1, 0)
            self.dict["observation"][: len(planes)] = planes
            self.dict["observation"][len(planes) :] = state.position.mover

    def string_from(self, state: _State, player: int) -> str:
        game = state.position.game
        return path_text(game.moves, game.rules.n) if self._is_public else ""


def to_game(state: pyspiel.State) -> Game:
    """An OpenSpiel state of this game as a `nocross.Game`."""
    if not isinstance(state, pyspiel.State) or state.get_game().get_type().short_name != _NAME:
        raise TypeError(f"this needs a state of OpenSpiel's game {_NAME!r}, not {state!r}")
    return Game.from_moves(state.history(), _rules(state.get_game().get_parameters()))


def to_state(game: Game, encoding: str = "planes") -> pyspiel.State:
    """A `nocross.Game` as an OpenSpiel state."""
    return _replayed(
        pyspiel.load_game(_NAME, _parameters(game.rules) | {"encoding": encoding}), game
    )


def _replayed(spiel_game: pyspiel.Game, game: Game) -> pyspiel.State:
    state = spiel_game.new_initial_state()
    for action in game.moves:
        state.apply_action(action)
    return state


class _Bot(pyspiel.Bot):  # type: ignore[misc]
    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self._agent = agent

    def step(self, state: pyspiel.State) -> int:
        return checked_move(self._agent, to_game(state))

    def provides_policy(self) -> bool:
        return True

    def step_with_policy(self, state: pyspiel.State) -> tuple[list[tuple[int, float]], int]:
        move = self.step(state)
        return [(action, float(action == move)) for action in state.legal_actions()], move

    def restart(self) -> None:
        """An agent takes any position, so it has nothing to forget."""

    def restart_at(self, state: pyspiel.State) -> None:
        self.restart()


def as_bot(player: Player, seed: int | None = None) -> pyspiel.Bot:
    """One of our players as an OpenSpiel bot, for either seat."""
    return _Bot(as_agent(player, seed))


class BotAgent:
    """OpenSpiel's bots as one of our agents.

    `make_bot(game, seat)` is called once for each seat, and the bot's `restart_at` before a move.
    """

    def __init__(
        self, make_bot: Callable[[pyspiel.Game, int], pyspiel.Bot], encoding: str = "planes"
    ) -> None:
        if not callable(make_bot):
            raise TypeError("BotAgent needs a function, as in BotAgent(lambda game, seat: bot)")
        self._make_bot, self._encoding = make_bot, encoding
        self._bots: dict[tuple[Rules, int], tuple[pyspiel.Game, pyspiel.Bot]] = {}

    def select_move(self, game: Game) -> int:
        require_unfinished(game)
        if (key := (game.rules, game.to_move)) not in self._bots:
            spiel_game = to_state(Game(game.rules), self._encoding).get_game()
            self._bots[key] = spiel_game, self._make_bot(spiel_game, game.to_move)
        spiel_game, bot = self._bots[key]
        state = _replayed(spiel_game, game)
        bot.restart_at(state)  # this position need not follow from its last one
        # The C++ MCTSBot's own `step` lets go of the GIL, and crashes on any game in Python.
        return int(pyspiel.Bot.step(bot, state))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_bots": {}}  # a worker makes its own


pyspiel.register_game(_TYPE, _SpielGame)
