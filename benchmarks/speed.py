"""Our speed as ratios to the peers', all measured in this one run.

    python benchmarks/speed.py [--rounds 9] [--only WORD ...]

Each contender plays uniformly random legal moves, and choosing them is on the clock. The rounds are
interleaved, and a ratio is the median of the rounds' ratios, so a noisy machine hurts all alike.
"""

import argparse
import os
import statistics
import time
from typing import NamedTuple

from contenders import CONTENDERS, TWO_CORES


class Ratio(NamedTuple):
    """Two contenders to compare, and the aim for the first's rate over the second's."""

    ours: str
    peer: str
    target: float | None = None

    @property
    def name(self) -> str:
        return f"{self.ours} / {self.peer}"


RATIOS = [
    Ratio("one env, shaped", "CartPole", 1),
    Ratio("one env, shaped", "OpenSpiel Hex 14x14", 3),
    Ratio("1,024 envs, sparse", "CartPole", 20),
    Ratio("1,024 envs, sparse", "pgx Connect Four", 1),
    Ratio("1,024 envs, shaped", "CartPole"),
    Ratio("1,024 envs, compact", "CartPole", 1.2),
    Ratio("1,024 envs, planes", "CartPole"),
    Ratio("1,024 envs, sparse", "only writing 1,024 flat observations"),
    Ratio("1,024 envs, planes", "only writing 1,024 planes observations"),
    Ratio("random playouts", "CartPole", 75),
    Ratio("uct:10000", "OpenSpiel MCTS, Connect Four", 2),
    Ratio("10,240 envs, sparse", "1,024 envs, sparse"),
    Ratio("step alone, two cores", "step alone, one core", 1.7),
    Ratio("10,240 step alone, two cores", "10,240 step alone, one core", 1.7),
    Ratio("planes step alone, two cores", "planes step alone, one core", 1.7),
]
SECONDS_PER_ROUND = 0.3


def pin(cores: list[int]) -> None:
    """Confine every thread of this process, the peers' own included."""
    for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
        os.sched_setaffinity(int(thread), cores)


def rate(work) -> float:
    """Return the steps a second of `work()`, which gives its steps or else (steps, seconds).

    The second form is for work of which only a part is to be timed.
    """
    steps = 0
    own_seconds = 0.0
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS_PER_ROUND:
        done = work()
        if isinstance(done, tuple):
            done, seconds = done
            own_seconds += seconds
        steps += done
    return steps / (own_seconds or elapsed)


def measure(names: list[str], rounds: int) -> dict[str, list[float]]:
    """Return each contender's rate in every round."""
    cores = sorted(os.sched_getaffinity(0))
    works = {name: CONTENDERS[name]() for name in dict.fromkeys(names)}
    rates = {name: [] for name in works}
    for work in works.values():
        work()  # compile off the clock
    for _ in range(rounds):
        for name, work in works.items():
            pin(cores[:2] if name in TWO_CORES else cores[-1:])
            rates[name].append(rate(work))
    return rates


def print_ratio(ratio: Ratio, rates: dict[str, list[float]]) -> None:
    rounds = zip(rates[ratio.ours], rates[ratio.peer], strict=True)
    values = [ours / peer for ours, peer in rounds]
    spread = f"({min(values):.2f} to {max(values):.2f})"
    aim = f"target {ratio.target}" if ratio.target else ""
    print(f"{ratio.name:<62}{statistics.median(values):>7.2f}x {spread:<18}{aim}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", nargs="+", default=[""], help="rows that hold one of these words")
    arguments = parser.parse_args()
    ratios = [ratio for ratio in RATIOS if any(word in ratio.name for word in arguments.only)]
    names = [name for ratio in ratios for name in (ratio.ours, ratio.peer)]
    rates = measure(names, arguments.rounds)
    for name, measured in rates.items():
        print(f"{name:<42}{statistics.median(measured):>14,.0f} /s")
    print()
    for ratio in ratios:
        print_ratio(ratio, rates)


if __name__ == "__main__":
    main()
