"""How many late 14×14 positions the solver decides, by proof numbers and by alpha-beta."""

import math
import time

from nocross import Game, Rules, make_agent
from nocross.arena.match import play_match
from nocross.search.proof.proof_number import PATIENCE
from nocross.search.proof.prover import Budget, Prover
from nocross.search.solver import decide_moves

GAMES = 60
PLIES_FROM_THE_END = (7, 11)
# Alpha-beta's nodes are cheaper, so it gets more of them.
SEARCHES = (("proof numbers", PATIENCE, 60_000), ("alpha-beta", math.inf, 240_000))


def is_decided(game: Game, patience: float, nodes: int) -> bool:
    prover = Prover(game.rules, patience=patience)
    outcomes = decide_moves(prover, game, Budget(nodes), until_win=True)
    wins = any(outcome.wins for outcome in outcomes.values())
    return wins or len(outcomes) == len(game.legal_moves())


def main() -> None:
    players = make_agent("lookahead:4", 0), make_agent("lookahead:4", 1)
    played = play_match(*players, GAMES, Rules(), seed=0).games
    is_decided(Game(), PATIENCE, 1)  # compile before timing
    for name, patience, nodes in SEARCHES:
        began = time.process_time()
        for plies in PLIES_FROM_THE_END:
            positions = (Game.from_moves(game.moves[:-plies]) for game in played)
            count = sum(is_decided(position, patience, nodes) for position in positions)
            print(f"{name}, {plies} plies from the end: {count} of {GAMES} in {nodes:,} nodes")
        print(f"{name}: {time.process_time() - began:.1f} CPU s")


if __name__ == "__main__":
    main()
