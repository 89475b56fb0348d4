"""What `reward_fn` and `features` cost a default run when they do nothing.

python benchmarks/own_functions.py [ROUNDS]

The three kinds of run take turns update by update, so that a busy machine slows them alike. Each
has a thread, whose CPU time covers the whole call, with its gates, its export and its card.
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore

import numpy as np
from numpy.typing import NDArray

from nocross import Game
from nocross.train import train

STEPS = 81_920


def no_reward(game: Game) -> float:
    return 0.0


def no_feature(game: Game) -> NDArray[np.float32]:
    return np.zeros((game.rules.n, game.rules.n, 1), np.float32)


KINDS = {"plain": {}, "reward_fn": {"reward_fn": no_reward}, "features": {"features": no_feature}}


def cpu_seconds(seed: int) -> dict[str, float]:
    """Of a run of each kind. They all have the same number of updates."""
    # The first to reach any code pays for loading it, so each kind is the first in some round.
    kinds = np.roll(list(KINDS), -seed).tolist()
    turns = [Semaphore(0) for _ in KINDS]

    def timed(place: int, kind: str) -> float:
        own_turn = turns[place]
        next_turn = turns[(place + 1) % len(turns)]

        def let_the_next_go_on(_: object) -> None:
            next_turn.release()
            own_turn.acquire()

        settings = {"steps": STEPS, "seed": seed, "device": "cpu", "threads": 1}
        with tempfile.TemporaryDirectory() as folder:
            own_turn.acquire()
            began = time.thread_time()
            try:
                train(out=folder, on_progress=let_the_next_go_on, **settings, **KINDS[kind])
            finally:
                next_turn.release(STEPS)  # so that it never waits for this run again
            return time.thread_time() - began

    turns[0].release()
    with ThreadPoolExecutor(len(KINDS)) as pool:
        return dict(zip(kinds, pool.map(timed, range(len(kinds)), kinds), strict=True))


if __name__ == "__main__":
    rounds = int(sys.argv[1]) if sys.argv[1:] else 2
    cpu_seconds(0)  # a whole round, since a short run leaves much to be loaded
    for seed in range(1, rounds + 1):
        seconds = cpu_seconds(seed)
        plain = seconds.pop("plain")
        ratios = ", ".join(f"{kind} {each / plain:.2f}" for kind, each in seconds.items())
        print(f"Seed {seed}: {plain:.1f} s for a plain run. Times that: {ratios}")
