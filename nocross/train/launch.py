"""Starting and resuming runs. What can be refused is refused before the folder is touched."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn

from nocross.export.checks import require_contract
from nocross.export.onnx_export import checked_onnx
from nocross.networks.model_file import Model, require_same_maker
from nocross.networks.own_network import NetworkSource, OwnNetwork, own_module
from nocross.support.errors import NocrossError
from nocross.support.files import read_log
from nocross.support.workers.launch import started_workers
from nocross.train.display import Display
from nocross.train.interruption import Interruption
from nocross.train.learner import Learner, network_spec
from nocross.train.parent import inherited_settings, load_parent, require_same_network
from nocross.train.report import export_policy, finish, result_in
from nocross.train.results import OnProgress, TrainResult
from nocross.train.run import Run
from nocross.train.run_folder import RunFolder, fresh_run_path
from nocross.train.settings import TrainConfig, checked_config, resolve_config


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
        if workers is not None and not (isinstance(workers, int) and workers >= 1):
            raise NocrossError(f"workers must be a whole number from 1, not {workers!r}")
        if on_progress is not None and not callable(on_progress):
            raise NocrossError("on_progress must be a function that takes a Progress")
        self._network, self._on_progress = network, on_progress
        self._workers, self._ray = workers, ray
        self._display = Display(verbose, network)
        self._held = ExitStack()

    def __enter__(self) -> Self:
        self._held.callback(torch.set_num_threads, torch.get_num_threads())
        return self

    def __exit__(self, *error: Any) -> None:
        self._held.__exit__(*error)

    def start(
        self, file: Path | None, overrides: Mapping[str, Any], out: Path | None
    ) -> TrainResult:
        config = resolve_config(file, overrides)
        folder = RunFolder(out or fresh_run_path(config.preset))
        folder.require_unused()
        own = self._own_module(config)
        parent = _parent_of(config, own)
        if parent is not None:
            config = resolve_config(file, overrides, inherited_settings(parent, config.algorithm))
        run = self._run(folder, config, own)
        _inherit(run, parent)
        self._lock(folder)
        folder.require_unused()
        folder.write_config(config, None if own is None else type(own).__name__)
        run.save_checkpoint()
        return self._train(run)

    def resume(self, path: Path, overrides: Mapping[str, Any]) -> TrainResult:
        folder = RunFolder(path)
        config = checked_config(
            {**folder.read_config().model_dump(), **overrides}, lambda key: None
        )
        self._lock(folder)
        if folder.is_finished:
            self._display.already_finished(path, config)
            return result_in(folder, config)
        require_same_maker(path, folder.own_network(), self._network)
        own = self._own_module(config)
        run = self._run(folder, config, own)
        if folder.checkpoints() or read_log(folder.metrics):
            run.restore(self._display.say)
        else:
            _inherit(run, _parent_of(config, own))
            folder.rewind(0)
            run.save_checkpoint()
        self._display.say(f"Resuming from step {run.learner.steps:,}")
        return self._train(run)

    def _lock(self, folder: RunFolder) -> None:
        if not self._held.enter_context(folder.locked()):
            self._display.say(
                f"{folder.path} is on a file system without locks: start no second run in it"
            )

    def _own_module(self, config: TrainConfig) -> nn.Module | None:
        if self._network is None:
            return None
        torch.manual_seed(config.seed)  # for the first weights, if they are still to be drawn
        return own_module(self._network)

    def _run(self, folder: RunFolder, config: TrainConfig, module: nn.Module | None) -> Run:
        own = None
        if module is not None:
            own = OwnNetwork(module, config.rules, network_spec(config).encoding).eval()
            require_contract(own)
            if not any(parameter.requires_grad for parameter in own.parameters()):
                raise NocrossError(f"{own.class_name} has no weights to train")
        learner = self._learner(config, own)
        checked_onnx(Model(learner.network, learner.value_kind, {}))  # now, not after the work
        return Run(folder, config, learner)

    def _learner(self, config: TrainConfig, own: OwnNetwork | None) -> Learner:
        if config.algorithm == "alphazero":
            from nocross.train.alphazero.learner import AlphaZeroLearner

            workers = self._held.enter_context(started_workers(self._workers, self._ray))
            return AlphaZeroLearner(config, workers, own)
        if self._workers not in (None, 1) or self._ray is not None:
            raise NocrossError(
                "--workers and --ray are for AlphaZero's self-play, and this run is PPO"
            )
        from nocross.train.ppo.learner import PpoLearner

        return PpoLearner(config, own)

    def _train(self, run: Run) -> TrainResult:
        folder, display = run.folder, self._display
        with (
            Interruption() as interruption,
            display.training(folder.path, run.config, run.progress),
        ):
            self._update_until_stopped(run, interruption)
        if interruption.requested or run.progress < 1:
            stopped = f"Stopped and saved at step {run.learner.steps:,}. {self._to_go_on(run)}"
            display.say(stopped)
            if interruption.requested:
                raise KeyboardInterrupt(stopped)
        with self._writing(run):
            if run.progress < 1:
                export_policy(run)
            else:
                finish(run, display)
        return result_in(folder, run.config)

    def _update_until_stopped(self, run: Run, interruption: Interruption) -> None:
        with self._writing(run):
            self._held.enter_context(run.logging())
        while run.progress < 1 and not interruption.requested:
            with self._writing(run):
                progress = run.advance()
            self._display.show(progress)
            try:
                if self._on_progress is not None and self._on_progress(progress) is False:
                    break
            except BaseException:
                run.keep_progress()
                raise
        with self._writing(run):
            run.keep_progress()

    @contextmanager
    def _writing(self, run: Run) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise NocrossError(
                f"cannot write in {run.folder.path}: {error.strerror}. {self._to_go_on(run)}"
            ) from None

    def _to_go_on(self, run: Run) -> str:
        return f"To go on: {self._display.train_command('--resume', run.folder.path)}"


def _parent_of(config: TrainConfig, own: nn.Module | None) -> Model | None:
    return None if config.init is None else load_parent(config.init, own)


def _inherit(run: Run, parent: Model | None) -> None:
    if parent is not None:
        require_same_network(parent, run.config)
        run.inherit(parent, str(run.config.init))
