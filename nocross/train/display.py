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

from nocross.game.rules import Rules
from nocross.networks.network import Network
from nocross.support.shell import command_line
from nocross.train.presets import preset_named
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

    def describe(self, config: Settings, network: Network, cores: int) -> None:
        """Say what the run is made of, since most of that follows from its budget."""
        weights = sum(weight.numel() for weight in network.parameters())
        size = network.design.size
        shape = f" (width {size['width']}, blocks {size['blocks']})" if size else ""
        where = f"{cores} cores" if cores > 1 else "one core"
        if network.device.type != "cpu":
            where = f"{network.device} and {where}"
        self.say(
            f"{weights:,} weights{shape}, batches of {config.batch_size:,}, "
            f"{config.optimizer} from a rate of {config.learning_rate:g}, on {where}"
        )

    def already_finished(self, path: Path, config: Settings) -> None:
        self.say(f"{path} has finished. To train it as long again: {self._doubled(path, config)}")

    def _doubled(self, path: Path, config: Settings) -> str:
        if config.minutes:
            return self.train_command("--resume", path, "--minutes", f"{2 * config.minutes:g}")
        return self.train_command("--resume", path, "--steps", 2 * (config.steps or 0))

    def next_steps(self, path: Path, policy: Path, config: Settings) -> None:
        self._say_what_more_time_brings(path, config)
        if "--features" in self._code_options:  # such a model plays only from Python
            return
        player = f"{policy}:200" if config.algorithm == "alphazero" else policy
        self.say("\nTry next:")
        self.say(f"  {command_line('play', '--vs', player)}")
        players = ("--first", policy, "--second", "lookahead:4")
        self.say(f"  {command_line('view', *players, '--lost-by', policy)}")
        self.say(f"  {command_line('benchmark', policy)}")

    def _say_what_more_time_brings(self, path: Path, config: Settings) -> None:
        """The ratings were measured on the default game, with our own network and reward."""
        preset = preset_named(config.preset)
        larger = preset.scales_beyond(config.steps, config.minutes)
        is_as_measured = config.rules == Rules() and not self._code_options and not config.init
        if not (larger and is_as_measured):
            self.say(f"To train it as long again: {self._doubled(path, config)}")
            return
        self.say("A new run with more time gets a larger network. With the defaults on one core:")
        options = () if config.preset == "quick" else ("--preset", config.preset)
        for scale in larger:
            command = self.train_command(*options, "--minutes", scale.measured_minutes)
            self.say(f"  {command} rates about {scale.measured_rating}")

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
