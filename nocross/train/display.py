"""What a run prints when asked to: a bar in a terminal, and a line for each gate or generation."""

import os
import sys
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from rich import progress as bars
from rich.console import Console

from nocross.game.rules import Rules
from nocross.networks.network import Network
from nocross.study.runs.record import count_weights
from nocross.support.shell import command_line
from nocross.train.call import Progress
from nocross.train.presets import preset_named
from nocross.train.settings import Settings

_LONGEST_WAIT_SECONDS = 1e9  # an estimate made at the very start could overflow a timedelta
_SUGGESTED_SIMULATIONS = 200  # for playing against a network that was trained to search


class Display:
    """All the output of one call of `train`. Unless it is verbose, only warnings come out."""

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
        self._started_at = time.monotonic()
        self._fraction_at_start = 0.0  # a resumed run begins with some of its budget spent

    def say(self, text: str) -> None:
        """Print a line. Output that cannot be written, as after `| head`, ends no training."""
        if not self._verbose:
            return
        encoding = self._console.encoding
        printable = text.encode(encoding, "backslashreplace").decode(encoding)
        try:
            print(printable, flush=True)
        except OSError:
            with Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), sys.stdout.fileno())

    def warn(self, text: str) -> None:
        """Say what even a program that asked for no output must hear."""
        if self._verbose:
            self.say(text)
        else:
            warnings.warn(text, stacklevel=2)

    @contextmanager
    def training(self, path: Path, config: Settings, fraction: float) -> Iterator[None]:
        """Announce the budget, of which `fraction` is spent, and show the bar during the block."""
        budgets = []
        if config.steps:
            budgets.append(f"{config.steps:,} steps")
        if config.minutes:
            budgets.append(f"{config.minutes:g} minutes")
        self.say(f"Training for {' or '.join(budgets)} in {path} ({config.rules})")
        self._started_at = time.monotonic()
        self._fraction_at_start = fraction
        if self._bar.disable:
            yield
        else:
            with self._bar:
                yield

    def show(self, progress: Progress) -> None:
        """Move the bar, and print a line if a generation has ended or games were played."""
        left = f"ETA {self._time_left(progress.fraction)}"
        for line in (_generation_line(progress), _games_line(progress)):
            if line:
                self.say(f"step {progress.steps:>10,}: {line}; {left}")
        description = f"{progress.steps:,} steps, {left}"
        self._bar.update(self._task, completed=progress.fraction, description=description)

    def show_group(self, fractions: Sequence[float]) -> None:
        """Move one bar for all the runs. Without a terminal, print a line at each tenth."""
        fraction = fmean(fractions)
        trained = fractions.count(1)
        text = f"{trained} of {len(fractions)} runs trained, ETA {self._time_left(fraction)}"
        tenths_shown = int(10 * self._bar.tasks[0].completed)
        tenths_done = int(10 * fraction)
        if self._bar.disable and tenths_shown < tenths_done < 10:
            self.say(f"{fraction:.0%}: {text}")
        if fraction > self._fraction_at_start:
            self._bar.update(self._task, completed=fraction, description=text)

    def how_to_go_on(self, path: Path) -> str:
        """Return the sentence with the command that resumes this run or group."""
        return f"To go on: {self._train_command('--resume', path)}"

    def _train_command(self, *args: object) -> str:
        return command_line("train", *args, *self._code_options)

    def describe(self, config: Settings, network: Network, cores: int) -> None:
        """Say what the run is made of, since most of that follows from its budget."""
        weights = count_weights(parameter.shape for parameter in network.parameters())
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
        """Say that there is nothing to resume, and how to train on."""
        command = self._command_for_double_budget(path, config)
        self.say(f"{path} has finished. To train it as long again: {command}")

    def _command_for_double_budget(self, path: Path, config: Settings) -> str:
        if config.minutes:
            return self._train_command("--resume", path, "--minutes", f"{2 * config.minutes:g}")
        return self._train_command("--resume", path, "--steps", 2 * (config.steps or 0))

    def next_steps(self, path: Path, policy: Path, config: Settings) -> None:
        """Suggest what to do with a run that has just finished."""
        self._say_what_more_time_brings(path, config)
        if "--features" in self._code_options:  # such a model plays only from Python
            return
        player = str(policy)
        if config.algorithm == "alphazero":
            player += f":{_SUGGESTED_SIMULATIONS}"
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
            self.say(f"To train it as long again: {self._command_for_double_budget(path, config)}")
            return
        self.say("A new run with more time gets a larger network. With the defaults on one core:")
        options = () if config.preset == "quick" else ("--preset", config.preset)
        for scale in larger:
            command = self._train_command(*options, "--minutes", scale.measured_minutes)
            self.say(f"  {command} rates about {scale.measured_rating}")

    def _time_left(self, fraction: float) -> timedelta:
        elapsed = time.monotonic() - self._started_at
        done_since_start = max(fraction - self._fraction_at_start, 1e-9)
        seconds_left = elapsed / done_since_start * (1 - fraction)
        return timedelta(seconds=round(min(seconds_left, _LONGEST_WAIT_SECONDS)))


def _generation_line(progress: Progress) -> str:
    """Describe an AlphaZero generation. For a PPO update the line is empty."""
    metrics = progress.metrics
    if "generation" not in metrics:
        return ""
    parts = [
        f"policy loss {metrics['policy_loss']:.3f}",
        f"value loss {metrics['value_loss']:.3f}",
        f"{metrics['game_length']:.0f} moves a game",
    ]
    accuracy = metrics.get("solver_accuracy")
    if accuracy is not None:
        parts.append(f"solver accuracy {accuracy:.0%}")
    return ", ".join(parts)


def _games_line(progress: Progress) -> str:
    """Describe the gate and the match against the fixed opponent, where they were played."""
    parts = []
    if progress.gate:
        parts.append(_gate_text(progress.gate))
    for name, win_rate in progress.strength.items():
        parts.append(f"{win_rate:.0%} against {name}")
    return "; ".join(parts)


def _gate_text(gate: Mapping[str, Any]) -> str:
    if gate["best_step"] is None:
        holder = "random"
    elif gate["best_step"] == 0:
        holder = "its parent"
    else:
        holder = "the best"
    opponent = holder
    if "opponent" in gate:  # both played the baseline
        opponent = f"{gate['opponent']}, where {holder} wins {gate['best_win_rate']:.0%}"
    verdict = "promoted" if gate["promoted"] else "not promoted"
    return f"{gate['win_rate']:.0%} against {opponent}, {verdict}"
