"""Hold `nocross.review`'s claims against a fresh solver, and time it.

python benchmarks/review_accuracy.py small    200 games on 5×5, where every position is solved
python benchmarks/review_accuracy.py full     20 strong games on 14×14
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from statistics import mean

import nocross
from nocross import Game, Rules
from nocross.search.proof.prover import Prover
from nocross.study.game_review import Review
from nocross.study.verdicts import decide

SEED = 2005  # never use it for tuning
MODEL = "alphazero"
NODES = 1_000_000  # for each claim on 14×14; more than the review gives any position


def before(game: Game, number: int, *then: int) -> Game:
    """Return the position before a move of the game, with any other moves played from there."""
    return Game.from_moves([*game.moves[:number], *then], game.rules)


def check_small(review: Review, prover: Prover, tally: Counter[str]) -> None:
    """Count whether the review names exactly the moves that threw a win away."""
    game = review.game
    winning = [
        nocross.solve(before(game, number), prover=prover).winning_moves
        for number in range(len(game.moves))
    ]
    thrown = [
        number
        for number, move in enumerate(game.moves)
        if winning[number] and move not in winning[number]
    ]
    named = [mistake.number for mistake in review.mistakes]
    are_sound = all(
        mistake.proven and mistake.better in winning[mistake.number] for mistake in review.mistakes
    )
    tally["wins thrown away"] += len(thrown)
    tally["games named exactly"] += int(named == thrown and are_sound)


def check_full(review: Review, prover: Prover, tally: Counter[str]) -> None:
    """Count the review's claims by their kind, and by what a solver makes of them."""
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
        if found is None:
            result = "open"
        elif found.winner == winner:
            result = "confirmed"
        else:
            result = "CONTRADICTED"
            print(kind, position, flush=True)
        tally[f"{kind}: {result}"] += 1


def strong_games() -> Iterator[Game]:
    """Yield a game from each opening, but for those that the random opening has decided already."""
    for seed in count(SEED):
        played = nocross.match(f"{MODEL}:200", f"{MODEL}:200", 1, seed=seed, opening_plies=2)
        if len(played.games[0].moves) >= 20:
            yield Game.from_moves(played.games[0].moves)


def main() -> None:
    if sys.argv[1:] == ["full"]:
        rules = Rules()
        model = MODEL
        check = check_full
        games = islice(strong_games(), 20)
    else:
        rules = Rules(n=5)
        model = None
        check = check_small
        played = nocross.match("uct:300", "lookahead:4", 200, seed=SEED, rules=rules)
        games = (Game.from_moves(game.moves, rules) for game in played.games)

    prover = Prover(rules)
    tally: Counter[str] = Counter()
    seconds = []
    lengths = []
    for number, game in enumerate(games, 1):
        began = time.process_time()
        review = nocross.review(game, model)
        seconds.append(time.process_time() - began)
        lengths.append(len(game.moves))
        check(review, prover, tally)
        print(number, f"{seconds[-1]:.1f} s, {lengths[-1]} moves", dict(tally), file=sys.stderr)

    slowest = seconds.index(max(seconds))
    print(f"{len(seconds)} games:", dict(sorted(tally.items())))
    print(
        f"mean {mean(seconds):.2f} CPU s for {mean(lengths):.0f} moves; "
        f"slowest {seconds[slowest]:.2f} s for {lengths[slowest]} moves"
    )


if __name__ == "__main__":
    main()
