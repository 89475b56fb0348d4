"""A group: a folder of runs, `seed-0`, `seed-1` and so on, that differ only in their seeds.

Each run's record is written before any begins, so training a group is resuming each of its runs.
Workers tell their progress, and are told to stop, by files in the group's folder.
"""

import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from nocross.inference.card import read_card
from nocross.study.runs.record import Record
from nocross.support.errors import NocrossError
from nocross.support.plotting import import_matplotlib
from nocross.support.run_layout import SEED_FOLDER, runs_in
from nocross.support.shell import command_line
from nocross.support.signals import on_stop_signal
from nocross.support.threads import available_cores
from nocross.support.workers.launch import started_workers
from nocross.support.workers.protocol import Workers
from nocross.train.builder import Builder
from nocross.train.call import Call
from nocross.train.display import Display
from nocross.train.group_plan import first_plan, planned_group, stored_records
from nocross.train.own_code import OwnCode
from nocross.train.results import GroupResult, Progress, asks_to_stop
from nocross.train.resuming import Changes, changes_by_stage, changes_to_repeat, require_same_run
from nocross.train.run_folder import RunFolder, fresh_folder
from nocross.train.settings import Settings
from nocross.train.sources import new_settings

_NOTES = ".running"  # has each run's share done, while the group trains
_STOP = "stop"
_POLL_SECONDS = 0.5

Watcher = Callable[[Progress], object]


@dataclass(frozen=True)
class _Member:
    """One run of the group, as the job that a worker gets."""

    folder: RunFolder
    stages: list[Settings]
    changes: Changes
    code: OwnCode
    working_folder: Path  # which a cluster's workers do not start in
    runs_at_once: int = 1

    @property
    def seed(self) -> int:
        return self.stages[-1].seed

    @property
    def note(self) -> Path:
        return self.folder.path.parent / _NOTES / self.folder.path.name

    def attempt(
        self, watch: Watcher = lambda _: None, caught: type[Exception] = Exception
    ) -> str | None:
        """Train the run, and say what went wrong, if anything did."""
        try:
            self._train(watch)
        except caught as error:
            kind = "" if isinstance(error, NocrossError) else f"{type(error).__name__}: "
            return f"{kind}{error}"
        return None

    def _train(self, watch: Watcher) -> None:
        import_matplotlib()  # before anything else does, since this may be a new process
        from nocross.train.launch import Launch

        stop = self.note.with_name(_STOP)
        stages = self.folder.stages(len(self.stages))

        def report(progress: Progress) -> bool:
            earlier = sum(stage.is_finished for stage in stages[:-1])
            self.note.write_text(str((earlier + progress.fraction) / len(stages)))
            if asks_to_stop(watch(progress)):
                stop.touch()
            return not stop.exists()

        if not (self.working_folder / self.note.parent).is_dir():
            raise NocrossError(f"a worker cannot see {self.folder.path}: use a shared file system")
        is_elsewhere = Path.cwd() != self.working_folder
        with chdir(self.working_folder) if is_elsewhere else nullcontext():
            if not stop.exists():
                call = Call(self.code, report, runs_at_once=self.runs_at_once)
                with Launch(call, in_group=True) as launch:
                    launch.resume(self.folder, self.changes)


