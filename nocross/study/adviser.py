"""What a network, with or without its search, makes of a game's positions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from nocross.agents.guided import GuidedAgent
from nocross.agents.players import Player, require_board
from nocross.agents.policy import evaluate
from nocross.agents.protocol import Agent, model_of
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.search.analysis import Analysis
from nocross.study.analyse import analyst
from nocross.support.errors import NocrossError

CANDIDATES = 5
LEAST_SHARE = 0.02  # of the best move's


@dataclass(frozen=True)
class Advice:
    shares: NDArray[np.float32]  # of each action; they add up to 1
    best: int
    candidates: dict[int, str]  # a few moves, the best first, with a label for the board


def candidate_labels(analysis: Analysis) -> dict[int, str]:
    """The best moves' chances. Those that the search hardly tried say little, and are left out."""
    best = analysis.moves[0]
    labels = {}
    for move in analysis.moves[:CANDIDATES]:
        if best.proof:
            if move.proof and move.proof.wins == best.proof.wins:
                labels[move.move] = "win" if move.proof.wins else "loss"
        elif move.chance and not move.proof and move.visits >= LEAST_SHARE * best.visits:
            labels[move.move] = f"{min(max(move.chance, 0.01), 0.99):.0%}"
    return labels


class Adviser:
    def __init__(self, agent: Agent, name: str) -> None:
        model = model_of(agent)
        if model is None:
            raise NocrossError(f"--model needs a network, such as FILE.onnx, and {name} has none")
        self.agent = agent
        self.name = name
        self._model = model
        self.searches = isinstance(agent, GuidedAgent)
        self.values_are_results = model.value_kind == "result"

    def advice(self, game: Game) -> Advice:
        """A search's shares are its visits, or all on its move where that is proven."""
        if not isinstance(self.agent, GuidedAgent):
            shares = softmax(evaluate(self._model, [game])[0][0])
            likeliest = np.argsort(-shares, kind="stable")[:CANDIDATES].tolist()
            least = LEAST_SHARE * shares.max()
            labels = {move: f"{shares[move]:.0%}" for move in likeliest if shares[move] >= least}
            return Advice(shares, likeliest[0], labels)
        analysis = self.agent.analyse(game)
        shares = np.zeros(game.rules.points, np.float32)
        for move in () if analysis.proof else analysis.moves:
            shares[[move.move, *move.mirrors]] = move.visits / (1 + len(move.mirrors))
        shares[analysis.best] = shares[analysis.best] or 1
        return Advice(shares / shares.sum(), analysis.best, candidate_labels(analysis))

    def values(self, games: Sequence[Game]) -> NDArray[np.float32]:
        """The network's, for the player to move. A result is held to its bounds of -1 and 1."""
        values = evaluate(self._model, games)[1]
        return values.clip(-1, 1) if self.values_are_results else values


@dataclass(frozen=True)
class Advisers:
    """The model under study, and the judge of its moves, which is `best` where it is None."""

    model: Adviser | None = None
    judge: Player | None = None
    threads: int = 1

    def agents(self) -> list[Agent]:
        """The model, if there is one. Its rules serve for a game that has none."""
        return [self.model.agent] if self.model else []

    def search(self, rules: Rules) -> GuidedAgent:
        """A new search that the judge guides."""
        return analyst(rules, self.judge, threads=self.threads)

    def require_board(self, rules: Rules) -> None:
        if self.model:
            require_board(rules, self.model.agent)
        if self.judge is not None:
            self.search(rules)
