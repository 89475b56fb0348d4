"""The steps and the CPU time that a run has taken, from its logs."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nocross.game.rules import is_finite_number
from nocross.old_formats.run_facts import cpu_seconds_in_final_model
from nocross.support.run_layout import METRICS, read_log


class Cost(NamedTuple):
    """What a run, or a part of it, has taken."""

    steps: int
    cpu_seconds: float | None  # None where it is unknown


def cost_of(stages: Iterable[Path]) -> Cost:
    """Add up the costs of the stages in these folders."""
    costs = [_stage_cost(stage) for stage in stages]
    steps = sum(cost.steps for cost in costs)
    known_seconds = [cost.cpu_seconds for cost in costs if cost.cpu_seconds is not None]
    if len(known_seconds) < len(costs):
        return Cost(steps, None)
    return Cost(steps, sum(known_seconds))


def _stage_cost(stage: Path) -> Cost:
    entries = read_log(stage / METRICS)
    last = entries[-1] if entries else {"step": 0}
    seconds = last.get("cpu_seconds")
    if not is_finite_number(seconds):
        seconds = cpu_seconds_in_final_model(stage)
    return Cost(last["step"], seconds)
