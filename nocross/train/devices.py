"""The device that a network learns on."""

import math
import os
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import torch

from nocross.encoding.observation import Encoding
from nocross.game.game import stacked
from nocross.game.samples import sample_games
from nocross.networks.draws import OwnDraws
from nocross.networks.network import Network
from nocross.support.errors import NocrossError
from nocross.train.settings import Settings

_TIMED_POSITIONS = 256
_WORTH_MOVING = 1.2  # times as fast; a near tie must not change the device from run to run

# torch's switch is the whole process's, so it stays on until the last run on any thread has ended.
_repeating: set[object] = set()
_SWITCHING = threading.Lock()


def chosen_device(config: Settings, network: Network, earlier: object = None) -> torch.device:
    """`auto` keeps a run's `earlier` device if it can, and otherwise takes the fastest."""
    if config.device != "auto":
        if trouble := _trouble(config.device):
            raise NocrossError(f"device = {config.device!r}, but {trouble}")
        return torch.device(config.device)
    usable = [name for name in ("cpu", "cuda", "mps") if not _trouble(name)]
    if earlier in usable or len(usable) == 1:
        return torch.device(str(earlier) if earlier in usable else "cpu")
    seconds = {name: step_seconds(network, config, name) for name in usable}
    seconds["cpu"] /= _WORTH_MOVING
    return torch.device(min(usable, key=seconds.__getitem__))


def step_seconds(network: Network, config: Settings, device: str) -> float:
    """The best of three gradients on real positions, after one to warm up."""
    positions = stacked(sample_games(config.rules, min(config.batch_size, _TIMED_POSITIONS)))
    times = []
    try:
        with OwnDraws(0), repeatable(torch.device(device)):
            copy = deepcopy(network).to(device)
            for _ in range(4):
                started, inputs = time.perf_counter(), copy.read(config.rules, positions)
                scores, values = copy.on_moves(inputs)
                loss = inputs.moves.log_softmax(scores).sum() + values.sum()
                loss.backward()  # type: ignore[no-untyped-call]
                loss.item()  # waits for the device
                times.append(time.perf_counter() - started)
    except (NotImplementedError, RuntimeError):  # it lacks an operation, or the memory
        return math.inf
    return min(times[1:])


def _trouble(name: str) -> str | None:
    """torch counts a GPU even if it was built without kernels for it, so run one."""
    kind, _, index = name.partition(":")
    if kind == "cpu":
        return None
    with warnings.catch_warnings(action="ignore"):
        if int(index or 0) >= (found := getattr(torch, kind).device_count()):
            return f"torch sees {found} {kind.upper()} devices"
        try:
            torch.ones(1, device=name).add(1).item()
        except RuntimeError as error:
            return f"torch cannot run on it: {str(error).splitlines()[0]}"
    return None


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """On CUDA, sums into shared places come in any order unless torch is told otherwise."""
    user = object()
    with _SWITCHING:
        is_the_programs_choice = torch.are_deterministic_algorithms_enabled() and not _repeating
        if device.type == "cuda" and not is_the_programs_choice:
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(
                True, warn_only=True
            )  # a user's network may lack one
            _repeating.add(user)
    try:
        yield
    finally:
        with _SWITCHING:
            if _repeating == {user}:
                torch.use_deterministic_algorithms(False)
            _repeating.discard(user)


def require_memory(config: Settings, observations: int, holder: str) -> None:
    needed = 4 * observations * math.prod(Encoding(config.encoding).shape(config.rules))
    if hasattr(os, "sysconf") and needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"):
        raise NocrossError(
            f"{holder} observations needs {needed / 2**30:,.0f} GiB, more than this machine has"
        )
