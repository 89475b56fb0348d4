"""The `uct` baseline: UCB1 with uniform playouts, in one flat array of nodes, with proofs.

A leaf gets a playout on its first visit, and is expanded on its second.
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
from nocross.search.limit import Clock, Limit
from nocross.support.jit import inline, kernel

EXPLORATION = 0.7
MAX_SIMULATIONS = 2**24  # float32 totals are exact up to here
MAX_NODES = 2**24
UNPROVEN = -1
ROOT = 1  # node 0 is no node: its `first_child` counts the nodes in use
_ROUND = 1000  # the most simulations between looks at the clock and at Ctrl-C
_TRAIL = MAX_POINTS + 1

NODE = np.dtype(
    [
        ("mean", "f4"),  # for `player`, from 0 to 1; -inf once the move is proven to lose
        ("bonus", "f4"),  # 1 / sqrt(visits)
        ("total", "f4"),
        ("visits", "i4"),
        ("first_child", "i4"),  # the children lie side by side
        ("children", "i2"),
        ("tried", "i2"),  # so many of the first children have been visited
        ("move", "i2"),
        ("winner", "i1"),  # the proven winner
        ("player", "i1"),  # who made `move`
    ],
    align=True,
)
Tree = NDArray[Any]


def search(game: Game, rng: RandomState, limit: Limit) -> Tree:
    """The tree when the limit is reached, or the root is proven."""
    simulations = min(limit.simulations or MAX_SIMULATIONS, MAX_SIMULATIONS)
    # Unused room takes no memory.
    tree = np.empty(min(simulations * game.rules.points, MAX_NODES) + ROOT + 1, NODE)
    tree[: ROOT + 1] = 0
    tree["first_child"][0], tree["winner"][ROOT] = ROOT + 1, UNPROVEN
    geo, positions = compiled(game)
    _simulate(geo, positions, tree, 0, rng)  # compiles or loads it before the clock starts
    clock, done = Clock(replace(limit, simulations=simulations)), 0
    while count := clock.next_round(done, _ROUND):  # their sizes have no bearing on the tree
        done += count
        if _simulate(geo, positions, tree, count, rng) or clock.is_up:
            break
    return tree


def children_of_root(tree: Tree) -> Tree:
    first = tree["first_child"][ROOT]
    return tree[first : first + tree["children"][ROOT]]


@inline
def _expand(geo: Geometry, pos: Position, tree: Tree, node: Any) -> None:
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
def _best_child(tree: Tree, node: Any, scale: float) -> int:
    """The child with the highest `mean + scale * bonus`."""
    best, best_score = int(node.first_child), -np.inf
    for index in range(node.first_child, node.first_child + node.children):
        child = tree[np.uint64(index)]
        score = child.mean + scale * child.bonus
        best, best_score = (index if score > best_score else best), max(score, best_score)
    return best


@inline
def _next_child(tree: Tree, node: Any, rng: RandomState) -> int:
    """Each child once, in random order, and then by UCB1."""
    if node.tried == node.children:
        return _best_child(tree, node, EXPLORATION * math.sqrt(math.log(node.visits)))
    index = int(node.first_child + node.tried)
    child, other = tree[index], tree[index + random_below(rng, node.children - node.tried)]
    child.move, other.move = other.move, child.move
    node.tried += 1
    return index


@inline
def _back_up(tree: Tree, trail: Any, depth: int, winner: int) -> None:
    """Add a result to the nodes `trail[0]` (the root) to `trail[depth]`, and pass proofs up."""
    for level in range(depth, -1, -1):
        node = tree[trail[level]]
        node.visits += 1
        node.total += node.player == winner
        node.mean, node.bonus = node.total / node.visits, 1 / np.sqrt(np.float32(node.visits))
        if node.winner != UNPROVEN and level > 0:
            parent = tree[trail[level - 1]]
            if node.winner == node.player:
                parent.winner = node.winner
            else:
                node.mean = -np.inf
                if tree[_best_child(tree, parent, 0.0)].winner == node.winner:
                    parent.winner = node.winner  # even its best move loses


@kernel
def _simulate(
    geo: Geometry, positions: Positions, tree: Tree, count: int, rng: RandomState
) -> bool:
    pos: Position = positions[0]
    root_length, trail = pos.length, scratch(0, _TRAIL)
    trail[0] = ROOT
    for _ in range(count):
        node, depth = tree[ROOT], 0
        while depth == 0 or node.visits > 0:
            if node.children == 0:
                _expand(geo, pos, tree, node)
                if node.children == 0 or node.winner != UNPROVEN:
                    break
            depth += 1
            trail[depth] = _next_child(tree, node, rng)
            node = tree[trail[depth]]
            push(pos, node.move)
        winner = random_playout(geo, pos, rng) if node.winner == UNPROVEN else node.winner
        _back_up(tree, trail, depth, winner)
        pos.length = root_length
        if tree[ROOT].winner != UNPROVEN:
            return True
    return False
