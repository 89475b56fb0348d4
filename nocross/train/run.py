"""One training run, or one stage of it: what happens between the learner's updates.

The learner drives. After each update it calls `Run.after_update`, which plays the games that are
due, writes the logs, saves a checkpoint if one is due, and says whether to go on. The run also
keeps the best model so far, which is what it exports in the end.

Only the updates and those games are on the run's clock, so only they spend a budget in minutes.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from torch import nn

from nocross.arena.games import MatchResult
from nocross.export.onnx_writing import write_onnx
from nocross.networks.model_file import (
    DESCRIPTION,
    Entries,
    Model,
    is_finite,
    model_in,
    read_zip,
    write_zip,
)
from nocross.networks.own_network import OwnNetwork
from nocross.support.errors import NocrossError
from nocross.support.files import remove_file
from nocross.support.run_layout import read_log
from nocross.train.call import Progress
from nocross.train.devices import cpu_clock
from nocross.train.event_log import EventLog
from nocross.train.judging import play_fixed_opponent, play_gate
from nocross.train.learner import DivergedError, Learner, Metrics
from nocross.train.run_folder import RunFolder, append_to_log
from nocross.train.schedule import Restart, progress_of
from nocross.train.settings import Settings

_GATES_PER_RUN = 4  # unless `gate_every` is set

# A checkpoint is a model's zip with further entries, these among them.
_RUN_STATE = "run.json"
_BEST_PREFIX = "best/"

Draws = Callable[[int], AbstractContextManager[None]]  # seeds the user's code at a step
Summaries = dict[str, dict[str, Any]]  # of matches, by the opponent's name


@dataclass
class RunState:
    """What a checkpoint holds of the run itself, besides the learner and the best model.

    Attributes:
        seconds: The time on the run's clock.
        cpu_seconds: The CPU time spent in those seconds, the workers' included.
        best_step: The step of the best model. It is 0 for a parent, and None if there is none yet.
        parents: Where the model that is fine-tuned came from, and then its own parents.
    """

    seconds: float = 0.0
    cpu_seconds: float = 0.0
    best_step: int | None = None
    parents: list[dict[str, Any]] = field(default_factory=list)


class Run:
    """A learner with its folder, its clock and its best model.

    A new run may first `inherit` from a parent, and a stopped one is first given a checkpoint to
    `restore`. Then come `open_logs`, `learn` and `export`.
    """

    def __init__(
        self,
        folder: RunFolder,
        config: Settings,
        learner: Learner,
        opponent_names: Mapping[str, str],
        draws: Draws,
        restart: Restart,
    ) -> None:
        """`opponent_names` are for the logs, by the settings that hold the players."""
        self.folder = folder
        self.config = config
        self.learner = learner
        self.state = RunState()
        self._opponent_names = opponent_names
        self._draws = draws
        self._restart = restart
        self._best: Model | None = None
        self._best_entries: Entries = {}  # the content of that model's zip
        self._update_timer = ExitStack()  # it is stopped inside a call from the learner

    @property
    def progress(self) -> float:
        """The share of the budget that is spent, from 0 to 1."""
        return progress_of(self.config, self.learner.steps, self.state.seconds)

    @property
    def has_spent_budget(self) -> bool:
        """Whether no further update is to be made."""
        return self.progress == 1

    @property
    def schedule_progress(self) -> float:
        """How far the learner's schedules have fallen, from 0 to 1."""
        return self._restart.schedule_progress(self.progress)

    @property
    def is_gated(self) -> bool:
        """Whether it plays gates. A search keeps AlphaZero improving, so only a parent needs it."""
        return self.config.algorithm == "ppo" or self._has_parent

    @property
    def best(self) -> Model:
        """The model that was last promoted, or the present one if none was."""
        return self._best or self._present_model()

    @property
    def _has_parent(self) -> bool:
        return bool(self.state.parents)

    # Beginning

    def inherit(self, parent: Model, name: str) -> None:
        """Take the parent, whose weights the learner has, as the best model so far."""
        origin = dict(parent.origin)
        ancestors = origin.pop("parents", [])
        self.state.parents = [{"name": name, **origin}, *ancestors]
        self._promote(self._present_model(parent.value_kind))

    def restore(self, entries: Entries, name: str) -> None:
        """Go back to a checkpoint, and put the folder as it was then."""
        self._restore_best(entries, name)
        try:
            self.state = RunState(**json.loads(entries[_RUN_STATE]))
            self.learner.restore(entries)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise NocrossError(f"{name} is not a checkpoint of this run ({error})") from None
        self.folder.rewind(self.learner.steps)

    def _restore_best(self, entries: Entries, name: str) -> None:
        self._best_entries = {
            key.removeprefix(_BEST_PREFIX): data
            for key, data in entries.items()
            if key.startswith(_BEST_PREFIX)
        }
        self._best = None
        if self._best_entries:
            network = self.learner.network
            own = network.module if isinstance(network, OwnNetwork) else None
            self._best = model_in(self._best_entries, name, own)
            self._best.network.design = network.design  # which has the user's features function

    def open_logs(self) -> None:
        """Get ready for `learn`. A new run's logs begin with its strength before any training."""
        steps = self.learner.steps
        self._write_best()
        self.events = EventLog(self.folder.tensorboard, steps + 1, self.config)
        if steps == 0 and not read_log(self.folder.strength):
            with self._draws(steps):
                self._measure_strength()
        self._progress_after_last_update = self.progress

    # Learning

    def learn(self, goes_on: Callable[[Progress], bool]) -> None:
        """Learn until the budget is spent, or until `goes_on`, asked after each update, says no."""
        self._goes_on = goes_on
        with self._update_timer:
            self._begin_update()
            self.learner.learn(self)

    def after_update(self, metrics: Metrics) -> bool:
        """Do what is due after the learner's update, and tell it whether to make another."""
        metrics["steps_per_second"] = self._end_update()
        if not is_finite(self.learner.network):
            raise DivergedError
        baselines, gate = self._play_due_games()
        self._log_update(metrics)  # after the games, so that the last line has the run's whole cost
        if self._update_passed_multiple_of(self.config.checkpoint_every):
            self._save_checkpoint()

        progress = Progress(
            steps=self.learner.steps,
            fraction=self.progress,
            metrics=metrics,
            gate=gate,
            strength={name: summary["win_rate"] for name, summary in baselines.items()},
            seed=self.config.seed,
        )
        if not self._goes_on(progress) or self.has_spent_budget:
            return False
        self._begin_update()
        return True

    def _begin_update(self) -> None:
        self._steps_before_update = self.learner.steps
        self._update_timer.enter_context(self._on_the_clock())

    def _end_update(self) -> float:
        """Put the update's time on the run's clock, and return its steps a second."""
        seconds_before = self.state.seconds
        self._update_timer.close()
        seconds = max(self.state.seconds - seconds_before, 1e-9)  # Windows' clock ticks every 16 ms
        return (self.learner.steps - self._steps_before_update) / seconds

    @contextmanager
    def _on_the_clock(self) -> Iterator[None]:
        """Count the block's time as the run's, and let what it draws follow from the step."""
        with self._draws(self.learner.steps):
            own_cpu_seconds = cpu_clock()
            started = time.monotonic()
            cpu_started = own_cpu_seconds() + self.learner.worker_seconds
            yield
            self.state.seconds += time.monotonic() - started
            cpu_ended = own_cpu_seconds() + self.learner.worker_seconds
            self.state.cpu_seconds += cpu_ended - cpu_started

    def _update_passed_multiple_of(self, interval: int | None) -> bool:
        if interval is None:
            return False
        return self.learner.steps // interval > self._steps_before_update // interval

    def _log_update(self, metrics: Metrics) -> None:
        step = self.learner.steps
        cost = {"step": step, "seconds": self.state.seconds, "cpu_seconds": self.state.cpu_seconds}
        append_to_log(self.folder.metrics, cost | metrics)
        self.events.add(step, {f"train/{name}": value for name, value in metrics.items()})

    # Judging

    def _play_due_games(self) -> tuple[Summaries, dict[str, Any] | None]:
        """Return the match against the fixed opponent and the gate's entry, where they were due."""
        gate_is_due = self._gate_is_due()
        self._progress_after_last_update = self.progress

        baselines: Summaries = {}
        if gate_is_due or self._update_passed_multiple_of(self.config.strength_every):
            with self._on_the_clock():
                baselines = self._measure_strength()
        gate = None
        # Those games may have spent the last of the minutes, and a run always ends with a gate.
        if self.is_gated and (gate_is_due or self.has_spent_budget):
            with self._on_the_clock():
                gate = self._hold_gate(baselines)
        return baselines, gate

    def _gate_is_due(self) -> bool:
        if self.config.gate_every is None:
            due_before = int(_GATES_PER_RUN * self._progress_after_last_update)
            due_by_now = int(_GATES_PER_RUN * self.progress)
            return due_by_now > due_before
        return self.has_spent_budget or self._update_passed_multiple_of(self.config.gate_every)

    def _measure_strength(self) -> Summaries:
        """Play the fixed opponent, and log that point of the learning curve."""
        step = self.learner.steps
        played = play_fixed_opponent(self.config, self._present_model(), step)
        name = self._opponent_names["strength_opponent"]
        baselines = {name: MatchResult.summary(played)}
        if self.config.keep_snapshots:
            write_zip(self.folder.snapshot(step), self.model_entries())
        entry = {"step": step, "cpu_seconds": self.state.cpu_seconds, "baselines": baselines}
        append_to_log(self.folder.strength, entry)
        self.events.add(step, {f"gate/{name}": played.win_rate})
        return baselines

    def _hold_gate(self, baselines: Summaries) -> dict[str, Any]:
        """Play a gate, promote the present model if it passes, and return the log's entry."""
        step = self.learner.steps
        model = self._present_model()
        gate = play_gate(self.config, model, self._best, step)
        # A parent is presumed better until that is disproved. Later weights of a run that began
        # with nothing are presumed better too, or a few unlucky games would export older ones.
        is_better = gate.promoted if self._has_parent else gate.holds_its_own
        entry: dict[str, Any] = {
            "step": step,
            "promoted": is_better,
            "p_value": gate.p_value,
            "best_step": self.state.best_step,
            **gate.match.summary(),
            "baselines": baselines,
        }
        if gate.best_match is None:
            self.events.add(step, {"gate/best": gate.match.win_rate})
        else:  # both models played the baseline
            entry["opponent"] = self._opponent_names["baseline"]
            entry["best_win_rate"] = gate.best_match.win_rate
            self.events.add(step, {"gate/baseline": gate.match.win_rate})
        if is_better:
            self._promote(model)
            self._write_best()
        append_to_log(self.folder.gates, entry)
        return entry

    def _promote(self, model: Model) -> None:
        self._best = deepcopy(model)
        self._best_entries = self.model_entries(model)
        self.state.best_step = self.learner.steps
        self.learner.note_promotion(self._best.network)

    # Saving

    def _present_model(self, value_kind: str | None = None) -> Model:
        """Return the learner's own network, and no copy of it, with where it came from."""
        origin = {
            "config": self.config.model_dump(),
            "steps": self.learner.steps,
            "cpu_seconds": round(self.state.cpu_seconds, 1),
            "parents": self.state.parents,
        }
        value_kind = value_kind or self.learner.value_kind
        return Model(self.learner.network, self.config.rules, value_kind, origin)

    def model_entries(self, described_as: Model | None = None) -> Entries:
        """Return the content of a model's zip that has the learner's present weights."""
        model = described_as or self._present_model()
        description = model.description().encode()
        return self.learner.model_entries() | {DESCRIPTION: description}

    def _write_best(self) -> None:
        if self._best_entries:
            write_zip(self.folder.best_model, self._best_entries)
        else:
            remove_file(self.folder.best_model)

    def keep_progress(self) -> None:
        """Save a checkpoint, unless the present step has one already."""
        if not self.folder.checkpoint(self.learner.steps).exists():
            self._save_checkpoint()

    def _save_checkpoint(self) -> None:
        entries = self.model_entries() | self.learner.state_entries()
        entries[_RUN_STATE] = json.dumps(asdict(self.state)).encode()
        for name, data in self._best_entries.items():
            entries[_BEST_PREFIX + name] = data
        write_zip(self.folder.checkpoint(self.learner.steps), entries)
        self.folder.prune_checkpoints()

    def export(self) -> None:
        """Write the best model as `policy.onnx`.

        `compare` rates a fine-tune as it ended, and the zip of a user's network cannot play. So
        such a run writes its last weights too, unless they are too wild to pass the export's check.
        """
        write_onnx(self.best, self.folder.policy)
        self.folder.note_own_policy()
        is_own = isinstance(self.learner.network, OwnNetwork)
        if is_own and self._has_parent and self.has_spent_budget:
            remove_file(self.folder.final_policy)
            with suppress(NocrossError):
                write_onnx(self._present_model(), self.folder.final_policy)


class Checkpoint(NamedTuple):
    """A checkpoint that has been read, with the newer ones that could not be."""

    path: Path
    entries: Entries
    model: Model
    damaged: dict[Path, NocrossError]  # each with what is wrong with it


def newest_checkpoint(folder: RunFolder, own: nn.Module | None) -> Checkpoint:
    """Read the newest checkpoint that is whole. `own` is the user's network, if the run has one."""
    damaged: dict[Path, NocrossError] = {}
    for path in folder.checkpoints():
        try:
            entries = read_zip(path)
            return Checkpoint(path, entries, model_in(entries, path, own), damaged)
        except NocrossError as error:
            damaged[path] = error
    troubles = list(damaged.values())
    cause = f" ({troubles[0]})" if troubles else ""
    raise NocrossError(f"{folder.path} has no usable checkpoint{cause}; nothing was changed")
