"""Turning a finished search into the move to play and the targets to learn from.

The policy target is a share for each move. Where the search has proven the position, the winning
moves share it equally, and a lost position has none. Otherwise each move that is not proven to lose
gets a weight: its visits after a PUCT search, or after a Gumbel search its prior, raised or lowered
by how its value compares with the position's. The position's Q is the mean value of the visited
moves under those weights. The move to play is the one whose log weight plus noise is the highest,
and so the noise's scale is the temperature.

The value target comes only once the game has ended, since it blends each Q with those after it.
"""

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

    Args:
        moves: The search's summary of each legal move.
        root_chance: The mover's chance to win, from 0 to 1.
        gumbel: Whether it was a Gumbel search.
        jitter: Gumbel noise times the temperature, by action.
        policy: Where the target is written, by action.
    """
    for action in range(len(policy)):
        policy[action] = 0.0
    best = moves[0]
    for entry in moves:
        if entry.rank > best.rank:
            best = entry
    if best.proof != UNPROVEN:
        return best.move, _share_among_wins(moves, policy)

    has_visits = _has_unproven_visits(moves)
    total_weight = 0.0
    playable_weight = 0.0
    weighted_chance = 0.0
    move = best.move
    highest_score = -np.inf
    for entry in moves:
        if entry.proof != UNPROVEN:
            continue
        if gumbel or not has_visits:
            weight = entry.prior * math.exp(improvement(entry.visits, entry.chance, root_chance))
        else:
            weight = float(entry.visits)
        policy[entry.move] = weight
        total_weight += weight
        # An untried move is played only if every move that was tried is refuted.
        if entry.visits > 0 or not has_visits:
            playable_weight += weight
            weighted_chance += weight * entry.chance
            score = math.log(weight) + jitter[entry.move]
            if score > highest_score:
                move = entry.move
                highest_score = score
    for entry in moves:
        policy[entry.move] /= total_weight
    return move, 2 * weighted_chance / playable_weight - 1


@inline
def _share_among_wins(moves: Records, policy: NDArray[np.float32]) -> float:
    """Write the target of a proven position, and return its value: 1 if won, and -1 if lost."""
    wins = 0
    for entry in moves:
        if entry.proof > 0:
            wins += 1
    for entry in moves:
        if entry.proof > 0:
            policy[entry.move] = 1 / wins
    return 1.0 if wins else -1.0


@inline
def _has_unproven_visits(moves: Records) -> bool:
    """Tell whether the search has tried a move that it has not gone on to prove."""
    found = False
    for entry in moves:
        if entry.proof == UNPROVEN and entry.visits > 0:
            found = True
    return found


def value_targets(movers: Sequence[int], qs: Sequence[float], value_lambda: float) -> list[float]:
    """Return the value target of each searched position of a game, for the player to move.

    These are λ-returns. Going back from the result, each target is `value_lambda` parts of the next
    position's target, and the rest is the position's own Q.

    Args:
        movers: The player to move in each position. The last one won the game.
        qs: What the search found each position to be worth to that player, from -1 to 1.
        value_lambda: The weight of what came later.
    """
    for_player_0 = _sign_of(movers[-1])
    targets = []
    for mover, q in zip(reversed(movers), reversed(qs), strict=True):
        sign = _sign_of(mover)
        # A proof is exact, whatever was played afterwards.
        later_weight = value_lambda if abs(q) < 1 else 0.0
        for_player_0 = later_weight * for_player_0 + (1 - later_weight) * sign * q
        targets.append(sign * for_player_0)
    targets.reverse()
    return targets


def _sign_of(player: int) -> float:
    """Return the factor that turns this player's value into player 0's, and back."""
    return 1.0 if player == 0 else -1.0
