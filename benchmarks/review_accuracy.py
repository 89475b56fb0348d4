"""Hold `nocross.review`'s claims against a fresh solver, and time it.

python benchmarks/review_accuracy.py small    200 games on 5×5, where every position is solved
python benchmarks/review_accuracy.py full     20 strong games on 14×14
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice

import nocross
from nocross import Game, Rules
from nocross.search.proof.prover import Prover
from nocross.study.game_review import Review
from nocross.study.verdicts import decide

SEED = 2005  # never use it for tuning
MODEL = "alphazero"
NODES = 1_000_000  # for each claim on 14×14; more than the review gives any position


def before(game: Game, number: int, *then: int) -> Game:
    return Game.from_moves([*game.moves[:number], *then], game.rules)


def check_small(review: Review, prover: Prover, tally: Counter[str]) -> None:
    game = review.game
    winning = [
        nocross.solve(before(game, number), prover=prover).winning_moves
        for number in range(len(game.moves))
    ]
    thrown = [k for k, move in enumerate(game.moves) if winning[k] and move not in winning[k]]
    named = [m.number for m in review.mistakes if m.proven and m.better in winning[m.number]]
    tally["wins thrown away"] += len(thrown)
    tally["games named exactly"] += named == thrown and len(named) == len(review.mistakes)


def check_full(review: Review, prover: Prover, tally: Counter[str]) -> None:
    game = review.game
    claims = [
        ("proven winner", before(game, number), winner)
        for number, winner in reversed(list(enumerate(review.winners)))
        if winner is not None
    ]
    for mistake in review.mistakes:
        kind = "proven mistake" if mistake.proven else "estimated mistake"
        claims.append((kind, before(game, mistake.number, mistake.better), mistake.player))
    for kind, position, winner in claims:
        found = decide(prover, position, NODES)
        result = "open" if not found else "confirmed" if found.winner == winner else "CONTRADICTED"
        tally[f"{kind}: {result}"] += 1
        if result == "CONTRADICTED":
            print(kind, position, flush=True)


def strong_games() -> Iterator[Game]:
    """One from each opening, but for those that the random opening has decided already."""
    for seed in count(SEED):
        played = nocross.match(f"{MODEL}:200", f"{MODEL}:200", 1, seed=seed, opening_plies=2)
        if len(played.games[0].moves) >= 20:
            yield Game.from_moves(played.games[0].moves)


if __name__ == "__main__":
    if sys.argv[1:] == ["full"]:
        rules, model, check = Rules(), MODEL, check_full
        games = islice(strong_games(), 20)
    else:
        rules, model, check = Rules(n=5), None, check_small
        played = nocross.match("uct:300", "lookahead:4", 200, seed=SEED, rules=rules)
        games = (Game.from_moves(game.moves, rules) for game in played.games)
    prover, tally, times = Prover(rules), Counter(), []
    for game in games:
        began = time.process_time()
        review = nocross.review(game, model)
        times.append((time.process_time() - began, len(game.moves)))
        check(review, prover, tally)
        print(len(times), "{:.1f} s, {} moves".format(*times[-1]), dict(tally), file=sys.stderr)
    print(f"{len(times)} games:", dict(sorted(tally.items())))
    seconds, moves = map(sum, zip(*times, strict=True))
    print(f"mean {seconds / len(times):.2f} CPU s for {moves / len(times):.0f} moves;", end=" ")
    print("slowest {:.2f} s for {} moves".format(*max(times)))
