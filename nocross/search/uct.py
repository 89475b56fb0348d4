"""The `uct` baseline: UCB1 with uniform playouts, in one flat array of nodes, with proofs.

A simulation goes down the tree by UCB1 until it meets a node that was never visited. It plays a
random game from there, and adds the result to each node on its way. A node gets its children on
its second visit. A node with a kill is a proven win, and proofs pass up the tree: one winning move
proves a node, and so do moves that all lose.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position, Positions, legal_moves, mover, push
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry
from nocross.game.sampling import RandomState, random_below, random_playout
from nocross.game.tactics import killing_moves
from nocross.search.limit import Limit, Meter
from nocross.support.jit import inline, kernel

EXPLORATION = 0.7
MAX_SIMULATIONS = 2**24  # float32 totals are exact up to here
MAX_NODES = 2**24
UNPROVEN = -1
HEADER = 0  # this is no node: its `first_child` is the first index that is not in use
ROOT = 1
_ROUND = 1000  # the most simulations between looks at the time and at Ctrl-C
_LONGEST_TRAIL = MAX_POINTS + 1

NODE = np.dtype(
    [
        ("mean", "f4"),  # `total` over `visits`, or -inf once the move is proven to lose
        ("bonus", "f4"),  # 1 / sqrt(visits)
        ("total", "f4"),  # the simulations through here that `player` won
        ("visits", "i4"),  # all the simulations through here
        ("first_child", "i4"),  # the index from which the children lie side by side
        ("children", "i2"),  # how many there are, or 0 until the node is expanded
        ("tried", "i2"),  # so many of the first children have been visited
        ("move", "i2"),  # the action that leads here
        ("winner", "i1"),  # the proven winner, or UNPROVEN
        ("player", "i1"),  # who made `move`
    ],
    align=True,
)
Tree = NDArray[Any]


def search(game: Game, rng: RandomState, limit: Limit) -> Tree:
    """Search until the limit is reached or the root is proven, and return the tree."""
    simulations = min(limit.simulations or MAX_SIMULATIONS, MAX_SIMULATIONS)
    tree = _new_tree(min(simulations * game.rules.points, MAX_NODES))
    geo, positions = compiled(game)
    _simulate(geo, positions, tree, 0, rng)  # compiles or loads it before the meter starts
    meter = Meter(replace(limit, simulations=simulations))
    done = 0
    while count := meter.next_round(done, _ROUND):  # their sizes have no bearing on the tree
        done += count
        is_proven = _simulate(geo, positions, tree, count, rng)
        if is_proven or meter.is_time_up:
            break
    return tree


def children_of_root(tree: Tree) -> Tree:
    """Return the nodes of the root's moves, which are only its kills if it has any."""
    first = tree["first_child"][ROOT]
    return tree[first : first + tree["children"][ROOT]]


def _new_tree(nodes: int) -> Tree:
    """Return a bare root, with space for so many more nodes. Unused ones take no memory."""
    tree = np.empty(ROOT + 1 + nodes, NODE)
    tree[: ROOT + 1] = 0
    tree["first_child"][HEADER] = ROOT + 1
    tree["winner"][ROOT] = UNPROVEN
    return tree


@kernel
def _simulate(
    geo: Geometry, positions: Positions, tree: Tree, count: int, rng: RandomState
) -> bool:
    """Run up to `count` simulations, and return whether the root is proven."""
    pos: Position = positions[0]
    root_length = pos.length
    trail = scratch(0, _LONGEST_TRAIL)
    trail[0] = ROOT
    for _ in range(count):
        depth = _descend(geo, pos, tree, trail, rng)
        leaf = tree[trail[depth]]
        winner = random_playout(geo, pos, rng) if leaf.winner == UNPROVEN else leaf.winner
        _back_up(tree, trail, depth, winner)
        pos.length = root_length
        if tree[ROOT].winner != UNPROVEN:
            return True
    return False


@inline
def _descend(geo: Geometry, pos: Position, tree: Tree, trail: Any, rng: RandomState) -> int:
    """Play down to a new or a proven node, write the way into `trail`, and return its depth."""
    node = tree[ROOT]
    depth = 0
    while depth == 0 or node.visits > 0:
        if node.children == 0:
            _expand(geo, pos, tree, node)
            if node.children == 0 or node.winner != UNPROVEN:
                break
        depth += 1
        trail[depth] = _next_child(tree, node, rng)
        node = tree[trail[depth]]
        push(pos, node.move)
    return depth


@inline
def _expand(geo: Geometry, pos: Position, tree: Tree, node: Any) -> None:
    """Give the node a child for each move, unless the tree is full. A kill proves the node."""
    moves = legal_moves(geo, pos)
    kills = killing_moves(geo, pos, moves)
    if kills:
        moves = kills
        node.winner = mover(pos)
    index = tree[HEADER].first_child
    if index + len(moves) > len(tree):
        return
    node.first_child = index
    node.children = len(moves)
    for move in moves:
        child = tree[index]
        child.mean = child.bonus = child.total = 0.0
        child.visits = child.first_child = child.children = child.tried = 0
        child.move = move
        child.winner = node.winner
        child.player = mover(pos)
        index += 1
    tree[HEADER].first_child = index


@inline
def _next_child(tree: Tree, node: Any, rng: RandomState) -> int:
    """Return the child to visit: each one once in a random order, and after that by UCB1."""
    if node.tried == node.children:
        return _best_child(tree, node, EXPLORATION * math.sqrt(math.log(node.visits)))
    # Untried children differ only in their moves, so a swap of those is a step of a shuffle.
    index = int(node.first_child + node.tried)
    child = tree[index]
    other = tree[index + random_below(rng, node.children - node.tried)]
    child.move, other.move = other.move, child.move
    node.tried += 1
    return index


@inline
def _best_child(tree: Tree, node: Any, scale: float) -> int:
    """Return the child with the highest `mean + scale * bonus`."""
    best = int(node.first_child)
    best_score = -np.inf
    for index in range(node.first_child, node.first_child + node.children):
        child = tree[np.uint64(index)]
        score = child.mean + scale * child.bonus
        best = index if score > best_score else best  # with no branch, which would often miss
        best_score = max(score, best_score)
    return best


@inline
def _back_up(tree: Tree, trail: Any, depth: int, winner: int) -> None:
    """Add a result to the nodes from `trail[depth]` up to the root, and pass proofs up."""
    for level in range(depth, -1, -1):
        node = tree[trail[level]]
        has_won = node.player == winner
        node.visits += 1
        node.total += np.float32(has_won)
        node.mean = node.total / node.visits
        node.bonus = 1 / np.sqrt(np.float32(node.visits))
        if node.winner != UNPROVEN and level > 0:
            _pass_proof_up(tree, node, tree[trail[level - 1]])


@inline
def _pass_proof_up(tree: Tree, node: Any, parent: Any) -> None:
    """Prove the parent of a proven node if that move wins, or if even its best move loses."""
    if node.winner == node.player:
        parent.winner = node.winner
        return
    node.mean = -np.inf
    best = tree[_best_child(tree, parent, 0.0)]
    if best.winner == node.winner:
        parent.winner = node.winner
