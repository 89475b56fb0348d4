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
    """Without the first, which starts the workers, and the last, which overlaps with none."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"steps": steps, "gate_every": steps, "strength_games": 2, "report_games": 2}
        train("alphazero", out=folder, workers=workers, seed=101, **settings)
        return read_log(Path(folder, "metrics.jsonl"))[:-1]


def pace(log: list[dict[str, float]]) -> float:
    return (log[-1]["step"] - log[0]["step"]) / (log[-1]["seconds"] - log[0]["seconds"])


if __name__ == "__main__":
    config, steps = AlphaZeroConfig(), int(sys.argv[1]) if sys.argv[1:] else 20_000
    one, two = generations(steps, 1), generations(steps, 2)
    whole = one[-1]["seconds"] - one[0]["seconds"]
    playing, learning = (
        sum(g[f"{key}_seconds"] for g in one[1:]) for key in ("self_play", "learning")
    )
    print(f"Learning is {learning / (learning + playing):.1%} of the work")
    print(f"1 worker: {pace(one):,.0f} steps a second")
    print(f"2 workers: {pace(two) / pace(one):.2f} times that")
    jobs = math.ceil(config.generation_games / config.n_envs)
    for workers in (8, 64):
        each = playing / jobs * math.ceil(jobs / workers)
        print(f"{workers} workers, predicted: {whole / max(each, whole - playing):.1f} times")
