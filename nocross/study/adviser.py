"""What a network, with or without its search, makes of a game's positions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from nocross.agents.guided import GuidedAgent
from nocross.agents.policy import evaluate
from nocross.agents.protocol import Agent, checked_move, model_of
from nocross.game.game import Game
from nocross.support.errors import NocrossError


@dataclass(frozen=True)
class Advice:
    shares: NDArray[np.float32]  # of each action; they add up to 1
    best: int


class Adviser:
    def __init__(self, agent: Agent, name: str) -> None:
        model = model_of(agent)
        if model is None:
            raise NocrossError(f"--model needs a network, such as FILE.onnx, and {name} has none")
        self.agent, self._model = agent, model
        self.searches = isinstance(agent, GuidedAgent)
        self.values_are_results = model.value_kind == "result"

    def advice(self, game: Game) -> Advice:
        """A search's shares are its visits, or all on its move where that is proven."""
        if not isinstance(self.agent, GuidedAgent):
            shares = softmax(evaluate(self._model, [game])[0][0])
            return Advice(shares, checked_move(self.agent, game))
        analysis, shares = self.agent.analyse(game), np.zeros(game.rules.points, np.float32)
        for move in () if analysis.proof else analysis.moves:
            shares[move.move] = move.visits
        shares[analysis.best] = max(shares[analysis.best], 1)
        return Advice(shares / shares.sum(), analysis.best)

    def values(self, games: Sequence[Game]) -> NDArray[np.float32]:
        """The network's, for the player to move. A result is held to its bounds of -1 and 1."""
        values = evaluate(self._model, games)[1]
        return values.clip(-1, 1) if self.values_are_results else values
