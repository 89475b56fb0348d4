"""Errors that a user can act on, and common checks that raise them.

The command line prints such an error as one line.
"""

import math
from importlib.util import find_spec
from numbers import Integral

_EXTRA_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "pydantic"),
    "pettingzoo": ("pettingzoo",),
    "openspiel": ("pyspiel",),
    "ray": ("ray",),
}
MAX_WORKERS = 1024


class NocrossError(ValueError):
    """The input is bad. The message names the cause."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message says what to install."""


def require_extra(extra: str) -> None:
    """Raise a MissingExtraError unless the packages of this extra are installed."""
    missing = [module for module in _EXTRA_MODULES[extra] if find_spec(module) is None]
    if missing:
        raise MissingExtraError(
            f"this needs nocross's '{extra}' extra ({missing[0]} is not installed): "
            f'run pip install ".[{extra}]" in the nocross checkout'
        )


def require_count(name: str, value: object, least: int, most: float = math.inf) -> None:
    """Raise a NocrossError that gives `name`, unless the value is a whole number in the range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise NocrossError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if int(value) > most:
        raise NocrossError(f"{name} is {value:,}, more than the limit of {most:,}")


def require_workers(workers: int | None) -> None:
    """Refuse a bad number of workers. None stands for one on each core."""
    if workers is not None:
        require_count("workers", workers, 1, MAX_WORKERS)
