"""Network-guided search of several positions at once, with their leaves valued in batches."""

from collections.abc import Callable

import numpy as np

from nocross.game.engine import Positions, new_positions
from nocross.game.geometry import geometry
from nocross.game.rules import Rules
from nocross.game.sampling import RandomState
from nocross.inference.evaluator import Evaluator, require_finite
from nocross.search.guided.leaves import LEAF, SEARCH, Records, absorb_leaves, gather_leaves
from nocross.search.tree import Tree

PLAYOUTS = 8  # for each leaf, where the network's value is not the game's expected result


def new_searches(count: int, simulations: int) -> Records:
    """Plain PUCT without noise. The budget counts new simulations, and not the root's own value."""
    searches = np.zeros(count, SEARCH)
    searches["simulations"] = simulations
    return searches


class BatchedMcts:
    def __init__(
        self,
        evaluator: Evaluator,
        rules: Rules,
        most_trees: int,
        leaves_a_tree: int,
        value_kind: str,
        rng: RandomState,
        prior_temperature: float = 1.0,
    ) -> None:
        self._evaluator, self._geo, self._rng = evaluator, geometry(rules.n), rng
        self._leaves_a_tree, self._prior_temperature = leaves_a_tree, prior_temperature
        self._playouts = 0 if value_kind == "result" else PLAYOUTS
        slots = most_trees * leaves_a_tree
        self._leaves = np.zeros(slots, LEAF)
        self._positions = new_positions(rules, slots)
        self._masks = np.zeros((slots, rules.points), np.bool_)
        self._rules = rules

    def grow(
        self,
        roots: Positions,
        trees: Tree,
        searches: Records,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        """Search `roots[i]` in `trees[i]` until its budget is spent or it is proven."""
        geo, evaluator, leaves, positions = (
            self._geo,
            self._evaluator,
            self._leaves,
            self._positions,
        )
        while count := gather_leaves(
            geo, roots, trees, searches, self._leaves_a_tree, leaves, positions, self._masks
        ):
            observations, masks = evaluator.encoding.observe(self._rules, positions[:count])
            logits, values = (
                np.ascontiguousarray(part, np.float32) for part in evaluator(observations, masks)
            )
            require_finite(evaluator, logits[masks], "logits")
            if not self._playouts:
                require_finite(evaluator, values, "values")
            logits = logits / np.float32(self._prior_temperature)
            absorb_leaves(geo, trees, leaves, positions, logits, values, self._playouts, self._rng)
            if should_stop():
                break
