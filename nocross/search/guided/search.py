"""One position's search, from a `Limit` to an `Analysis`, on any number of threads.

Python runs the compiled simulations in rounds. Between two rounds it looks at the meter, hears
Ctrl-C, asks a network that is not compiled about the waiting leaves, and thins out a full tree.
"""

from collections.abc import Callable, Sequence

import numpy as np

from nocross.encoding.observation import Encoding
from nocross.game.backdrop import clear_backdrop, extend_backdrop, new_backdrop
from nocross.game.engine import Positions
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.game.sampling import RandomState, new_random_state
from nocross.inference.evaluator import Evaluator
from nocross.search.analysis import Analysis
from nocross.search.guided.enclosures import EnclosureProver, begin_round, provers_for
from nocross.search.guided.mirrors import merge_mirror_images
from nocross.search.guided.shortening import shorten_proof
from nocross.search.guided.simulation import (
    SEARCH,
    Searcher,
    new_searcher,
    simulate,
    value_waiting_leaves,
)
from nocross.search.guided.subtrees import child_with, copy_subtree, subtree
from nocross.search.guided.summary import analysis_of, ranked_moves
from nocross.search.guided.tree import (
    MOST_NEW_NODES,
    NONE,
    ROOT,
    UNPROVEN,
    Records,
    Tree,
    new_tree,
    node_at,
    simulations_of,
    size_for,
    usage_of,
)
from nocross.search.limit import Limit, Meter
from nocross.search.proof.prover import Prover
from nocross.support.jit import kernel
from nocross.support.threads import run_in_slices

MOST_LEAVES_PER_BATCH = 16
LEAST_BATCHES = 16  # a small budget is not spent in a few blind batches
COMPILED_ROUND = 384  # simulations for each thread between looks at the meter and at Ctrl-C
_UPDATE_SECONDS = 0.1

OnUpdate = Callable[[Analysis], None] | None


