"""The folder that holds a run: its record, logs, checkpoints and models."""

import hashlib
import json
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from nocross.agents import model_files
from nocross.inference.card import card_path, win_rates
from nocross.study.runs.record import Record, read_record, write_record
from nocross.support import run_layout
from nocross.support.errors import NocrossError
from nocross.support.files import PARTIAL_SUFFIX, require_writable, unused_path, write_text
from nocross.support.folder_lock import LOCK, locked_folder
from nocross.support.run_layout import read_log, snapshots_of
from nocross.train.results import TrainResult
from nocross.train.settings import BUDGET, Settings

CHECKPOINTS_KEPT = 3


class Spent(NamedTuple):
    """Of a budget."""

    steps: int
    seconds: float


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / run_layout.RECORD
        self.metrics = path / run_layout.METRICS
        self.gates = path / run_layout.GATES
        self.strength = path / run_layout.STRENGTH
        self.tensorboard = path / "tensorboard"
        self.best_model = path / run_layout.BEST_MODEL
        self.final_model = path / run_layout.FINAL_MODEL
        self.policy = path / run_layout.POLICY
        self.final_policy = path / run_layout.FINAL_POLICY
        self.curves = path / "curves.png"

    @property
    def is_finished(self) -> bool:
        return model_files.is_finished(self.path)

    @property
    def has_begun(self) -> bool:
        return bool(self.checkpoints() or read_log(self.metrics))

    @property
    def spent(self) -> Spent:
        """As far as the log goes."""
        entries = read_log(self.metrics)
        return Spent(entries[-1]["step"], entries[-1].get("seconds", 0)) if entries else Spent(0, 0)

    def stages(self, count: int) -> list["RunFolder"]:
        """The last stage is this folder itself, and each earlier one is a run inside it."""
        earlier = run_layout.stages_of(self.path, count)[:-1]
        return [*map(RunFolder, earlier), self]

    def require_unused(self) -> None:
        if require_writable(self.config):
            raise NocrossError(
                f"{self.path} already holds a single run: continue it with --resume, or pick "
                "another --out"
            )
        if run_layout.runs_in(self.path):
            raise NocrossError(
                f"{self.path} already holds a group: continue it with --resume, or pick another "
                "--out"
            )
        # A run or a group that was killed as it began leaves only these.
        leftovers = {self.path / LOCK, *self._half_written()}
        for seed in self.path.glob(run_layout.SEED_FOLDER.format("*/")):
            if seed.is_dir() and set(seed.iterdir()) <= {seed / LOCK, *leftovers}:
                leftovers.add(seed)
        if set(self.path.glob("*")) - leftovers:
            raise NocrossError(f"{self.path} exists and is not empty: pick another --out")

    def locked(self) -> AbstractContextManager[bool]:
        return locked_folder(self.path, "training")

    def read_record(self) -> Record:
        return read_record(self.path)

    def write_record(self, record: Record) -> None:
        """With a new budget, a finished run becomes an unfinished one."""
        if self.config.exists():
            stored = self.read_record()
            if stored == record:
                return
            if any(stored.settings[name] != record.settings[name] for name in BUDGET):
                card_path(self.policy).unlink(missing_ok=True)
        self._remove_half_written()
        write_record(self.path, record)

    def note(self, **facts: Any) -> None:
        """Change these fields of the record."""
        self.write_record(replace(self.read_record(), **facts))

    def note_own_policy(self) -> None:
        """The run has just written `policy.onnx`, and so may replace it later."""
        self.note(policy_sha256=self._policy_sha256())

    def set_aside_other_policy(self) -> Path | None:
        """Rename a `policy.onnx` that the run did not write, and return its new path."""
        if not self.policy.is_file() or self._policy_sha256() == self.read_record().policy_sha256:
            return None
        return self.policy.rename(unused_path(str(self.policy.with_suffix("")), ".onnx"))

    def _policy_sha256(self) -> str:
        with self.policy.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def result(self, config: Settings) -> TrainResult:
        finished = self.is_finished
        strength = win_rates(self.policy) if finished else {}
        return TrainResult(self.path, self.policy, config, self.spent.steps, finished, strength)

    def snapshot(self, step: int) -> Path:
        return self.path / "snapshots" / self.checkpoint(step).name

    def checkpoint(self, step: int) -> Path:
        return self.path / run_layout.CHECKPOINT.format(step)

    def checkpoints(self) -> list[Path]:
        return run_layout.checkpoints_in(self.path)

    def prune_checkpoints(self) -> None:
        for path in self.checkpoints()[CHECKPOINTS_KEPT:]:
            path.unlink()

    def rewind(self, step: int) -> None:
        """Drop what was logged or half written after `step`, so that no step appears twice."""
        for log in filter(Path.exists, (self.metrics, self.gates, self.strength)):
            kept = [entry for entry in read_log(log) if entry["step"] <= step]
            write_text(log, "".join(map(_log_line, kept)))
        for taken_at, path in snapshots_of(self.path).items():
            if taken_at > step:
                path.unlink()
        self._remove_half_written()

    def _half_written(self) -> list[Path]:
        pattern = f".*{PARTIAL_SUFFIX}"
        return [*self.path.glob(pattern), *self.path.glob(f"*/{pattern}")]

    def _remove_half_written(self) -> None:
        for partial in self._half_written():
            partial.unlink()


def append_to_log(log: Path, entry: dict[str, Any]) -> None:
    with log.open("a", encoding="utf-8") as file:
        file.write(_log_line(entry))


def _log_line(entry: dict[str, Any]) -> str:
    return json.dumps(entry) + "\n"


def fresh_folder(preset: str) -> RunFolder:
    """A new folder in `saved_models/`. Making it claims it, since others may start this second."""
    stem = f"{preset}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in count(1):
        path = Path("saved_models", stem if number == 1 else f"{stem}-{number}")
        require_writable(path / run_layout.RECORD)
        with suppress(FileExistsError):
            path.mkdir(parents=True)
            break
    return RunFolder(path)
