"""Draws docs/images/learning.png: the default run's strength by the CPU time that it has used.

python benchmarks/learning_curve.py

The run keeps snapshots, which play afterwards, so that their games are not on its clock.
"""

import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import nocross
from nocross.agents.model_files import snapshots_of
from nocross.support.files import read_log
from nocross.train import train

SEEDS, GAMES, MATCH_SEED = (101, 102, 103), 300, 2001
COLOURS = {"random": "#0072B2", "lookahead:2": "#E69F00", "lookahead:4": "#009E73"}

if __name__ == "__main__":
    axes = Figure((6.4, 3.6), layout="constrained").add_subplot()
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            settings = {"strength_every": 16_384, "strength_games": 2, "gate_every": 10**9}
            run = train(out=folder, seed=seed, keep_snapshots=True, report_games=2, **settings)
            seconds = [entry["cpu_seconds"] for entry in read_log(run.folder / "strength.jsonl")]
            for opponent, colour in COLOURS.items():
                models = snapshots_of(run.folder).values()
                rates = [
                    nocross.match(m, opponent, GAMES, seed=MATCH_SEED).win_rate for m in models
                ]
                label = opponent if seed == SEEDS[0] else None
                axes.plot(seconds, rates, color=colour, lw=1.2, marker=".", label=label)
    axes.set(xlabel="CPU seconds of learning", ylabel="Games won", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(title="Opponent; a line for each seed", loc="lower right", ncols=3)
    axes.figure.savefig(Path(__file__).parents[1] / "docs/images/learning.png", dpi=110)
