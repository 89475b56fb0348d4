"""Starting or resuming one run, taking it through its stages, and finishing each of them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch

from nocross.agents.make_agent import make_agent
from nocross.arena.benchmark import LEAST_EFFORT, SHORT, benchmark
from nocross.export.card import write_card
from nocross.export.onnx_writing import stored_model
from nocross.networks.devices import repeatable
from nocross.networks.model_file import Model, write_zip
from nocross.networks.network import Network
from nocross.study.runs.record import Record, has_record
from nocross.support.errors import NocrossError
from nocross.support.files import move_file
from nocross.support.signals import on_stop_signal
from nocross.support.workers.launch import started_workers
from nocross.support.workers.protocol import Workers
from nocross.train.builder import Builder
from nocross.train.call import Call, Progress, TrainResult, asks_to_stop
from nocross.train.devices import chosen_device, cores_for, counted_as_running
from nocross.train.display import Display
from nocross.train.learner import DivergedError
from nocross.train.parent import recorded_parent
from nocross.train.planning import Plan, new_plan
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
from nocross.viz.curves import save_curves

_GAMES_PER_SHORT_BENCHMARK = 130


class Launch:
    """One call of `train` for one run, and what it holds until it ends."""

    def __init__(self, call: Call, in_group: bool = False) -> None:
        self._call = call
        self._in_group = in_group
        self._display = Display(call.verbose, call.code.options)
        self._held = ExitStack()  # until the call ends, such as the folder's lock
        self._held_for_stage = ExitStack()  # such as the workers
        self._was_signalled = False

    def __enter__(self) -> Self:
        callers_threads = torch.get_num_threads()
        self._held.callback(torch.set_num_threads, callers_threads)
        torch.set_num_threads(1)
        self._held.enter_context(counted_as_running())
        self._held.push(self._held_for_stage)
        return self

    def __exit__(self, *error: Any) -> None:
        self._held.__exit__(*error)

    def start(self, given: Sequence[Mapping[str, Any]], out: Path | None) -> TrainResult:
        """Begin a run in `out`, or go on with the very same run if it is there already."""
        first = new_settings(given[0])
        self._builder = Builder(self._call.code, first.seed)
        plan = new_plan(given, self._builder)
        self._require_use_for_workers(plan.stages)
        self._lock(fresh_folder(first.preset) if out is None else RunFolder(out))
        if has_record(self._folder.path):
            stored = self._folder.read_record()
            require_same_run(self._folder, stored, plan.record)
            return self._go_on(stored, changes_to_repeat(plan))
        self._folder.require_unused()
        return self._train_stages(plan)

    def resume(self, folder: RunFolder, changes: Changes) -> TrainResult:
        """Go on with the run in this folder, with the `changes` over its stored settings."""
        self._lock(folder)
        record = folder.read_record()
        first_seed = record.stages[0]["seed"]
        self._builder = Builder(self._call.code, first_seed, copies=self._in_group)
        return self._go_on(record, changes)

    def _lock(self, folder: RunFolder) -> None:
        self._folder = folder
        is_locked = self._held.enter_context(folder.locked())
        if not is_locked:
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
        if self._call.asks_for_workers and all(config.algorithm == "ppo" for config in stages):
            raise NocrossError(
                "--workers and --ray are for --seeds or AlphaZero's self-play, and this run is PPO"
            )

    def _train_stages(self, plan: Plan) -> TrainResult:
        """Train each stage that has not finished, in order, until one is stopped."""
        self._folder.write_record(plan.record)
        for remark in plan.remarks:
            self._display.say(remark)
        for index, folder in enumerate(self._folder.stages(len(plan.stages))):
            if folder.is_finished:
                continue
            if folder is not self._folder:
                folder.write_record(_record_of_stage(plan.record, index, folder))
            with self._held_for_stage:
                if folder.has_begun:
                    run = self._restored_run(folder, plan, index)
                else:
                    run = self._beginning_run(folder, plan, index)
                result = self._train(run)
            if not result.finished:
                break
        return replace(result, folder=self._folder.path)  # the one to resume, in any stage

    def _restored_run(self, folder: RunFolder, plan: Plan, index: int) -> Run:
        """Return the stage with this index as it was at its newest whole checkpoint."""
        checkpoint = newest_checkpoint(folder, self._builder.own)
        for path, trouble in checkpoint.damaged.items():
            self._display.say(f"{trouble}; falling back to the checkpoint before it")
            move_file(path, path.with_suffix(".damaged"))
        run = self._new_run(folder, plan, index, checkpoint.model)
        run.restore(checkpoint.entries, str(checkpoint.path))
        self._display.say(f"Resuming from step {run.learner.steps:,}")
        return run

    def _beginning_run(self, folder: RunFolder, plan: Plan, index: int) -> Run:
        """Return the stage with this index at step 0, with its parent's weights if it has one."""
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
        """Return the model that a stage starts from: the stage before it, or the run's `init`."""
        own = self._builder.own
        if index > 0:
            stages = self._folder.stages(len(plan.stages))
            return stored_model(stages[index - 1].path, own)
        parent = plan.record.parent
        return None if parent is None else recorded_parent(parent, own)

    def _new_run(self, folder: RunFolder, plan: Plan, index: int, source: Model | None) -> Run:
        """Build a stage's network, with the weights of `source`, and all that trains it."""
        config = plan.stages[index]
        torch.set_num_threads(1)  # so that the first weights do not depend on the cores
        network = self._builder.network(config, source)
        is_untrained = index == 0 and not folder.spent.steps
        device = self._take_device(config, network, is_untrained)
        workers = self._start_workers(config)
        cores = cores_for(config, self._call.runs_at_once)
        learner = self._builder.learner(config, network.to(device), workers, cores)
        torch.set_num_threads(1 if learner.shares_out_its_work else cores)

        opponents = plan.record.opponents[index]
        opponent_names = {role: opponent.met[-1].name for role, opponent in opponents.items()}
        draws = partial(self._builder.draws, config, device)
        # Only the last stage can have been given a new budget.
        restart = Restart(*plan.record.restart) if folder is self._folder else Restart()
        return Run(folder, config, learner, opponent_names, draws, restart)

    def _take_device(self, config: Settings, network: Network, is_untrained: bool) -> torch.device:
        """Choose the stage's device, record it, and make its arithmetic repeatable."""
        recorded = self._folder.read_record().devices
        device = chosen_device(config, network, recorded[-1] if recorded else None)
        used = [] if is_untrained else recorded  # an untrained run has only planned its device
        if not used or used[-1] != device.type:
            self._folder.note(devices=[*used, device.type])
        self._held_for_stage.enter_context(repeatable(device))
        return device

    def _start_workers(self, config: Settings) -> Workers:
        if config.algorithm == "alphazero":
            pool = started_workers(self._call.workers, self._call.ray)
        else:
            pool = started_workers(1)  # which is this process
        return self._held_for_stage.enter_context(pool)

    def _train(self, run: Run) -> TrainResult:
        """Train one stage until its budget is spent or it is stopped, and export its policy."""
        folder = run.folder
        display = self._display
        with (
            on_stop_signal(self._request_stop),
            display.training(folder.path, run.config, run.progress),
        ):
            cores = cores_for(run.config, self._call.runs_at_once)
            display.describe(run.config, run.learner.network, cores)
            self._update_until_stopped(run)
        if self._was_signalled or not run.has_spent_budget:
            stopped = f"Stopped and saved at step {run.learner.steps:,}. {self._how_to_go_on()}"
            display.say(stopped)
            if self._was_signalled:
                raise KeyboardInterrupt(stopped)

        with self._failures_handled():
            if moved := folder.set_aside_other_policy():
                display.warn(f"The run did not write {folder.policy}, so that is now {moved}")
            if run.has_spent_budget:
                _finish(run, display)
            else:
                run.export()
        if run.has_spent_budget and folder is self._folder:
            display.next_steps(folder.path, folder.policy, run.config)
        return folder.result(run.config)

    def _request_stop(self) -> None:
        """The first signal lets the update finish, and a later one does not."""
        if self._was_signalled:
            raise KeyboardInterrupt
        self._was_signalled = True

    def _update_until_stopped(self, run: Run) -> None:
        """Let the run learn, and save it however it is told to stop."""
        on_progress = self._call.on_progress
        callers_error: BaseException | None = None

        def goes_on(progress: Progress) -> bool:
            nonlocal callers_error
            self._display.show(progress)
            try:
                is_told_to_stop = on_progress is not None and asks_to_stop(on_progress(progress))
            except BaseException as error:  # it goes back to the caller once the run is saved
                callers_error = error
                return False
            return not (is_told_to_stop or self._was_signalled)

        with self._failures_handled():
            run.keep_progress()
            run.open_logs()
            if not run.has_spent_budget and not self._was_signalled:
                run.learn(goes_on)
            run.keep_progress()
        if callers_error is not None:
            raise callers_error

    @contextmanager
    def _failures_handled(self) -> Iterator[None]:
        """Turn a full disk into one line, and record a failure that may be the user's code's."""
        try:
            yield
        except OSError as error:
            raise NocrossError(
                f"cannot write in {self._folder.path}: {error.strerror}. {self._how_to_go_on()}"
            ) from None
        except Exception as error:
            has_own_code = bool(self._call.code.options)
            if has_own_code and not isinstance(error, DivergedError):
                with suppress(NocrossError):
                    self._folder.note(own_code_failed=True)
            raise

    def _how_to_go_on(self) -> str:
        return self._display.how_to_go_on(self._folder.path)


def _finish(run: Run, display: Display) -> None:
    """Export the policy, rate it and draw the curves. The card comes last, and marks the end."""
    folder = run.folder
    model = run.best
    write_zip(folder.final_model, run.model_entries())
    run.export()
    display.say(f"\nWrote {folder.policy} from {_source_of_policy(run)}.")

    effort = max(SHORT * run.config.report_games / _GAMES_PER_SHORT_BENCHMARK, LEAST_EFFORT)
    features = model.network.design.features
    player = make_agent(folder.policy, features=features.function if features else None)
    result = benchmark(player, effort=effort)
    games = sum(len(match.games) for match in result.matches.values())
    display.say(f"With no search it rates {result} on {result.scale}, from {games:,} games.")
    run.events.add(run.learner.steps, {"benchmark/rating": result.rating})
    save_curves([folder.path], folder.curves)
    write_card(folder.policy, model, result)


def _source_of_policy(run: Run) -> str:
    best_step = run.state.best_step
    if best_step is None:
        return "the final model, because none was promoted" if run.is_gated else "the final model"
    if best_step == 0:
        return f"the parent, {run.config.init}, which no gate showed to be beaten"
    return f"the best model, of step {best_step:,}"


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
