"""Starting and resuming runs. What can be refused is refused before the folder is touched."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nocross.export.card import card_path
from nocross.networks.model_file import Model
from nocross.support.errors import NocrossError
from nocross.support.files import read_log
from nocross.support.workers.launch import started_workers
from nocross.train.display import Display, command_line
from nocross.train.interruption import Interruption
from nocross.train.learner import Learner
from nocross.train.parent import inherited_settings, load_parent, require_same_network
from nocross.train.report import finish, further_training
from nocross.train.run import Run
from nocross.train.run_folder import RunFolder, fresh_run_path
from nocross.train.settings import TrainConfig, checked_config, resolve_config


@dataclass(frozen=True)
class Hardware:
    """Where AlphaZero's self-play runs. It changes no result, so it is not among the settings."""

    workers: int | None = None
    ray: str | None = None


def start_run(
    file: Path | None,
    overrides: Mapping[str, Any],
    out: Path | None,
    hardware: Hardware | None = None,
) -> bool:
    """Whether the run finished, rather than being stopped by a signal."""
    config = resolve_config(file, overrides)
    parent = _parent_of(config)
    if parent is not None:
        config = resolve_config(file, overrides, inherited_settings(parent, config.algorithm))
    folder = RunFolder(out or fresh_run_path(config.preset))
    folder.require_unused()
    with _learner(config, hardware or Hardware()) as learner:
        run = _new_run(Run(folder, config, learner), parent)
        with folder.locked():
            folder.require_unused()
            folder.write_config(config)
            run.save_checkpoint()
            return _train(run, Display())


def resume_run(path: Path, device: str | None, hardware: Hardware | None = None) -> bool:
    folder, display = RunFolder(path), Display()
    config = folder.read_config()
    if device is not None:
        config = checked_config({**config.model_dump(), "device": device}, lambda key: None)
    with folder.locked():
        if card_path(folder.policy).exists() and folder.policy.exists():
            display.say(
                f"{path} has finished. To train it further: {further_training(folder, config)}"
            )
            return True
        with _learner(config, hardware or Hardware()) as learner:
            run = Run(folder, config, learner)
            if folder.checkpoints() or read_log(folder.metrics):
                run.restore(display)
            else:
                _new_run(run, _parent_of(config))
                folder.rewind(0)
                run.save_checkpoint()
            display.say(f"Resuming from step {learner.steps:,}")
            return _train(run, display)


@contextmanager
def _learner(config: TrainConfig, hardware: Hardware) -> Iterator[Learner]:
    if config.algorithm == "alphazero":
        from nocross.train.alphazero.learner import AlphaZeroLearner

        with started_workers(hardware.workers, hardware.ray) as workers:
            yield AlphaZeroLearner(config, workers)
    elif hardware != Hardware():
        raise NocrossError("--workers and --ray are for AlphaZero's self-play, and this run is PPO")
    else:
        from nocross.train.ppo.learner import PpoLearner

        yield PpoLearner(config)


def _parent_of(config: TrainConfig) -> Model | None:
    return None if config.init is None else load_parent(config.init)


def _new_run(run: Run, parent: Model | None) -> Run:
    if parent is not None:
        require_same_network(parent, run.config)
        run.inherit(parent, str(run.config.init))
    return run


def _train(run: Run, display: Display) -> bool:
    config, path = run.config, run.folder.path
    resume = command_line("train", "--resume", path)
    budgets = [f"{config.steps:,} steps"] if config.steps else []
    budgets += [f"{config.minutes:g} minutes"] if config.minutes else []
    try:
        with Interruption() as interruption, display.bar(run.progress):
            display.say(f"Training for {' or '.join(budgets)} in {path} ({config.rules})")
            run.train(display, interruption)
        if interruption.requested:
            display.say(f"Stopped and saved at step {run.learner.steps:,}. To go on: {resume}")
            return False
        finish(run, display)
    except OSError as error:
        raise NocrossError(
            f"cannot write in {path}: {error.strerror}. To go on: {resume}"
        ) from None
    return True
