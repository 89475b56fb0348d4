"""The folder that holds a run: its config, logs, checkpoints and models."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from nocross.agents import model_files
from nocross.agents.model_files import snapshots_of
from nocross.inference.card import win_rates
from nocross.support.errors import NocrossError
from nocross.support.files import PARTIAL_SUFFIX, read_log, read_text, require_writable, write_text
from nocross.support.folder_lock import LOCK, locked_folder
from nocross.support.formats import Format, NewerFormatError
from nocross.train.results import TrainResult
from nocross.train.settings import Settings
from nocross.train.sources import MAX_CONFIG_BYTES, checked_settings, require_no_code
from nocross.train.version_1 import upgraded

FORMAT = Format("nocross-run", 2)
CHECKPOINTS_KEPT = 3


class Plan(NamedTuple):
    """What `config.json` holds."""

    stages: list[Settings]
    own_network: object  # the name of a user's class
    device: object  # that `auto` chose
    dropped: Sequence[str] = ()  # settings of an earlier release


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.metrics = path / "metrics.jsonl"
        self.gates = path / "gates.jsonl"
        self.strength = path / "strength.jsonl"
        self.tensorboard = path / "tensorboard"
        self.best_model = path / model_files.BEST_MODEL
        self.final_model = path / model_files.FINAL_MODEL
        self.policy = path / model_files.POLICY
        self.curves = path / "curves.png"

    @property
    def is_finished(self) -> bool:
        return model_files.is_finished(self.path)

    @property
    def has_begun(self) -> bool:
        return bool(self.checkpoints() or read_log(self.metrics))

    def stages(self, count: int) -> list["RunFolder"]:
        """The last stage is this folder itself, and each earlier one is a run inside it."""
        return [*(RunFolder(self.path / f"stage-{number}") for number in range(1, count)), self]

    def require_unused(self) -> None:
        if (is_run := require_writable(self.config)) or model_files.runs_in(self.path):
            raise NocrossError(
                f"{self.path} already holds a {'run' if is_run else 'group'}: "
                "continue it with --resume, or pick another --out"
            )
        # A run that was killed as it began leaves only these.
        leftovers = {self.path / LOCK, *self._half_written()}
        if set(self.path.glob("*")) - leftovers:
            raise NocrossError(f"{self.path} exists and is not empty: pick another --out")

    def locked(self) -> AbstractContextManager[bool]:
        return locked_folder(self.path, "training")

    def write_plan(self, plan: Plan) -> None:
        *earlier, last = (config.model_dump() for config in plan.stages)
        content = {**FORMAT.header, "config": last, "device": plan.device}
        content |= {"earlier_stages": earlier} if earlier else {}
        content |= {"own_network": plan.own_network} if plan.own_network else {}
        self._remove_half_written()
        write_text(self.config, json.dumps(content, indent=2) + "\n")

    def read_plan(self, overrides: Mapping[str, Any]) -> Plan:
        content, stored, dropped = self.stored_settings()
        stages = []
        for values in stored:
            require_no_code({k: v for k, v in values.items() if k not in overrides}, self.config)
            stages.append(checked_settings({**values, **overrides}, None, self.config))
        return Plan(stages, content.get("own_network"), content.get("device"), dropped)

    def stored_settings(self) -> tuple[dict[str, Any], list[dict[str, Any]], list[str]]:
        """The file's content, each stage's settings in today's terms, and those that are gone."""
        if not os.path.isfile(self.config):  # noqa: PTH113 (Path.is_file raises for a long name)
            raise NocrossError(f"{self.path} is not a run folder: it has no {self.config.name}")
        text = read_text(self.config, MAX_CONFIG_BYTES)
        try:
            content = json.loads(text)
            FORMAT.require_readable(content["format"], content["version"], self.path)
            last = dict(content["config"])
            last, dropped = upgraded(last) if content["version"] == 1 else (last, [])
            return content, [*map(dict, content.get("earlier_stages", [])), last], dropped
        except NewerFormatError:
            raise
        except (KeyError, TypeError, ValueError, RecursionError):
            raise NocrossError(f"{self.config} is damaged, or is not a nocross run's") from None

    def result(self, config: Settings) -> TrainResult:
        steps = max((entry["step"] for entry in read_log(self.metrics)), default=0)
        strength = win_rates(self.policy) if (finished := self.is_finished) else {}
        return TrainResult(self.path, self.policy, config, steps, finished, strength)

    def snapshot(self, step: int) -> Path:
        return self.path / "snapshots" / self.checkpoint(step).name

    def checkpoint(self, step: int) -> Path:
        return self.path / model_files.CHECKPOINT.format(step)

    def checkpoints(self) -> list[Path]:
        return model_files.checkpoints_in(self.path)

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
