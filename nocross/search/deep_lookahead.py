"""Lookahead at any depth, in steps short enough for Ctrl-C to be heard between them.

A deep search can run for hours, and compiled code hears no signal. So Python walks the first
plies here, and reaches the very moves and random draws of `lookahead.py`.
"""

from nocross.game.engine import Positions
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry
from nocross.game.sampling import RandomState, random_below
from nocross.search.limit import NO_LIMIT, Limit, Meter
from nocross.search.lookahead import choose_by_lookahead, forced_within
from nocross.support.jit import kernel

QUICK_PLIES = 4  # a search this deep ends in a moment under any rules
_COMPILED_PLIES = 5  # and so does one question this deep
_SURE_PLIES = 2  # kills and blunders are seen even when the time is up


def lookahead_choice(game: Game, plies: int, rng: RandomState, limit: Limit | None = None) -> int:
    """Return a random one of an unfinished game's best moves, as far as the `limit` lets it see.

    A deep search can run for hours, and compiled code hears no signal. So Python walks its first
    plies, and reaches the very moves and random draws of `lookahead_move`.
    """
    if plies <= QUICK_PLIES or game.phase == 0:
        return choose_by_lookahead(*compiled(game), min(plies, QUICK_PLIES), rng)
    moves = _best_moves(game.copy(), plies, Meter(limit or NO_LIMIT))
    return moves[_draw(rng, len(moves))]


def is_decided_within(game: Game, plies: int) -> bool:
    """Return whether either player can force a win in a few plies, or has won."""
    return any(_forced_within(*compiled(game), horizon) for horizon in (plies - 1, plies))


def _best_moves(game: Game, plies: int, meter: Meter) -> list[int]:
    """Do what `lookahead_moves` does, with a look at the meter between the steps."""
    moves = game.legal_moves()
    for horizon in range(1, plies + 1):
        decided = [move for move in moves if _forced_after(game, move, horizon - 1, meter)]
        if meter.is_time_up and horizon > _SURE_PLIES:  # the last answers mean nothing
            break
        finds_wins = horizon % 2 == 1
        if finds_wins and decided:
            return decided
        holding = [move for move in moves if move not in decided]
        if not holding:
            break
        moves = holding
    return moves


def _forced_after(game: Game, move: int, plies: int, meter: Meter) -> bool:
    """Return `forced_within` for the position after a move, or False if the time is up."""
    if plies >= _SURE_PLIES and meter.is_time_up:
        return False
    game.push(move)
    mover_attacks = plies % 2 == 1
    if plies <= _COMPILED_PLIES:
        forced = _forced_within(*compiled(game), plies)
    elif _forced_within(*compiled(game), 1):  # the mover has a kill
        forced = mover_attacks
    else:
        replies = (_forced_after(game, reply, plies - 1, meter) for reply in game.legal_moves())
        forced = any(replies) if mover_attacks else all(replies)
    game.pop()
    return forced


@kernel
def _forced_within(geo: Geometry, positions: Positions, plies: int) -> bool:
    return forced_within(geo, positions[0], plies)


@kernel
def _draw(rng: RandomState, bound: int) -> int:
    return random_below(rng, bound)
