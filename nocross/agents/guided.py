"""A network with search: `FILE.onnx:N` and `FILE.onnx:0.5s`."""

import math
import time

import numpy as np

from nocross.agents.policy import require_same_board
from nocross.agents.protocol import require_unfinished
from nocross.game.game import Game, compiled
from nocross.game.sampling import new_random_state
from nocross.inference.evaluator import Evaluator
from nocross.search.guided.batched_mcts import BatchedMcts, new_searches
from nocross.search.guided.tree_reuse import TreeReuse
from nocross.search.tree import UNPROVEN, children_of_root

MAX_SIMULATIONS = 2**18  # a full tree holds about this many
_MOST_LEAVES_A_BATCH = 16
_LEAST_BATCHES = 16  # a small budget is not spent in a few blind batches


class GuidedAgent:
    """It is deterministic given a number of simulations, unless it values leaves by playouts."""

    def __init__(
        self,
        evaluator: Evaluator,
        value_kind: str,
        simulations: int = MAX_SIMULATIONS,
        seconds: float = math.inf,
        seed: int | None = None,
    ) -> None:
        self.evaluator, self.value_kind = evaluator, value_kind
        self.simulations, self.seconds = simulations, seconds
        self._rng, self._reuse = new_random_state(seed), TreeReuse()

    def select_move(self, game: Game) -> int:
        deadline = time.monotonic() + self.seconds
        require_unfinished(game)
        require_same_board(self.evaluator, game.rules)
        tree = self._reuse.take(game, (self.simulations + 1) * game.rules.points)

        def should_stop() -> bool:
            is_forced = np.count_nonzero(children_of_root(tree)["winner"] == UNPROVEN) == 1
            return is_forced or time.monotonic() >= deadline

        leaves = min(max(self.simulations // _LEAST_BATCHES, 1), _MOST_LEAVES_A_BATCH)
        mcts = BatchedMcts(self.evaluator, game.rules, 1, leaves, self.value_kind, self._rng)
        mcts.grow(compiled(game)[1], tree[None], new_searches(1, self.simulations), should_stop)
        children = children_of_root(tree)
        wins, open_ = children["winner"] == game.to_move, children["winner"] == UNPROVEN
        ranks = (children["bonus"], children["mean"], children["visits"], open_, wins)
        move = int(children["move"][np.lexsort(ranks)[-1]])
        self._reuse.keep(game, tree, move)
        return move
