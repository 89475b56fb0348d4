"""`perfect`: play by the exact solver."""

import math
from typing import Any

import numpy as np

from nocross.agents.protocol import require_unfinished
from nocross.game.game import Game
from nocross.search.limit import Clock, Limit
from nocross.search.proof.prover import Budget, Outcome, Prover
from nocross.search.proof.region import open_points
from nocross.search.solve import longest_resistance
from nocross.support.errors import NocrossError

MOVE_NODES = 5_000_000
_TIE_NODES = 500_000  # for finding more winning moves once there is one
_FULL_BUDGET_POINTS = 36  # with more left to reach, a proof is either short or out of reach
_LEAST_NODES = 10_000


class PerfectAgent:
    """A random winning move, else a random one of those that resist longest.

    Its budget counts nodes rather than seconds, so that a seed reproduces its play.
    """

    def __init__(self, seed: int | None = None, nodes: int = MOVE_NODES) -> None:
        self.nodes = nodes
        self._rng = np.random.default_rng(seed)
        self._idle_provers: list[Prover] = []  # one is taken out for each thread that is solving

    def select_move(self, game: Game, limit: Limit | None = None) -> int:
        require_unfinished(game)
        moves = self.best_moves(game, limit)
        return moves[self._rng.integers(len(moves))]

    def best_moves(self, game: Game, limit: Limit | None = None) -> list[int]:
        """The moves that it chooses among. Cut short by a `limit`, those not known to lose."""
        clock = Clock(limit or Limit())
        legal = game.legal_moves()
        if len(legal) == 1:
            return legal
        try:
            prover = self._idle_provers.pop()
        except IndexError:
            prover = Prover(game.rules)
        if prover.rules != game.rules:
            prover = Prover(game.rules)
        try:
            return self._solve(prover, game, clock)
        finally:
            self._idle_provers.append(prover)

    def _solve(self, prover: Prover, game: Game, clock: Clock) -> list[int]:
        share = min(_FULL_BUDGET_POINTS / open_points(game), 1) ** 2
        allowed = min(max(round(share * self.nodes), _LEAST_NODES), self.nodes)
        budget, reserve = Budget(allowed, clock=clock), self.nodes - allowed  # for after a verdict
        outcomes: dict[int, Outcome] = {}
        for found in prover.outcomes(game, budget):
            outcomes |= found
            if any(outcome.wins for outcome in found.values()):
                if clock.seconds < math.inf:
                    break
                budget.nodes, reserve = min(budget.nodes + reserve, _TIE_NODES), 0
        moves: list[int] | None = sorted(move for move in outcomes if outcomes[move].wins)
        if not moves and len(outcomes) == len(game.legal_moves()):
            budget.nodes, allowed = budget.nodes + reserve, self.nodes
            moves = longest_resistance(prover, game, outcomes, budget)
        if not moves and clock.is_up:
            undecided = [move for move in game.legal_moves() if move not in outcomes]
            moves = undecided or [max(outcomes, key=lambda move: outcomes[move].plies or 0)]
        if not moves:
            n = game.rules.n
            raise NocrossError(
                f"perfect cannot solve this {n}×{n} position within {allowed:,} nodes: "
                "it plays whole games on boards up to 5×5 (--n 5), and only endgames on larger ones"
            )
        return moves

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_idle_provers": []}
