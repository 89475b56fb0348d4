"""Keeping what a search found below its own move, for the same game's next turn."""

from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.search.tree import MAX_NODES, ROOT, Tree, children_of_root, new_tree, nodes_used
from nocross.support.jit import kernel

_MOST_NODES = MAX_NODES // 2
_MOST_GAMES = 512  # a match interleaves its games


class TreeReuse:
    """A subtree is given back once, and only to a game that goes on from the move it lies under."""

    def __init__(self) -> None:
        self._subtrees: dict[tuple[Rules, tuple[int, ...]], Tree] = {}

    def keep(self, game: Game, tree: Tree, move: int) -> None:
        if not (index := _expanded_child(tree, move)):
            return
        subtree = _copied(tree, index, 0)
        self._subtrees[game.rules, (*game.moves, move)] = subtree[: nodes_used(subtree)].copy()
        nodes = sum(map(len, self._subtrees.values()))
        while nodes > _MOST_NODES or len(self._subtrees) > _MOST_GAMES:
            nodes -= len(self._subtrees.pop(next(iter(self._subtrees))))

    def take(self, game: Game, room: int) -> Tree:
        """The tree for this position, with room for so many more nodes."""
        moves = tuple(game.moves)
        if (kept := self._subtrees.pop((game.rules, moves), None)) is not None:
            return _copied(kept, ROOT, room)  # the same player is to move again
        kept = self._subtrees.pop((game.rules, moves[:-1]), None)
        if kept is not None and moves and (index := _expanded_child(kept, moves[-1])):
            return _copied(kept, index, room)
        return new_tree(room)


def carry_over(tree: Tree, move: int, target: Tree) -> None:
    """Put what lies below the root's move, if anything does, into a bare tree with room for it."""
    if index := _expanded_child(tree, move):
        _copy_subtree(tree, index, target)


def _expanded_child(tree: Tree, move: int) -> int:
    """The index of the root's child with this move, or 0 if nothing lies below it."""
    children = children_of_root(tree)
    found = ((children["move"] == move) & (children["children"] > 0)).nonzero()[0]
    return int(tree["first_child"][ROOT] + found[0]) if len(found) else 0


def _copied(tree: Tree, index: int, room: int) -> Tree:
    copy = new_tree(nodes_used(tree) + room)
    _copy_subtree(tree, index, copy)
    return copy


@kernel
def _copy_subtree(source: Tree, root: int, target: Tree) -> None:
    target[ROOT] = source[root]
    index, used = ROOT, ROOT + 1
    while index < used:
        node = target[index]
        for offset in range(node.children):
            target[used + offset] = source[node.first_child + offset]
        node.first_child, used, index = used, used + node.children, index + 1
    target[0].first_child = used
