"""From a finished search to a move and the targets to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nocross.search.guided.gumbel import improved_logits
from nocross.search.tree import ROOT, UNPROVEN, Tree, children_of_root
from nocross.train.settings import TrainConfig


@dataclass(frozen=True)
class SearchedMove:
    mover: int
    move: int
    policy: NDArray[np.float64]  # over all actions
    value: float  # the search's Q, from -1 to 1, for the mover


def temperature_at(ply: int, config: TrainConfig) -> float:
    """It falls in a straight line. By default that takes n plies, as games grow with the board."""
    share = min(ply / (config.temperature_plies or config.n), 1.0)
    return config.temperature + (config.final_temperature - config.temperature) * share


def read_search(tree: Tree, gumbel: bool, jitter: NDArray[np.float64]) -> SearchedMove:
    """`jitter` is Gumbel noise times the temperature, for each action."""
    children = children_of_root(tree)
    moves, mover = children["move"], int(children["player"][0])
    wins, open_ = children["winner"] == mover, children["winner"] == UNPROVEN
    policy = np.zeros(len(jitter))
    if wins.any():
        policy[moves[wins]] = 1 / wins.sum()
        return SearchedMove(mover, int(moves[wins][jitter[moves[wins]].argmax()]), policy, 1.0)
    if not open_.any():
        return SearchedMove(mover, int(moves[children["visits"].argmax()]), policy, -1.0)
    visited = open_ & (children["visits"] > 0)
    if gumbel or not visited.any():
        logits = improved_logits(tree)
        weights = np.exp(logits - logits.max())
    else:
        weights = children["visits"] * visited
    policy[moves] = weights / weights.sum()
    if visited.any():
        eligible, result = visited, np.average(children["mean"][visited], weights=weights[visited])
    else:  # every move that was tried is refuted
        eligible, result = open_, tree["total"][ROOT]
    scores = np.log(weights[eligible]) + jitter[moves[eligible]]
    return SearchedMove(mover, int(moves[eligible][scores.argmax()]), policy, 2 * float(result) - 1)


def value_targets(
    verdicts: Sequence[SearchedMove], winner: int, value_lambda: float
) -> list[float]:
    """λ-returns: each position's Q blended with the later ones, and at last with the result."""
    for_player_0, targets = 1.0 - 2 * winner, []
    for verdict in reversed(verdicts):
        sign = 1 - 2 * verdict.mover
        # A proof is exact, whatever was played afterwards.
        later = value_lambda if abs(verdict.value) < 1 else 0.0
        for_player_0 = later * for_player_0 + (1 - later) * sign * verdict.value
        targets.append(sign * for_player_0)
    return targets[::-1]
