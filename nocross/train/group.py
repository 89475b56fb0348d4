"""A group: a folder of runs, `seed-0`, `seed-1` and so on, that differ only in their seeds.

Each run's plan is written before any begins, so training a group is resuming each of its runs.
Workers tell their progress, and are told to stop, by files in the group's folder.
"""

import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from nocross.agents.model_files import SEED_FOLDER, runs_in
from nocross.inference.card import read_card
from nocross.support.errors import NocrossError
from nocross.support.plotting import import_matplotlib
from nocross.support.shell import command_line
from nocross.support.signals import on_stop_signal
from nocross.support.threads import available_cores
from nocross.support.workers.launch import started_workers
from nocross.support.workers.protocol import Workers
from nocross.train.display import Display
from nocross.train.results import GroupResult, OnProgress, Progress
from nocross.train.run_folder import Plan, RunFolder

MAX_SEEDS = 1000
_NOTES = ".running"  # has each run's share done, while the group trains
_STOP = "stop"
_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class _Member:
    folder: RunFolder
    plan: Plan
    network: Any
    working_folder: Path  # which a cluster's workers do not start in

    @property
    def seed(self) -> int:
        return self.plan.stages[-1].seed

    @property
    def note(self) -> Path:
        return self.folder.path.parent / _NOTES / self.folder.path.name

    def attempt(
        self, on_progress: OnProgress = lambda _: None, caught: type[Exception] = Exception
    ) -> str | None:
        """Train the run, and say what went wrong, if anything did."""
        try:
            self._train(on_progress)
        except caught as error:
            return f"{type(error).__name__}: {error}".removeprefix("NocrossError: ")
        return None

    def _train(self, on_progress: OnProgress) -> None:
        import_matplotlib()
        from nocross.train.launch import Launch

        stop, stages = self.note.with_name(_STOP), self.folder.stages(len(self.plan.stages))

        def report(progress: Progress) -> bool:
            earlier = sum(stage.is_finished for stage in stages[:-1])
            self.note.write_text(str((earlier + progress.fraction) / len(stages)))
            if on_progress(progress) is False:
                stop.touch()
            return not stop.exists()

        if not (self.working_folder / self.note.parent).is_dir():
            raise NocrossError(f"a worker cannot see {self.folder.path}: use a shared file system")
        with chdir(self.working_folder):
            if not stop.exists():
                with Launch(deepcopy(self.network), report, False, 1, None) as launch:
                    launch.resume(self.folder, self.plan)


