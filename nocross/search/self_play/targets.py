"""From a finished search to a move and the targets to learn from."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.search.guided.gumbel import improvement
from nocross.search.guided.tree import UNPROVEN, Records
from nocross.support.jit import inline


@inline
def read_search(
    moves: Records, root_chance: float, gumbel: bool, jitter: Any, policy: NDArray[np.float32]
) -> tuple[int, float]:
    """Write the policy target, and return the move to play and the search's Q, from -1 to 1.

    `moves` is the root's summary. `jitter` is Gumbel noise times the temperature, by action.
    """
    best, wins, visited = moves[0], 0, 0
    for entry in moves:
        best = entry if entry.rank > best.rank else best
        wins += entry.proof > 0
        visited += entry.proof == UNPROVEN and entry.visits > 0
    for action in range(len(policy)):
        policy[action] = 0.0
    if best.proof != UNPROVEN:
        for entry in moves:
            policy[entry.move] = 1 / wins if entry.proof > 0 else 0.0
        return best.move, 1.0 if wins else -1.0
    total = tried = chance = 0.0
    move, highest = best.move, -np.inf
    for entry in moves:
        if entry.proof != UNPROVEN:
            continue
        weight = float(entry.visits)
        if gumbel or not visited:
            weight = entry.prior * math.exp(improvement(entry.visits, entry.chance, root_chance))
        policy[entry.move], total = weight, total + weight
        if entry.visits > 0 or not visited:  # else every move that was tried is refuted
            tried, chance = tried + weight, chance + weight * entry.chance
            score = math.log(weight) + jitter[entry.move]
            if score > highest:
                move, highest = entry.move, score
    for entry in moves:
        policy[entry.move] /= total
    return move, 2 * chance / tried - 1


def value_targets(movers: Sequence[int], qs: Sequence[float], value_lambda: float) -> list[float]:
    """λ-returns: each position's Q blended with the later ones, and at last with the result."""
    for_player_0, targets = 1.0 - 2 * movers[-1], []
    for mover, q in zip(reversed(movers), reversed(qs), strict=True):
        sign = 1 - 2 * mover
        # A proof is exact, whatever was played afterwards.
        later = value_lambda if abs(q) < 1 else 0.0
        for_player_0 = later * for_player_0 + (1 - later) * sign * q
        targets.append(sign * for_player_0)
    return targets[::-1]
