"""Say why training cannot be installed here, if it cannot, before anything is downloaded.

The Makefile runs this with whichever Python it is given, so it uses nothing that an old one lacks.
The limits are those of the wheels of torch, Numba and onnxruntime.
"""

from __future__ import annotations

import platform
import sys
import sysconfig
from typing import NamedTuple

OLDEST_PYTHON = (3, 11)
NEWEST_PYTHON = (3, 14)
NEWEST_PYTHON_ON_MACOS_13 = (3, 13)
OLDEST_GLIBC = (2, 28)
OLDEST_MACOS = (13,)
PROCESSORS = {"Linux": ("x86_64", "aarch64"), "Darwin": ("arm64",), "Windows": ("AMD64",)}


class System(NamedTuple):
    """What decides which wheels fit."""

    name: str
    processor: str
    release: tuple[int, ...]  # of glibc on Linux and of macOS on a Mac; empty elsewhere
    python: tuple[int, ...]
    is_usual_python: bool = True  # CPython with its global lock


def this_system() -> System:
    """Describe the running Python and its machine."""
    release = platform.mac_ver()[0] or platform.libc_ver()[1]
    is_free_threaded = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
    return System(
        name=platform.system(),
        processor=platform.machine(),
        release=tuple(int(part) for part in release.split(".") if part.isdigit()),
        python=sys.version_info[:2],
        is_usual_python=platform.python_implementation() == "CPython" and not is_free_threaded,
    )


def obstacle(system: System) -> str | None:
    """Return the reason why training cannot be installed on the system, or None if it can."""
    if system.name == "Darwin" and system.processor == "x86_64":
        return (
            "torch has no recent wheel for an Intel Mac, so nocross cannot train here. "
            "`pip install .` gives the envs and the players. On Apple silicon, use an arm64 Python."
        )
    if system.processor not in PROCESSORS.get(system.name, ()):
        return f"torch or Numba has no wheel for {system.name} on {system.processor}."
    if system.name == "Linux" and system.release < OLDEST_GLIBC:
        return f"On Linux, the wheel of torch needs glibc {_dotted(OLDEST_GLIBC)} or later."
    if system.name == "Darwin" and system.release < OLDEST_MACOS:
        return f"The wheel of onnxruntime needs macOS {_dotted(OLDEST_MACOS)} or later."

    is_macos_13 = system.name == "Darwin" and system.release[0] == 13
    newest = NEWEST_PYTHON_ON_MACOS_13 if is_macos_13 else NEWEST_PYTHON
    if not system.is_usual_python or not OLDEST_PYTHON <= system.python <= newest:
        return (
            f"nocross needs Python {_dotted(OLDEST_PYTHON)} to {_dotted(newest)} here, "
            "as the usual CPython, since its dependencies have no other wheels. "
            f"This is {_dotted(system.python)}. "
            f"Name another, as in: make train PYTHON=python{_dotted(newest)}"
        )
    return None


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


if __name__ == "__main__":
    sys.exit(obstacle(this_system()))
