"""Draws docs/images/learning.png: the rating that `nocross train` reaches, by its CPU time.

python benchmarks/learning_curve.py FOLDER

Each point is a run of its own with no option but its budget, on one core, and is rated on the whole
benchmark. That takes an hour. The runs stay in FOLDER, so the script goes on where it was stopped.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

import nocross
from nocross.arena.rungs import RUNGS
from nocross.support.run_layout import read_log

THREE_SEEDS = (201, 202, 203)
# A preset, its minutes or None for its own budget, and the seeds.
POINTS = (
    ("quick", None, THREE_SEEDS),
    ("quick", 4, THREE_SEEDS),
    ("flat", 4, (101, 102, 103)),
    ("quick", 30, (0,)),
    ("quick", 0.167, (201,)),
    ("quick", 1, (201,)),
    ("flat", None, (101,)),
)
COLOURS = {"quick": "#0072B2", "flat": "#E69F00"}
TICKS = {10: "10 s", 30: "30 s", 60: "1 min", 240: "4 min", 600: "10 min", 1800: "30 min"}


def measured(folder: Path, preset: str, minutes: float | None, seed: int) -> dict:
    run = folder / f"{preset}-{minutes}-{seed}"
    figures = run.with_name(f"{run.name}.json")
    if not figures.exists():
        budget = [] if minutes is None else ["--minutes", str(minutes)]
        options = ["--preset", preset, "--seed", str(seed), "--out", str(run), *budget]
        command = [sys.executable, "-m", "nocross", "train", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        last_update = read_log(run / "metrics.jsonl")[-1]
        cost = {name: last_update[name] for name in ("step", "cpu_seconds")}
        figures.write_text(json.dumps(nocross.benchmark(run).summary() | cost))
    return json.loads(figures.read_text())


def draw(runs_by_preset: dict[str, list[list[dict]]]) -> None:
    axes = Figure((6.4, 3.8), layout="constrained").add_subplot()
    for rung in RUNGS[1:-1]:
        axes.axhline(rung.elo, color="0.85", lw=0.8, zorder=0)
        place = axes.get_yaxis_transform()
        axes.text(1.01, rung.elo, rung.spec, transform=place, va="center", size=8, color="0.35")
    for preset, points in runs_by_preset.items():
        means = sorted(
            (fmean(run["cpu_seconds"] for run in runs), fmean(run["rating"] for run in runs))
            for runs in points
        )
        axes.plot(*zip(*means, strict=True), color=COLOURS[preset], label=preset)
        every_run = [(run["cpu_seconds"], run["rating"]) for runs in points for run in runs]
        axes.scatter(*zip(*every_run, strict=True), color=COLOURS[preset], s=14)
    axes.set(xscale="log", xlabel="CPU time of learning, on one core", ylabel="Rating")
    axes.set_xticks(list(TICKS), TICKS.values())
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(title="Preset; a dot for each run", loc="lower right", ncols=2, framealpha=1)
    axes.figure.savefig(Path(__file__).parents[1] / "docs/images/learning.png", dpi=110)


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    runs_by_preset: dict[str, list[list[dict]]] = {preset: [] for preset in COLOURS}
    for preset, minutes, seeds in POINTS:
        runs = [measured(Path(sys.argv[1]), preset, minutes, seed) for seed in seeds]
        runs_by_preset[preset].append(runs)
        ratings = [round(run["rating"]) for run in runs]
        steps = fmean(run["step"] for run in runs)
        seconds = fmean(run["cpu_seconds"] for run in runs)
        cost = f"{steps:,.0f} steps in {seconds:.0f} s"
        print(f"{preset}, {minutes} minutes: {fmean(ratings):.0f} {ratings}, {cost}", flush=True)
    draw(runs_by_preset)
