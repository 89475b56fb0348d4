"""`perfect`: play by the exact solver."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from nocross.agents.protocol import require_unfinished
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.search.limit import NO_LIMIT, Limit, Meter
from nocross.search.proof.prover import MoveProofs, Prover
from nocross.search.proof.region import open_points
from nocross.search.solve import longest_resistance, winning_moves
from nocross.support.errors import NocrossError

MOVE_NODES = 5_000_000
_TIE_NODES = 500_000  # for finding more winning moves once there is one
_FULL_BUDGET_POINTS = 36  # with more left to reach, a proof is either short or out of reach
_LEAST_NODES = 10_000


class PerfectAgent:
    """Plays a random winning move, else a random one of those that resist longest.

    It has so many `nodes` for each move, and no limit in seconds, so that a seed reproduces its
    play. The seconds and the stop of one move's `limit` can cut that short.
    """

    def __init__(self, seed: int | None = None, nodes: int = MOVE_NODES) -> None:
        self.nodes = nodes
        self._rng = np.random.default_rng(seed)
        self._idle_provers: list[Prover] = []  # one is taken out for each thread that is solving

    def select_move(self, game: Game, limit: Limit | None = None) -> int:
        """Return a random one of `best_moves`."""
        require_unfinished(game)
        moves = self.best_moves(game, limit)
        return moves[self._rng.integers(len(moves))]

    def best_moves(self, game: Game, limit: Limit | None = None) -> list[int]:
        """Return the moves that it chooses among. If the time is up, those not known to lose.

        Raises:
            NocrossError: Its nodes do not suffice for this position.
        """
        meter = Meter(limit or NO_LIMIT)
        legal = game.legal_moves()
        if len(legal) == 1:
            return legal
        with self._prover_for(game.rules) as prover:
            return self._solve(prover, game, meter)

    @contextmanager
    def _prover_for(self, rules: Rules) -> Iterator[Prover]:
        """Lend a prover that no other thread is using."""
        try:
            prover = self._idle_provers.pop()
        except IndexError:
            prover = Prover(rules)
        if prover.rules != rules:
            prover = Prover(rules)
        try:
            yield prover
        finally:
            self._idle_provers.append(prover)

    def _solve(self, prover: Prover, game: Game, meter: Meter) -> list[int]:
        allowed = self._nodes_for_a_verdict(game)
        reserve = self.nodes - allowed  # for choosing among the moves once there is a verdict
        meter.nodes_left = allowed
        proofs = _decide_moves(prover, game, meter, reserve)
        if winning := winning_moves(proofs):
            return winning

        undecided = [move for move in game.legal_moves() if move not in proofs]
        if not undecided:
            meter.nodes_left += reserve
            allowed = self.nodes
            if resisting := longest_resistance(prover, game, proofs, meter):
                return resisting
        if meter.is_time_up:
            return undecided or [max(proofs, key=lambda move: proofs[move].plies)]
        n = game.rules.n
        raise NocrossError(
            f"perfect cannot solve this {n}×{n} position within {allowed:,} nodes: "
            "it plays whole games on boards up to 5×5 (--n 5), and only endgames on larger ones"
        )

    def _nodes_for_a_verdict(self, game: Game) -> int:
        """Return fewer of its nodes the more open the board is, so that it gives up soon there."""
        share = min(_FULL_BUDGET_POINTS / open_points(game), 1) ** 2
        nodes = max(round(share * self.nodes), _LEAST_NODES)
        return min(nodes, self.nodes)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_idle_provers": []}


def _decide_moves(prover: Prover, game: Game, meter: Meter, reserve: int) -> MoveProofs:
    """Decide moves. After the first win it looks briefly for more, unless it is on the clock."""
    proofs: MoveProofs = {}
    for found in prover.prove(game, meter):
        proofs |= found
        if winning_moves(found):
            if meter.seconds < math.inf:
                break
            meter.nodes_left = min(meter.nodes_left + reserve, _TIE_NODES)
            reserve = 0
    return proofs
