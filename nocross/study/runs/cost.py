"""The steps and the CPU time that a run has taken, from its logs."""

import json
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nocross.game.rules import is_finite_number
from nocross.support.run_layout import FINAL_MODEL, METRICS, MODEL_DESCRIPTION, read_log

_MAX_DESCRIPTION_BYTES = 2**24


class Cost(NamedTuple):
    steps: int
    cpu_seconds: float | None  # None where it is unknown


def cost_of(stages: Iterable[Path]) -> Cost:
    """The sum over these stages' folders."""
    costs = [_stage_cost(stage) for stage in stages]
    seconds = [cost.cpu_seconds for cost in costs if cost.cpu_seconds is not None]
    is_known = len(seconds) == len(costs)
    return Cost(sum(cost.steps for cost in costs), sum(seconds) if is_known else None)


def _stage_cost(stage: Path) -> Cost:
    entries = read_log(stage / METRICS)
    last = entries[-1] if entries else {"step": 0}
    seconds = last.get("cpu_seconds")
    return Cost(last["step"], seconds if is_finite_number(seconds) else _final_seconds(stage))


def _final_seconds(stage: Path) -> float | None:
    """Before format 3, only the final model had the whole time."""
    unreadable = (OSError, zipfile.BadZipFile, KeyError, TypeError, ValueError, RuntimeError)
    with (
        suppress(*unreadable),
        zipfile.ZipFile(stage / FINAL_MODEL) as model,
        model.open(MODEL_DESCRIPTION) as description,
    ):
        return float(json.loads(description.read(_MAX_DESCRIPTION_BYTES))["cpu_seconds"])
    return None
