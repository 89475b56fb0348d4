"""What a call of `train` is given besides its settings, what it reports, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nocross.train.own_code import OwnCode
from nocross.train.settings import Settings


@dataclass(frozen=True)
class Progress:
    """How a run stands after one PPO update or AlphaZero generation, as `on_progress` gets it."""

    steps: int  # the steps made so far
    fraction: float  # the share of the budget that is spent, from 0 to 1
    metrics: dict[str, float | None]  # the update's figures, as in metrics.jsonl
    gate: dict[str, Any] | None  # the line of gates.jsonl, if a gate was played
    strength: dict[str, float]  # win rates against fixed opponents, if they were measured
    seed: int  # the run's seed, which tells a group's runs apart


OnProgress = Callable[[Progress], object]  # False stops the run


def asks_to_stop(answer: Any) -> bool:
    """Tell whether `on_progress` returned False: Python's, or that of NumPy or torch."""
    is_array_of_one = getattr(answer, "shape", None) in ((), (1,))
    if is_array_of_one:
        answer = answer.item()
    return answer is False


@dataclass(frozen=True)
class Call:
    """The arguments of `train` that are neither settings nor folders.

    Attributes:
        code: The user's network and functions.
        on_progress: What to call after each update.
        verbose: Whether to print.
        workers: The processes for a group's runs or AlphaZero's self-play. None is one a core.
        ray: The address of a Ray cluster for the same.
        runs_at_once: How many runs of a group share the machine's cores.
    """

    code: OwnCode
    on_progress: OnProgress | None = None
    verbose: bool = False
    workers: int | None = 1
    ray: str | None = None
    runs_at_once: int = 1

    @property
    def asks_for_workers(self) -> bool:
        """Whether the user asked for other processes, and did not merely allow them."""
        return self.workers not in (None, 1) or self.ray is not None


@dataclass(frozen=True)
class _InFolder:
    folder: Path  # where the run or the group lies

    def __fspath__(self) -> str:
        """Let a result stand for its folder, as in `compare` and `plot`."""
        return str(self.folder)


@dataclass(frozen=True)
class TrainResult(_InFolder):
    """A run that has finished, or was stopped. It can stand for its `folder` in any call."""

    policy: Path  # the exported ONNX file
    config: Settings  # every setting of the run, or of its last stage
    steps: int  # the steps that it has made
    finished: bool  # False if `on_progress` stopped the run, which can then be resumed
    strength: dict[str, float]  # the card's win rates by opponent, once the run has finished


@dataclass(frozen=True)
class GroupResult(_InFolder):
    """Runs that differ only in their seeds. It can stand for its `folder` in any call."""

    runs: list[TrainResult]  # in the order of their seeds, finished or not
    failures: dict[int, str]  # by seed, the error that ended a run

    @property
    def finished(self) -> bool:
        """Whether every run has spent its budget and written its policy."""
        return all(run.finished for run in self.runs)
