"""The folder that holds a run: its config, logs, checkpoints and models."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nocross.support.errors import NocrossError
from nocross.support.files import PARTIAL_SUFFIX, read_log, read_text, write_text
from nocross.support.formats import Format, NewerFormatError
from nocross.train.settings import MAX_CONFIG_BYTES, TrainConfig, checked_config

FORMAT = Format("nocross-run", 1)
CHECKPOINTS_KEPT = 3
_LOCK = ".lock"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.metrics = path / "metrics.jsonl"
        self.gates = path / "gates.jsonl"
        self.tensorboard = path / "tensorboard"
        self.best_model = path / "best_model.zip"
        self.final_model = path / "final_model.zip"
        self.policy = path / "policy.onnx"
        self.curves = path / "curves.png"

    def require_unused(self) -> None:
        if self.config.exists():
            raise NocrossError(
                f"{self.path} already holds a run: continue it with --resume, or pick another --out"
            )
        if self.path.is_file() or any(item.name != _LOCK for item in self.path.glob("*")):
            raise NocrossError(f"{self.path} exists and is not empty: pick another --out")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for this process. The system lets go of it if the process dies."""
        lock = FileLock(self.path / _LOCK, blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise NocrossError(f"another process is training in {self.path}") from None
        except OSError as error:
            raise NocrossError(f"cannot write in {self.path}: {error.strerror}") from None
        try:
            yield
        finally:
            lock.release()

    def write_config(self, config: TrainConfig) -> None:
        content = {**FORMAT.header, "config": config.model_dump()}
        write_text(self.config, json.dumps(content, indent=2) + "\n")

    def read_config(self) -> TrainConfig:
        if not self.config.is_file():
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
        return checked_config(values, lambda key: self.config)

    def checkpoint(self, step: int) -> Path:
        return self.path / "checkpoints" / f"step_{step:012d}.zip"

    def checkpoints(self) -> list[Path]:
        """Newest first."""
        return sorted(self.path.glob(f"checkpoints/step_{'[0-9]' * 12}.zip"), reverse=True)

    def prune_checkpoints(self) -> None:
        for path in self.checkpoints()[CHECKPOINTS_KEPT:]:
            path.unlink()

    def rewind(self, step: int) -> None:
        """Drop what was logged or half written after `step`, so that no step appears twice."""
        for log in (self.metrics, self.gates):
            kept = [entry for entry in read_log(log) if entry["step"] <= step]
            write_text(log, "".join(map(_log_line, kept)))
        for partial in self.path.rglob(f".*{PARTIAL_SUFFIX}"):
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


def model_path(source: Path) -> Path:
    """A model's zip as it is; for a run folder its best model, else its final or latest one."""
    if not source.is_dir():
        return source
    run = RunFolder(source)
    for path in (run.best_model, run.final_model, *run.checkpoints()):
        if path.is_file():
            return path
    raise NocrossError(f"{source} holds no model: is it a run folder?")
