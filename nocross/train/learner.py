"""What the training loop needs from an algorithm, and what the algorithms share."""

import math
import os
import warnings
from typing import Protocol

import torch

from nocross.encoding.observation import Encoding
from nocross.networks.model_file import Entries
from nocross.networks.network import Network, NetworkSpec
from nocross.support.errors import NocrossError
from nocross.train.settings import TrainConfig


class DivergedError(NocrossError):
    def __init__(self) -> None:
        super().__init__(
            "training diverged (a loss or a weight is not finite), so the run stopped and left its "
            "checkpoints and best model as they were; try a lower learning_rate"
        )


class Learner(Protocol):
    network: Network
    value_kind: str
    worker_seconds: float  # of CPU, spent so far in other processes

    @property
    def steps(self) -> int: ...

    def update(self, progress: float) -> dict[str, float | None]:
        """Gather experience and learn from it once. `progress` runs from 0 to 1."""

    def note_promotion(self, best: Network) -> None: ...

    def model_entries(self) -> Entries:
        """The zip entries of a model file, the weights among them."""

    def state_entries(self) -> Entries:
        """What else a checkpoint needs for training to go on as if unbroken."""

    def restore(self, entries: Entries) -> None:
        """Go on from a checkpoint, which holds both kinds of entries."""


def between(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress


def network_spec(config: TrainConfig) -> NetworkSpec:
    encoding = Encoding(config.encoding, config.encoding_version)
    return NetworkSpec(config.rules, encoding, config.width, config.blocks, config.dense_head)


def set_up_torch(config: TrainConfig, observations: int, holder: str) -> torch.device:
    """The device to train on, if it exists and memory has room for `holder`'s observations."""
    device = _device(config.device)
    needed = 4 * observations * math.prod(network_spec(config).encoding.shape(config.rules))
    if hasattr(os, "sysconf") and needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"):
        raise NocrossError(
            f"{holder} observations needs {needed / 2**30:,.0f} GiB, more than this machine has"
        )
    if config.threads:
        torch.set_num_threads(config.threads)
    return device


def _device(name: str) -> torch.device:
    if name == "cpu":
        return torch.device(name)
    trouble = _cuda_trouble(int(name.partition(":")[2] or 0))
    if name == "auto":
        return torch.device("cpu" if trouble else "cuda")
    if trouble:
        raise NocrossError(f"device = {name!r}, but {trouble}")
    return torch.device(name)


def _cuda_trouble(index: int) -> str | None:
    """torch counts a GPU even if it was built without kernels for it, so run one."""
    with warnings.catch_warnings(action="ignore"):
        if index >= (found := torch.cuda.device_count()):
            return f"torch sees {found} CUDA devices"
        try:
            torch.ones(1, device=f"cuda:{index}").add(1).item()
        except RuntimeError as error:
            return f"torch cannot run on it: {str(error).splitlines()[0]}"
    return None
