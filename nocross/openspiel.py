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
    """Return the rules in the types on which OpenSpiel insists: `n` an int, and else floats."""
    parameters = {name: float(value) for name, value in asdict(rules).items()}
    parameters["n"] = rules.n
    return parameters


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
        rules = _rules(given)
        encoding = Encoding(given["encoding"])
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
            params = kind
            kind = None
        if params:
            raise NocrossError(f"the observer takes no parameters, and was given {params}")
        given = self.get_parameters()
        return _Observer(_rules(given), Encoding(given["encoding"]), kind)


def _rules(parameters: dict[str, Any]) -> Rules:
    return Rules(**{name: parameters[name] for name in asdict(Rules())})


class _Position:
    """A game that OpenSpiel clones without a replay, and that works out its moves only once."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.mover = game.to_move
        self.legal = game.legal_moves()

    def __deepcopy__(self, memo: object) -> "_Position":
        return self  # it never changes

    def __reduce__(self) -> tuple[Any, ...]:
        return _position, (self.game.moves, _parameters(self.game.rules))


def _position(moves: list[int], parameters: dict[str, Any]) -> _Position:
    """Replay a position. Serialised states name this function, so it must keep its name."""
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
        loser = self.position.mover
        return [-1.0, 1.0] if loser == 0 else [1.0, -1.0]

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
        self._encoding = encoding
        self._is_public = kind is None or kind.public_info
        *board_shape, channels = encoding.shape(rules)
        if board_shape:  # `flat` is a vector, and ends with the mover's number already
            channels += 1
        planes = np.zeros((channels, *board_shape), np.float32)
        self.tensor = planes.reshape(-1) if self._is_public else None
        self.dict = {"observation": planes} if self._is_public else {}

    def set_from(self, state: _State, player: int) -> None:
        if self._is_public:
            observations, _ = self._encoding.encode([state.position.game])
            planes = np.moveaxis(observations[0], -1, 0)
            self.dict["observation"][: len(planes)] = planes
            self.dict["observation"][len(planes) :] = state.position.mover

    def string_from(self, state: _State, player: int) -> str:
        game = state.position.game
        return path_text(game.moves, game.rules.n) if self._is_public else ""


def to_game(state: pyspiel.State) -> Game:
    """Turn an OpenSpiel state of this game into a `nocross.Game`.

    Args:
        state: A state of the game that `pyspiel.load_game("nocross")` loads.

    Returns:
        A new game with the same rules and moves.

    Raises:
        TypeError: If `state` is no state of this game.
    """
    if not isinstance(state, pyspiel.State) or state.get_game().get_type().short_name != _NAME:
        raise TypeError(f"this needs a state of OpenSpiel's game {_NAME!r}, not {state!r}")
    return Game.from_moves(state.history(), _rules(state.get_game().get_parameters()))


def to_state(game: Game, encoding: str = "planes") -> pyspiel.State:
    """Turn a `nocross.Game` into an OpenSpiel state.

    Args:
        game: Any game, finished or not.
        encoding: That of the state's tensors: "planes", "compact" or "flat".

    Returns:
        A new state with the same rules and moves.

    Raises:
        NocrossError: If the encoding is none of those.

    Examples:
        >>> import nocross
        >>> from nocross.openspiel import to_game, to_state
        >>> state = to_state(nocross.Game.from_moves([90, 119]))
        >>> state.current_player()
        1
        >>> to_game(state).moves
        [90, 119]
    """
    parameters = {**_parameters(game.rules), "encoding": encoding}
    return _replayed(pyspiel.load_game(_NAME, parameters), game)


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
        policy = [(action, 1.0 if action == move else 0.0) for action in state.legal_actions()]
        return policy, move

    def restart(self) -> None:
        """Do nothing: an agent takes any position, so it has nothing to forget."""

    def restart_at(self, state: pyspiel.State) -> None:
        self.restart()


def as_bot(player: Player, seed: int | None = None) -> pyspiel.Bot:
    """Turn one of our players into an OpenSpiel bot.

    Args:
        player: A spec such as "lookahead:2", an agent or a function.
        seed: The seed of an agent that is made from a spec.

    Returns:
        A bot that can play either seat.

    Raises:
        NocrossError: If the player is refused.
    """
    return _Bot(as_agent(player, seed))


class BotAgent:
    """One of our agents, whose moves come from OpenSpiel's bots.

    Args:
        make_bot: A function of OpenSpiel's game and a seat that returns a bot. It is called once
            for each seat and set of rules. The bot's `restart_at` is called before every move.
        encoding: That of the tensors in the states that the bots get.

    Raises:
        TypeError: If `make_bot` is not a function.
    """

    def __init__(
        self, make_bot: Callable[[pyspiel.Game, int], pyspiel.Bot], encoding: str = "planes"
    ) -> None:
        if not callable(make_bot):
            raise TypeError("BotAgent needs a function, as in BotAgent(lambda game, seat: bot)")
        self._make_bot = make_bot
        self._encoding = encoding
        self._bots: dict[tuple[Rules, int], tuple[pyspiel.Game, pyspiel.Bot]] = {}

    def select_move(self, game: Game) -> int:
        """Ask the bot of the seat that is to move.

        Args:
            game: Any unfinished game.

        Returns:
            The bot's action.

        Raises:
            NocrossError: If the game is over.
        """
        require_unfinished(game)
        key = (game.rules, game.to_move)
        if key not in self._bots:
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
