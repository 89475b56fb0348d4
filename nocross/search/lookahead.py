"""Full-width search to a fixed number of plies.

All of it rests on one question, which `forced_within` answers: can the player who makes the last
of so many plies force a win by then? The best moves are found by asking it of each move, at
horizons that grow by a ply. An odd horizon finds wins, and an even one rules out losses.
"""

from nocross.game.bitboard import Board, scratch
from nocross.game.engine import Position, Positions, legal_moves, pop, push
from nocross.game.geometry import Geometry, empty, single
from nocross.game.sampling import RandomState, random_point
from nocross.game.tactics import killing_moves
from nocross.support.jit import inline, kernel

MAX_DEPTH = 12
_FRAMES = MAX_DEPTH + 1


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
