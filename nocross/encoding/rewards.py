"""What a move pays, term by term.

To add a built-in term:

1. Add its name and weight to SHAPED, and to _BOTH_SEATS if the weight differs there. The envs'
   `reward_terms`, `reward_weights` and the trainer's settings all follow from that. Give it the
   weight 0, which users can raise: any other changes the rewards of every existing program and run.
2. Name its index below, and pay it in `add_terms`. Scale it to at most 1 before its weight, or a
   forfeit could pay better than playing on. Multiply it by `sign` if it is to count against the
   learner when the opponent earns it.
3. Give it a row in the table in docs/environment.md, and say under "With an opponent" whose it is.
4. Give it its rule in `expected_terms` in tests/envs/test_env.py, and test that with a weight other
   than 0. Add it with the weight 0 where tests list all of a run's weights: `DESIGNERS` in
   tests/train/test_settings.py and `designers` in tests/test_stored.py.
5. If its default weight is not 0, `Reference.reward_terms` in game/reference.py must pay it too,
   since `nocross check` holds the env to that.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import Board
from nocross.game.engine import Position, Positions, affordable_points, legal_moves, pop, push
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules, is_finite_number
from nocross.game.tactics import killing_moves
from nocross.support.errors import NocrossError
from nocross.support.jit import inline, kernel

# The terms of the shaped reward, with their weights against an opponent.
SHAPED = {
    "pressure": 0.9,  # times the share of the points within the opponent's reach that are illegal
    "blunder": -3.0,  # the opponent can now end the game in one move
    "kill": 3.0,  # the opponent has no move
    "win": 1.0,  # the same; it is the only term of the sparse reward
    "missed_kill": 0.0,  # the mover had a kill and drew another segment
}
# The weights that differ when one learner plays both seats. A stock learner then adds up both
# seats' rewards, so the rest of a game must pay less than a kill.
_BOTH_SEATS = {"pressure": 0.1, "missed_kill": -10.0}

SHAPED_TERMS = tuple(SHAPED)  # those that have a weight that users can set
TERMS = (*SHAPED_TERMS, "illegal")  # with the cost of a forfeit, which follows from the weights

RewardTerms = NDArray[np.float64]  # one value for each of TERMS, at these indices:
PRESSURE = TERMS.index("pressure")
BLUNDER = TERMS.index("blunder")
KILL = TERMS.index("kill")
WIN = TERMS.index("win")
MISSED_KILL = TERMS.index("missed_kill")
ILLEGAL = TERMS.index("illegal")

MAX_WEIGHT = 1e30  # so that rewards and their sums stay finite in a learner's float32


def named_weights(
    reward: str, overrides: Mapping[str, float] | None, both_seats: bool
) -> dict[str, float]:
    """Return the weight of each of SHAPED_TERMS, for an env's `reward` and `reward_weights`."""
    if reward not in ("shaped", "sparse"):
        raise NocrossError(f"reward must be 'shaped' or 'sparse', not {reward!r}")
    if overrides is not None and not isinstance(overrides, Mapping):
        raise NocrossError(f"reward_weights must be a dict, not {overrides!r}")
    if reward == "sparse":
        if overrides:
            raise NocrossError("reward_weights needs reward='shaped'")
        return dict.fromkeys(SHAPED_TERMS, 0.0) | {"win": 1.0}
    weights = dict(SHAPED)
    if both_seats:
        weights.update(_BOTH_SEATS)
    for name, value in (overrides or {}).items():
        weights[name] = _checked_weight(name, value)
    return weights


def _checked_weight(name: str, value: float) -> float:
    if name not in SHAPED:
        raise NocrossError(f"unknown reward term {name!r}: the terms are {', '.join(SHAPED)}")
    if not is_finite_number(value) or abs(float(value)) > MAX_WEIGHT:
        span = f"from {-MAX_WEIGHT:g} to {MAX_WEIGHT:g}"
        raise NocrossError(f"the weight of {name} must be a number {span}, not {value!r}")
    return float(value)


def term_weights(
    reward: str, overrides: Mapping[str, float] | None, both_seats: bool
) -> RewardTerms:
    """Return `named_weights` as the array that kernels take, with the cost of a forfeit."""
    weights = named_weights(reward, overrides, both_seats)
    # A forfeit must never beat playing on, where one step can at worst cost every term.
    worst_step = sum(abs(weight) for weight in weights.values())
    weights["illegal"] = -max(1, math.ceil(worst_step))
    return np.array([weights[term] for term in TERMS], np.float64)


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
    """Add to `terms` what the action that was just pushed pays.

    A term's size should be at most its weight, since the cost of a forfeit counts on that.

    Args:
        geo: The geometry table.
        pos: The position after the action.
        replies: The legal moves in that position.
        weights: The weight of each term.
        sign: 1 for the learner's own action, or -1 for an opponent's, whose gain it loses.
        could_kill: Whether the player who acted had a kill.
        terms: The sums for this step of the env.

    Returns:
        Whether a reply kills, which is the next action's `could_kill`. It is False where no weight
        makes that worth finding out.
    """
    is_own_action = sign > 0
    kills_matter = weights[MISSED_KILL] != 0 or (is_own_action and weights[BLUNDER] != 0)
    can_kill = kills_matter and bool(killing_moves(geo, pos, replies))
    if pos.length < 2:  # picking the start point pays nothing
        return can_kill
    if weights[PRESSURE] != 0:
        freedom = len(replies) / max(len(affordable_points(geo, pos)), 1)
        terms[PRESSURE] += sign * weights[PRESSURE] * (1 - freedom)
    if not replies:
        terms[KILL] += sign * weights[KILL]
        terms[WIN] += sign * weights[WIN]
    elif is_own_action:
        # Nobody is paid for the other's faults: declining a kill would then pay.
        terms[BLUNDER] += weights[BLUNDER] if can_kill else 0.0
        terms[MISSED_KILL] += weights[MISSED_KILL] if could_kill else 0.0
    return can_kill


def move_pressures(
    rules: Rules, positions: Positions, points: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Return for each position the share of the opponent's reach that its move takes away.

    `points` has a move for each position. A start point and an illegal move give 0.
    """
    weights = np.zeros(len(TERMS))
    weights[PRESSURE] = 1
    terms = np.zeros((len(positions), len(TERMS)))
    _add_terms_of_moves(geometry(rules.n), positions, points, weights, terms)
    return terms[:, PRESSURE]


@kernel
def _add_terms_of_moves(
    geo: Geometry,
    positions: Positions,
    points: NDArray[np.int64],
    weights: RewardTerms,
    terms: NDArray[np.float64],
) -> None:
    for row in range(len(positions)):
        pos = positions[row]
        point = points[row]
        if 0 <= point < pos.n * pos.n and point in legal_moves(geo, pos):
            push(pos, point)
            replies = legal_moves(geo, pos)
            sign = 1
            could_kill = False
            add_terms(geo, pos, replies, weights, sign, could_kill, terms[row])
            pop(pos)
