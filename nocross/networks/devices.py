"""The device that a network learns on."""

import math
import os
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import numpy as np
import torch

from nocross.game.game import sample_games, stacked
from nocross.game.rules import Rules
from nocross.networks.draws import OwnDraws
from nocross.networks.network import Network

_SAMPLED_POSITIONS = 256
_MOST_TIMED_POSITIONS = 2048
_TIMED_STEPS = 3
_WORTH_MOVING = 1.2  # times as fast; a near tie must not change the device from run to run

# torch's switch is the whole process's, so it stays on until the last run on any thread has ended.
_repeating: set[object] = set()
_SWITCHING = threading.Lock()


def usable_devices() -> list[str]:
    """Return the kinds of device on which torch really runs here."""
    return [name for name in ("cpu", "cuda", "mps") if trouble_with(name) is None]


def fastest_device(network: Network, rules: Rules, batch_size: int, cores: int = 1) -> torch.device:
    """Return the device that is fastest at a minibatch's gradient, if the CPU has `cores`."""
    usable = usable_devices()
    if usable == ["cpu"]:
        return torch.device("cpu")
    seconds = {name: step_seconds(network, rules, batch_size, name) for name in usable}
    # The CPU was timed on one core, and cores share a minibatch only in parts of some size.
    busy_cores = max(1, min(cores, batch_size // _SAMPLED_POSITIONS))
    seconds["cpu"] /= _WORTH_MOVING * busy_cores
    return torch.device(min(usable, key=lambda name: seconds[name]))


def step_seconds(network: Network, rules: Rules, batch_size: int, device: str) -> float:
    """Time a minibatch's gradient on real positions: the best of three, after one to warm up.

    The result is infinite where the device cannot compute it.
    """
    samples = stacked(sample_games(rules, min(batch_size, _SAMPLED_POSITIONS)))
    position_count = min(batch_size, _MOST_TIMED_POSITIONS)
    positions = samples.take(np.arange(position_count) % len(samples))
    times = []
    try:
        with OwnDraws(0), repeatable(torch.device(device)):
            copy = deepcopy(network).to(device)
            for _ in range(1 + _TIMED_STEPS):
                started = time.perf_counter()
                inputs = copy.read(rules, positions)
                scores, values = copy.on_moves(inputs)
                loss = inputs.moves.log_softmax(scores).sum() + values.sum()
                loss.backward()  # type: ignore[no-untyped-call]
                loss.item()  # waits for the device
                times.append(time.perf_counter() - started)
    except (NotImplementedError, RuntimeError):  # it lacks an operation, or the memory
        return math.inf
    return min(times[-_TIMED_STEPS:])


def trouble_with(name: str) -> str | None:
    """Say why a device such as "cuda:1" cannot be used, or return None if it can."""
    kind, _, index = name.partition(":")
    if kind == "cpu":
        return None
    with warnings.catch_warnings(action="ignore"):
        found = getattr(torch, kind).device_count()
        if int(index or 0) >= found:
            return f"torch sees {found} {kind.upper()} devices"
        try:  # torch counts a GPU even without kernels for it
            torch.ones(1, device=name).add(1).item()
        except RuntimeError as error:
            first_line = str(error).splitlines()[0]
            return f"torch cannot run on it: {first_line}"
    return None


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Make torch's results on the device repeat exactly, while the block runs.

    On CUDA, sums into shared places otherwise come in any order. If the user's program has made
    that choice itself, it is left alone.
    """
    this_run = object()
    with _SWITCHING:
        is_the_programs_choice = torch.are_deterministic_algorithms_enabled() and not _repeating
        if device.type == "cuda" and not is_the_programs_choice:
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            # Only a warning, since a user's network may need an operation that cannot repeat.
            torch.use_deterministic_algorithms(True, warn_only=True)
            _repeating.add(this_run)
    try:
        yield
    finally:
        with _SWITCHING:
            if _repeating == {this_run}:
                torch.use_deterministic_algorithms(False)
            _repeating.discard(this_run)
