"""The files that can stand for a model: an ONNX policy, a model's zip, or a run's folder."""

import pkgutil
from pathlib import Path

from nocross.inference.evaluator import Evaluator
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.support.errors import require_extra
from nocross.support.files import file_identity

SUFFIXES = (".onnx", ".zip")
_POLICY = "policy.onnx"
_TORCH_READER = "nocross.networks.player:stored_player"  # of a later layer, which needs torch


def is_run(path: Path) -> bool:
    return any(file_identity(path / name) for name in ("config.json", _POLICY))


def snapshots_of(run: Path) -> dict[int, Path]:
    """By their steps, in order."""
    found = sorted(run.glob(f"snapshots/step_{'[0-9]' * 12}.zip"))
    return {int(path.stem.removeprefix("step_")): path for path in found}


def stored_model(path: Path) -> Evaluator:
    """A run plays the policy that it exported, and until then its best or latest model."""
    if file_identity(path / _POLICY):
        path /= _POLICY
    if not is_run(path) and path.suffix.lower() == ".onnx":
        return OnnxPolicy(path)
    require_extra("train")
    evaluator: Evaluator = pkgutil.resolve_name(_TORCH_READER)(path)
    return evaluator
