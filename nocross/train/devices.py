"""What a run takes of the machine: its device, its cores, its memory and its CPU time."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil
import torch

from nocross.networks.devices import fastest_device, trouble_with, usable_devices
from nocross.networks.network import Network
from nocross.support.errors import NocrossError
from nocross.support.threads import available_cores
from nocross.train.settings import Settings

_BYTES_PER_FLOAT = 4

_running: set[object] = set()  # a token for each run in this process


def chosen_device(config: Settings, network: Network, earlier: str | None = None) -> torch.device:
    """Return the device to train on. `auto` keeps the `earlier` one, or else takes the fastest."""
    if config.device != "auto":
        if trouble := trouble_with(config.device):
            raise NocrossError(f"device = {config.device!r}, but {trouble}")
        return torch.device(config.device)
    if earlier is not None and earlier in usable_devices():
        return torch.device(earlier)
    return fastest_device(network, config.rules, config.batch_size, cores_for(config))


def cores_for(config: Settings, runs_at_once: int = 1) -> int:
    """Return the cores that a run may keep busy: those that it names, or else an equal share."""
    return config.threads or max(1, available_cores() // runs_at_once)


def require_memory(config: Settings, network: Network, observations: int, holder: str) -> None:
    """Refuse a run whose `holder` of so many observations would not fit."""
    floats_per_observation = math.prod(network.design.layout.shape(config.rules))
    needed = _BYTES_PER_FLOAT * floats_per_observation * observations
    if needed > psutil.virtual_memory().total:
        raise NocrossError(
            f"{holder} observations needs {needed / 2**30:,.0f} GiB, more than this machine has"
        )


@contextmanager
def counted_as_running() -> Iterator[None]:
    """Let runs on other threads know that they share the process."""
    token = object()
    _running.add(token)
    try:
        yield
    finally:
        _running.discard(token)


def cpu_clock() -> Callable[[], float]:
    """Return the clock of a run's own CPU time.

    That is the process's, which counts the run's helper threads too. Beside other runs in the same
    process, it is this thread's.
    """
    return time.thread_time if len(_running) > 1 else time.process_time
