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
    """Anything that chooses moves. A class needs this one method, and no base class."""

    def select_move(self, game: Game) -> int:
        """Choose a move.

        Args:
            game: Any unfinished game, related to the last one or not. It is left as it was.

        Returns:
            A legal action.
        """
        ...


@runtime_checkable
class BatchedAgent(Agent, Protocol):
    """An agent that is quicker on many games at once."""

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        """Return a legal action for each of these unfinished games, in their order."""
        ...


class TrustedAgent:
    """The base of our own agents that are so quick that checking them would double their time."""


@dataclass(frozen=True)
class FunctionAgent:
    """A function from a game to an action, as an agent."""

    function: Callable[[Game], SupportsIndex]

    def select_move(self, game: Game) -> int:
        """Return what the function gives, which `checked_move` still has to check."""
        return cast(int, self.function(game))


def model_of(agent: Agent) -> Evaluator | None:
    """Return the agent's network, if any. A user's class may mean another thing by `evaluator`."""
    evaluator = getattr(agent, "evaluator", None)
    return evaluator if isinstance(evaluator, Evaluator) else None


def agent_name(agent: Agent) -> str:
    """Return what to call an agent that no spec names."""
    named: Any = agent.function if isinstance(agent, FunctionAgent) else agent
    return named.__name__ if inspect.isroutine(named) else type(named).__name__


def checked_move(agent: Agent, game: Game, name: str | None = None) -> int:
    """Return the agent's move, sure to be legal. A wrong answer is an error with the position."""
    if isinstance(agent, TrustedAgent):
        return agent.select_move(game)
    try:
        answer = agent.select_move(game.copy())
    except Exception as error:
        error.add_note(f"{name or agent_name(agent)} was to move {position_text(game)}")
        raise
    return _legal(answer, game, agent, name)


def select_moves(agent: Agent, games: Sequence[Game], name: str | None = None) -> list[int]:
    """Return a checked move for each game, in one batch where the agent takes batches."""
    # Python caches the answer for a class, and takes many microseconds over an instance.
    if not issubclass(type(agent), BatchedAgent):
        return [checked_move(agent, game, name) for game in games]
    copies = [game.copy() for game in games]
    answers = cast(BatchedAgent, agent).select_moves(copies)
    if len(answers) != len(games):
        raise NocrossError(
            f"{name or agent_name(agent)} gave {len(answers)} moves for {len(games)} games"
        )
    return [_legal(answer, game, agent, name) for answer, game in zip(answers, games, strict=True)]


def require_unfinished(game: Game) -> None:
    """Refuse a game that is over, as every agent does before it chooses."""
    if game.is_over:
        raise NocrossError("the game is over: there is no move to select")


def _legal(answer: object, game: Game, agent: Agent, name: str | None) -> int:
    """Return an agent's answer as an int, or raise the error that says what is wrong with it."""
    try:
        action = checked_action(answer, game.rules.points)
        fault = why_illegal(game, action)
        if not fault:
            return action
    except (NocrossError, TypeError) as error:
        fault = str(error)
    name = name or agent_name(agent)
    raise NocrossError(f"{name} chose a bad move {position_text(game)}: {fault}")
