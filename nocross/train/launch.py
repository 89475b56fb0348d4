"""Starting and resuming runs. What can be refused is refused before the folder is touched."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from nocross.agents.players import as_agent, require_board, try_engines
from nocross.export.checks import require_contract
from nocross.export.onnx_export import checked_onnx, stored_model, write_onnx
from nocross.networks.model_file import Model, new_network, require_same_maker, with_weights
from nocross.networks.network import Network
from nocross.networks.own_network import NetworkSource, OwnNetwork, own_module
from nocross.support.errors import NocrossError
from nocross.support.signals import on_stop_signal
from nocross.support.workers.launch import started_workers
from nocross.train.devices import chosen_device, repeatable
from nocross.train.display import Display
from nocross.train.learner import Learner
from nocross.train.parent import stage_settings
from nocross.train.report import finish
from nocross.train.results import OnProgress, TrainResult
from nocross.train.run import Run, newest_checkpoint
from nocross.train.run_folder import Plan, RunFolder
from nocross.train.settings import AlphaZeroConfig, PpoConfig, Settings
from nocross.train.sources import new_settings


class Launch:
    """One call of `train`: what it was given besides settings, and what it holds until it ends."""

    def __init__(
        self,
        network: NetworkSource | None,
        on_progress: OnProgress | None,
        verbose: bool,
        workers: int | None,
        ray: str | None,
    ) -> None:
        self._network, self._on_progress = network, on_progress
        self._workers, self._ray = workers, ray
        self._display = Display(verbose, network)
        self._own: nn.Module | None = None
        self._held, self._stage = ExitStack(), ExitStack()

    def __enter__(self) -> Self:
        self._held.callback(torch.set_num_threads, torch.get_num_threads())
        # A run seeds all three, and a caller's random search would draw the same settings forever.
        self._held.callback(random.setstate, random.getstate())
        self._held.callback(np.random.set_state, np.random.get_state())
        self._held.callback(torch.set_rng_state, torch.get_rng_state())
        self._held.push(self._stage)
        return self

    def __exit__(self, *error: Any) -> None:
        self._held.__exit__(*error)

    def prepare(self, stages: Sequence[Mapping[str, Any]], folder: RunFolder) -> tuple[Plan, Run]:
        """The plan, and its first stage ready to begin. Nothing is written."""
        first, self._folder = new_settings(stages[0]), folder
        folder.require_unused()
        self._make_own_module(first)
        parent = None if first.init is None else stored_model(first.init, self._own)
        self._require_usable(configs := stage_settings(stages, parent))
        run = self._new_run(folder.stages(len(configs))[0], configs[0], parent)
        own_name = None if self._own is None else type(self._own).__name__
        return Plan(configs, own_name, run.learner.network.device.type), run

    def start(self, stages: Sequence[Mapping[str, Any]], folder: RunFolder) -> TrainResult:
        plan, run = self.prepare(stages, folder)
        self._lock()
        folder.require_unused()
        folder.write_plan(plan)
        return self._train_stages(plan, run)

    def resume(self, folder: RunFolder, plan: Plan) -> TrainResult:
        self._folder, path = folder, folder.path
        self._lock()
        if folder.is_finished:
            self._display.already_finished(path, plan.stages[-1])
            return folder.result(plan.stages[-1])
        require_same_maker(path, plan.own_network, self._network)
        finished = sum(stage.is_finished for stage in folder.stages(len(plan.stages)))
        self._require_usable(plan.stages, finished)
        self._make_own_module(plan.stages[0])
        for name in plan.dropped:
            self._display.say(f"The setting {name} no longer exists, so the run goes on without it")
        return self._train_stages(plan)

    def _train_stages(self, plan: Plan, first: Run | None = None) -> TrainResult:
        folders, init = self._folder.stages(len(plan.stages)), plan.stages[0].init
        for folder, config in zip(folders, plan.stages, strict=True):
            if not folder.is_finished:
                with self._stage:
                    run, first = first or self._run_in(folder, config, init, plan.device), None
                    if folder is not self._folder:
                        folder.write_plan(plan._replace(stages=[config]))
                    result = self._train(run)
                if not result.finished:
                    break
            init = str(folder.path)
        return replace(result, folder=self._folder.path)  # the one to resume, in any stage

    def _require_usable(self, stages: Sequence[Settings], finished: int = 0) -> None:
        """What a later stage would otherwise find only after the work of those before it."""
        has_workers = self._workers not in (None, 1) or self._ray is not None
        if has_workers and all(config.algorithm == "ppo" for config in stages):
            raise NocrossError(
                "--workers and --ray are for --seeds or AlphaZero's self-play, and this run is PPO"
            )
        for config in stages[finished:]:
            players = [config.strength_opponent]
            if isinstance(config, PpoConfig) and config.baseline_share:
                players.append(config.baseline)
            for opponent in map(as_agent, players):
                require_board(config.rules, opponent)
                try_engines(config.rules, opponent)

    def _lock(self) -> None:
        if not self._held.enter_context(self._folder.locked()):
            self._display.say(
                f"{self._folder.path} is on a file system without locks: start no second run in it"
            )

    def _make_own_module(self, config: Settings) -> None:
        torch.manual_seed(config.seed)  # for the first weights, if they are still to be drawn
        self._own = None if self._network is None else own_module(self._network)

    def _run_in(self, folder: RunFolder, config: Settings, init: str | None, device: object) -> Run:
        if not folder.has_begun:
            folder.rewind(0)
            parent = None if init is None else stored_model(init, self._own)
            return self._new_run(folder, config, parent, device)
        name, entries, model = newest_checkpoint(folder, self._own, self._display.say)
        run = Run(folder, config, self._learner(config, model, device))
        run.restore(entries, name)
        self._display.say(f"Resuming from step {run.learner.steps:,}")
        return run

    def _new_run(
        self, folder: RunFolder, config: Settings, parent: Model | None, device: object = None
    ) -> Run:
        run = Run(folder, config, self._learner(config, parent, device))
        if parent is not None:
            run.inherit(parent, str(config.init))
        return run

    def _learner(self, config: Settings, source: Model | None, earlier_device: object) -> Learner:
        """Its network has the layers and the weights of `source`, if there is one."""
        if config.threads:
            torch.set_num_threads(config.threads)
        network = self._new_network(config, source)
        device = chosen_device(config, network, earlier_device)
        self._stage.enter_context(repeatable(device))
        if isinstance(config, AlphaZeroConfig):
            from nocross.train.alphazero.learner import AlphaZeroLearner

            workers = self._stage.enter_context(started_workers(self._workers, self._ray))
            return AlphaZeroLearner(config, network.to(device), workers)
        from nocross.train.ppo.learner import PpoLearner

        assert isinstance(config, PpoConfig)
        return PpoLearner(config, network.to(device))

    def _new_network(self, config: Settings, source: Model | None) -> Network:
        torch.manual_seed(config.seed)
        network: Network
        if self._own is None:
            network = new_network(source.network.design if source else config.design, config.rules)
        else:
            network = OwnNetwork(self._own, config.encoding).eval()
            require_contract(network, config.rules)
            if not any(parameter.requires_grad for parameter in network.parameters()):
                raise NocrossError(f"{network.design.own} has no weights to train")
            checked_onnx(Model(network, config.rules, "shaped", {}))  # now, not after the work
        if source is not None:
            with_weights(network, source.network.state_dict(), config.init)
        return network.eval()

    def _train(self, run: Run) -> TrainResult:
        folder, display, signals = run.folder, self._display, []

        def request_stop() -> None:
            """The first signal lets the update finish, and a later one does not."""
            signals.append(True)
            if len(signals) > 1:
                raise KeyboardInterrupt

        with on_stop_signal(request_stop), display.training(folder.path, run.config, run.progress):
            self._update_until_stopped(run, signals)
        if signals or run.progress < 1:
            stopped = f"Stopped and saved at step {run.learner.steps:,}. {self._to_go_on()}"
            display.say(stopped)
            if signals:
                raise KeyboardInterrupt(stopped)
        with self._writing():
            if run.progress < 1:
                write_onnx(run.best, folder.policy)
            else:
                finish(run, display)
        if run.progress == 1 and folder is self._folder:
            display.next_steps(folder.path, folder.policy, run.config)
        return folder.result(run.config)

    def _update_until_stopped(self, run: Run, signals: list[bool]) -> None:
        with self._writing():
            run.keep_progress()
            self._stage.enter_context(run.logging())
        while run.progress < 1 and not signals:
            with self._writing():
                progress = run.advance()
            self._display.show(progress)
            try:
                if self._on_progress is not None and self._on_progress(progress) is False:
                    break
            except BaseException:
                run.keep_progress()
                raise
        with self._writing():
            run.keep_progress()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise NocrossError(
                f"cannot write in {self._folder.path}: {error.strerror}. {self._to_go_on()}"
            ) from None

    def _to_go_on(self) -> str:
        return f"To go on: {self._display.train_command('--resume', self._folder.path)}"
