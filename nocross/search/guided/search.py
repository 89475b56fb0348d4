"""One position's search, from a `Limit` to an `Analysis`, on any number of threads."""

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
    NONE,
    ROOT,
    UNPROVEN,
    Records,
    Tree,
    new_tree,
    node_at,
    room_for,
    usage_of,
)
from nocross.search.limit import Clock, Limit
from nocross.search.proof.prover import Prover
from nocross.support.jit import kernel
from nocross.support.threads import run_in_slices

MOST_LEAVES_PER_BATCH = 16
LEAST_BATCHES = 16  # a small budget is not spent in a few blind batches
COMPILED_ROUND = 384  # simulations for each thread between looks at the clock and at Ctrl-C
_UPDATE_SECONDS = 0.1

OnUpdate = Callable[[Analysis], None] | None


class GuidedSearch:
    """With one thread and a limit in simulations, the same arguments give the same analysis."""

    def __init__(
        self,
        evaluator: Evaluator,
        game: Game,
        tree: Tree,
        clock: Clock,
        threads: int,
        rng: RandomState,
        provers: Sequence[EnclosureProver] = (),
    ) -> None:
        self._evaluator, self._game, self._clock = evaluator, game, clock
        self.tree, self._trees = tree, Tree(*(part[None] for part in tree))
        self._batch = min(max(clock.simulations // LEAST_BATCHES, 1), MOST_LEAVES_PER_BATCH)
        states = [rng, *(new_random_state(int(rng[0]) + k) for k in range(1, threads))]
        self.provers = provers_for(game.rules, clock, threads, provers)
        self._searchers = [
            new_searcher(evaluator, game.rules, self._batch, state, prover=prover)
            for state, prover in zip(states, self.provers, strict=True)
        ]
        self._round = threads * (COMPILED_ROUND if evaluator.runs_in_search else self._batch)
        self._roots = [compiled(game) for _ in states]
        self._search = np.zeros(1, SEARCH)

    @property
    def _done(self) -> int:
        return int(self.tree.usage.item()[-1])

    @property
    def _is_proven(self) -> bool:
        return bool(self.tree.nodes["proof"][ROOT] != UNPROVEN)

    def ranking(self) -> Records:
        """The moves' summaries, the best first. It stops once only one move is not refuted."""
        self._run(lambda: _count_open_moves(self.tree) == 1)
        return ranked_moves(self._game, self.tree)[0]

    def analyse(self, on_update: OnUpdate = None) -> Analysis:
        clock, next_update = self._clock, _UPDATE_SECONDS

        def update() -> bool:
            nonlocal next_update
            if on_update and self._done and clock.elapsed >= next_update:
                on_update(analysis_of(self._game, self.tree, clock.elapsed))
                next_update = clock.elapsed + _UPDATE_SECONDS
            return False

        self._set_up_root()
        merge_mirror_images(self._game, self.tree)
        self._run(update)
        return analysis_of(self._game, self.tree, clock.elapsed)

    def _run(self, should_stop: Callable[[], bool]) -> None:
        clock, threads = self._clock, len(self._roots)
        self._set_up_root()
        while not (self._is_proven or should_stop() or clock.is_up):
            done = self._done
            count = clock.next_round(done, self._round)
            if count == 0 or not self._make_room(count):
                break
            self._search["simulations"] = done + count
            if threads == 1:
                self._work(0, 1)
            else:
                run_in_slices(self._work, threads, threads)
        if self._is_proven:
            shorten_proof(self._game, self.tree, clock)

    def _set_up_root(self) -> None:
        self._search["root_is_set_up"] = False
        while not self._search["root_is_set_up"][0]:
            self._work(0, 1)

    def _make_room(self, simulations: int) -> bool:
        def has_room() -> bool:
            (nodes, edges), tree = usage_of(self.tree), self.tree
            has_edges = edges + simulations * self._game.rules.points <= len(tree.edges)
            return has_edges and nodes + 2 * simulations <= len(tree.nodes)

        if has_room():
            return True
        # Back into the same memory: a second full tree would double what a search takes.
        copy_subtree(subtree(self.tree, ROOT), ROOT, self.tree, 0)
        return has_room()

    def _work(self, thread: int, _: int) -> None:
        searcher = self._searchers[thread]
        begin_round(searcher.prover, self._clock)
        _simulate(*self._roots[thread], self._trees, self._search, searcher)
        value_waiting_leaves(self._evaluator, self._trees, searcher)


@kernel
def _simulate(
    geo: Geometry, positions: Positions, trees: Tree, searches: Records, searcher: Searcher
) -> None:
    pos, backdrop = positions[0], new_backdrop(geo)
    clear_backdrop(geo, pos, backdrop)
    extend_backdrop(geo, pos, backdrop)
    simulate(geo, pos, backdrop, trees, 0, searches[0], searcher, len(searcher.trails))


@kernel
def _count_open_moves(tree: Tree) -> int:
    count, index = 0, node_at(tree, ROOT).first_child
    while index != NONE:
        count += node_at(tree, index).proof == UNPROVEN
        index = node_at(tree, index).sibling
    return count


_compiled: set[tuple[Rules, Encoding, bool]] = set()


def compile_search(evaluator: Evaluator, rules: Rules) -> None:
    """Compile or load all that a search will call, so that its clock need not pay for it."""
    if (key := (rules, evaluator.encoding, evaluator.is_compiled)) in _compiled:
        return
    game, clock = Game.from_moves([0], rules), Clock(Limit(simulations=1))
    tree = new_tree(*room_for(1, rules.points))
    GuidedSearch(evaluator, game, tree, clock, 1, new_random_state(0)).analyse()
    _count_open_moves(subtree(tree, child_with(tree, 1)))
    Prover(rules, 4 * 1024)
    _compiled.add(key)
