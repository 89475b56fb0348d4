"""Train a shipped model again in saved_models/NAME. Run it again to go on after a stop.

python train/recipes/follow.py ppo

A recipe is a config file. It may also list `[[stages]]`, whose settings go over the file's. Each
stage starts from the last weights of the one before, and `stopped_at` ends it early, at that step.
"""

import math
import sys
import tomllib
from pathlib import Path
from typing import Any

from nocross.train import train
from nocross.train.run_folder import RunFolder


def stages_of(recipe: Path) -> list[dict[str, Any]]:
    shared = tomllib.loads(recipe.read_text(encoding="utf-8"))
    stages = shared.pop("stages", [{}])
    return [shared | stage for stage in stages]


def follow(recipe: Path, out: Path) -> None:
    *earlier, last = stages_of(recipe)
    parent: dict[str, Path] = {}
    for number, stage in enumerate(earlier, 1):
        folder = RunFolder(out.with_name(f"{out.name}-{number}"))
        _run(stage | parent, folder)
        parent = {"init": folder.checkpoints()[0]}
    _run(last | parent, RunFolder(out))


def _run(settings: dict[str, Any], folder: RunFolder) -> None:
    if folder.policy.exists():
        return
    end = settings.pop("stopped_at", math.inf)
    start = {"resume": folder.path} if folder.checkpoints() else {"out": folder.path, **settings}
    train(**start, on_progress=lambda progress: progress.steps < end, verbose=True)


if __name__ == "__main__":
    follow(Path(__file__).with_name(f"{sys.argv[1]}.toml"), Path("saved_models", sys.argv[1]))
