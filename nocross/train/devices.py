"""What a run takes of the machine: its device, its cores and its memory."""

import math
import os

import torch

from nocross.networks.devices import fastest_device, trouble_with, usable_devices
from nocross.networks.network import Network
from nocross.support.errors import NocrossError
from nocross.support.threads import available_cores
from nocross.train.settings import Settings


def chosen_device(config: Settings, network: Network, earlier: str | None = None) -> torch.device:
    """`auto` keeps a run's `earlier` device if it can, and otherwise takes the fastest."""
    if config.device != "auto":
        if trouble := trouble_with(config.device):
            raise NocrossError(f"device = {config.device!r}, but {trouble}")
        return torch.device(config.device)
    if earlier is not None and earlier in usable_devices():
        return torch.device(earlier)
    return fastest_device(network, config.rules, config.batch_size, cores_for(config))


def cores_for(config: Settings, runs_at_once: int = 1) -> int:
    """The cores that a run may keep busy. Unless it names a number, it gets an equal share."""
    return config.threads or max(1, available_cores() // runs_at_once)


def require_memory(config: Settings, network: Network, observations: int, holder: str) -> None:
    """Refuse a run whose `holder` of so many observations would not fit."""
    needed = 4 * observations * math.prod(network.design.layout.shape(config.rules))
    if hasattr(os, "sysconf") and needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"):
        raise NocrossError(
            f"{holder} observations needs {needed / 2**30:,.0f} GiB, more than this machine has"
        )
