"""The files that can stand for a model: an ONNX policy, a model's zip, or a run's folder."""

from functools import lru_cache
from pathlib import Path

from nocross.inference.card import read_card
from nocross.inference.evaluator import Evaluator
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.support.errors import NocrossError, require_extra
from nocross.support.files import file_identity
from nocross.support.formats import NewerFormatError
from nocross.support.run_layout import POLICY, is_run

SUFFIXES = (".onnx", ".zip")


def is_finished(run: Path) -> bool:
    """Return whether a run has ended, as its policy's card shows, which is written last."""
    try:
        return bool(read_card(run / POLICY))
    except NewerFormatError:
        raise
    except NocrossError:
        return False


def policy_file(path: Path) -> Path | None:
    """Return the ONNX file that a path stands for, or None for a zip or a run that has none yet."""
    if file_identity(path / POLICY):
        return path / POLICY
    if is_run(path) or path.suffix.lower() == ".zip":
        return None
    return path


def stored_evaluator(path: Path) -> Evaluator:
    """Load a model. A run gives the policy that it exported, and until then its best or latest."""
    if policy := policy_file(path):
        return OnnxPolicy(policy)
    require_extra("train")
    identity = file_identity(path)  # which a run that is still training lacks
    return _unchanged_model(path, identity) if identity else _torch_model(path)


@lru_cache(maxsize=16)
def _unchanged_model(path: Path, identity: object) -> Evaluator:
    """Load a file once for each identity, since `rate` asks for a snapshot in hundreds of jobs."""
    return _torch_model(path)


def _torch_model(path: Path) -> Evaluator:
    from nocross.networks.model_file import stored_player  # only here does an agent need torch

    return stored_player(path)
