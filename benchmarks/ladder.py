"""One Elo ladder of the baselines and the shipped agents. It takes about 30 core-minutes.

python benchmarks/ladder.py

Unlike `nocross rate`, it spends its games on neighbours, since the top agents think slowly.
"""

import time

from nocross import Game, Rules, make_agent, match
from nocross.arena.ladder import build_ladder, plan_round_robin, play_job
from nocross.arena.match import MatchResult
from nocross.support.workers.launch import started_workers

SEED = 2004  # never use it for tuning
MATCHES = [
    ("lookahead:2", "random", 2000),
    ("lookahead:4", "lookahead:2", 1000),
    ("uct:1000", "lookahead:4", 400),
    ("uct:10000", "uct:1000", 200),
    ("ppo", "lookahead:4", 400),
    ("ppo", "uct:1000", 400),
    ("ppo-v2", "lookahead:4", 400),
    ("ppo-v2", "uct:1000", 400),
    ("ppo-flat", "lookahead:2", 400),
    ("alphazero", "lookahead:4", 400),
    ("alphazero", "uct:1000", 400),
    ("alphazero:64", "uct:10000", 200),
    ("alphazero:64", "ppo:64", 128),
    ("alphazero-v2", "lookahead:4", 400),
    ("alphazero-v2:64", "uct:10000", 200),
    ("alphazero-v2:64", "alphazero:64", 128),
    ("alphazero-v2:1000", "alphazero-v2:64", 200),
    ("best", "alphazero-v2:1000", 20),
]
CLOCKED_GAMES = 10


class Clocked:
    """The ladder has mean CPU times; a time limit is about the slowest move by the clock."""

    def __init__(self, spec: str) -> None:
        self.agent = make_agent(spec)
        self.agent.select_move(Game.from_moves([0]))  # loads the compiled code
        self.seconds: list[float] = []

    def select_move(self, game: Game) -> int:
        began = time.monotonic()
        move = self.agent.select_move(game)
        self.seconds.append(time.monotonic() - began)
        return move


if __name__ == "__main__":
    results = []
    with started_workers(None) as workers:
        for a, b, games in MATCHES:
            jobs = plan_round_robin([a, b], games, Rules(), seed=SEED)
            played = list(workers.map(play_job, [job for job in jobs if set(job.specs) == {a, b}]))
            results += played
            total = MatchResult(tuple(game for result in played for game in result.games))
            print(f"{played[0].specs[0]} against {played[0].specs[1]}: {total}, ", end="")
            print(f"by seat {total.summary()['wins_by_seat']}", flush=True)
    ladder = build_ladder(results)
    for spec, rating in ladder.ratings.items():
        print(
            f"{spec}: Elo {rating.elo:.0f} ({rating.low:.0f} to {rating.high:.0f}), "
            f"{1000 * ladder.seconds_per_move[spec]:.3f} ms a move"
        )
    best = Clocked("best")
    match(best, "uct:10000", CLOCKED_GAMES, seed=SEED)
    print(f"best: the slowest of {len(best.seconds)} moves took {max(best.seconds):.3f} s")
