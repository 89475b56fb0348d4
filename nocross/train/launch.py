"""Starting or resuming one run, and taking it through its stages."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch

from nocross.export.onnx_writing import stored_model
from nocross.networks.devices import repeatable
from nocross.networks.model_file import Model
from nocross.study.runs.record import Record, has_record
from nocross.support.errors import NocrossError
from nocross.support.signals import on_stop_signal
from nocross.support.workers.launch import started_workers
from nocross.train.builder import Builder
from nocross.train.call import Call
from nocross.train.clock import counted_as_running
from nocross.train.devices import chosen_device, cores_for
from nocross.train.display import Display
from nocross.train.learner import DivergedError
from nocross.train.parent import recorded_parent
from nocross.train.planning import Plan, new_plan
from nocross.train.report import finish
from nocross.train.results import Progress, TrainResult, asks_to_stop
from nocross.train.resuming import (
    Changes,
    changes_to_repeat,
    has_work,
    require_same_run,
    resumed_plan,
    resumed_settings,
)
from nocross.train.run import Run, newest_checkpoint
from nocross.train.run_folder import RunFolder, fresh_folder
from nocross.train.schedule import Restart
from nocross.train.settings import Settings
from nocross.train.sources import new_settings


class Launch:
    """One call of `train` for one run, and what it holds until it ends."""

    def __init__(self, call: Call, in_group: bool = False) -> None:
        self._call, self._in_group = call, in_group
        self._display = Display(call.verbose, call.code.options)
        self._held = ExitStack()
        self._stage = ExitStack()

    def __enter__(self) -> Self:
        self._held.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        self._held.enter_context(counted_as_running())
        self._held.push(self._stage)
        return self

    def __exit__(self, *error: Any) -> None:
        self._held.__exit__(*error)

    def start(self, given: Sequence[Mapping[str, Any]], out: Path | None) -> TrainResult:
        """Begin a run in `out`, or go on with the very same run if it is there already."""
        first = new_settings(given[0])
        self._builder = Builder(self._call.code, first.seed)
        plan = new_plan(given, self._builder)
        self._require_use_for_workers(plan.stages)
        self._hold(fresh_folder(first.preset) if out is None else RunFolder(out))
        if has_record(self._folder.path):
            stored = self._folder.read_record()
            require_same_run(self._folder, stored, plan.record)
            return self._go_on(stored, changes_to_repeat(plan))
        self._folder.require_unused()
        return self._train_stages(plan)

    def resume(self, folder: RunFolder, changes: Changes) -> TrainResult:
        self._hold(folder)
        record = folder.read_record()
        self._builder = Builder(self._call.code, record.stages[0]["seed"], self._in_group)
        return self._go_on(record, changes)

    def _hold(self, folder: RunFolder) -> None:
        self._folder = folder
        if not self._held.enter_context(folder.locked()):
            self._display.say(
                f"{folder.path} is on a file system without locks: start no second run in it"
            )

    def _go_on(self, record: Record, changes: Changes) -> TrainResult:
        folder = self._folder
        stages = resumed_settings(folder, record, changes)
        if not has_work(folder, record, stages):
            self._display.already_finished(folder.path, stages[-1])
            return folder.result(stages[-1])
        self._require_use_for_workers(stages)
        plan = resumed_plan(folder, record, changes, self._builder, record.own_code_failed)
        return self._train_stages(plan)

    def _require_use_for_workers(self, stages: Sequence[Settings]) -> None:
        has_workers = self._call.workers not in (None, 1) or self._call.ray is not None
        if has_workers and all(config.algorithm == "ppo" for config in stages):
            raise NocrossError(
                "--workers and --ray are for --seeds or AlphaZero's self-play, and this run is PPO"
            )

    def _train_stages(self, plan: Plan) -> TrainResult:
        self._folder.write_record(plan.record)
        for note in plan.notes:
            self._display.say(note)
        for index, folder in enumerate(self._folder.stages(len(plan.stages))):
            if folder.is_finished:
                continue
            if folder is not self._folder:
                folder.write_record(_record_of_stage(plan.record, index, folder))
            with self._stage:
                result = self._train(self._run_in(folder, plan, index))
            if not result.finished:
                break
        return replace(result, folder=self._folder.path)  # the one to resume, in any stage

    def _run_in(self, folder: RunFolder, plan: Plan, index: int) -> Run:
        """The stage with this index, at its newest checkpoint or else at its beginning."""
        if folder.has_begun:
            checkpoint = newest_checkpoint(folder, self._builder.own)
            for path, trouble in checkpoint.damaged.items():
                self._display.say(f"{trouble}; falling back to the checkpoint before it")
                path.replace(path.with_suffix(".damaged"))
            run = self._new_run(folder, plan, index, checkpoint.model)
            run.restore(checkpoint.entries, str(checkpoint.path))
            self._display.say(f"Resuming from step {run.learner.steps:,}")
            return run
        folder.rewind(0)
        parent = self._parent(plan, index)
        run = self._new_run(folder, plan, index, parent)
        if parent is not None:
            run.inherit(parent, str(run.config.init))
            steps = parent.origin.get("steps")
            as_of = f", as it was at step {steps:,}" if isinstance(steps, int) else ""
            self._display.say(f"Starting from {run.config.init}{as_of}")
        return run

    def _parent(self, plan: Plan, index: int) -> Model | None:
        own = self._builder.own
        if index > 0:
            return stored_model(self._folder.stages(len(plan.stages))[index - 1].path, own)
        parent = plan.record.parent
        return None if parent is None else recorded_parent(parent, own)

    def _new_run(self, folder: RunFolder, plan: Plan, index: int, source: Model | None) -> Run:
        config, builder, call = plan.stages[index], self._builder, self._call
        torch.set_num_threads(1)  # so that the first weights do not depend on the cores
        network = builder.network(config, source)
        used = self._folder.read_record().devices
        device = chosen_device(config, network, used[-1] if used else None)
        if index == 0 and not folder.spent.steps:
            used = []  # it was only planned
        if device.type not in used[-1:]:
            self._folder.note(devices=[*used, device.type])
        self._stage.enter_context(repeatable(device))
        plays_on_workers = config.algorithm == "alphazero"
        pool = started_workers(call.workers, call.ray) if plays_on_workers else started_workers(1)
        workers = self._stage.enter_context(pool)
        cores = cores_for(config, call.runs_at_once)
        learner = builder.learner(config, network.to(device), workers, cores)
        torch.set_num_threads(1 if learner.shares_out_its_work else cores)
        names = {role: its.met[-1].name for role, its in plan.record.opponents[index].items()}
        restart = Restart(*plan.record.restart) if folder is self._folder else Restart()
        return Run(folder, config, learner, names, partial(builder.draws, config, device), restart)

    def _train(self, run: Run) -> TrainResult:
        folder, display, signals = run.folder, self._display, []

        def request_stop() -> None:
            """The first signal lets the update finish, and a later one does not."""
            signals.append(True)
            if len(signals) > 1:
                raise KeyboardInterrupt

        with on_stop_signal(request_stop), display.training(folder.path, run.config, run.progress):
            cores = cores_for(run.config, self._call.runs_at_once)
            display.describe(run.config, run.learner.network, cores)
            self._update_until_stopped(run, signals)
        if signals or run.progress < 1:
            stopped = f"Stopped and saved at step {run.learner.steps:,}. {self._to_go_on()}"
            display.say(stopped)
            if signals:
                raise KeyboardInterrupt(stopped)
        with self._working():
            if moved := folder.set_aside_other_policy():
                display.warn(f"The run did not write {folder.policy}, so that is now {moved}")
            if run.progress < 1:
                run.export()
            else:
                finish(run, display)
        if run.progress == 1 and folder is self._folder:
            display.next_steps(folder.path, folder.policy, run.config)
        return folder.result(run.config)

    def _update_until_stopped(self, run: Run, signals: list[bool]) -> None:
        on_progress = self._call.on_progress
        callers_errors: list[BaseException] = []

        def goes_on(progress: Progress) -> bool:
            self._display.show(progress)
            try:
                is_told_to_stop = on_progress is not None and asks_to_stop(on_progress(progress))
            except BaseException as error:  # it goes back to the caller once the run is saved
                callers_errors.append(error)
                return False
            return not (is_told_to_stop or signals)

        with self._working():
            run.keep_progress()
            self._stage.enter_context(run.logging())
            if run.progress < 1 and not signals:
                run.learn(goes_on)
            run.keep_progress()
        if callers_errors:
            raise callers_errors[0]

    @contextmanager
    def _working(self) -> Iterator[None]:
        """A full disk becomes one line. A failure that may be the user's code's is recorded."""
        try:
            yield
        except OSError as error:
            raise NocrossError(
                f"cannot write in {self._folder.path}: {error.strerror}. {self._to_go_on()}"
            ) from None
        except Exception as error:
            if self._call.code.options and not isinstance(error, DivergedError):
                with suppress(NocrossError):
                    self._folder.note(own_code_failed=True)
            raise

    def _to_go_on(self) -> str:
        return f"To go on: {self._display.train_command('--resume', self._folder.path)}"


def _record_of_stage(record: Record, index: int, folder: RunFolder) -> Record:
    """An earlier stage is a run of its own, which `plot` and `compare` take like any other."""
    return replace(
        record,
        stages=[record.stages[index]],
        opponents=[record.opponents[index]],
        parent=record.parent if index == 0 else None,
        earlier_budgets=[],
        restart=[],
        group_seeds=[],
        policy_sha256=folder.read_record().policy_sha256 if has_record(folder.path) else None,
    )