class GuidedSearch:
    """One search, which either `ranking` or `analyse` runs.

    With one thread and a limit in simulations, the same arguments give the same result.

    Args:
        evaluator: The network.
        game: The unfinished position, which nobody may change meanwhile.
        tree: A new tree, or one that was kept for this position.
        meter: What the search may spend.
        threads: How many threads share the tree.
        rng: The first thread's random state, which also seeds the others'.
        provers: A prover for each thread from an earlier search, or none for new ones.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        game: Game,
        tree: Tree,
        meter: Meter,
        threads: int,
        rng: RandomState,
        provers: Sequence[EnclosureProver] = (),
    ) -> None:
        self.tree = tree
        self.provers = provers_for(game.rules, meter, threads, provers)
        self._evaluator = evaluator
        self._game = game
        self._meter = meter
        self._threads = threads
        # The kernels take trees by rows, as self-play has several.
        self._trees = Tree(tree.nodes[None], tree.edges[None], tree.usage[None])
        self._search = np.zeros(1, SEARCH)

        batch = min(max(meter.simulations // LEAST_BATCHES, 1), MOST_LEAVES_PER_BATCH)
        self._round = threads * (COMPILED_ROUND if evaluator.runs_in_search else batch)
        other_rngs = [new_random_state(int(rng[0]) + thread) for thread in range(1, threads)]
        self._searchers = [
            new_searcher(evaluator, game.rules, batch, threads_rng, prover=prover)
            for threads_rng, prover in zip([rng, *other_rngs], self.provers, strict=True)
        ]
        self._boards = [compiled(game) for _ in range(threads)]  # each plays on its own copy

    def ranking(self) -> Records:
        """Search for a move to play, and return the summaries of all the moves, the best first.

        It stops early once only one move is not refuted.
        """
        self._run(should_stop=lambda: _count_open_moves(self.tree) == 1)
        return ranked_moves(self._game, self.tree)

    def analyse(self, on_update: OnUpdate = None) -> Analysis:
        """Search a new tree to the limit or to a proof. `on_update` gets the analysis so far."""
        meter = self._meter
        next_update = _UPDATE_SECONDS

        def update_and_go_on() -> bool:
            nonlocal next_update
            if on_update and simulations_of(self.tree) and meter.elapsed >= next_update:
                on_update(analysis_of(self._game, self.tree, meter.elapsed))
                next_update = meter.elapsed + _UPDATE_SECONDS
            return False

        self._set_up_root()
        merge_mirror_images(self._game, self.tree)
        self._run(should_stop=update_and_go_on)
        return analysis_of(self._game, self.tree, meter.elapsed)

    @property
    def _is_proven(self) -> bool:
        return bool(self.tree.nodes["proof"][ROOT] != UNPROVEN)

    def _run(self, should_stop: Callable[[], bool]) -> None:
        """Run rounds of simulations, and ask `should_stop` before each."""
        self._set_up_root()
        while not (self._is_proven or should_stop() or self._meter.is_time_up):
            done = simulations_of(self.tree)
            count = self._meter.next_round(done, self._round)
            if count == 0 or not self._make_space(count):
                break
            self._search["simulations"] = done + count
            if self._threads == 1:
                self._work(0)
            else:
                run_in_slices(lambda thread, _: self._work(thread), self._threads, self._threads)
        if self._is_proven:
            shorten_proof(self._game, self.tree, self._meter)

    def _set_up_root(self) -> None:
        """Evaluate the root and give it its children, on one thread."""
        self._search["root_is_set_up"] = False
        while not self._search["root_is_set_up"][0]:
            self._work(0)

    def _work(self, thread: int) -> None:
        """Do one thread's part of a round."""
        searcher = self._searchers[thread]
        begin_round(searcher.prover, self._meter)
        _simulate(*self._boards[thread], self._trees, self._search, searcher)
        value_waiting_leaves(self._evaluator, self._trees, searcher)

    def _make_space(self, simulations: int) -> bool:
        """Thin the tree out if it is too full for so many more, and return whether they fit."""
        if self._has_space(simulations):
            return True
        # Back into the same memory: a second full tree would double what a search takes.
        thinned = subtree(self.tree, ROOT)
        copy_subtree(thinned, ROOT, self.tree, 0)
        return self._has_space(simulations)

    def _has_space(self, simulations: int) -> bool:
        nodes, edges = usage_of(self.tree)
        has_nodes = nodes + simulations * MOST_NEW_NODES <= len(self.tree.nodes)
        has_edges = edges + simulations * self._game.rules.points <= len(self.tree.edges)
        return has_nodes and has_edges


@kernel
def _simulate(
    geo: Geometry, positions: Positions, trees: Tree, searches: Records, searcher: Searcher
) -> None:
    pos = positions[0]
    backdrop = new_backdrop(geo)
    clear_backdrop(geo, pos, backdrop)
    extend_backdrop(geo, pos, backdrop)
    batch = len(searcher.trails)
    simulate(geo, pos, backdrop, trees, 0, searches[0], searcher, batch)


@kernel
def _count_open_moves(tree: Tree) -> int:
    count = 0
    index = node_at(tree, ROOT).first_child
    while index != NONE:
        child = node_at(tree, index)
        if child.proof == UNPROVEN:
            count += 1
        index = child.sibling
    return count


_already_compiled: set[tuple[Rules, Encoding, bool]] = set()


def compile_search(evaluator: Evaluator, rules: Rules) -> None:
    """Compile or load all that a search will call, so that its time need not pay for that."""
    kind = rules, evaluator.encoding, evaluator.is_compiled
    if kind in _already_compiled:
        return
    game = Game.from_moves([0], rules)
    tree = new_tree(*size_for(1, rules.points))
    meter = Meter(Limit(simulations=1))
    GuidedSearch(evaluator, game, tree, meter, 1, new_random_state(0)).analyse()
    # These three serve only a ranking and its kept tree, and the prover only a proven root.
    below_a_move = subtree(tree, child_with(tree, 1))
    _count_open_moves(below_a_move)
    Prover(rules, slots=4096)
    _already_compiled.add(kind)
