"""Choosing a move by PUCT on the way down, and renewing values and proofs on the way up.

A move's score is its chance, plus a bonus that grows with its prior and shrinks with its visits:

    chance + EXPLORATION * sqrt(the parent's visits) * prior / (1 + visits)

A move with no visit has its parent's chance. Refuted moves count for nothing, so their visits are
left out, and their priors are shared among the others.
"""

import math

import numpy as np

from nocross.search.guided.short_wins import BLUNDER_PLIES
from nocross.search.guided.tree import NONE, UNPROVEN, Node, Tree, edge_at, node_at
from nocross.support.atomic import acquire
from nocross.support.jit import inline, subroutine

EXPLORATION = 0.6
DISTRESS = 0.5  # the share of its chance that a side loses when all its likely moves are refuted
VIRTUAL_LOSS = 0.3  # steers simulations that are under way together apart
NEXT_EDGE = -1
_MOST_REFUTED_PRIOR = 1 - 1e-6  # so that the rest can be divided by


@inline
def movers_chance(node: Node) -> float:
    """Return the node's chance for the player who is to move there."""
    return node.chance if node.mover == node.player else 1 - node.chance


@inline
def puct_child(tree: Tree, node: Node) -> int:
    """Return the open child with the best score, NEXT_EDGE for an untried move, or else NONE."""
    unvisited_chance = movers_chance(node)
    scale = EXPLORATION * math.sqrt(node.open_visits + node.waiting) / node.open_prior
    best = NONE
    best_score = -np.inf
    if acquire(node, "edges") > 0:
        best = NEXT_EDGE
        best_score = unvisited_chance + scale * edge_at(tree, node.first_edge).prior

    index = acquire(node, "first_child")
    while index != NONE:
        child = node_at(tree, index)
        begun = child.visits + child.waiting
        chance = child.chance if child.visits > 0 else unvisited_chance
        score = chance + scale * child.prior / (1 + begun)
        if child.waiting > 0:
            score -= VIRTUAL_LOSS * child.waiting / begun
        if child.proof == UNPROVEN and score > best_score:
            best = index
            best_score = score
        index = child.sibling
    return best


@inline
def add_value(node: Node, chance: float) -> None:
    """Count a visit that ends at this node, with the mover's chance."""
    earlier = node.value * node.own_visits if node.own_visits > 0 else 0.0
    node.own_visits += 1
    node.value = (earlier + chance) / node.own_visits


@subroutine
def renew(tree: Tree, node: Node) -> None:
    """Work out the node's visits, chance and proof from the network's value and its children.

    Refuted moves are left out of the mean: nobody would play them. But a side whose likeliest
    moves are refuted is in trouble, and the search should look there.
    """
    visits = int(node.own_visits)
    open_visits = visits
    chance_sum = node.value * visits  # the mover's, over the open visits
    refuted_prior = 0.0
    has_open_move = acquire(node, "edges") > 0
    quickest_win = UNPROVEN
    slowest_loss = BLUNDER_PLIES  # blunders have no children

    index = acquire(node, "first_child")
    while index != NONE:
        child = node_at(tree, index)
        # Another thread may change these two, so they are read once.
        child_visits = int(child.visits)
        proof = int(child.proof)
        if proof == UNPROVEN:
            has_open_move = True
            if child_visits > 0:
                chance_sum += child.chance * child_visits
                open_visits += child_visits
        elif proof < 0:
            refuted_prior += child.prior
            slowest_loss = max(slowest_loss, -proof)
        elif quickest_win == UNPROVEN or proof < quickest_win:
            quickest_win = proof
        visits += child_visits
        index = child.sibling

    # So far all is for the mover, but a node keeps it for the player who moved before.
    moves_again = node.mover == node.player
    refuted_prior = min(refuted_prior, _MOST_REFUTED_PRIOR)
    chance = chance_sum / open_visits * (1 - DISTRESS * refuted_prior * refuted_prior)
    node.chance = chance if moves_again else 1 - chance
    node.open_prior = 1 - refuted_prior
    node.visits = visits
    node.open_visits = open_visits
    has_win = quickest_win != UNPROVEN
    if has_win or not has_open_move:
        plies = quickest_win + 1 if has_win else -(slowest_loss + 1)
        node.proof = plies if moves_again else -plies
