"""Where a long run's time goes, what a second core gives, and what more cores would give.

python benchmarks/cores.py RUN

RUN is a finished PPO run. Its policy plays on, since a trained one has more moves to look at.
"""

import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

import torch
from timed_updates import seconds_per_step

from nocross.export.onnx_writing import stored_model
from nocross.sb3 import lessons, ppo, rollout
from nocross.support.threads import map_on_threads
from nocross.train import PpoConfig
from nocross.train.ppo.learner import PpoLearner

UPDATES = 3
ROUNDS = 3
PREDICTED_CORES = (8, 16)

# The seconds of the work that threads can share, by its kind and by its number of tasks.
shared = Counter()


def timed_map(function, items, threads):
    started = time.perf_counter()
    results = map_on_threads(function, items, threads)
    shared[function.__name__, len(items)] += time.perf_counter() - started
    return results


def ideal_time(cores: int, shares: dict) -> float:
    """As a share of one core's, if sharing cost nothing. No task is split among cores."""
    in_parallel = sum(share * -(-tasks // cores) / tasks for (_, tasks), share in shares.items())
    return 1 - sum(shares.values()) + in_parallel


if __name__ == "__main__":
    torch.set_num_threads(1)
    model = stored_model(Path(sys.argv[1]))
    config = PpoConfig(**model.origin["config"])
    learners = {cores: PpoLearner(config, model.network, cores=cores) for cores in (1, 2)}
    rounds = [
        [seconds_per_step(learner, UPDATES) for learner in learners.values()] for _ in range(ROUNDS)
    ]
    gain = median(one / two for one, two in rounds)
    print(f"One core makes {1 / median(one for one, _ in rounds):,.0f} steps a second.")
    print(f"Two make {gain:.2f} times as many; by round, {[round(a / b, 2) for a, b in rounds]}.")

    for module in (lessons, ppo, rollout):
        module.map_on_threads = timed_map
    steps = (UPDATES + 1) * config.n_envs * config.n_steps
    total = steps * seconds_per_step(learners[1], UPDATES)
    shares = {kind: seconds / total for kind, seconds in shared.items()}
    for (name, tasks), share in shares.items():
        print(f"  {share:4.0%} in {name}, {tasks} tasks at a time")
    print(f"  {1 - sum(shares.values()):4.0%} on one thread")
    overhead = max(1 / gain - ideal_time(2, shares), 0)
    for cores in PREDICTED_CORES:
        print(f"{cores} cores would make {1 / (ideal_time(cores, shares) + overhead):.1f} times.")
