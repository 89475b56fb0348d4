"""Where games of self-play begin."""

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import MAX_POINTS, Position, Positions, legal_moves, pop, push
from nocross.game.geometry import Geometry, single
from nocross.game.rules import is_finite_number
from nocross.game.sampling import RandomState, random_below, random_point
from nocross.game.tactics import killing_moves
from nocross.support.errors import NocrossError
from nocross.support.jit import inline, kernel

ENDGAME_PLIES = 12  # an endgame starts up to this many plies before a careful random game's end
_RESOLUTION = 1 << 20  # the number of values that the draw among the kinds of start can take
_ROUNDING = 1e-9  # by which two shares may add up to more than 1


def require_start_shares(random_share: float, endgame_share: float) -> None:
    """Refuse shares of the games that are not from 0 to 1, each alone and both together."""
    for name, share in (("random_starts", random_share), ("endgame_starts", endgame_share)):
        if not is_finite_number(share) or not 0 <= share <= 1:
            raise NocrossError(f"{name} must be a finite number from 0 to 1, not {share!r}")
    if random_share + endgame_share > 1 + _ROUNDING:
        raise NocrossError(
            f"random_starts ({random_share:g}) and endgame_starts ({endgame_share:g}) "
            "add up to more than 1"
        )


@inline
def _play_carefully(geo: Geometry, pos: Position, length: int, rng: RandomState) -> None:
    """Push random moves that neither kill nor allow a kill, up to `length` or while any exists."""
    moves = legal_moves(geo, pos)
    while moves and pos.length < length:
        move = random_point(geo, moves, rng)
        push(pos, move)
        replies = legal_moves(geo, pos)
        if replies and not killing_moves(geo, pos, replies):
            moves = replies
        else:
            pop(pos)
            moves &= ~single(geo, move)


@kernel
def set_up_starts(
    geo: Geometry,
    positions: Positions,
    rows: NDArray[np.bool_],
    random_share: float,
    endgame_share: float,
    rngs: RandomState,
) -> None:
    """Give each chosen row a random start point, an endgame, or else the empty board.

    `rows` is true at the chosen ones. `rngs` has a state for each row, or one for all.
    """
    for row in range(len(rows)):
        if not rows[row]:
            continue
        pos = positions[row]
        rng = rngs[row % len(rngs)]
        pos.length = 0
        draw = random_below(rng, _RESOLUTION) / _RESOLUTION
        if draw < random_share:
            push(pos, random_point(geo, legal_moves(geo, pos), rng))
        elif draw < random_share + endgame_share:
            _play_carefully(geo, pos, MAX_POINTS, rng)
            taken_back = 1 + random_below(rng, ENDGAME_PLIES)
            pos.length = max(pos.length - taken_back, 0)


@kernel
def add_random_plies(geo: Geometry, positions: Positions, most: int, rng: RandomState) -> None:
    """Follow each lone start point with up to `most` careful random segments."""
    for row in range(len(positions)):
        if positions[row].length == 1:
            segments = random_below(rng, most + 1)
            _play_carefully(geo, positions[row], 1 + segments, rng)
