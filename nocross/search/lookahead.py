"""Full-width search to a fixed number of plies.

All of it rests on one question, which `forced_within` answers: can the player who makes the last
of so many plies force a win by then? The best moves are found by asking it of each move, at
horizons that grow by a ply. An odd horizon finds wins, and an even one rules out losses.
"""

from nocross.game.bitboard import Board, scratch
from nocross.game.engine import Position, Positions, legal_moves, pop, push
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry, empty, single
from nocross.game.sampling import RandomState, random_below, random_point
from nocross.game.tactics import killing_moves
from nocross.search.limit import NO_LIMIT, Limit, Meter
from nocross.support.jit import inline, kernel

MAX_DEPTH = 12
_FRAMES = MAX_DEPTH + 1
QUICK_PLIES = 4  # a search this deep ends in a moment under any rules
_COMPILED_PLIES = 5  # and so does one question this deep
_SURE_PLIES = 2  # kills and blunders are seen even when the time is up


@inline
def _lowest(board: Board) -> int:
    for point in board:
        return point
    return -1


@kernel
def forced_within(geo: Geometry, pos: Position, plies: int) -> bool:
    """Return whether the player who makes the last of `plies` plies can force a win by then.

    So an odd count asks if the mover wins, and an even count if the mover loses. The search is
    depth-first, with a stack of untried moves, since compiled code cannot recurse.
    """
    moves = legal_moves(geo, pos)
    untried = scratch(moves, _FRAMES)
    root_length = pos.length
    depth = 0
    while True:
        # `succeeds` is from the mover's side: the attacker wins in time, or the defender holds.
        remaining = plies - depth
        succeeds = bool(moves if remaining == 0 else killing_moves(geo, pos, moves))
        is_open = remaining > 1 and not succeeds
        untried[depth] = moves if is_open else empty(geo)

        # Go back up for as long as the position is decided.
        while succeeds or not untried[depth]:
            if depth == 0:
                mover_attacks = plies % 2 == 1
                return succeeds == mover_attacks
            pop(pos)
            depth -= 1
            succeeds = not succeeds

        move = _lowest(untried[depth])
        untried[depth] &= ~single(geo, move)
        push(pos, move)
        depth = pos.length - root_length
        moves = legal_moves(geo, pos)


@inline
def lookahead_moves(geo: Geometry, pos: Position, plies: int) -> Board:
    """Return the fastest forced wins, else the moves that put off a forced loss longest."""
    moves = legal_moves(geo, pos)
    if pos.length == 0:
        return moves
    kills = killing_moves(geo, pos, moves)
    if kills:
        return kills
    for horizon in range(2, plies + 1):
        decided = empty(geo)
        for move in moves:
            push(pos, move)
            if forced_within(geo, pos, horizon - 1):
                decided |= single(geo, move)
            pop(pos)
        finds_wins = horizon % 2 == 1
        if finds_wins and decided:
            return decided
        holding = moves & ~decided
        if not holding:
            break
        moves = holding
    return moves


@kernel
def lookahead_move(geo: Geometry, pos: Position, plies: int, rng: RandomState) -> int:
    """Return a random one of the best moves. With no plies, that is any legal move."""
    moves = lookahead_moves(geo, pos, plies) if plies > 0 else legal_moves(geo, pos)
    return random_point(geo, moves, rng)


@kernel
def choose_by_lookahead(geo: Geometry, positions: Positions, plies: int, rng: RandomState) -> int:
    """Return `lookahead_move` for a caller in Python, which has an array of one position."""
    return lookahead_move(geo, positions[0], plies, rng)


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
