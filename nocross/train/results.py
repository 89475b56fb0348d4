"""What a run tells its caller, on the way and at the end."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from nocross.train.settings import Settings


@dataclass(frozen=True)
class Progress:
    """After one PPO update or AlphaZero generation."""

    steps: int
    fraction: float  # of the budget
    metrics: dict[str, float | None]  # as in metrics.jsonl
    gate: dict[str, Any] | None  # the line of gates.jsonl, if a gate was played
    strength: dict[str, float]  # win rates against fixed opponents, if they were measured
    seed: int  # which tells a group's runs apart


OnProgress = Callable[[Progress], object]  # False stops the run


def asks_to_stop(answer: object) -> bool:
    """Whether `on_progress` returned False: Python's, or that of NumPy or torch."""
    if getattr(answer, "shape", None) in ((), (1,)):
        answer = cast(Any, answer).item()
    return answer is False


@dataclass(frozen=True)
class _InFolder:
    folder: Path

    def __fspath__(self) -> str:
        """A result stands for its folder, as in `compare` and `plot`."""
        return str(self.folder)


@dataclass(frozen=True)
class TrainResult(_InFolder):
    """A run that has finished, or was stopped."""

    policy: Path  # the ONNX file
    config: Settings
    steps: int
    finished: bool  # False if `on_progress` stopped the run, which can then be resumed
    strength: dict[str, float]  # the card's win rates by opponent, once the run has finished


@dataclass(frozen=True)
class GroupResult(_InFolder):
    """Runs that differ only in their seeds."""

    runs: list[TrainResult]  # in the order of their seeds, finished or not
    failures: dict[int, str]  # by seed, the error that ended a run

    @property
    def finished(self) -> bool:
        return all(run.finished for run in self.runs)
