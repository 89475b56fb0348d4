"""Solve small boards from every start point, up to symmetry, on one core.

Proof numbers and alpha-beta are one code with one kind of key. The search of enclosures has its own
moves and its own table, and trusts no hash, so `--enclosures` is a second proof.
"""

import argparse
import math
import sys
import time
from functools import partial
from pathlib import Path

from nocross import Game, Rules
from nocross.game.notation import path_text, point_name
from nocross.search.limit import Limit, Meter
from nocross.search.proof.proof_number import PATIENCE
from nocross.search.proof.prover import DEFAULT_SLOTS, Prover, symmetric_groups
from nocross.search.proof.zone_search import ZoneSpace, new_zone_space
from nocross.search.proof.zones import MOST_ZONES
from nocross.search.solve import decide_moves

sys.path.append(str(Path(__file__).parents[1] / "tests/helpers"))
from enclosure_search import solved

ENDLESS_NODES = 2**62
LARGEST_ENCLOSURE = 6  # the side of the largest board whose segments the search can all number


def by_solver(
    prover: Prover, seconds: float | None, first_win: bool, game: Game
) -> tuple[str, int]:
    """Return what the solver finds out about a start, and the nodes that it took."""
    nodes_before = prover.nodes_searched
    proofs = decide_moves(prover, game, Meter(Limit(seconds=seconds)), until_win=first_win)
    winning = sorted(move for move, proof in proofs.items() if proof.wins)
    undecided = len(game.legal_moves()) - len(proofs)
    if winning:
        verdict = "win"
    elif undecided:
        verdict = "unknown"
    else:
        verdict = "loss"
    names = path_text(winning, game.rules.n) or "none"
    finding = f"{verdict}; winning: {names}; undecided: {undecided}"
    return finding, prover.nodes_searched - nodes_before


def by_enclosures(space: ZoneSpace, game: Game) -> tuple[str, int]:
    """Return the verdict of the search of enclosures on a start, and the nodes that it took."""
    nodes, plies = solved(game, space, ENDLESS_NODES)
    verdict = "win" if plies > 0 else "loss"
    return f"{verdict} within {abs(plies)} plies", nodes


def solve_board(rules: Rules, solve_start) -> None:
    """Print a line for each start, and one for them all."""
    board = f"{rules.n}×{rules.n}"
    all_nodes = 0
    all_seconds = 0.0
    for start in symmetric_groups(Game(rules), range(rules.points)):
        began = time.process_time()
        finding, nodes = solve_start(Game.from_moves([start], rules))
        seconds = time.process_time() - began
        name = point_name(start, rules.n)
        print(f"{board} from {name}: {finding}; {nodes:,} nodes, {seconds:.2f} CPU s", flush=True)
        all_nodes += nodes
        all_seconds += seconds
    print(f"{board} in all: {all_nodes:,} nodes, {all_seconds:.2f} CPU s")


def new_search(rules: Rules, options: argparse.Namespace):
    """Return a function that solves a start, and keeps its proofs for the next one."""
    if options.enclosures:
        return partial(by_enclosures, new_zone_space(rules, MOST_ZONES))
    patience = math.inf if options.alpha_beta else PATIENCE
    prover = Prover(rules, options.slots, patience)
    return partial(by_solver, prover, options.seconds, options.first_win)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sides", nargs="*", type=int, default=[2, 3, 4, 5])
    parser.add_argument("--first-win", action="store_true", help="stop at one winning segment")
    parser.add_argument("--seconds", type=float, help="the limit for each start")
    parser.add_argument("--slots", type=int, default=DEFAULT_SLOTS, help="a power of two")
    search = parser.add_mutually_exclusive_group()
    search.add_argument("--alpha-beta", action="store_true", help="instead of proof numbers")
    search.add_argument(
        "--enclosures",
        action="store_true",
        help="the search of enclosures, which stops at its first win and takes no other option",
    )
    options = parser.parse_args()
    if options.enclosures and max(options.sides) > LARGEST_ENCLOSURE:
        parser.error(f"the search of enclosures takes sides up to {LARGEST_ENCLOSURE}")

    tiny = Rules(n=3)
    new_search(tiny, options)(Game.from_moves([0], tiny))  # compile before timing
    for n in options.sides:
        rules = Rules(n=n)
        solve_board(rules, new_search(rules, options))


if __name__ == "__main__":
    main()
