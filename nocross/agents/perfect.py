"""`perfect`: play by the exact solver."""

from typing import Any

import numpy as np

from nocross.agents.protocol import require_unfinished
from nocross.game.game import Game
from nocross.search.proof.prover import Budget, Outcome, Prover
from nocross.search.solver import longest_resistance
from nocross.support.errors import NocrossError

MOVE_NODES = 5_000_000
_TIE_NODES = 500_000  # for finding more winning moves once there is one


class PerfectAgent:
    """A random winning move, else a random one of those that resist longest.

    Its budget counts nodes rather than seconds, so that a seed reproduces its play.
    """

    def __init__(self, seed: int | None = None, nodes: int = MOVE_NODES) -> None:
        self.nodes = nodes
        self._rng = np.random.default_rng(seed)
        self._prover: Prover | None = None

    def select_move(self, game: Game) -> int:
        require_unfinished(game)
        moves = self.best_moves(game)
        return moves[self._rng.integers(len(moves))]

    def best_moves(self, game: Game) -> list[int]:
        """The moves that it chooses among."""
        legal = game.legal_moves()
        if len(legal) == 1:
            return legal
        if self._prover is None or self._prover.rules != game.rules:
            self._prover = Prover(game.rules)
        budget = Budget(self.nodes)
        outcomes: dict[int, Outcome] = {}
        for found in self._prover.outcomes(game, budget):
            outcomes |= found
            if any(outcome.wins for outcome in found.values()):
                budget.nodes = min(budget.nodes, _TIE_NODES)
        moves: list[int] | None = sorted(move for move in outcomes if outcomes[move].wins)
        if not moves and len(outcomes) == len(legal):
            moves = longest_resistance(self._prover, game, outcomes, budget)
        if not moves:
            n = game.rules.n
            raise NocrossError(
                f"perfect cannot solve this {n}×{n} position within {self.nodes:,} nodes: "
                "it plays whole games on boards up to 5×5 (--n 5), and only endgames on larger ones"
            )
        return moves

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_prover": None}