class Group:
    """One call of `train` for several seeds."""

    def __init__(self, call: Call) -> None:
        if call.on_progress and (call.workers not in (None, 1) or call.ray):
            raise NocrossError("on_progress keeps a group in this process: omit workers and ray")
        self._call = replace(call, workers=1) if call.on_progress else call
        self._display = Display(call.verbose, call.code.options)
        self._failures: dict[int, str] = {}
        self._shares: dict[Path, float] = {}  # of each run's budget, by its note

    def start(
        self, given: Sequence[Mapping[str, Any]], out: Path | None, count: int
    ) -> GroupResult:
        """Begin a group in `out`, or go on with the very same group if it is there already."""
        first = new_settings(given[0])
        builder = Builder(self._call.code, first.seed, copies=True)
        plan = first_plan(given, count, builder)
        self._folder = fresh_folder(first.preset) if out is None else RunFolder(out)
        path = self._folder.path
        with self._folder.locked():
            if runs_in(path):
                stored = stored_records(path)
                earliest = next(iter(stored.values()))
                has_failed = any(record.own_code_failed for record in stored.values())
                earliest = replace(earliest, own_code_failed=has_failed)
                require_same_run(self._folder, earliest, plan.record, "group")
            else:
                self._folder.require_unused()
                stored = {path / SEED_FOLDER.format(plan.record.seed): plan.record}
            return self._train(self._members(stored, changes_to_repeat(plan), count, builder))

    def resume(self, path: Path, given: Mapping[str, Any], count: int | None) -> GroupResult:
        self._folder = RunFolder(path)
        stored_records(path)  # which refuses any other folder, before a lock is left in it
        with self._folder.locked():
            stored = stored_records(path)
            earliest = next(iter(stored.values()))
            builder = Builder(self._call.code, earliest.seed, copies=True)
            changes = changes_by_stage(earliest, given)
            return self._train(self._members(stored, changes, count, builder))

    def _members(
        self, stored: Mapping[Path, Record], changes: Changes, count: int | None, builder: Builder
    ) -> list[_Member]:
        """Plan all the runs, and only then write the records that are new or have changed."""
        plans = planned_group(self._folder.path, stored, changes, count, builder)
        members = []
        for path, plan in plans.items():
            folder = RunFolder(path)
            if plan.record != stored.get(path) or not folder.config.exists():
                with folder.locked():
                    folder.write_record(plan.record)
            members.append(_Member(folder, plan.stages, changes, self._call.code, Path.cwd()))
        for note in dict.fromkeys(note for plan in plans.values() for note in plan.notes):
            self._display.say(note)
        return sorted(members, key=lambda member: member.seed)

    @property
    def _notes(self) -> Path:
        return self._folder.path / _NOTES

    def _train(self, members: list[_Member]) -> GroupResult:
        path = self._folder.path
        display = self._display
        self._shares = {member.note: float(member.folder.is_finished) for member in members}
        due = [member for member in members if not self._shares[member.note]]
        go_on = f"To go on: {display.train_command('--resume', path)}"
        display.say(f"{path} has {len(members)} seeds, and {len(due)} of them to train")
        if due:
            done = 1 - len(due) / len(members)
            with self._stoppable(go_on), display.training(path, due[0].stages[-1], done):
                self._run(due)
        runs = [member.folder.result(member.stages[-1]) for member in members]
        group = GroupResult(path, runs, dict(sorted(self._failures.items())))
        failed = [f"seed {seed} failed: {why}" for seed, why in group.failures.items()]
        if len(failed) == len(runs):
            raise NocrossError(f"no run in {path} finished; {failed[0]}")
        if failed and not self._call.verbose:
            warnings.warn(f"in {path}, {'; '.join(failed)}", stacklevel=4)
        compare = f"To rate it, or compare it with others: {command_line('compare', path)}"
        display.say(compare if group.finished else f"Not every run has finished. {go_on}")
        return group

    @contextmanager
    def _stoppable(self, go_on: str) -> Iterator[None]:
        """The first signal has each run save and stop, and a later one ends them at once."""
        signals = []
        stopped = KeyboardInterrupt(f"Stopped. {go_on}")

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
        workers = self._call.workers
        ray = self._call.ray
        count = min(workers or (len(due) if ray else available_cores()), len(due))
        with started_workers(workers if ray else count, ray) as pool:
            if pool.in_this_process:
                for member in due:
                    self._ended(member, self._run_here(member))
            else:
                sharers = sys.maxsize if ray else count  # Ray reserves one core for a run
                self._run_on(pool, count, [replace(run, runs_at_once=sharers) for run in due])

    def _run_on(self, pool: Workers, count: int, due: list[_Member]) -> None:
        """A thread waits for each run, so that a worker's death is the failure of one alone."""
        ended: SimpleQueue[tuple[_Member, str | None]] = SimpleQueue()
        unsent = iter(due)
        running = len(due)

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
        on_progress = self._call.on_progress

        def watch(progress: Progress) -> object:
            self._show()
            return on_progress(progress) if on_progress else None

        # What `on_progress` raises, such as Optuna's signal to prune, is meant for the caller.
        return member.attempt(watch, NocrossError if on_progress else Exception)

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
