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
_LEAST_LABEL = 0.01  # an estimate is never labelled 0% or 100%
_MOST_LABEL = 0.99


@dataclass(frozen=True)
class Advice:
    """What to draw on the board about a position's moves.

    Attributes:
        shares: A share for each action. They add up to 1.
        best: The move that the adviser prefers.
        candidates: A few moves, the best first, each with a label for the board.
    """

    shares: NDArray[np.float32]
    best: int
    candidates: dict[int, str]


def candidate_labels(analysis: Analysis) -> dict[int, str]:
    """Label the best moves with their chances, or with their result where that is proven.

    Moves that the search hardly tried say little, and are left out.
    """
    best = analysis.moves[0]
    labels = {}
    for candidate in analysis.moves[:CANDIDATES]:
        proof = candidate.proof
        is_well_tried = candidate.visits >= LEAST_SHARE * best.visits
        if best.proof:
            if proof and proof.wins == best.proof.wins:
                labels[candidate.move] = "win" if proof.wins else "loss"
        elif candidate.chance and not proof and is_well_tried:
            chance = min(max(candidate.chance, _LEAST_LABEL), _MOST_LABEL)
            labels[candidate.move] = f"{chance:.0%}"
    return labels


class Adviser:
    """Shows what an agent's network thinks, by way of its search if it has one.

    Attributes:
        agent: The agent.
        name: What to call it.
        searches: Whether it has a search.
        values_are_results: Whether its values are expected results, from -1 to 1.

    Raises:
        NocrossError: The agent has no network.
    """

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
        """Return the search's advice on an unfinished game, or else the policy's."""
        if isinstance(self.agent, GuidedAgent):
            return _searchs_advice(self.agent.analyse(game), game.rules)
        logits, _ = evaluate(self._model, [game])
        return _policys_advice(softmax(logits[0]))

    def values(self, games: Sequence[Game]) -> NDArray[np.float32]:
        """Return the network's values for the players to move. A result is held within -1 and 1."""
        _, values = evaluate(self._model, games)
        return values.clip(-1, 1) if self.values_are_results else values


def _policys_advice(shares: NDArray[np.float32]) -> Advice:
    likeliest = np.argsort(-shares, kind="stable")[:CANDIDATES].tolist()
    least = LEAST_SHARE * shares.max()
    labels = {move: f"{shares[move]:.0%}" for move in likeliest if shares[move] >= least}
    return Advice(shares, likeliest[0], labels)


def _searchs_advice(analysis: Analysis, rules: Rules) -> Advice:
    """Share by the visits, or give all to the best move where that is proven."""
    visits = np.zeros(rules.points, np.float32)
    if not analysis.proof:
        for analysed in analysis.moves:
            images = [analysed.move, *analysed.mirrors]
            visits[images] = analysed.visits / len(images)
    if visits[analysis.best] == 0:
        visits[analysis.best] = 1
    return Advice(visits / visits.sum(), analysis.best, candidate_labels(analysis))


@dataclass(frozen=True)
class Advisers:
    """The model under study, and the judge of its moves, which is `best` where it is None."""

    model: Adviser | None = None
    judge: Player | None = None
    threads: int = 1

    def agents(self) -> list[Agent]:
        """Return the model, if there is one. Its rules serve for a game that has none."""
        return [self.model.agent] if self.model else []

    def search(self, rules: Rules) -> GuidedAgent:
        """Return a new search that the judge guides."""
        return analyst(rules, self.judge, threads=self.threads)

    def require_board(self, rules: Rules) -> None:
        """Refuse a model or a judge that cannot play on this board."""
        if self.model:
            require_board(rules, self.model.agent)
        if self.judge is not None:
            self.search(rules)  # making it checks the judge
