"""The files that can stand for a model: an ONNX policy, a model's zip, or a run's folder."""

import os
import pkgutil
from functools import lru_cache
from pathlib import Path

from nocross.inference.card import read_card
from nocross.inference.evaluator import Evaluator
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.support.errors import NocrossError, require_extra
from nocross.support.files import file_identity
from nocross.support.formats import NewerFormatError

SUFFIXES = (".onnx", ".zip")
RECORD = "config.json"
METRICS = "metrics.jsonl"
GATES = "gates.jsonl"
STRENGTH = "strength.jsonl"
POLICY = "policy.onnx"
FINAL_POLICY = "final_policy.onnx"  # of a fine-tune of a user's network
BEST_MODEL = "best_model.zip"
FINAL_MODEL = "final_model.zip"
MODEL_DESCRIPTION = "nocross.json"  # inside a model's zip
CHECKPOINT = "checkpoints/step_{:0>12}.zip"
SEED_FOLDER = "seed-{}"  # of a run in a group
_TORCH_READER = "nocross.networks.player:stored_player"  # of a later layer, which needs torch


def is_run(path: Path) -> bool:
    return any(file_identity(path / name) for name in (RECORD, POLICY))


def is_finished(run: Path) -> bool:
    """The card is written last, and tells whether the policy is the run's model."""
    try:
        return bool(read_card(run / POLICY))
    except NewerFormatError:
        raise
    except NocrossError:
        return False


def runs_in(group: Path) -> list[Path]:
    """A group's runs, in the order of their seeds. Any other folder has none."""
    if is_run(group) or not os.path.isdir(group):  # noqa: PTH112 (never raises)
        return []
    found = filter(is_run, group.glob(SEED_FOLDER.format("*")))
    return sorted(found, key=lambda run: (len(run.name), run.name))


def stages_of(run: Path, count: int) -> list[Path]:
    """The last stage is the run's folder itself, and each earlier one is a run inside it."""
    return [*(run / f"stage-{number}" for number in range(1, count)), run]


def checkpoints_in(run: Path) -> list[Path]:
    """Newest first."""
    return sorted(run.glob(CHECKPOINT.format("[0-9]" * 12)), reverse=True)


def snapshots_of(run: Path) -> dict[int, Path]:
    """By their steps, in order."""
    found = sorted(run.glob(f"snapshots/step_{'[0-9]' * 12}.zip"))
    return {int(path.stem.removeprefix("step_")): path for path in found}


def policy_file(path: Path) -> Path | None:
    """None for a zip, and for a run that has not exported its policy yet."""
    if file_identity(path / POLICY):
        return path / POLICY
    return None if is_run(path) or path.suffix.lower() == ".zip" else path


def stored_evaluator(path: Path) -> Evaluator:
    """A run plays the policy that it exported, and until then its best or latest model."""
    if policy := policy_file(path):
        return OnnxPolicy(policy)
    require_extra("train")
    identity = file_identity(path)  # which a run that is still training lacks
    return _unchanged_model(path, identity) if identity else _torch_model(path)


@lru_cache(maxsize=16)
def _unchanged_model(path: Path, identity: object) -> Evaluator:
    """`rate` asks for each of a run's snapshots in hundreds of jobs."""
    return _torch_model(path)


def _torch_model(path: Path) -> Evaluator:
    evaluator: Evaluator = pkgutil.resolve_name(_TORCH_READER)(path)
    return evaluator
