"""What a search keeps for the same game's next turn: the tree below its move, and its provers."""

import threading
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.search.guided.enclosures import EnclosureProver
from nocross.search.guided.subtrees import child_with, subtree, trimmed
from nocross.search.guided.tree import NONE, ROOT, Tree, new_tree

_MOST_TREE_BYTES = 2**27
_MOST_TREES = 512  # a match interleaves its games
_MOST_PROVER_GAMES = 2  # for each owner, since a match plays a pair of games side by side
_MOST_PROVER_OWNERS = 2  # in the whole process, since a vector env has an agent for each game

_TreesByLine = dict[tuple[Rules, tuple[int, ...]], Tree]


class TreeReuse:
    """Holds subtrees. Each is given back once, and only to a game that goes on from its root."""

    def __init__(self) -> None:
        self._subtrees: _TreesByLine = {}  # the oldest first
        self._lock = threading.Lock()

    def keep(self, game: Game, tree: Tree, move: int) -> None:
        """Keep what the game's tree has below the move that is about to be played."""
        index = child_with(tree, move)
        if index == NONE:
            return
        kept = trimmed(subtree(tree, index))
        line = (*game.moves, move)
        with self._lock:
            self._subtrees[game.rules, line] = kept
            total_bytes = sum(map(_bytes, self._subtrees.values()))
            while total_bytes > _MOST_TREE_BYTES or len(self._subtrees) > _MOST_TREES:
                oldest = next(iter(self._subtrees))
                total_bytes -= _bytes(self._subtrees.pop(oldest))

    def take(self, game: Game, spare: tuple[int, int]) -> Tree:
        """Return a kept or a new tree for this position, with so many `spare` nodes and edges."""
        line = tuple(game.moves)
        with self._lock:
            # The same player moves again after the start point, or where it has both seats.
            at_position = self._subtrees.pop((game.rules, line), None)
            before_reply = None
            if at_position is None:
                before_reply = self._subtrees.pop((game.rules, line[:-1]), None)
        if at_position is not None:
            return subtree(at_position, ROOT, spare)
        if before_reply is not None and line:
            reply = child_with(before_reply, line[-1])
            if reply != NONE:
                return subtree(before_reply, reply, spare)
        return new_tree(*spare)

    def __getstate__(self) -> _TreesByLine:
        return self._subtrees.copy()

    def __setstate__(self, subtrees: _TreesByLine) -> None:
        # Copies, since the arrays may arrive in read-only buffers.
        self._subtrees = {key: _copy(tree) for key, tree in subtrees.items()}
        self._lock = threading.Lock()


def _bytes(tree: Tree) -> int:
    return tree.nodes.nbytes + tree.edges.nbytes


def _copy(tree: Tree) -> Tree:
    return Tree(tree.nodes.copy(), tree.edges.copy(), tree.usage.copy())


class _KeptProvers(NamedTuple):
    game: Game  # the position that they last searched
    provers: Sequence[EnclosureProver]  # one for each thread


# By their owners. Of those, and of each one's games, the latest comes last.
_kept_provers: WeakKeyDictionary[object, list[_KeptProvers]] = WeakKeyDictionary()
_provers_lock = threading.Lock()


def keep_provers(owner: object, game: Game, provers: Sequence[EnclosureProver]) -> None:
    """Keep a search's provers, most of whose proofs still apply at the game's next turn.

    Only the owner gets them back, so that no player gains from its opponent's work.
    """
    with _provers_lock:
        games = _kept_provers.pop(owner, [])
        games.append(_KeptProvers(game, provers))
        _kept_provers[owner] = games[-_MOST_PROVER_GAMES:]
        earlier_owners = list(_kept_provers)[:-_MOST_PROVER_OWNERS]
        for other in earlier_owners:
            del _kept_provers[other]


def take_provers(owner: object, game: Game, threads: int) -> Sequence[EnclosureProver]:
    """Hand over the owner's provers from an earlier or a later position of this game, if any."""
    with _provers_lock:
        games = _kept_provers.get(owner, [])
        for index, kept in enumerate(games):
            if _is_same_game(game, kept.game) and len(kept.provers) == threads:
                del games[index]
                return kept.provers
    return ()


def _is_same_game(game: Game, other: Game) -> bool:
    """Return whether one of them goes on from the other."""
    shared = min(len(game.moves), len(other.moves))
    return game.rules == other.rules and game.moves[:shared] == other.moves[:shared]
