"""Choosing a move by PUCT on the way down, and renewing values and proofs on the way up."""

import math

import numpy as np

from nocross.search.guided.tree import NONE, UNPROVEN, Node, Tree, edge_at, node_at
from nocross.support.atomic import acquire
from nocross.support.jit import inline, subroutine

EXPLORATION = 0.8
UNVISITED_PENALTY = 0.15  # how much worse than its parent an unvisited move is taken to be
VIRTUAL_LOSS = 0.3  # steers simulations that are under way together apart
NEXT_EDGE = -1
BLUNDER_PLIES = 2


@inline
def movers_chance(node: Node) -> float:
    return node.chance if node.mover == node.player else 1 - node.chance


@inline
def puct_child(tree: Tree, node: Node) -> int:
    """The open child with the best score, NEXT_EDGE for an untried move, or NONE for neither."""
    open_prior = max(node.open_prior, 1e-9)
    unvisited = movers_chance(node) - UNVISITED_PENALTY * math.sqrt(node.tried_prior / open_prior)
    scale = EXPLORATION * math.sqrt(node.open_visits + node.waiting) / open_prior
    best, best_score = NONE, -np.inf
    if acquire(node, "edges") > 0:
        best, best_score = NEXT_EDGE, unvisited + scale * edge_at(tree, node.first_edge).prior
    index = acquire(node, "first_child")
    while index != NONE:
        child = node_at(tree, index)
        count = child.visits + child.waiting
        score = (child.chance if child.visits > 0 else unvisited) + scale * child.prior / (
            1 + count
        )
        if child.waiting > 0:
            score -= VIRTUAL_LOSS * child.waiting / count
        if child.proof == UNPROVEN and score > best_score:
            best, best_score = index, score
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
    """Work out the node's chance and proof from the network's value and its children.

    Refuted moves are left out of the mean: nobody would play them, so they say nothing.
    """
    visits = open_visits = int(node.own_visits)
    total, refuted_prior, tried_prior = node.value * visits, 0.0, 0.0
    is_open, quickest_win, slowest_loss = acquire(node, "edges") > 0, 0, BLUNDER_PLIES
    index = acquire(node, "first_child")
    while index != NONE:
        child = node_at(tree, index)
        count, proof = int(child.visits), int(child.proof)
        if proof == UNPROVEN:
            is_open = True
            if count > 0:
                total, open_visits = total + child.chance * count, open_visits + count
                tried_prior += child.prior
        elif proof < 0:
            refuted_prior, slowest_loss = refuted_prior + child.prior, max(slowest_loss, -proof)
        elif quickest_win == 0 or proof < quickest_win:
            quickest_win = proof
        visits, index = visits + count, child.sibling
    chance, moves_again = total / open_visits, node.mover == node.player
    node.chance = chance if moves_again else 1 - chance
    node.open_prior, node.tried_prior = max(1 - refuted_prior, tried_prior), tried_prior
    node.visits, node.open_visits = visits, open_visits
    if quickest_win > 0 or not is_open:
        plies = quickest_win + 1 if quickest_win > 0 else -slowest_loss - 1
        node.proof = plies if moves_again else -plies
