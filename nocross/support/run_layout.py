"""Where a training run keeps what in its folder, for every layer that reads or writes one.

A group is a folder of runs that differ only in their seeds. A stage is one part of a run whose
settings change on the way.
"""

import json
import os
from pathlib import Path
from typing import Any

from nocross.support.errors import NocrossError
from nocross.support.files import file_identity, read_text

RECORD = "config.json"
METRICS = "metrics.jsonl"
GATES = "gates.jsonl"
STRENGTH = "strength.jsonl"
POLICY = "policy.onnx"
FINAL_POLICY = "final_policy.onnx"  # of a fine-tune of a user's network
BEST_MODEL = "best_model.zip"
FINAL_MODEL = "final_model.zip"
MODEL_DESCRIPTION = "nocross.json"  # inside a model's zip
CHECKPOINT = "checkpoints/step_{:0>12}.zip"
SEED_FOLDER = "seed-{}"  # of a run in a group

_ANY_STEP = "[0-9]" * 12
_MAX_LOG_BYTES = 2**30


def is_run(path: Path) -> bool:
    """Tell whether the path is the folder of a run, finished or not."""
    return any(file_identity(path / name) for name in (RECORD, POLICY))


def runs_in(group: Path) -> list[Path]:
    """Return a group's runs, in the order of their seeds. Any other folder has none."""
    if is_run(group) or not os.path.isdir(group):  # noqa: PTH112 (never raises)
        return []
    found = filter(is_run, group.glob(SEED_FOLDER.format("*")))
    return sorted(found, key=lambda run: (len(run.name), run.name))


def stages_of(run: Path, count: int) -> list[Path]:
    """Return the folders of a run's stages. The last is the run's own, and holds the others."""
    earlier = [run / f"stage-{number}" for number in range(1, count)]
    return [*earlier, run]


def checkpoints_in(run: Path) -> list[Path]:
    """Return a run's checkpoints, the newest first."""
    return sorted(run.glob(CHECKPOINT.format(_ANY_STEP)), reverse=True)


def snapshots_of(run: Path) -> dict[int, Path]:
    """Return a run's snapshots by their steps, in order."""
    found = sorted(run.glob(f"snapshots/step_{_ANY_STEP}.zip"))
    return {int(path.stem.removeprefix("step_")): path for path in found}


def read_log(path: Path) -> list[dict[str, Any]]:
    """Read a run's log, in which each line is a JSON object with a `step`.

    A last line that a kill cut off is left out, and a log that does not exist yet is empty.
    """
    lines = read_text(path, _MAX_LOG_BYTES).split("\n") if path.exists() else []
    entries = []
    for number, line in enumerate(lines, 1):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            entry = None
        if isinstance(entry, dict) and isinstance(entry.get("step"), int):
            entries.append(entry)
        elif line.strip() and number < len(lines):
            raise NocrossError(f"{path}, line {number}: not a log entry with a step")
    return entries
