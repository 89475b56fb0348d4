"""A group: a folder of runs, `seed-0`, `seed-1` and so on, that differ only in their seeds.

Each run's record is written before any begins, so training a group is resuming each of its runs.
Workers tell their progress, and are told to stop, by files in the group's folder.
"""

import shutil
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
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
from nocross.train.call import Call, GroupResult, OnProgress, Progress, asks_to_stop
from nocross.train.display import Display
from nocross.train.group_plan import earliest_record, first_plan, planned_group, stored_records
from nocross.train.own_code import OwnCode
from nocross.train.resuming import Changes, changes_by_stage, changes_to_repeat, require_same_run
from nocross.train.run_folder import RunFolder, fresh_folder
from nocross.train.settings import Settings
from nocross.train.sources import new_settings

_NOTES = ".running"  # a folder that exists while the group trains, with each run's share done
_STOP = "stop"  # a file in that folder, which tells every run to save and stop
_POLL_SECONDS = 0.5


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
        """The file in which the run tells how much of its work is done."""
        return self.folder.path.parent / _NOTES / self.folder.path.name

    def attempt(
        self, watch: OnProgress = lambda _: None, caught: type[Exception] = Exception
    ) -> str | None:
        """Train the run, and say what went wrong, if anything did."""
        try:
            self._train(watch)
        except caught as error:
            if isinstance(error, NocrossError):
                return str(error)
            return f"{type(error).__name__}: {error}"
        return None

    def _train(self, watch: OnProgress) -> None:
        import_matplotlib()  # before anything else does, since this may be a new process
        from nocross.train.launch import Launch

        stop = self.note.with_name(_STOP)
        stages = self.folder.stages(len(self.stages))

        def report(progress: Progress) -> bool:
            finished_stages = [stage for stage in stages[:-1] if stage.is_finished]
            share_done = (len(finished_stages) + progress.fraction) / len(stages)
            self.note.write_text(str(share_done))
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
        if call.on_progress and call.asks_for_workers:
            raise NocrossError("on_progress keeps a group in this process: omit workers and ray")
        self._call = replace(call, workers=1) if call.on_progress else call
        self._display = Display(call.verbose, call.code.options)
        self._failures: dict[int, str] = {}
        self._shares_done: dict[Path, float] = {}  # of each run's work, by its note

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
                self._require_same_group(stored, plan.record)
            else:
                self._folder.require_unused()
                stored = {path / SEED_FOLDER.format(plan.record.seed): plan.record}
            members = self._members(stored, changes_to_repeat(plan), count, builder)
            return self._train(members)

    def _require_same_group(self, stored: Mapping[Path, Record], asked: Record) -> None:
        """Compare the first runs. The user's code may differ if it has failed in any run."""
        has_failed = any(record.own_code_failed for record in stored.values())
        earliest = replace(earliest_record(stored), own_code_failed=has_failed)
        require_same_run(self._folder, earliest, asked, "group")

    def resume(self, path: Path, given: Mapping[str, Any], count: int | None) -> GroupResult:
        """Go on with the group in this folder, and enlarge it if `count` is more than it has."""
        self._folder = RunFolder(path)
        stored_records(path)  # which refuses any other folder, before a lock is left in it
        with self._folder.locked():
            stored = stored_records(path)
            earliest = earliest_record(stored)
            builder = Builder(self._call.code, earliest.seed, copies=True)
            changes = changes_by_stage(earliest, given)
            members = self._members(stored, changes, count, builder)
            return self._train(members)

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
        remarks = [remark for plan in plans.values() for remark in plan.remarks]
        for remark in dict.fromkeys(remarks):  # each only once
            self._display.say(remark)
        return sorted(members, key=lambda member: member.seed)

    @property
    def _notes(self) -> Path:
        return self._folder.path / _NOTES

    def _train(self, members: list[_Member]) -> GroupResult:
        """Train the runs that have not finished, and report on all of them."""
        path = self._folder.path
        due = [member for member in members if not member.folder.is_finished]
        self._shares_done = {member.note: 1.0 for member in members}
        self._shares_done |= {member.note: 0.0 for member in due}
        self._display.say(f"{path} has {len(members)} seeds, and {len(due)} of them to train")
        if due:
            config = due[0].stages[-1]
            share_done = 1 - len(due) / len(members)
            with self._stoppable(), self._display.training(path, config, share_done):
                self._run(due)

        runs = [member.folder.result(member.stages[-1]) for member in members]
        group = GroupResult(path, runs, dict(sorted(self._failures.items())))
        self._report(group)
        return group

    def _report(self, group: GroupResult) -> None:
        """Say what comes next. Failed runs are a warning, or an error if every run has failed."""
        path = group.folder
        failed = [f"seed {seed} failed: {why}" for seed, why in group.failures.items()]
        if len(failed) == len(group.runs):
            raise NocrossError(f"no run in {path} finished; {failed[0]}")
        if failed and not self._call.verbose:
            warnings.warn(f"in {path}, {'; '.join(failed)}", stacklevel=5)
        if group.finished:
            command = command_line("compare", path)
            self._display.say(f"To rate it, or compare it with others: {command}")
        else:
            self._display.say(f"Not every run has finished. {self._display.how_to_go_on(path)}")

    @contextmanager
    def _stoppable(self) -> Iterator[None]:
        """The first signal has each run save and stop, and a later one ends them at once."""
        stopped = KeyboardInterrupt(f"Stopped. {self._display.how_to_go_on(self._folder.path)}")
        was_signalled = False

        def request_stop() -> None:
            nonlocal was_signalled
            is_repeated = was_signalled
            was_signalled = True
            (self._notes / _STOP).touch()
            if is_repeated:
                raise stopped

        shutil.rmtree(self._notes, ignore_errors=True)
        self._notes.mkdir()
        try:
            with on_stop_signal(request_stop):
                yield
            if was_signalled:
                raise stopped
        except KeyboardInterrupt:  # a run in this process hears the signal itself
            self._display.say(str(stopped))
            raise stopped from None
        finally:
            shutil.rmtree(self._notes, ignore_errors=True)

    def _run(self, due: list[_Member]) -> None:
        """Train the runs side by side on workers, or in turn if there is only this process."""
        workers = self._call.workers
        ray = self._call.ray
        if ray:
            at_once = min(workers or len(due), len(due))
            sharing_cores = sys.maxsize  # so that each run takes the one core that Ray reserves
        else:
            at_once = min(workers or available_cores(), len(due))
            sharing_cores = at_once
            workers = at_once
        with started_workers(workers, ray) as pool:
            if pool.in_this_process:
                for member in due:
                    self._note_end(member, self._run_here(member))
            else:
                jobs = [replace(member, runs_at_once=sharing_cores) for member in due]
                self._run_on(pool, at_once, jobs)

    def _run_on(self, pool: Workers, at_once: int, due: list[_Member]) -> None:
        """A thread waits for each run, so that a worker's death is the failure of one alone."""
        ended: SimpleQueue[tuple[_Member, str | None]] = SimpleQueue()
        unsent = iter(due)  # which the threads share
        not_ended = len(due)

        def send_runs() -> None:
            for member in unsent:
                try:
                    failure = next(pool.map(_Member.attempt, [member]))
                except Exception as error:  # it died, or could not be sent
                    failure = str(error) or repr(error)
                ended.put((member, failure))

        try:
            for _ in range(at_once):
                Thread(target=send_runs, daemon=True).start()  # closing Ray does not wake it
            while not_ended:
                with suppress(Empty):
                    member, failure = ended.get(timeout=_POLL_SECONDS)
                    self._note_end(member, failure)
                    not_ended -= 1
                self._show()
        finally:
            due.clear()  # nothing more is sent

    def _run_here(self, member: _Member) -> str | None:
        on_progress = self._call.on_progress

        def watch(progress: Progress) -> object:
            self._show()
            return on_progress(progress) if on_progress else None

        # What `on_progress` raises, such as Optuna's signal to prune, is meant for the caller.
        caught = NocrossError if on_progress else Exception
        return member.attempt(watch, caught)

    def _show(self) -> None:
        for note in self._shares_done:
            with suppress(OSError, ValueError):  # not begun, or being written
                self._shares_done[note] = float(note.read_text())
        self._display.show_group(list(self._shares_done.values()))

    def _note_end(self, member: _Member, failure: str | None) -> None:
        if failure:
            self._failures[member.seed] = failure
            self._display.say(f"seed {member.seed} failed: {failure}")
        elif member.folder.is_finished:
            rating = read_card(member.folder.policy)["benchmark"]["rating"]
            self._display.say(f"seed {member.seed} finished, with a rough rating of {rating:z.0f}")
