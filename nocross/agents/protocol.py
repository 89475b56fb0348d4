"""What an agent is, what else it may offer, and asking one for a move."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, SupportsIndex, cast, runtime_checkable

from nocross.encoding.own_functions import position_text
from nocross.game.game import Game, checked_action, why_illegal
from nocross.inference.evaluator import Evaluator
from nocross.support.errors import NocrossError


@runtime_checkable
class Agent(Protocol):
    def select_move(self, game: Game) -> int:
        """An action for any unfinished game, which is left as it was."""
        ...


@runtime_checkable
class BatchedAgent(Agent, Protocol):
    """An agent that is quicker on many games at once."""

    def select_moves(self, games: Sequence[Game]) -> list[int]: ...


class TrustedAgent:
    """The base of our own agents that are so quick that checking them would double their time."""


@dataclass(frozen=True)
class FunctionAgent:
    """A function from a game to an action, as an agent."""

    function: Callable[[Game], SupportsIndex]

    def select_move(self, game: Game) -> int:
        return cast(int, self.function(game))


def model_of(agent: Agent) -> Evaluator | None:
    """The agent's network. A user's own class may mean something else by `evaluator`."""
    evaluator = getattr(agent, "evaluator", None)
    return evaluator if isinstance(evaluator, Evaluator) else None


def agent_name(agent: Agent) -> str:
    """What to call an agent that no spec names."""
    named: Any = agent.function if isinstance(agent, FunctionAgent) else agent
    return named.__name__ if inspect.isroutine(named) else type(named).__name__


def checked_move(agent: Agent, game: Game, name: str | None = None) -> int:
    """The agent's move, sure to be legal. A wrong answer is an error that gives the position."""
    if isinstance(agent, TrustedAgent):
        return agent.select_move(game)
    try:
        answer = agent.select_move(game.copy())
    except Exception as error:
        error.add_note(f"{name or agent_name(agent)} was to move {position_text(game)}")
        raise
    return _legal(answer, game, agent, name)


def select_moves(agent: Agent, games: Sequence[Game], name: str | None = None) -> list[int]:
    """A checked move for each game, in one batch where the agent takes batches."""
    # Python caches the answer for a class, and takes many microseconds over an instance.
    if not issubclass(type(agent), BatchedAgent):
        return [checked_move(agent, game, name) for game in games]
    answers = cast(BatchedAgent, agent).select_moves([game.copy() for game in games])
    if len(answers) != len(games):
        raise NocrossError(
            f"{name or agent_name(agent)} gave {len(answers)} moves for {len(games)} games"
        )
    return [_legal(*pair, agent, name) for pair in zip(answers, games, strict=True)]


def require_unfinished(game: Game) -> None:
    if game.is_over:
        raise NocrossError("the game is over: there is no move to select")


def _legal(answer: object, game: Game, agent: Agent, name: str | None) -> int:
    try:
        action = checked_action(answer, game.rules.points)
        if not (fault := why_illegal(game, action)):
            return action
    except (NocrossError, TypeError) as error:
        fault = str(error)
    name = name or agent_name(agent)
    raise NocrossError(f"{name} chose a bad move {position_text(game)}: {fault}")
