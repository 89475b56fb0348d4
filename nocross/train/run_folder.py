"""The folder that holds a run: its config, logs, checkpoints and models."""

import json
import os
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from nocross.export.card import card_path
from nocross.networks.model_file import BEST_MODEL, CHECKPOINT, FINAL_MODEL, checkpoints_in
from nocross.support.errors import NocrossError
from nocross.support.files import PARTIAL_SUFFIX, read_log, read_text, require_writable, write_text
from nocross.support.folder_lock import LOCK, locked_folder
from nocross.support.formats import Format, NewerFormatError
from nocross.train.settings import MAX_CONFIG_BYTES, TrainConfig, checked_config

FORMAT = Format("nocross-run", 1)
CHECKPOINTS_KEPT = 3
_OWN_NETWORK = "own_network"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.metrics = path / "metrics.jsonl"
        self.gates = path / "gates.jsonl"
        self.strength = path / "strength.jsonl"
        self.tensorboard = path / "tensorboard"
        self.best_model = path / BEST_MODEL
        self.final_model = path / FINAL_MODEL
        self.policy = path / "policy.onnx"
        self.curves = path / "curves.png"

    @property
    def is_finished(self) -> bool:
        return card_path(self.policy).exists() and self.policy.exists()

    def require_unused(self) -> None:
        if require_writable(self.config):
            raise NocrossError(
                f"{self.path} already holds a run: continue it with --resume, or pick another --out"
            )
        # A run that was killed as it began leaves only these.
        leftovers = {self.path / LOCK, *self._half_written()}
        if set(self.path.glob("*")) - leftovers:
            raise NocrossError(f"{self.path} exists and is not empty: pick another --out")

    def locked(self) -> AbstractContextManager[bool]:
        return locked_folder(self.path, "training")

    def write_config(self, config: TrainConfig, class_name: str | None = None) -> None:
        """`class_name` is that of a user's network."""
        content = {**FORMAT.header, "config": config.model_dump()}
        content |= {_OWN_NETWORK: class_name} if class_name else {}
        self._remove_half_written()
        write_text(self.config, json.dumps(content, indent=2) + "\n")

    def read_config(self) -> TrainConfig:
        return checked_config(self._stored()[0], lambda key: self.config)

    def own_network(self) -> object:
        """The class's name, if the run trains a user's network."""
        return self._stored()[1]

    def _stored(self) -> tuple[dict[str, Any], object]:
        if not os.path.isfile(self.config):  # noqa: PTH113 (Path.is_file raises for a long name)
            raise NocrossError(f"{self.path} is not a run folder: it has no {self.config.name}")
        text = read_text(self.config, MAX_CONFIG_BYTES)
        try:
            content = json.loads(text)
            FORMAT.require_readable(content["format"], content["version"], self.path)
            values = dict(content["config"])
        except NewerFormatError:
            raise
        except (KeyError, TypeError, ValueError, RecursionError):
            raise NocrossError(f"{self.config} is damaged, or is not a nocross run's") from None
        return values, content.get(_OWN_NETWORK)

    def checkpoint(self, step: int) -> Path:
        return self.path / CHECKPOINT.format(step)

    def checkpoints(self) -> list[Path]:
        return checkpoints_in(self.path)

    def prune_checkpoints(self) -> None:
        for path in self.checkpoints()[CHECKPOINTS_KEPT:]:
            path.unlink()

    def rewind(self, step: int) -> None:
        """Drop what was logged or half written after `step`, so that no step appears twice."""
        for log in filter(Path.exists, (self.metrics, self.gates, self.strength)):
            kept = [entry for entry in read_log(log) if entry["step"] <= step]
            write_text(log, "".join(map(_log_line, kept)))
        self._remove_half_written()

    def _half_written(self) -> list[Path]:
        return [*self.path.glob(pattern := f".*{PARTIAL_SUFFIX}"), *self.path.glob(f"*/{pattern}")]

    def _remove_half_written(self) -> None:
        for partial in self._half_written():
            partial.unlink()


def append_to_log(log: Path, entry: dict[str, Any]) -> None:
    with log.open("a", encoding="utf-8") as file:
        file.write(_log_line(entry))


def _log_line(entry: dict[str, Any]) -> str:
    return json.dumps(entry) + "\n"


def fresh_run_path(preset: str) -> Path:
    stem = f"{preset}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(path for name in names if not (path := Path("saved_models", name)).exists())
