"""Commands as a person can type them."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path


def command_line(*args: object) -> str:
    """Write a nocross command for this system's shell, also where nocross is not on the PATH."""
    words = [*_program(), *map(str, args)]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _program() -> list[str]:
    if shutil.which("nocross"):
        return ["nocross"]
    beside_python = shutil.which("nocross", path=Path(sys.executable).parent)
    if beside_python:
        script = Path(beside_python)
        environment = script.parent.parent
        if environment.is_relative_to(Path.cwd()):
            return [str(script.relative_to(Path.cwd()))]
    return [sys.executable, "-m", "nocross"]
