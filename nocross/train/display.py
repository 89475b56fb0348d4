"""What a run prints when asked to: a bar in a terminal, and a line for each gate or generation."""

import os
import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from statistics import fmean

from rich import progress as bars
from rich.console import Console

from nocross.support.shell import command_line
from nocross.train.results import Progress
from nocross.train.settings import Settings


class Display:
    def __init__(self, verbose: bool, code_options: Sequence[str] = ()) -> None:
        """`code_options` name the user's own code, as the commands that go on have to."""
        self._verbose = verbose
        self._console = Console(quiet=not verbose, force_jupyter=False, soft_wrap=True)
        self._code_options = code_options
        self._bar = bars.Progress(
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TextColumn("{task.description}"),
            console=self._console,
            transient=True,
            disable=not (verbose and self._console.is_terminal),
        )
        self._task = self._bar.add_task("compiling and starting", total=1)
        self._start = time.monotonic(), 0.0

    def say(self, text: str) -> None:
        """Output that cannot be written, as after `| head`, is no reason to stop training."""
        if not self._verbose:
            return
        encoding = self._console.encoding
        try:
            print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
        except OSError:
            with Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), sys.stdout.fileno())

    def warn(self, text: str) -> None:
        """For what a program that asked for no output must hear too."""
        if self._verbose:
            self.say(text)
        else:
            warnings.warn(text, stacklevel=2)

    @contextmanager
    def training(self, path: Path, config: Settings, fraction: float) -> Iterator[None]:
        budgets = [f"{config.steps:,} steps"] if config.steps else []
        budgets += [f"{config.minutes:g} minutes"] if config.minutes else []
        self.say(f"Training for {' or '.join(budgets)} in {path} ({config.rules})")
        self._start = time.monotonic(), fraction
        if self._bar.disable:
            yield
        else:
            with self._bar:
                yield

    def show(self, progress: Progress) -> None:
        left = f"ETA {self._time_left(progress.fraction)}"
        for line in (_generation(progress), _games(progress)):
            if line:
                self.say(f"step {progress.steps:>10,}: {line}; {left}")
        description = f"{progress.steps:,} steps, {left}"
        self._bar.update(self._task, completed=progress.fraction, description=description)

    def show_group(self, fractions: Sequence[float]) -> None:
        """One bar for all the runs, or without a terminal a line for each tenth of the work."""
        fraction, done = fmean(fractions), fractions.count(1)
        text = f"{done} of {len(fractions)} runs trained, ETA {self._time_left(fraction)}"
        if self._bar.disable and int(10 * self._bar.tasks[0].completed) < int(10 * fraction) < 10:
            self.say(f"{fraction:.0%}: {text}")
        if fraction > self._start[1]:
            self._bar.update(self._task, completed=fraction, description=text)

    def train_command(self, *args: object) -> str:
        return command_line("train", *args, *self._code_options)

    def already_finished(self, path: Path, config: Settings) -> None:
        doubled = f"{2 * config.minutes:g}" if config.minutes else 2 * (config.steps or 0)
        option = "--minutes" if config.minutes else "--steps"
        further = self.train_command("--resume", path, option, doubled)
        self.say(f"{path} has finished. To train it as long again: {further}")

    def next_steps(self, path: Path, policy: Path, config: Settings) -> None:
        player = f"{policy}:200" if config.algorithm == "alphazero" else policy
        self.say("\nTry next:")
        for args in (
            ("play", "--vs", player),
            ("view", "--first", policy, "--second", "lookahead:4", "--model", policy),
            ("match", player, "uct:1000"),
        ):
            self.say(f"  {command_line(*args)}")
        self.say(f"  {self._further(path, config)} --minutes 30")

    def _further(self, path: Path, config: Settings) -> str:
        preset = () if config.preset == "quick" else ("--preset", config.preset)
        return self.train_command(*preset, "--init", path)

    def _time_left(self, fraction: float) -> timedelta:
        started, initial = self._start
        pace = (time.monotonic() - started) / max(fraction - initial, 1e-9)
        return timedelta(seconds=round(min(pace * (1 - fraction), 1e9)))


def _generation(progress: Progress) -> str:
    metrics = progress.metrics
    if "generation" not in metrics:
        return ""
    accuracy = metrics.get("solver_accuracy")
    return (
        f"policy loss {metrics['policy_loss']:.3f}, value loss {metrics['value_loss']:.3f}, "
        f"{metrics['game_length']:.0f} moves a game"
        f"{'' if accuracy is None else f', solver accuracy {accuracy:.0%}'}"
    )


def _games(progress: Progress) -> str:
    parts = [f"{rate:.0%} against {name}" for name, rate in progress.strength.items()]
    if gate := progress.gate:
        best = {None: "random", 0: "its parent"}.get(gate["best_step"], "the best")
        verdict = "promoted" if gate["promoted"] else "not promoted"
        if "opponent" in gate:
            best = f"{gate['opponent']}, where {best} wins {gate['best_win_rate']:.0%}"
        parts.insert(0, f"{gate['win_rate']:.0%} against {best}, {verdict}")
    return "; ".join(parts)
