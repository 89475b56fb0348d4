"""One network-guided simulation on the shared tree: descent, exact tactics and back-up.

Here a node's `bonus` is its prior, `total` the network's value for the player to move there, and
`tried` the number of leaves below it that wait for the network.
"""

import math
from typing import Any

import numpy as np

from nocross.game.engine import Position, legal_moves, mover, pop, push
from nocross.game.geometry import Geometry
from nocross.game.tactics import killing_moves
from nocross.search.lookahead import forced_within
from nocross.search.tree import UNPROVEN, Node, Tree, expand, pass_proof_up
from nocross.support.jit import inline

EXPLORATION = 0.8
UNVISITED_PENALTY = 0.15  # how much worse than its parent an unvisited move is taken to be
VIRTUAL_LOSS = 0.3  # steers the leaves of one batch apart
_LEAST_PRIOR = 1e-6
_FEW_REPLIES = 12  # a win that leaves more is rare, and is proven at the move's first visit


@inline
def expand_with_tactics(geo: Geometry, pos: Position, tree: Tree, node: Node) -> None:
    """Expand the node, and prove each move that loses in two plies or wins in three."""
    expand(geo, pos, tree, node)
    if node.winner != UNPROVEN or pos.length == 0:
        return
    me, losses = mover(pos), 0
    for index in range(node.first_child, node.first_child + node.children):
        child = tree[index]
        push(pos, child.move)
        replies = legal_moves(geo, pos)
        if killing_moves(geo, pos, replies):
            child.winner, child.mean, losses = 1 - me, -np.inf, losses + 1
        elif len(replies) <= _FEW_REPLIES and forced_within(geo, pos, 2):
            child.winner = node.winner = me
        pop(pos)
    if losses == node.children:
        node.winner = 1 - me


@inline
def set_priors(tree: Tree, node: Node, logits: Any) -> None:
    """The softmax of the logits over the moves that are not refuted."""
    first, end = node.first_child, node.first_child + node.children
    highest, total = -np.inf, 0.0
    for index in range(first, end):
        if tree[index].winner == UNPROVEN:
            highest = max(highest, logits[tree[index].move])
    for index in range(first, end):
        child = tree[index]
        if child.winner == UNPROVEN:
            child.bonus = max(math.exp(logits[child.move] - highest), _LEAST_PRIOR)
            total += child.bonus
    for index in range(first, end):
        tree[index].bonus /= total


@inline
def movers_value(tree: Tree, node: Node) -> float:
    """The mean of the network's value and the open moves' results, weighted by their visits.

    Refuted moves are left out: nobody would play them, so they say nothing about the position.
    """
    total, visits = float(node.total), 1
    for index in range(node.first_child, node.first_child + node.children):
        child = tree[index]
        if child.winner == UNPROVEN:
            total, visits = total + child.mean * child.visits, visits + child.visits
    return total / visits


@inline
def puct_child(tree: Tree, node: Node, noise: Any, noise_share: float) -> int:
    """The open move with the best PUCT score. `noise` has a weight for each action."""
    first, end = node.first_child, node.first_child + node.children
    priors = explored = noises = 0.0
    visits = 1
    for index in range(first, end):
        child = tree[index]
        if child.winner == UNPROVEN:
            priors, visits = priors + child.bonus, visits + child.visits + child.tried
            explored += child.bonus if child.visits > 0 else 0.0
            noises += noise[child.move]
    unvisited = movers_value(tree, node) - UNVISITED_PENALTY * math.sqrt(explored / priors)
    scale = EXPLORATION * math.sqrt(visits)
    prior_scale, noise_scale = (1 - noise_share) / priors, noise_share / max(noises, 1e-30)
    best, best_score = int(first), -np.inf
    for index in range(first, end):
        child = tree[index]
        if child.winner != UNPROVEN:
            continue
        count = child.visits + child.tried
        result = child.mean if child.visits > 0 else unvisited
        result -= VIRTUAL_LOSS * child.tried / max(count, 1)
        prior = prior_scale * child.bonus + noise_scale * noise[child.move]
        score = result + scale * prior / (1 + count)
        if score > best_score:
            best, best_score = index, score
    return best


@inline
def back_up_values(tree: Tree, trail: Any, depth: int) -> None:
    """Count a visit from `trail[depth]` up to the root, and renew each value and proof."""
    for level in range(depth, -1, -1):
        node = tree[trail[level]]
        node.visits += 1
        if node.winner == UNPROVEN:
            value = movers_value(tree, node)
            moves_again = tree[node.first_child].player == node.player
            node.mean = value if moves_again else 1 - value
        elif level > 0:
            pass_proof_up(tree, tree[trail[level - 1]], node)