class Group:
    """One call of `train` for several seeds."""

    def __init__(
        self,
        folder: RunFolder,
        network: Any,
        on_progress: OnProgress | None,
        verbose: bool,
        workers: int | None,
        ray: str | None,
    ) -> None:
        if on_progress and (workers not in (None, 1) or ray):
            raise NocrossError("on_progress keeps a group in this process: omit workers and ray")
        self._folder, self._network, self._on_progress = folder, network, on_progress
        self._workers, self._ray = 1 if on_progress else workers, ray
        self._verbose, self._display = verbose, Display(verbose, network)
        self._notes = folder.path / _NOTES
        self._failures: dict[int, str] = {}
        self._shares: dict[Path, float] = {}  # of each run's budget, by its note

    def start(self, stages: Sequence[Mapping[str, Any]], count: int) -> GroupResult:
        from nocross.train.launch import Launch

        with Launch(deepcopy(self._network), None, False, 1, None) as launch:
            plan = launch.prepare(stages, self._folder)[0]
        with self._folder.locked():
            self._folder.require_unused()
            return self._train(self._added(plan, plan.stages[-1].seed, count))

    def resume(self, overrides: Mapping[str, Any], count: int | None) -> GroupResult:
        folders = [RunFolder(path) for path in runs_in(self._folder.path)]
        if not folders:
            raise NocrossError(f"{self._folder.path} is not a group: --seeds with --out starts one")
        if count is not None and count < len(folders):
            raise NocrossError(f"{self._folder.path} has {len(folders)} seeds, more than {count}")
        with self._folder.locked():
            members = [self._member(folder, folder.read_plan(overrides)) for folder in folders]
            unused, more = max(member.seed for member in members) + 1, (count or 0) - len(members)
            return self._train(members + self._added(members[0].plan, unused, more))

    def _member(self, folder: RunFolder, plan: Plan) -> _Member:
        return _Member(folder, plan, self._network, Path.cwd())

    def _added(self, plan: Plan, first: int, count: int) -> list[_Member]:
        members = []
        for seed in (number % 2**32 for number in range(first, first + count)):
            folder = RunFolder(self._folder.path / SEED_FOLDER.format(seed))
            stages = [config.model_copy(update={"seed": seed}) for config in plan.stages]
            members.append(self._member(folder, plan._replace(stages=stages)))
            folder.write_plan(members[-1].plan)
        return members

    def _train(self, members: list[_Member]) -> GroupResult:
        path, display = self._folder.path, self._display
        self._shares = {member.note: float(member.folder.is_finished) for member in members}
        due = [member for member in members if not self._shares[member.note]]
        go_on = f"To go on: {display.train_command('--resume', path)}"
        display.say(f"{path} has {len(members)} seeds, and {len(due)} of them to train")
        if due:
            done = 1 - len(due) / len(members)
            with self._stoppable(go_on), display.training(path, due[0].plan.stages[-1], done):
                self._run(due)
        runs = [member.folder.result(member.plan.stages[-1]) for member in members]
        group = GroupResult(path, runs, dict(sorted(self._failures.items())))
        failed = [f"seed {seed} failed: {why}" for seed, why in group.failures.items()]
        if len(failed) == len(runs):
            raise NocrossError(f"no run in {path} finished; {failed[0]}")
        if failed and not self._verbose:
            warnings.warn(f"in {path}, {'; '.join(failed)}", stacklevel=4)
        compare = f"To rate it, or compare it with others: {command_line('compare', path)}"
        display.say(compare if group.finished else f"Not every run has finished. {go_on}")
        return group

    @contextmanager
    def _stoppable(self, go_on: str) -> Iterator[None]:
        """The first signal has each run save and stop, and a later one ends them at once."""
        signals, stopped = [], KeyboardInterrupt(f"Stopped. {go_on}")

        def request_stop() -> None:
            signals.append(True)
            (self._notes / _STOP).touch()
            if len(signals) > 1:
                raise stopped

        shutil.rmtree(self._notes, ignore_errors=True)
        self._notes.mkdir()
        try:
            with on_stop_signal(request_stop):
                yield
            if signals:
                raise stopped
        except KeyboardInterrupt:  # a run in this process hears the signal itself
            self._display.say(str(stopped))
            raise stopped from None
        finally:
            shutil.rmtree(self._notes, ignore_errors=True)

    def _run(self, due: list[_Member]) -> None:
        count = min(self._workers or (len(due) if self._ray else available_cores()), len(due))
        with started_workers(self._workers if self._ray else count, self._ray) as pool:
            if pool.in_this_process:
                for member in due:
                    self._ended(member, self._run_here(member))
            else:
                self._run_on(pool, count, due)

    def _run_on(self, pool: Workers, count: int, due: list[_Member]) -> None:
        """A thread waits for each run, so that a worker's death is the failure of one alone."""
        ended: SimpleQueue[tuple[_Member, str | None]] = SimpleQueue()
        unsent, running = iter(due), len(due)

        def attend() -> None:
            for member in unsent:
                try:
                    ended.put((member, next(pool.map(_Member.attempt, [member]))))
                except Exception as error:  # it died, or could not be sent
                    ended.put((member, str(error) or repr(error)))

        try:
            for _ in range(count):
                Thread(target=attend, daemon=True).start()  # closing Ray does not wake it
            while running:
                with suppress(Empty):
                    self._ended(*ended.get(timeout=_POLL_SECONDS))
                    running -= 1
                self._show()
        finally:
            due.clear()  # nothing more is sent

    def _run_here(self, member: _Member) -> str | None:
        def watch(progress: Progress) -> bool | None:
            self._show()
            return self._on_progress(progress) if self._on_progress else None

        # What `on_progress` raises, such as Optuna's signal to prune, is meant for the caller.
        return member.attempt(watch, NocrossError if self._on_progress else Exception)

    def _show(self) -> None:
        for note in self._shares:
            with suppress(OSError, ValueError):  # not begun, or being written
                self._shares[note] = float(note.read_text())
        self._display.show_group(list(self._shares.values()))

    def _ended(self, member: _Member, failure: str | None) -> None:
        if failure:
            self._failures[member.seed] = failure
            self._display.say(f"seed {member.seed} failed: {failure}")
        elif member.folder.is_finished:
            rating = read_card(member.folder.policy)["benchmark"]["rating"]
            self._display.say(f"seed {member.seed} finished, with a rough rating of {rating:z.0f}")
