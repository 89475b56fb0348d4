"""Lookahead at any depth, in steps short enough for Ctrl-C to be heard between them.

A deep search can run for hours, and compiled code hears no signal. So Python walks the first
plies here, and reaches the very moves and random draws of `lookahead.py`.
"""

from nocross.game.engine import Positions
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry
from nocross.game.sampling import RandomState, random_below
from nocross.search.limit import Clock, Limit
from nocross.search.lookahead import choose_by_lookahead, forced_within
from nocross.support.jit import kernel

QUICK_PLIES = 4  # a search this deep ends in a moment under any rules
_COMPILED_PLIES = 5  # and so does one question this deep


def lookahead_choice(game: Game, plies: int, rng: RandomState, limit: Limit | None = None) -> int:
    """A random one of the best moves of an unfinished game, as deep as the `limit` lets it see."""
    if plies <= QUICK_PLIES or game.phase == 0:
        return choose_by_lookahead(*compiled(game), min(plies, QUICK_PLIES), rng)
    moves = _best_moves(game.copy(), plies, Clock(limit or Limit()))
    return moves[_draw(rng, len(moves))]


def is_decided_within(game: Game, plies: int) -> bool:
    """Whether either player can force a win in a few plies, or has won."""
    return any(_forced_within(*compiled(game), horizon) for horizon in (plies - 1, plies))


def _best_moves(game: Game, plies: int, clock: Clock) -> list[int]:
    moves = game.legal_moves()
    for horizon in range(1, plies + 1):
        decided = [move for move in moves if _forced_after(game, move, horizon - 1, clock)]
        if clock.is_up and horizon > 2:  # the last answers mean nothing
            break
        if horizon % 2 == 1 and decided:
            return decided
        if len(decided) == len(moves):
            break
        moves = [move for move in moves if move not in decided]
    return moves


def _forced_after(game: Game, move: int, plies: int, clock: Clock) -> bool:
    if plies > 1 and clock.is_up:  # there is always time to see kills and blunders
        return False
    game.push(move)
    if plies <= _COMPILED_PLIES:
        forced = _forced_within(*compiled(game), plies)
    elif _forced_within(*compiled(game), 1):  # the mover has a kill
        forced = plies % 2 == 1
    else:
        replies = (_forced_after(game, reply, plies - 1, clock) for reply in game.legal_moves())
        forced = any(replies) if plies % 2 == 1 else all(replies)
    game.pop()
    return forced


@kernel
def _forced_within(geo: Geometry, positions: Positions, plies: int) -> bool:
    return forced_within(geo, positions[0], plies)


@kernel
def _draw(rng: RandomState, bound: int) -> int:
    return random_below(rng, bound)
