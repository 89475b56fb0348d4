"""Deciding moves with the compiled proof search, within a budget."""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from nocross.game.engine import MAX_POINTS
from nocross.game.game import Game, compiled
from nocross.game.rules import Rules
from nocross.game.symmetries import symmetries
from nocross.search.limit import Clock, Limit
from nocross.search.proof import proof_number as search
from nocross.search.proof.proof_number import PATIENCE
from nocross.search.proof.proofs import FAR, PROOF, copy_proofs
from nocross.support.errors import NocrossError

DEFAULT_SLOTS = 2**22
_FIRST_SLOTS = 2**14
_SLICE = 10_000  # nodes between looks at the clock and at Ctrl-C


class Budget:
    """A limit on nodes and on wall-clock time, either of which may be None.

    It is also spent once the `clock` of a larger search is up.
    """

    def __init__(
        self, nodes: int | None = None, seconds: float | None = None, clock: Clock | None = None
    ) -> None:
        for name, value in (("nodes", nodes), ("seconds", seconds)):
            if value is not None and not value > 0:
                raise NocrossError(f"{name} must be above 0, not {value!r}")
        self.nodes = math.inf if nodes is None else nodes
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._clock = clock or Clock(Limit())

    @property
    def is_spent(self) -> bool:
        return self.nodes < 1 or time.monotonic() >= self._deadline or self._clock.is_up


@dataclass(frozen=True)
class Outcome:
    """What a move leads to for the player who makes it."""

    wins: bool
    # The winner needs no more plies than this, the move included. None where a deadline decided.
    plies: int | None


class Prover:
    """Decides moves under one set of rules, and keeps its proofs from one call to the next.

    `slots`, a power of two, bounds both the open tree and the table of proofs, at 40 bytes each.
    """

    def __init__(self, rules: Rules, slots: int = DEFAULT_SLOTS, patience: float = PATIENCE):
        if slots < 4 * MAX_POINTS or slots & (slots - 1):
            raise NocrossError(f"slots must be a power of two from 4096 up, not {slots}")
        self.rules, self.patience, self.nodes_searched = rules, patience, 0
        # The compiled search trusts its tree, so no two searches may ever mix in it.
        self._turn, self._searching = threading.Lock(), object()
        self._table = np.zeros(min(slots, _FIRST_SLOTS), PROOF)
        self._space = search.new_workspace(rules, slots)
        # Compile now, so that it is not charged to a time budget.
        list(self.outcomes(Game(rules), Budget(nodes=1), [0]))
        copy_proofs(self._table[:0], self._table)
        search.thin_out(self._space.nodes, self._space.pool)
        self.nodes_searched = 0

    def outcomes(
        self,
        game: Game,
        budget: Budget,
        moves: Iterable[int] | None = None,
        within: int | None = None,
    ) -> Iterator[dict[int, Outcome]]:
        """Yield batches of decided moves, likely wins first, until all are or the budget is spent.

        With `within`, a deadline in plies, the player who would not make the last of them wins by
        holding out. One iterator is live at a time: once another starts, this one raises.
        """
        if game.rules != self.rules:
            raise NocrossError(f"this solver is for {self.rules}, not for {game.rules}")
        game = game.copy()
        legal = game.legal_moves()
        moves = legal if moves is None else list(moves)
        if illegal := set(moves).difference(legal):
            raise NocrossError(f"these actions are not legal here: {sorted(illegal)}")
        twins = symmetric_groups(game, moves)
        geo, positions = compiled(game)
        nodes, pool = self._space.nodes, self._space.pool
        roots = nodes[search.FIRST_ROOT : search.FIRST_POOLED]
        with self._turn:
            this_search = self._searching = object()
            roots["child"], roots["work"], pool[0] = search.NONE, 0, (0, search.FIRST_POOLED, 0)
        edge = 0 if within is None else (FAR - within + 1) * (1 if within % 2 else -1)
        # After the start point the same player moves again.
        again = game.phase == 0
        to_win, to_lose = (roots[name] for name in ("disproof", "proof")[:: -1 if again else 1])

        def require_live() -> None:
            if self._searching is not this_search:
                raise NocrossError("a Prover runs one search at a time: give each thread its own")

        def advance(move: int, limit: float) -> None:
            limits = (limit, math.inf) if again else (math.inf, limit)
            allowance = int(max(1, min(_SLICE, budget.nodes)))
            arguments = move, edge, limits, self.patience, allowance
            with self._turn:
                require_live()
                if pool["live"][0] + search.FIRST_POOLED + MAX_POINTS > len(nodes):
                    search.thin_out(nodes, pool)
                self._grow_table()
                visited = search.advance(geo, positions, self._space, self._table, *arguments)
                self.nodes_searched += visited
            budget.nodes -= visited

        def decided(tried: list[int]) -> dict[int, Outcome]:
            found: dict[int, Outcome] = {}
            for move in tried:
                if to_win[move] == 0 or to_lose[move] == 0:
                    needed = int(roots["edge"][move])
                    outcome = Outcome(not to_win[move], FAR + needed + 1 if needed < 0 else None)
                    found |= dict.fromkeys(twins.pop(move), outcome)
            require_live()
            return found

        # One look at every move finds the known and the trivial ones.
        tried = []
        for move in twins:
            if not budget.is_spent:
                advance(move, 0.0)
                tried.append(move)
        if found := decided(tried):
            yield found
        while twins and not budget.is_spent:
            best, *others = sorted(twins, key=to_win.item)
            limit = to_win.item(others[0]) * self.patience + 1 if others else math.inf
            while 0 < to_win.item(best) < limit and not budget.is_spent:
                advance(best, limit)
            if found := decided([best]):
                yield found

    def _grow_table(self) -> None:
        # A small table suits the many short searches: it is quick to clear and stays in cache.
        most = len(self._space.nodes)
        if len(self._table) < min(2 * self.nodes_searched, most):
            larger = np.zeros(min(4 * len(self._table), most), PROOF)
            copy_proofs(self._table, larger)
            self._table = larger


def symmetric_groups(game: Game, moves: Iterable[int]) -> dict[int, list[int]]:
    """The moves that the position's own symmetries make equal, under the lowest of each kind."""
    table, path = symmetries(game.rules.n), game.moves
    lowest = table[(table[:, path] == path).all(axis=1)].min(axis=0).tolist()
    groups: dict[int, list[int]] = {}
    for move in moves:
        groups.setdefault(lowest[move], []).append(move)
    return groups
