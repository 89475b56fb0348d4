"""A game's faults by the exact solver and by brute force, with nothing taken from the review."""

import math

import nocross
from nocross import Game
from nocross.search.limit import Meter
from nocross.search.solve import decide_moves, fastest_win


def after(game, move):
    return Game.from_moves([*game.moves, move], game.rules)


def kills(game):
    return [move for move in game.legal_moves() if after(game, move).is_over]


def depth(prover, game):
    """Return the fewest plies in which the mover of a won position forces the win."""
    proofs = decide_moves(prover, game, Meter())
    return fastest_win(prover, game, proofs, Meter())


def exact_faults(game, prover):
    """Return each fault as its kind, its move's number, its player and its depth."""
    faults = set()
    last_thrown_win = None
    for number, move in enumerate(game.moves):
        before = Game.from_moves(game.moves[:number], game.rules)
        player = before.to_move
        if kills(before) and move not in kills(before):
            faults.add(("missed_kill", number, player, 1))
        safe = [other for other in before.legal_moves() if not kills(after(before, other))]
        if number and safe and move not in safe:
            faults.add(("blunder", number, player, 1))
        winning = nocross.solve(before, seconds=math.inf, prover=prover).winning_moves
        if winning and move not in winning:
            faults.add(("thrown_win", number, player, depth(prover, before)))
            last_thrown_win = number, player, after(before, move)
    if last_thrown_win:
        number, player, lost = last_thrown_win
        # After the start point the loser moves again, before the winner's first turn.
        turns = [lost] if number else [after(lost, move) for move in lost.legal_moves()]
        faults.add(("deciding_move", number, player, max(depth(prover, turn) for turn in turns)))
    return faults


def listed_faults(reviewed):
    """Return a reviewed game's faults, in the same form."""
    return {(fault.kind, fault.move, fault.player, fault.depth) for fault in reviewed.faults}
