"""A network with search: `MODEL:N` and `MODEL:0.5s`."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np

from nocross.agents.protocol import require_unfinished
from nocross.agents.temperature import TemperedChoice
from nocross.game.game import Game
from nocross.game.sampling import new_random_state
from nocross.inference.evaluator import Evaluator
from nocross.search.analysis import Analysis
from nocross.search.guided.proof_reuse import keep_provers, take_provers
from nocross.search.guided.search import GuidedSearch, OnUpdate, compile_search
from nocross.search.guided.tree import UNPROVEN, Records, Tree, new_tree, room_for
from nocross.search.guided.tree_reuse import TreeReuse
from nocross.search.limit import MAX_SIMULATIONS, Clock, Limit
from nocross.support.errors import NocrossError

MAX_THREADS = 256


class GuidedAgent:
    """On one thread and with a limit in simulations, its seed decides its moves."""

    def __init__(
        self,
        evaluator: Evaluator,
        limit: Limit,
        seed: int | None = None,
        threads: int = 1,
        temperature: float = 0.0,
    ) -> None:
        is_whole = isinstance(threads, Integral) and not isinstance(threads, bool)
        if not (is_whole and 1 <= threads <= MAX_THREADS):
            raise NocrossError(
                f"threads must be a whole number from 1 to {MAX_THREADS}, not {threads!r}"
            )
        self.evaluator, self.limit, self.threads = evaluator, limit, int(threads)
        self._rng, self._reuse = new_random_state(seed), TreeReuse()
        self.choice = TemperedChoice(temperature, seed)

    def select_move(self, game: Game) -> int:
        game = self._prepared(game)
        clock = Clock(self.limit)
        tree = self._reuse.take(game, room_for(clock.simulations, game.rules.points))
        with self._search(game, tree, clock) as search:
            ranking = search.ranking()
        move = self._chosen(ranking["move"], ranking["visits"], ranking["proof"] == UNPROVEN)
        self._reuse.keep(game, search.tree, move)
        return move

    def chosen_from(self, analysis: Analysis) -> int:
        """The move that it would play after this search."""
        moves, visits, is_open = np.array(
            [(m.move, m.visits, not m.proof) for m in analysis.moves]
        ).T
        return self._chosen(moves, visits, is_open == 1)

    def _chosen(self, moves: Records, visits: Records, is_open: Records) -> int:
        """The best comes first. A temperature draws by the visits, but never drops a proof."""
        tried = is_open & (visits > 0)
        if not (self.choice.temperature and is_open[0] and tried.any()):
            return int(moves[0])
        return int(moves[tried][self.choice.among(np.log(visits[tried][None]))[0]])

    def analyse(
        self, game: Game, limit: Limit | None = None, on_update: OnUpdate = None
    ) -> Analysis:
        """A search on a new tree, within `limit` or else the agent's own."""
        game = self._prepared(game)
        clock = Clock(limit or self.limit)
        tree = new_tree(*room_for(clock.simulations, game.rules.points))
        with self._search(game, tree, clock) as search:
            return search.analyse(on_update)

    @contextmanager
    def _search(self, game: Game, tree: Tree, clock: Clock) -> Iterator[GuidedSearch]:
        """Only one by the clock takes over proofs: a budget in simulations decides its result."""
        is_timed = clock.simulations == MAX_SIMULATIONS
        kept = take_provers(self, game, self.threads) if is_timed else ()
        search = GuidedSearch(self.evaluator, game, tree, clock, self.threads, self._rng, kept)
        yield search
        if is_timed:
            keep_provers(self, game, search.provers)

    def _prepared(self, game: Game) -> Game:
        """A copy that no other thread can change. Nothing is left to compile on the clock."""
        game = game.copy()
        require_unfinished(game)
        self.evaluator.require_board(game.rules)
        compile_search(self.evaluator, game.rules)
        return game

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _rng=state["_rng"].copy())  # it may arrive in a read-only buffer
