"""What `reward_fn` and `features` cost a default run when they do nothing.

python benchmarks/own_functions.py [ROUNDS]

The three kinds of run take turns, so that a busy machine slows them alike. Times are of CPU.
"""

import statistics
import sys
import tempfile
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross import Game
from nocross.train import train

STEPS = 131_072


def no_reward(game: Game) -> float:
    return 0.0


def no_feature(game: Game) -> NDArray[np.float32]:
    return np.zeros((game.rules.n, game.rules.n, 1), np.float32)


KINDS = {"plain": {}, "reward_fn": {"reward_fn": no_reward}, "features": {"features": no_feature}}


def cpu_seconds(steps: int, seed: int, **functions: Any) -> float:
    """Of a whole call, with its gates, its export and its card."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        train(out=folder, steps=steps, seed=seed, device="cpu", **functions)
        return time.process_time() - began


if __name__ == "__main__":
    rounds = int(sys.argv[1]) if sys.argv[1:] else 3
    cpu_seconds(4096, 0)  # which pays for the imports
    seconds: dict[str, list[float]] = {kind: [] for kind in KINDS}
    for seed in range(rounds):
        for kind, functions in KINDS.items():
            seconds[kind].append(cpu_seconds(STEPS, seed, **functions))
    for kind, times in seconds.items():
        ratios = np.divide(times, seconds["plain"])
        print(
            f"{kind}: {statistics.median(times):.1f} s, {np.median(ratios):.2f} times a plain run "
            f"({ratios.min():.2f} to {ratios.max():.2f})"
        )
