"""UCB1 with uniform playouts on the shared tree.

A leaf gets a playout on its first visit, and is expanded on its second. The children of a node
before the index `tried` have been visited.
"""

import math
from dataclasses import replace

import numpy as np

from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position, Positions, push
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry
from nocross.game.sampling import RandomState, play_out, random_below
from nocross.search.limit import Clock, Limit
from nocross.search.tree import (
    MAX_NODES,
    ROOT,
    UNPROVEN,
    Node,
    Tree,
    back_up,
    best_child,
    expand,
    new_tree,
)
from nocross.support.jit import inline, kernel

EXPLORATION = 0.7
MAX_SIMULATIONS = 2**24  # float32 totals are exact up to here
_ROUND = 1000  # the most simulations between looks at the clock and at Ctrl-C
_TRAIL = MAX_POINTS + 1


def search(game: Game, rng: RandomState, limit: Limit) -> Tree:
    """The tree when the limit is reached, or the root is proven."""
    simulations = min(limit.simulations or MAX_SIMULATIONS, MAX_SIMULATIONS)
    tree = new_tree(min(simulations * game.rules.points, MAX_NODES))
    geo, positions = compiled(game)
    _simulate(geo, positions, tree, 0, rng)  # compiles or loads it before the clock starts
    clock, done = Clock(replace(limit, simulations=simulations)), 0
    while count := clock.next_round(done, _ROUND):  # their sizes have no bearing on the tree
        done += count
        if _simulate(geo, positions, tree, count, rng) or clock.is_up:
            break
    return tree


@inline
def _next_child(tree: Tree, node: Node, rng: RandomState) -> int:
    """Each child once, in random order, and then by UCB1."""
    if node.tried == node.children:
        return best_child(tree, node, EXPLORATION * math.sqrt(math.log(node.visits)))
    index = int(node.first_child + node.tried)
    child, other = tree[index], tree[index + random_below(rng, node.children - node.tried)]
    child.move, other.move = other.move, child.move
    node.tried += 1
    return index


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
                expand(geo, pos, tree, node)
                if node.children == 0 or node.winner != UNPROVEN:
                    break
            depth += 1
            trail[depth] = _next_child(tree, node, rng)
            node = tree[trail[depth]]
            push(pos, node.move)
        winner = play_out(geo, pos, rng) if node.winner == UNPROVEN else node.winner
        back_up(tree, trail, depth, 1.0 - winner)
        for level in range(depth + 1):
            tree[trail[level]].bonus = 1 / np.sqrt(np.float32(tree[trail[level]].visits))
        pos.length = root_length
        if tree[ROOT].winner != UNPROVEN:
            return True
    return False
