"""What an agent is."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from nocross.game.game import Game
from nocross.support.errors import NocrossError


@runtime_checkable
class Agent(Protocol):
    def select_move(self, game: Game) -> int:
        """An action for any unfinished game, which is left as it was."""
        ...


def select_moves(agent: Agent, games: Sequence[Game]) -> list[int]:
    """A move for each game, in one batch if the agent has a `select_moves` of its own."""
    batched = getattr(agent, "select_moves", None)
    return batched(games) if batched else [agent.select_move(game) for game in games]


def require_unfinished(game: Game) -> None:
    if game.is_over:
        raise NocrossError("the game is over: there is no move to select")
