"""Choosing a move by PUCT on the way down, and renewing values and proofs on the way up."""

import math

import numpy as np

from nocross.search.guided.tree import NONE, UNPROVEN, Node, Tree, edge_at, node_at
from nocross.support.atomic import acquire
from nocross.support.jit import inline, subroutine

EXPLORATION = 0.6
DISTRESS = 0.5  # the share of its chance that a side loses when all its likely moves are refuted
VIRTUAL_LOSS = 0.3  # steers simulations that are under way together apart
NEXT_EDGE = -1
BLUNDER_PLIES = 2


@inline
def movers_chance(node: Node) -> float:
    return node.chance if node.mover == node.player else 1 - node.chance


@inline
def puct_child(tree: Tree, node: Node) -> int:
    """The open child with the best score, NEXT_EDGE for an untried move, or NONE for neither."""
    unvisited = movers_chance(node)
    scale = EXPLORATION * math.sqrt(node.open_visits + node.waiting) / node.open_prior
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

    Refuted moves are left out of the mean: nobody would play them. But a side whose likeliest
    moves are refuted is in trouble, and the search should look there.
    """
    visits = open_visits = int(node.own_visits)
    total, refuted_prior = node.value * visits, 0.0
    is_open, quickest_win, slowest_loss = acquire(node, "edges") > 0, 0, BLUNDER_PLIES
    index = acquire(node, "first_child")
    while index != NONE:
        child = node_at(tree, index)
        count, proof = int(child.visits), int(child.proof)
        if proof == UNPROVEN:
            is_open = True
            if count > 0:
                total, open_visits = total + child.chance * count, open_visits + count
        elif proof < 0:
            refuted_prior, slowest_loss = refuted_prior + child.prior, max(slowest_loss, -proof)
        elif quickest_win == 0 or proof < quickest_win:
            quickest_win = proof
        visits, index = visits + count, child.sibling
    refuted_prior, moves_again = min(refuted_prior, 1 - 1e-6), node.mover == node.player
    chance = total / open_visits * (1 - DISTRESS * refuted_prior * refuted_prior)
    node.chance = chance if moves_again else 1 - chance
    node.open_prior, node.visits, node.open_visits = 1 - refuted_prior, visits, open_visits
    if quickest_win > 0 or not is_open:
        plies = quickest_win + 1 if quickest_win > 0 else -slowest_loss - 1
        node.proof = plies if moves_again else -plies
