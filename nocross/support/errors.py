"""Errors that a user can act on. The command line prints them as one line."""

from importlib.util import find_spec

_EXTRA_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "pydantic"),
    "pettingzoo": ("pettingzoo",),
    "openspiel": ("pyspiel",),
    "ray": ("ray",),
}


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
