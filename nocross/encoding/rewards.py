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

TERMS = ("pressure", "blunder", "kill", "win", "missed_kill", "illegal")
PRESSURE, BLUNDER, KILL, WIN, MISSED_KILL, ILLEGAL = range(len(TERMS))
RewardTerms = NDArray[np.float64]  # one value for each of TERMS

SHAPED = {"pressure": 0.9, "blunder": -3.0, "kill": 3.0, "win": 1.0, "missed_kill": 0.0}
# A stock learner adds up both seats' rewards, so the rest of a game must pay less than a kill.
_BOTH_SEATS = {"pressure": 0.1, "missed_kill": -10.0}

MAX_WEIGHT = 1e30  # so that rewards and their sums stay finite in a learner's float32


def term_weights(
    reward: str, overrides: Mapping[str, float] | None, both_seats: bool
) -> RewardTerms:
    """The weight of each of TERMS."""
    if reward not in ("shaped", "sparse"):
        raise NocrossError(f"reward must be 'shaped' or 'sparse', not {reward!r}")
    weights = SHAPED | (_BOTH_SEATS if both_seats else {})
    if reward == "sparse":
        weights = dict.fromkeys(weights, 0.0) | {"win": 1.0}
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
def add_terms(
    geo: Geometry,
    pos: Position,
    replies: Board,
    weights: RewardTerms,
    sign: int,
    could_kill: bool,
    terms: RewardTerms,
) -> bool:
    """Add what the action just taken pays (`sign` 1), or costs the other player (`sign` -1).

    Nobody is paid for the other's blunder or missed kill: declining a kill would then pay. Returns
    whether a reply kills, as far as the weights need to know.
    """
    asks = weights[MISSED_KILL] != 0 or (sign > 0 and weights[BLUNDER] != 0)
    can_kill = asks and bool(killing_moves(geo, pos, replies))
    if pos.length < 2:
        return can_kill
    if weights[PRESSURE] != 0:
        freedom = len(replies) / max(len(affordable_points(geo, pos)), 1)
        terms[PRESSURE] += sign * weights[PRESSURE] * (1 - freedom)
    if not replies:
        terms[KILL] += sign * weights[KILL]
        terms[WIN] += sign * weights[WIN]
    elif sign > 0:
        terms[BLUNDER] += weights[BLUNDER] * can_kill
        terms[MISSED_KILL] += weights[MISSED_KILL] * could_kill
    return can_kill
