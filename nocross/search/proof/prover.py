"""Deciding moves with the compiled proof-number search, within a limit.

Each move has a root of its own in the tree. Python plays the part of their parent: it picks the
move that looks easiest to prove, and lets the kernel work on it in slices. So it hears Ctrl-C, and
can hand each proof over as soon as it is found.
"""

import math
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import MAX_POINTS, Positions
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.game.symmetries import symmetries
from nocross.search.analysis import Proof
from nocross.search.limit import Limit, Meter
from nocross.search.proof import proof_number
from nocross.search.proof.proof_number import FIRST_POOLED, FIRST_ROOT, PATIENCE, RESERVED_NODES
from nocross.search.proof.proofs import FAR, NO_DEADLINE, TABLE_SLOT, copy_proofs
from nocross.support.errors import NocrossError

DEFAULT_SLOTS = 2**22
BY_DEADLINE = 0  # the `plies` of a proof whose winner only holds out until a deadline
_FIRST_SLOTS = 2**14
_TABLE_GROWTH = 4
_SLOTS_PER_NODE = 2  # the table grows when it has fewer for each node searched
_SLICE = 10_000  # nodes between looks at the time and at Ctrl-C

MoveProofs = dict[int, Proof]  # by their moves


@dataclass(frozen=True)
class _Search:
    """One call of `Prover.prove`."""

    geo: Geometry
    positions: Positions
    meter: Meter
    slack: int  # of the player who is to move after a move
    moves_again: bool  # after the start point the same player moves again
    open_moves: dict[int, list[int]]  # those not proven yet, each with its mirror images
    to_win: NDArray[np.float32]  # by the move: the work to show that it wins, or 0 once shown
    to_lose: NDArray[np.float32]  # and that it loses


