"""Solve small boards from every start point, up to symmetry, on one core."""

import argparse
import math
import time

from nocross import Game, Rules
from nocross.game.notation import path_text, point_name
from nocross.search.proof.proof_number import PATIENCE
from nocross.search.proof.prover import DEFAULT_SLOTS, Budget, Prover, symmetric_groups
from nocross.search.solve import decide_moves


def solve_board(prover: Prover, seconds: float | None, first_win: bool) -> None:
    rules, began = prover.rules, time.process_time()
    for start in symmetric_groups(Game(rules), range(rules.points)):
        game = Game.from_moves([start], rules)
        nodes, clock = prover.nodes_searched, time.process_time()
        outcomes = decide_moves(prover, game, Budget(seconds=seconds), until_win=first_win)
        winning = sorted(move for move, outcome in outcomes.items() if outcome.wins)
        undecided = len(game.legal_moves()) - len(outcomes)
        verdict = "win" if winning else "unknown" if undecided else "loss"
        print(
            f"{rules.n}×{rules.n} from {point_name(start, rules.n)}: {verdict}; "
            f"winning: {path_text(winning, rules.n) or 'none'}; undecided: {undecided}; "
            f"{prover.nodes_searched - nodes:,} nodes, {time.process_time() - clock:.2f} CPU s",
            flush=True,
        )
    elapsed = time.process_time() - began
    print(f"{rules.n}×{rules.n} in all: {prover.nodes_searched:,} nodes, {elapsed:.2f} CPU s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sides", nargs="*", type=int, default=[2, 3, 4, 5])
    parser.add_argument("--first-win", action="store_true", help="stop at one winning segment")
    parser.add_argument("--seconds", type=float, help="the limit for each start")
    parser.add_argument("--slots", type=int, default=DEFAULT_SLOTS, help="a power of two")
    parser.add_argument("--alpha-beta", action="store_true", help="instead of proof numbers")
    options = parser.parse_args()
    decide_moves(Prover(Rules(n=5)), Game(Rules(n=5)), Budget(20_000))  # compile before timing
    patience = math.inf if options.alpha_beta else PATIENCE
    for n in options.sides:
        solve_board(Prover(Rules(n=n), options.slots, patience), options.seconds, options.first_win)


if __name__ == "__main__":
    main()
