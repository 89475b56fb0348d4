"""Gumbel root selection (Danihelka et al., 2022): sequential halving on a noisy shortlist.

Each of the root's moves scores its logit, its Gumbel noise and what the search has found out about
it. The simulations go evenly to a shortlist of the highest scores, which halves as they run out.
"""

import math
from typing import Any

import numpy as np

from nocross.game.bitboard import scratch
from nocross.search.guided.puct import movers_chance
from nocross.search.guided.tree import NONE, ROOT, UNPROVEN, Tree, node_at
from nocross.support.jit import inline

RESULT_SCALE = 16.0  # the logits that the step from a sure loss to a sure win is worth
MOST_CANDIDATES = 16
_SIMULATIONS_PER_CANDIDATE = 3  # the fewest, of the whole budget


@inline
def improvement(visits: int, chance: float, root_chance: float) -> float:
    """Return what the search adds to a move's logit."""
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
def gumbel_child(tree: Tree, noisy_logits: Any, done: int, simulations: int) -> int:
    """Return the least visited child on the shortlist, after `done` of so many simulations."""
    length = _shortlist_length(done, simulations)
    shortlist = scratch(0, MOST_CANDIDATES)
    _fill_shortlist(tree, noisy_logits, shortlist, length)
    best: int = shortlist[0]
    for rank in range(1, length):
        rival = shortlist[rank]
        if rival != NONE and node_at(tree, rival).visits < node_at(tree, best).visits:
            best = rival
    return best


@inline
def _shortlist_length(done: int, simulations: int) -> int:
    """Return a length that halves down to two, where each gets an equal share of the budget."""
    longest = min(MOST_CANDIDATES, simulations // _SIMULATIONS_PER_CANDIDATE)
    rounds = 1
    while 1 << (rounds + 1) <= longest:
        rounds += 1
    rounds_done = done * rounds // simulations
    return 1 << (rounds - rounds_done)


@inline
def _fill_shortlist(tree: Tree, noisy_logits: Any, shortlist: Any, length: int) -> None:
    """Write the root's best open children in order. NONE fills any places that are left."""
    root = node_at(tree, ROOT)
    root_chance = movers_chance(root)
    scores = scratch(0.0, MOST_CANDIDATES)
    for rank in range(length):
        scores[rank] = -np.inf
        shortlist[rank] = NONE

    index = root.first_child
    while index != NONE:
        child = node_at(tree, index)
        score = noisy_logits[child.move] + improvement(child.visits, child.chance, root_chance)
        if child.proof == UNPROVEN and score > scores[length - 1]:
            # It takes its place, and whichever had that place goes on down the list.
            entry = index
            for rank in range(length):
                if score > scores[rank]:
                    scores[rank], score = score, scores[rank]
                    shortlist[rank], entry = entry, shortlist[rank]
        index = child.sibling