class Prover:
    """Decides moves under one set of rules, and keeps its proofs from one call to the next.

    Args:
        rules: The rules of all the games that it will be given.
        slots: A power of two that bounds both the open tree and the table, at 40 bytes each.
        patience: It stays with a move until that looks so many times as hard as the next best.

    Attributes:
        nodes_searched: The positions that it has visited in all its searches.
    """

    def __init__(self, rules: Rules, slots: int = DEFAULT_SLOTS, patience: float = PATIENCE):
        is_power_of_two = slots & (slots - 1) == 0
        if slots < 4 * MAX_POINTS or not is_power_of_two:
            raise NocrossError(f"slots must be a power of two from 4096 up, not {slots}")
        self.rules = rules
        self.patience = patience
        self.nodes_searched = 0
        self._table = np.zeros(min(slots, _FIRST_SLOTS), TABLE_SLOT)
        self._space = proof_number.new_workspace(rules, slots)
        self._roots = self._space.nodes[FIRST_ROOT:FIRST_POOLED]
        # The compiled search trusts its tree, so no two searches may ever mix in it.
        self._lock = threading.Lock()
        self._live_search: _Search | None = None
        self._compile()

    def prove(
        self,
        game: Game,
        meter: Meter,
        moves: Iterable[int] | None = None,
        within: int | None = None,
    ) -> Iterator[MoveProofs]:
        """Yield batches of proofs, likely wins first, until all are found or the meter is spent.

        Args:
            game: The position.
            meter: What the search may spend.
            moves: The moves to decide, normally all the legal ones.
            within: A deadline in plies. The player who would not make the last of them wins by
                holding out, and the `plies` of such a proof are BY_DEADLINE.

        Raises:
            NocrossError: The game has other rules, a move is not legal, or another search of this
                prover has started meanwhile.
        """
        search = self._start(game.copy(), meter, moves, within)
        open_moves = search.open_moves
        work_to_win = search.to_win.item

        # One look at every move finds the known and the trivial ones.
        tried = []
        for move in open_moves:
            if not meter.is_spent:
                self._advance(search, move, 0.0)
                tried.append(move)
        if found := self._collect(search, tried):
            yield found

        while open_moves and not meter.is_spent:
            best, *others = sorted(open_moves, key=work_to_win)
            most_work = work_to_win(others[0]) * self.patience + 1 if others else math.inf
            while 0 < work_to_win(best) < most_work and not meter.is_spent:
                self._advance(search, best, most_work)
            if found := self._collect(search, [best]):
                yield found

    def _compile(self) -> None:
        """Call each kernel once, so that compiling it is not charged to a search's time."""
        list(self.prove(Game(self.rules), Meter(Limit(nodes=1)), [0]))
        copy_proofs(self._table[:0], self._table)
        proof_number.thin_out(self._space.nodes, self._space.pool)
        self.nodes_searched = 0

    def _start(
        self, game: Game, meter: Meter, moves: Iterable[int] | None, within: int | None
    ) -> _Search:
        """Clear the tree for a new search, which ends the one before it."""
        if game.rules != self.rules:
            raise NocrossError(f"this solver is for {self.rules}, not for {game.rules}")
        legal = game.legal_moves()
        moves = legal if moves is None else list(moves)
        if illegal := set(moves).difference(legal):
            raise NocrossError(f"these actions are not legal here: {sorted(illegal)}")

        # A root's numbers are for the player who is to move after its move.
        moves_again = game.phase == 0
        if moves_again:
            to_win = self._roots["proof_number"]
            to_lose = self._roots["disproof_number"]
        else:
            to_win = self._roots["disproof_number"]
            to_lose = self._roots["proof_number"]
        geo, positions = compiled(game)
        slack = _slack_after_move(within)
        open_moves = symmetric_groups(game, moves)
        search = _Search(geo, positions, meter, slack, moves_again, open_moves, to_win, to_lose)
        with self._lock:
            self._live_search = search
            self._roots["child"] = proof_number.NONE
            self._roots["work"] = 0
            self._space.pool[0] = proof_number.EMPTY_POOL
        return search

    def _advance(self, search: _Search, move: int, most_work: float) -> None:
        """Work on a move for a slice, or until a win by it seems to take `most_work`."""
        limits = (most_work, math.inf) if search.moves_again else (math.inf, most_work)
        allowance = int(max(1, min(_SLICE, search.meter.nodes_left)))
        space = self._space
        with self._lock:
            self._require_live(search)
            if space.pool["live"][0] + RESERVED_NODES > len(space.nodes):
                proof_number.thin_out(space.nodes, space.pool)
            self._grow_table()
            visited = proof_number.advance(
                search.geo,
                search.positions,
                space,
                self._table,
                move,
                search.slack,
                limits,
                self.patience,
                allowance,
            )
            self.nodes_searched += visited
        search.meter.nodes_left -= visited

    def _collect(self, search: _Search, tried: list[int]) -> MoveProofs:
        """Take those of the moves that are solved off the open ones, and return their proofs."""
        found: MoveProofs = {}
        for move in tried:
            wins = bool(search.to_win[move] == 0)
            if wins or search.to_lose[move] == 0:
                needed_slack = int(self._roots["slack"][move])
                ends_the_game = needed_slack < 0
                plies_after_move = FAR + needed_slack
                proof = Proof(wins, 1 + plies_after_move if ends_the_game else BY_DEADLINE)
                found |= dict.fromkeys(search.open_moves.pop(move), proof)
        self._require_live(search)  # or else these were another search's roots
        return found

    def _require_live(self, search: _Search) -> None:
        if self._live_search is not search:
            raise NocrossError("a Prover runs one search at a time: give each thread its own")

    def _grow_table(self) -> None:
        # A small table suits the many short searches: it is quick to clear and stays in cache.
        most_slots = len(self._space.nodes)
        if len(self._table) < min(_SLOTS_PER_NODE * self.nodes_searched, most_slots):
            larger = np.zeros(min(_TABLE_GROWTH * len(self._table), most_slots), TABLE_SLOT)
            copy_proofs(self._table, larger)
            self._table = larger


def _slack_after_move(within: int | None) -> int:
    """Return the slack that a deadline leaves whoever is to move after the first of its plies."""
    if within is None:
        return NO_DEADLINE
    plies_left = within - 1
    makes_last_ply = plies_left % 2 == 1
    return -FAR + plies_left if makes_last_ply else FAR - plies_left


def symmetric_groups(game: Game, moves: Iterable[int]) -> dict[int, list[int]]:
    """Group the moves that the position's own symmetries make equal, under the lowest of each."""
    images = symmetries(game.rules.n)  # [symmetry, point]
    path = game.moves
    keeps_path = (images[:, path] == path).all(axis=1)
    lowest_image = images[keeps_path].min(axis=0).tolist()
    groups: dict[int, list[int]] = {}
    for move in moves:
        groups.setdefault(lowest_image[move], []).append(move)
    return groups
