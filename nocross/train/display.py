"""What a run prints: a progress bar in a terminal, and a line for each gate or generation."""

import shlex
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn


def command_line(*args: object) -> str:
    """A nocross command as it can be typed, also where `make train` left nocross off the PATH."""
    program = ["nocross"] if shutil.which("nocross") else [sys.executable, "-m", "nocross"]
    beside_python = Path(sys.executable).with_name("nocross")
    if len(program) > 1 and beside_python.exists() and beside_python.is_relative_to(Path.cwd()):
        program = [str(beside_python.relative_to(Path.cwd()))]
    return shlex.join([*program, *map(str, args)])


class Display:
    def __init__(self) -> None:
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("compiling and starting", total=1)
        self._start = time.monotonic(), 0.0

    def say(self, text: str) -> None:
        self._console.print(text)

    @contextmanager
    def bar(self, progress: float) -> Iterator[None]:
        self._start = time.monotonic(), progress
        with self._bar:
            yield

    def advance(self, progress: float, steps: int) -> None:
        description = f"{steps:,} steps, ETA {self._time_left(progress)}"
        self._bar.update(self._task, completed=progress, description=description)

    def generation(self, entry: dict[str, Any], progress: float) -> None:
        accuracy = entry["solver_accuracy"]
        self.say(
            f"step {entry['step']:>10,}: policy loss {entry['policy_loss']:.3f}, "
            f"value loss {entry['value_loss']:.3f}, {entry['game_length']:.0f} moves a game"
            f"{'' if accuracy is None else f', solver accuracy {accuracy:.0%}'}; "
            f"ETA {self._time_left(progress)}"
        )

    def gate(self, entry: dict[str, Any], progress: float) -> None:
        best = {None: "random", 0: "its parent"}.get(entry["best_step"], "the best")
        baselines = ", ".join(
            f"{result['win_rate']:.0%} against {name}"
            for name, result in entry["baselines"].items()
        )
        self.say(
            f"step {entry['step']:>10,}: {entry['win_rate']:.0%} against {best}, "
            f"{'promoted' if entry['promoted'] else 'not promoted'}; {baselines}; "
            f"ETA {self._time_left(progress)}"
        )

    def _time_left(self, progress: float) -> timedelta:
        started, initial = self._start
        pace = (time.monotonic() - started) / max(progress - initial, 1e-9)
        return timedelta(seconds=round(min(pace * (1 - progress), 1e9)))
