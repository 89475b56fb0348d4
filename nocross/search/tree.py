"""A search tree in one flat array, with proofs. How leaves are valued is up to the caller.

A node's children lie side by side. `uct.py` and `puct.py` each choose among them in their own way,
and give `bonus`, `total` and `tried` their meanings. Results run from 0 to 1.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import Position, legal_moves, mover
from nocross.game.geometry import Geometry
from nocross.game.tactics import killing_moves
from nocross.support.jit import inline

UNPROVEN = -1
ROOT = 1  # node 0 is no node: its `first_child` counts the nodes in use
MAX_NODES = 2**24

NODE = np.dtype(
    [
        ("mean", "f4"),  # for the player who made `move`; -inf once it is proven to lose
        ("bonus", "f4"),
        ("total", "f4"),
        ("visits", "i4"),
        ("first_child", "i4"),
        ("children", "i2"),
        ("tried", "i2"),
        ("move", "i2"),
        ("winner", "i1"),  # the proven winner
        ("player", "i1"),  # who made `move`
    ],
    align=True,
)
Tree = NDArray[Any]


class Node(Protocol):
    """One NODE record."""

    mean: float
    bonus: float
    total: float
    visits: int
    first_child: int
    children: int
    tried: int
    move: int
    winner: int
    player: int


def new_trees(count: int, nodes: int) -> Tree:
    """A bare root in each row, with room for so many more nodes. Unused room takes no memory."""
    trees = np.empty((count, min(nodes, MAX_NODES) + ROOT + 1), NODE)
    trees[:, : ROOT + 1] = 0
    trees["first_child"][:, 0], trees["winner"][:, ROOT] = ROOT + 1, UNPROVEN
    return trees


def new_tree(nodes: int) -> Tree:
    tree: Tree = new_trees(1, nodes)[0]
    return tree


def nodes_used(tree: Tree) -> int:
    return int(tree["first_child"][0])


def children_of_root(tree: Tree) -> Tree:
    first = tree["first_child"][ROOT]
    return tree[first : first + tree["children"][ROOT]]


@inline
def expand(geo: Geometry, pos: Position, tree: Tree, node: Node) -> None:
    """Give the node a child for each move, unless the tree is full. A kill proves the node."""
    moves = legal_moves(geo, pos)
    kills = killing_moves(geo, pos, moves)
    if kills:
        moves, node.winner = kills, mover(pos)
    index = tree[0].first_child
    if index + len(moves) > len(tree):
        return
    node.first_child, node.children = index, len(moves)
    for move in moves:
        child = tree[index]
        child.mean = child.bonus = child.total = 0.0
        child.visits = child.first_child = child.children = child.tried = 0
        child.move, child.winner, child.player = move, node.winner, mover(pos)
        index += 1
    tree[0].first_child = index


@inline
def best_child(tree: Tree, node: Node, scale: float) -> int:
    """The child with the highest `mean + scale * bonus`."""
    best, best_score = int(node.first_child), -np.inf
    for index in range(node.first_child, node.first_child + node.children):
        child = tree[np.uint64(index)]
        score = child.mean + scale * child.bonus
        best, best_score = (index if score > best_score else best), max(score, best_score)
    return best


@inline
def pass_proof_up(tree: Tree, parent: Node, node: Node) -> None:
    """Draw what follows from the proof of `node`."""
    if node.winner == node.player:
        parent.winner = node.winner
    else:
        node.mean = -np.inf
        if tree[best_child(tree, parent, 0.0)].winner == node.winner:
            parent.winner = node.winner  # even its best move loses


@inline
def back_up(tree: Tree, trail: Any, depth: int, first_player_result: float) -> None:
    """Add a result to the nodes `trail[0]` (the root) to `trail[depth]`, and pass proofs up."""
    for level in range(depth, -1, -1):
        node = tree[trail[level]]
        node.visits += 1
        node.total += first_player_result if node.player == 0 else 1 - first_player_result
        node.mean = node.total / node.visits
        if node.winner != UNPROVEN and level > 0:
            pass_proof_up(tree, tree[trail[level - 1]], node)
