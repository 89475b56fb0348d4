"""The exact prover's help at the root: deciding an enclosed position, and shortening a proof."""

from functools import cached_property

from nocross.game.game import Game
from nocross.search.guided.puct import BLUNDER_PLIES
from nocross.search.guided.summary import ranked_moves
from nocross.search.guided.tree import ROOT, UNPROVEN, Tree
from nocross.search.limit import Clock
from nocross.search.proof.prover import Budget, Outcome, Prover
from nocross.search.proof.region import open_points

ENCLOSED_POINTS = 40  # with more left to reach, the prover seldom finishes
_SLOTS = 2**18
_TIME_SHARE = 0.3
_NODES_A_SIMULATION = 4
_NODES_A_SECOND = 50_000  # a low guess, since the prover looks at the clock seldom
_MOST_NODES = 2_000_000


class _Share(Budget):
    def __init__(self, clock: Clock, most: float) -> None:
        seconds = _TIME_SHARE * clock.seconds
        super().__init__(int(max(min(_NODES_A_SIMULATION * clock.simulations, most), 1)), seconds)
        self._clock = clock

    @property
    def is_spent(self) -> bool:
        return super().is_spent or self._clock.is_up


class Endgame:
    """Its proofs go straight onto the root's children."""

    def __init__(self, game: Game, clock: Clock) -> None:
        self._game, self._clock = game, clock

    @cached_property
    def _prover(self) -> Prover:
        return Prover(self._game.rules, _SLOTS)

    def decide_if_enclosed(self, tree: Tree) -> bool:
        """Whether it proved anything."""
        game = self._game
        if tree.nodes["proof"][ROOT] != UNPROVEN or game.legal_mask().sum() > ENCLOSED_POINTS:
            return False
        if open_points(game) > ENCLOSED_POINTS:
            return False
        moves = ranked_moves(game, tree)[0]
        open_moves = moves["move"][moves["proof"] == UNPROVEN].tolist()
        return bool(self._search(tree, _Share(self._clock, _MOST_NODES), open_moves, None))

    def shorten_proof(self, tree: Tree) -> None:
        """A proof's length is only a bound. Tighten the best move's, as far as the budget goes."""
        if self._game.phase == 0:
            return
        left = self._clock.seconds - self._clock.elapsed
        budget = _Share(self._clock, min(_NODES_A_SECOND * left, _MOST_NODES))
        while not budget.is_spent:
            moves = ranked_moves(self._game, tree)[0]
            best = int(moves["proof"][0])
            if abs(best) <= BLUNDER_PLIES + 2:  # the tactics leave no shorter end unseen
                return
            rivals = moves["proof"] >= 0 if best > 0 else moves["proof"] == best
            ended = self._search(tree, budget, moves["move"][rivals].tolist(), abs(best) - 2)
            if not (any(ended) if best > 0 else len(ended) == rivals.sum()):
                return

    def _search(
        self, tree: Tree, budget: Budget, moves: list[int], within: int | None
    ) -> list[bool]:
        """Mark the moves whose end is proven, up to the first win, and return whether each wins."""
        ended: dict[int, Outcome] = {}
        for found in self._prover.outcomes(self._game, budget, moves, within):
            ended |= {move: outcome for move, outcome in found.items() if outcome.plies}
            if any(outcome.wins for outcome in ended.values()):
                break
        summary = ranked_moves(self._game, tree)[0]
        for move, node in summary[["move", "node"]].tolist():
            if (outcome := ended.get(move)) and outcome.plies:
                tree.nodes["proof"][node] = outcome.plies if outcome.wins else -outcome.plies
        return [outcome.wins for outcome in ended.values()]
