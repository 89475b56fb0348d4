"""Gumbel root selection (Danihelka et al., 2022): sequential halving on a noisy shortlist."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import scratch
from nocross.search.guided.puct import movers_value
from nocross.search.tree import ROOT, UNPROVEN, Tree
from nocross.support.jit import inline, kernel

RESULT_SCALE = 16.0  # the logits that the step from a sure loss to a sure win is worth
MOST_CANDIDATES = 16


def improved_logits(tree: Tree) -> NDArray[np.float64]:
    """The root's policy as the search has improved it, a logit a child; -inf where refuted."""
    logits = np.full(tree["children"][ROOT], -np.inf)
    _write_improved_logits(tree, logits)
    return logits


@kernel
def _write_improved_logits(tree: Tree, logits: NDArray[np.float64]) -> None:
    first, root_value = tree[ROOT].first_child, movers_value(tree, tree[ROOT])
    for offset in range(len(logits)):
        if tree[first + offset].winner == UNPROVEN:
            logits[offset] = _improved_logit(tree, first + offset, root_value)


@inline
def _improved_logit(tree: Tree, index: int, root_value: float) -> float:
    child = tree[index]
    result = child.mean if child.visits > 0 else root_value
    return float(math.log(child.bonus) + RESULT_SCALE * (result - root_value))


@inline
def _candidates(done: int, simulations: int) -> int:
    """The shortlist halves down to two, and each length gets an equal share of the budget."""
    rounds = 1
    while 2 << rounds <= min(MOST_CANDIDATES, simulations // 3):
        rounds += 1
    return 1 << (rounds - done * rounds // simulations)


@inline
def gumbel_child(tree: Tree, noise: Any, done: int, simulations: int) -> int:
    """The least visited move on the shortlist. A refuted move gives its place to the next."""
    root = tree[ROOT]
    root_value, length = movers_value(tree, root), _candidates(done, simulations)
    scores, shortlist = scratch(0.0, MOST_CANDIDATES), scratch(0, MOST_CANDIDATES)
    for rank in range(length):
        scores[rank], shortlist[rank] = -np.inf, 0
    for index in range(root.first_child, root.first_child + root.children):
        if tree[index].winner != UNPROVEN:
            continue
        score, entry = noise[tree[index].move] + _improved_logit(tree, index, root_value), index
        for rank in range(length):
            if score > scores[rank]:
                scores[rank], score = score, scores[rank]
                shortlist[rank], entry = entry, shortlist[rank]
    best: int = shortlist[0]
    for rank in range(1, length):
        if shortlist[rank] and tree[shortlist[rank]].visits < tree[best].visits:
            best = shortlist[rank]
    return best
