"""Starting and resuming runs. What can be refused is refused before the folder is touched."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nocross.errors import NocrossError
from nocross.export.card import card_path
from nocross.files import read_log
from nocross.networks.model_file import Model
from nocross.train.display import Display, command_line
from nocross.train.interruption import Interruption
from nocross.train.parent import inherited_settings, load_parent, require_same_network
from nocross.train.ppo.learner import PpoLearner
from nocross.train.report import finish
from nocross.train.run import Run
from nocross.train.run_folder import RunFolder, fresh_run_path
from nocross.train.settings import TrainConfig, checked_config, resolve_config


def start_run(file: Path | None, overrides: Mapping[str, Any], out: Path | None) -> bool:
    """Whether the run finished, rather than being stopped by a signal."""
    config = resolve_config(file, overrides)
    parent = _parent_of(config)
    if parent is not None:
        config = resolve_config(file, overrides, inherited_settings(parent))
    folder = RunFolder(out or fresh_run_path(config.preset))
    folder.require_unused()
    run = _new_run(folder, config, parent)
    with folder.locked():
        folder.require_unused()
        folder.write_config(config)
        run.save_checkpoint()
        return _train(run, Display())


def resume_run(path: Path, device: str | None) -> bool:
    folder, display = RunFolder(path), Display()
    config = folder.read_config()
    if device is not None:
        config = checked_config({**config.model_dump(), "device": device}, lambda key: None)
    with folder.locked():
        if card_path(folder.policy).exists() and folder.policy.exists():
            further = command_line("train", "--init", path)
            display.say(f"{path} has finished. To train it further: {further}")
            return True
        if folder.checkpoints() or read_log(folder.metrics):
            run = Run(folder, config, PpoLearner(config))
            run.restore(display)
        else:
            run = _new_run(folder, config, _parent_of(config))
            folder.rewind(0)
            run.save_checkpoint()
        display.say(f"Resuming from step {run.learner.steps:,}")
        return _train(run, display)


def _parent_of(config: TrainConfig) -> Model | None:
    return None if config.init is None else load_parent(config.init)


def _new_run(folder: RunFolder, config: TrainConfig, parent: Model | None) -> Run:
    run = Run(folder, config, PpoLearner(config))
    if parent is not None:
        require_same_network(parent, config)
        run.inherit(parent, str(config.init))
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
