"""Our speed as ratios to the peers', all measured in this one run.

    python benchmarks/speed.py [--rounds 9] [--only WORD ...]

Each contender plays uniformly random legal moves, and choosing them is on the clock. The rounds are
interleaved, and a ratio is the median of the rounds' ratios, so a noisy machine hurts all alike.
"""

import argparse
import os
import statistics
import time

from contenders import CONTENDERS, TWO_CORES

RATIOS = [  # ours, the peer, the target
    ("one env, shaped", "CartPole", 1),
    ("one env, shaped", "OpenSpiel Hex 14x14", 3),
    ("1,024 envs, sparse", "CartPole", 20),
    ("1,024 envs, sparse", "pgx Connect Four", 1),
    ("1,024 envs, shaped", "CartPole", None),
    ("1,024 envs, compact", "CartPole", 1.2),
    ("1,024 envs, planes", "CartPole", None),
    ("1,024 envs, sparse", "only writing 1,024 flat observations", None),
    ("1,024 envs, planes", "only writing 1,024 planes observations", None),
    ("random playouts", "CartPole", 75),
    ("uct:10000", "OpenSpiel MCTS, Connect Four", 2),
    ("10,240 envs, sparse", "1,024 envs, sparse", None),
    ("step alone, two cores", "step alone, one core", 1.7),
    ("10,240 step alone, two cores", "10,240 step alone, one core", 1.7),
    ("planes step alone, two cores", "planes step alone, one core", 1.7),
]
SECONDS_PER_ROUND = 0.3


def pin(cores: list[int]) -> None:
    """Confine every thread of this process, the peers' own included."""
    for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
        os.sched_setaffinity(int(thread), cores)


def rate(work) -> float:
    """`work()` returns its steps, or its steps and the seconds to count."""
    steps, counted, start = 0, 0.0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS_PER_ROUND:
        done = work()
        done, seconds = done if isinstance(done, tuple) else (done, 0.0)
        steps, counted = steps + done, counted + seconds
    return steps / (counted or elapsed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", nargs="+", default=[""], help="rows that hold one of these words")
    arguments = parser.parse_args()
    rows = [row for row in RATIOS if any(word in " / ".join(row[:2]) for word in arguments.only)]
    cores = sorted(os.sched_getaffinity(0))
    works = {name: CONTENDERS[name]() for row in rows for name in row[:2]}
    rates = {name: [] for name in works}
    for work in works.values():
        work()  # compile off the clock
    for _ in range(arguments.rounds):
        for name, work in works.items():
            pin(cores[:2] if name in TWO_CORES else cores[-1:])
            rates[name].append(rate(work))
    for name, measured in rates.items():
        print(f"{name:<42}{statistics.median(measured):>14,.0f} /s")
    print()
    for ours, peer, target in rows:
        ratios = sorted(a / b for a, b in zip(rates[ours], rates[peer], strict=True))
        spread = f"({ratios[0]:.2f} to {ratios[-1]:.2f})"
        aim = f"target {target}" if target else ""
        print(f"{ours + ' / ' + peer:<62}{statistics.median(ratios):>7.2f}x {spread:<18}{aim}")


if __name__ == "__main__":
    main()
