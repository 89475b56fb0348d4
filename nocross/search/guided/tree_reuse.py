"""Keeping what a search found below its own move, for the same game's next turn."""

import threading
from typing import Any

from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.search.guided.subtrees import child_with, subtree, trimmed
from nocross.search.guided.tree import ROOT, Tree, new_tree

_MOST_BYTES = 2**27
_MOST_GAMES = 512  # a match interleaves its games


class TreeReuse:
    """A subtree is given back once, and only to a game that goes on from the move it lies under."""

    def __init__(self) -> None:
        self._subtrees: dict[tuple[Rules, tuple[int, ...]], Tree] = {}
        self._lock = threading.Lock()

    def keep(self, game: Game, tree: Tree, move: int) -> None:
        if not (index := child_with(tree, move)):
            return
        kept = trimmed(subtree(tree, index))
        with self._lock:
            self._subtrees[game.rules, (*game.moves, move)] = kept
            size = sum(map(_bytes, self._subtrees.values()))
            while size > _MOST_BYTES or len(self._subtrees) > _MOST_GAMES:
                size -= _bytes(self._subtrees.pop(next(iter(self._subtrees))))

    def take(self, game: Game, room: tuple[int, int]) -> Tree:
        """The tree for this position, with room for so many more nodes and edges."""
        moves = tuple(game.moves)
        with self._lock:
            same_player = self._subtrees.pop((game.rules, moves), None)
            kept = same_player or self._subtrees.pop((game.rules, moves[:-1]), None)
        if same_player:
            return subtree(same_player, ROOT, room)
        if kept and moves and (index := child_with(kept, moves[-1])):
            return subtree(kept, index, room)
        return new_tree(*room)

    def __getstate__(self) -> dict[Any, Tree]:
        return self._subtrees.copy()

    def __setstate__(self, subtrees: dict[Any, Tree]) -> None:
        # Copies, since the arrays may arrive in read-only buffers.
        self._subtrees = {key: Tree(*(a.copy() for a in tree)) for key, tree in subtrees.items()}
        self._lock = threading.Lock()


def _bytes(tree: Tree) -> int:
    return tree.nodes.nbytes + tree.edges.nbytes
