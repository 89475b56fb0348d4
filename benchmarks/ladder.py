"""Measure the ratings at which the benchmark pins its rungs. It takes about five core-minutes.

python benchmarks/ladder.py

Each rung plays its neighbours, on openings of the benchmark's kind that the benchmark never uses.
"""

import time

from nocross import make_agent
from nocross.arena.elo import rated_players
from nocross.arena.match import from_both_seats, play_out
from nocross.arena.rungs import RULES, fixed_number, fixed_openings

MATCHES = [
    ("lookahead:2", "random", 3000),
    ("lookahead:4", "lookahead:2", 1000),
    ("uct:1000", "lookahead:4", 300),
    ("ppo-v2", "lookahead:4", 600),
    ("ppo-v2", "uct:1000", 400),
    ("uct:10000", "uct:1000", 80),
    ("uct:10000", "ppo-v2", 120),
    ("uct:100000", "uct:10000", 40),
]

if __name__ == "__main__":
    matches = {}
    for a, b, games in MATCHES:
        keys = ("calibration", a, b)
        first, second = (make_agent(spec, fixed_number(*keys, spec)) for spec in (a, b))
        starts, began = from_both_seats(fixed_openings(RULES, *keys), games), time.process_time()
        matches[a, b] = play_out((first, second), starts, RULES)
        print(f"{a} against {b}: {matches[a, b]}, {time.process_time() - began:.0f} s", flush=True)
    for spec, rating in rated_players(matches, "random").items():
        print(f"{spec}: {rating.elo:.0f} ({rating.low:.0f} to {rating.high:.0f})")
