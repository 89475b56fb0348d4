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
from nocross.support.files import (
    PARTIAL_SUFFIX,
    move_file,
    remove_file,
    require_writable,
    unused_path,
    write_text,
)
from nocross.support.folder_lock import LOCK, locked_folder
from nocross.support.run_layout import read_log, snapshots_of
from nocross.train.call import TrainResult
from nocross.train.settings import BUDGET, Settings

CHECKPOINTS_KEPT = 3


class Spent(NamedTuple):
    """How much of its budget a run has used."""

    steps: int
    seconds: float


class RunFolder:
    """The paths in a run's folder, and all that is done to it without loading torch."""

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
        """Whether the run has written its policy and the card that belongs to it."""
        return model_files.is_finished(self.path)

    @property
    def has_begun(self) -> bool:
        """Whether there is a checkpoint or a logged update to go on from."""
        return bool(self.checkpoints() or read_log(self.metrics))

    @property
    def spent(self) -> Spent:
        """The steps and the seconds at the last update that was logged."""
        entries = read_log(self.metrics)
        if not entries:
            return Spent(0, 0)
        last = entries[-1]
        return Spent(last["step"], last.get("seconds", 0))

    def stages(self, count: int) -> list["RunFolder"]:
        """Return the stages' folders. The last is this very one, and the others lie inside it."""
        *earlier, _ = run_layout.stages_of(self.path, count)
        return [*map(RunFolder, earlier), self]

    def require_unused(self) -> None:
        """Refuse a folder that holds a run, a group or anything else that could be lost."""
        has_config = require_writable(self.config)
        if has_config:
            raise NocrossError(
                f"{self.path} already holds a single run: continue it with --resume, or pick "
                "another --out"
            )
        if run_layout.runs_in(self.path):
            raise NocrossError(
                f"{self.path} already holds a group: continue it with --resume, or pick another "
                "--out"
            )
        if set(self.path.glob("*")) - self._leftovers():
            raise NocrossError(f"{self.path} exists and is not empty: pick another --out")

    def _leftovers(self) -> set[Path]:
        """Return what a run or a group that was killed as it began may have left here."""
        leftovers = {self.path / LOCK, *self._half_written()}
        for seed_folder in self.path.glob(run_layout.SEED_FOLDER.format("*/")):
            harmless = {seed_folder / LOCK, *leftovers}
            if seed_folder.is_dir() and harmless.issuperset(seed_folder.iterdir()):
                leftovers.add(seed_folder)
        return leftovers

    def locked(self) -> AbstractContextManager[bool]:
        """Keep other runs out during a block, which is told whether a lock could be had."""
        return locked_folder(self.path, "training")

    def read_record(self) -> Record:
        """Read `config.json`, in today's terms whichever release wrote it."""
        return read_record(self.path)

    def write_record(self, record: Record) -> None:
        """Write `config.json` if it has changed. A new budget makes a finished run unfinished."""
        if self.config.exists():
            stored = self.read_record()
            if stored == record:
                return
            if any(stored.settings[name] != record.settings[name] for name in BUDGET):
                remove_file(card_path(self.policy))
        self._remove_half_written()
        write_record(self.path, record)

    def note(self, **facts: Any) -> None:
        """Change these fields of the record."""
        self.write_record(replace(self.read_record(), **facts))

    def note_own_policy(self) -> None:
        """Record that the run itself has written `policy.onnx`, and so may replace it later."""
        self.note(policy_sha256=self._policy_sha256())

    def set_aside_other_policy(self) -> Path | None:
        """Rename a `policy.onnx` that the run did not write, and return its new path."""
        if not self.policy.is_file() or self._policy_sha256() == self.read_record().policy_sha256:
            return None
        stem = str(self.policy.with_suffix(""))
        new_path = unused_path(stem, ".onnx")
        move_file(self.policy, new_path)
        return new_path

    def _policy_sha256(self) -> str:
        with self.policy.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def result(self, config: Settings) -> TrainResult:
        """Describe the run as it stands, for the caller of `train`."""
        finished = self.is_finished
        strength = win_rates(self.policy) if finished else {}
        return TrainResult(self.path, self.policy, config, self.spent.steps, finished, strength)

    def snapshot(self, step: int) -> Path:
        """Return where the model of this step belongs, if the run keeps snapshots."""
        return self.path / "snapshots" / self.checkpoint(step).name

    def checkpoint(self, step: int) -> Path:
        """Return where the checkpoint of this step belongs."""
        return self.path / run_layout.CHECKPOINT.format(step)

    def checkpoints(self) -> list[Path]:
        """Return the checkpoints that there are, the newest first."""
        return run_layout.checkpoints_in(self.path)

    def prune_checkpoints(self) -> None:
        """Delete all but the newest few."""
        for path in self.checkpoints()[CHECKPOINTS_KEPT:]:
            remove_file(path)

    def rewind(self, step: int) -> None:
        """Drop what was logged or half written after `step`, so that no step appears twice."""
        for log in filter(Path.exists, (self.metrics, self.gates, self.strength)):
            kept = [entry for entry in read_log(log) if entry["step"] <= step]
            write_text(log, "".join(map(_log_line, kept)))
        for taken_at, path in snapshots_of(self.path).items():
            if taken_at > step:
                remove_file(path)
        self._remove_half_written()

    def _half_written(self) -> list[Path]:
        pattern = f".*{PARTIAL_SUFFIX}"
        return [*self.path.glob(pattern), *self.path.glob(f"*/{pattern}")]

    def _remove_half_written(self) -> None:
        for partial in self._half_written():
            remove_file(partial)


def append_to_log(log: Path, entry: dict[str, Any]) -> None:
    """Add the entry as one line of JSON."""
    with log.open("a", encoding="utf-8") as file:
        file.write(_log_line(entry))


def _log_line(entry: dict[str, Any]) -> str:
    return json.dumps(entry) + "\n"


def fresh_folder(preset: str) -> RunFolder:
    """Make a new folder in `saved_models/`. That claims it, since others may start this second."""
    stem = f"{preset}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in count(1):
        path = Path("saved_models", stem if number == 1 else f"{stem}-{number}")
        require_writable(path / run_layout.RECORD)
        with suppress(FileExistsError):
            path.mkdir(parents=True)
            break
    return RunFolder(path)
