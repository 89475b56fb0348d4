"""What a move pays, term by term."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import Board
from nocross.game.engine import Position, affordable_points
from nocross.game.geometry import Geometry
from nocross.game.rules import is_finite_number
from nocross.game.tactics import killing_moves
from nocross.support.errors import NocrossError
from nocross.support.jit import inline

TERMS = ("pressure", "blunder", "kill", "win", "illegal")
PRESSURE, BLUNDER, KILL, WIN, ILLEGAL = range(len(TERMS))
RewardTerms = NDArray[np.float64]  # one value for each of TERMS

_WEIGHTS = {
    "shaped": {"pressure": 0.9, "blunder": -3.0, "kill": 3.0, "win": 1.0},
    "sparse": {"pressure": 0.0, "blunder": 0.0, "kill": 0.0, "win": 1.0},
}

MAX_WEIGHT = 1e30  # so that rewards and their sums stay finite in a learner's float32


def term_weights(reward: str, overrides: Mapping[str, float] | None = None) -> RewardTerms:
    """The weight of each of TERMS."""
    if not isinstance(reward, str) or reward not in _WEIGHTS:
        raise NocrossError(f"reward must be 'shaped' or 'sparse', not {reward!r}")
    weights = dict(_WEIGHTS[reward])
    if overrides is not None and not isinstance(overrides, Mapping):
        raise NocrossError(f"reward_weights must be a dict, not {overrides!r}")
    if overrides and reward == "sparse":
        raise NocrossError("reward_weights needs reward='shaped'")
    for name, value in (overrides or {}).items():
        if name not in weights:
            raise NocrossError(f"unknown reward term {name!r}: the terms are {', '.join(weights)}")
        if not is_finite_number(value) or abs(float(value)) > MAX_WEIGHT:
            span = f"from {-MAX_WEIGHT:g} to {MAX_WEIGHT:g}"
            raise NocrossError(f"the weight of {name} must be a number {span}, not {value!r}")
        weights[name] = float(value)
    # A forfeit must never beat playing on, where one step can at worst cost every term.
    forfeit = max(1, math.ceil(sum(map(abs, weights.values()))))
    return np.array([*weights.values(), -forfeit], np.float64)


@inline
def add_segment_terms(
    geo: Geometry,
    pos: Position,
    replies: Board,
    weights: RewardTerms,
    sign: int,
    terms: RewardTerms,
) -> None:
    """Add what the segment just drawn pays (`sign` 1), or costs the other player (`sign` -1).

    Nobody is paid for the other's blunder: declining a kill would then pay as well as taking it.
    """
    if weights[PRESSURE] != 0:
        freedom = len(replies) / max(len(affordable_points(geo, pos)), 1)
        terms[PRESSURE] += sign * weights[PRESSURE] * (1 - freedom)
    if not replies:
        terms[KILL] += sign * weights[KILL]
        terms[WIN] += sign * weights[WIN]
    elif sign > 0 and weights[BLUNDER] != 0 and killing_moves(geo, pos, replies):
        terms[BLUNDER] += weights[BLUNDER]
