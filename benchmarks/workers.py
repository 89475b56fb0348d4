"""What more workers give AlphaZero: one and two are measured, and more are predicted.

python benchmarks/workers.py [STEPS]

Self-play is shared among the workers, a job each at a time. All else stays in one process, and
overlaps with it. So a generation takes as long as the slower of the two.
"""

import math
import sys
import tempfile
from pathlib import Path

from nocross.support.run_layout import read_log
from nocross.train import AlphaZeroConfig, train


def generations(steps: int, workers: int) -> list[dict[str, float]]:
    """Train, and return the log without the last generation, which overlaps with none."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"steps": steps, "gate_every": steps, "strength_games": 2, "report_games": 2}
        train("alphazero", out=folder, workers=workers, seed=101, **settings)
        return read_log(Path(folder, "metrics.jsonl"))[:-1]


def steps_per_second(log: list[dict[str, float]]) -> float:
    """Count from the end of the first generation, which starts the workers."""
    first, *_, last = log
    return (last["step"] - first["step"]) / (last["seconds"] - first["seconds"])


def main(steps: int) -> None:
    on_one = generations(steps, workers=1)
    on_two = generations(steps, workers=2)
    first, *later = on_one
    whole = later[-1]["seconds"] - first["seconds"]
    playing = sum(generation["self_play_seconds"] for generation in later)
    learning = sum(generation["learning_seconds"] for generation in later)
    print(f"Learning is {learning / (learning + playing):.1%} of the work")
    print(f"1 worker: {steps_per_second(on_one):,.0f} steps a second")
    print(f"2 workers: {steps_per_second(on_two) / steps_per_second(on_one):.2f} times that")

    config = AlphaZeroConfig()
    jobs = math.ceil(config.generation_games / config.n_envs)
    all_else = whole - playing
    for workers in (8, 64):
        shared_playing = playing / jobs * math.ceil(jobs / workers)
        print(f"{workers} workers, predicted: {whole / max(shared_playing, all_else):.1f} times")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000)
