"""A network with search: `MODEL:N` and `MODEL:0.5s`."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.agents.policy import TemperedChoice
from nocross.agents.protocol import require_unfinished
from nocross.game.game import Game
from nocross.game.sampling import new_random_state
from nocross.inference.evaluator import Evaluator
from nocross.search.analysis import Analysis
from nocross.search.guided.reuse import TreeReuse, keep_provers, take_provers
from nocross.search.guided.search import GuidedSearch, OnUpdate, compile_search
from nocross.search.guided.tree import UNPROVEN, Tree, new_tree, size_for
from nocross.search.limit import MAX_SIMULATIONS, Limit, Meter
from nocross.support.errors import NocrossError

MAX_THREADS = 256


class GuidedAgent:
    """Plays by a search that a network guides.

    On one thread and with a limit in simulations, its seed decides its moves.

    Args:
        evaluator: The network.
        limit: How long it searches for each move.
        seed: The seed of its playouts and of its temperature's draws.
        threads: How many threads share a search.
        temperature: Above 0, it draws its move in proportion to `visits ** (1 / temperature)`.

    Raises:
        NocrossError: `threads` is not a whole number in range.
    """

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
        self.evaluator = evaluator
        self.limit = limit
        self.threads = int(threads)
        self._rng = new_random_state(seed)
        self._reuse = TreeReuse()
        self.choice = TemperedChoice(temperature, seed)

    def select_move(self, game: Game) -> int:
        """Search on from the tree of this game's last turn, if there is one, and return a move."""
        game = self._prepared(game)
        meter = Meter(self.limit)
        tree = self._reuse.take(game, size_for(meter.simulations, game.rules.points))
        with self._search(game, tree, meter) as search:
            ranking = search.ranking()
        move = self._chosen(ranking["move"], ranking["visits"], ranking["proof"] == UNPROVEN)
        self._reuse.keep(game, search.tree, move)
        return move

    def analyse(
        self, game: Game, limit: Limit | None = None, on_update: OnUpdate = None
    ) -> Analysis:
        """Search a new tree, within `limit` or else the agent's own, and rank the moves."""
        game = self._prepared(game)
        meter = Meter(limit or self.limit)
        tree = new_tree(*size_for(meter.simulations, game.rules.points))
        with self._search(game, tree, meter) as search:
            return search.analyse(on_update)

    def chosen_from(self, analysis: Analysis) -> int:
        """Return the move that it would play after this search."""
        moves = np.array([analysed.move for analysed in analysis.moves])
        visits = np.array([analysed.visits for analysed in analysis.moves])
        is_open = np.array([analysed.proof is None for analysed in analysis.moves])
        return self._chosen(moves, visits, is_open)

    def _chosen(
        self, moves: NDArray[np.int64], visits: NDArray[np.int64], is_open: NDArray[np.bool_]
    ) -> int:
        """Return the first move, which is the best. A temperature draws, unless that is proven."""
        is_candidate = is_open & (visits > 0)
        if not (self.choice.temperature and is_open[0] and is_candidate.any()):
            return int(moves[0])
        logits = np.log(visits[is_candidate])
        (drawn,) = self.choice.among(logits[None])
        return int(moves[is_candidate][drawn])

    @contextmanager
    def _search(self, game: Game, tree: Tree, meter: Meter) -> Iterator[GuidedSearch]:
        """Set a search up. One by the clock takes over the last one's proofs, and keeps its own.

        A search with a limit in simulations does not, since that limit is to decide its result.
        """
        is_timed = meter.simulations == MAX_SIMULATIONS
        kept = take_provers(self, game, self.threads) if is_timed else ()
        search = GuidedSearch(self.evaluator, game, tree, meter, self.threads, self._rng, kept)
        yield search
        if is_timed:
            keep_provers(self, game, search.provers)

    def _prepared(self, game: Game) -> Game:
        """Return a copy that no other thread can change, once nothing is left to compile."""
        game = game.copy()
        require_unfinished(game)
        self.evaluator.require_board(game.rules)
        compile_search(self.evaluator, game.rules)
        return game

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._rng = self._rng.copy()  # it may arrive in a read-only buffer
