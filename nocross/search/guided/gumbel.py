"""Gumbel root selection (Danihelka et al., 2022): sequential halving on a noisy shortlist."""

import math
from typing import Any

import numpy as np

from nocross.game.bitboard import scratch
from nocross.search.guided.puct import movers_chance
from nocross.search.guided.tree import NONE, ROOT, UNPROVEN, Tree, node_at
from nocross.support.jit import inline

RESULT_SCALE = 16.0  # the logits that the step from a sure loss to a sure win is worth
MOST_CANDIDATES = 16


@inline
def improvement(visits: int, chance: float, root_chance: float) -> float:
    """What the search adds to a move's logit."""
    return RESULT_SCALE * (chance - root_chance) if visits > 0 else 0.0


@inline
def add_log_priors(tree: Tree, noise: Any) -> None:
    """Turn Gumbel noise for each action into the noisy logits that `gumbel_child` reads."""
    index = node_at(tree, ROOT).first_child
    while index != NONE:
        child = node_at(tree, index)
        noise[child.move] += math.log(child.prior)
        index = child.sibling


@inline
def _candidates(done: int, simulations: int) -> int:
    """The shortlist halves down to two, and each length gets an equal share of the budget."""
    rounds = 1
    while 2 << rounds <= min(MOST_CANDIDATES, simulations // 3):
        rounds += 1
    return 1 << (rounds - done * rounds // simulations)


@inline
def gumbel_child(tree: Tree, noisy_logits: Any, done: int, simulations: int) -> int:
    """The least visited move on the shortlist. A refuted move gives its place to the next."""
    root = node_at(tree, ROOT)
    root_chance, length = movers_chance(root), _candidates(done, simulations)
    scores, shortlist = scratch(0.0, MOST_CANDIDATES), scratch(0, MOST_CANDIDATES)
    for rank in range(length):
        scores[rank], shortlist[rank] = -np.inf, NONE
    index = root.first_child
    while index != NONE:
        child, entry = node_at(tree, index), index
        score = noisy_logits[child.move] + improvement(child.visits, child.chance, root_chance)
        if child.proof == UNPROVEN and score > scores[length - 1]:
            for rank in range(length):
                if score > scores[rank]:
                    scores[rank], score = score, scores[rank]
                    shortlist[rank], entry = entry, shortlist[rank]
        index = child.sibling
    best: int = shortlist[0]
    for rank in range(1, length):
        if shortlist[rank] and node_at(tree, shortlist[rank]).visits < node_at(tree, best).visits:
            best = shortlist[rank]
    return best
