"""Commands as a person can type them."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path


def command_line(*args: object) -> str:
    """A nocross command for this system's shell, also where nocross is not on the PATH."""
    words = [*_program(), *map(str, args)]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _program() -> list[str]:
    if shutil.which("nocross"):
        return ["nocross"]
    beside_python = shutil.which("nocross", path=Path(sys.executable).parent)
    if beside_python and Path(beside_python).parent.parent.is_relative_to(Path.cwd()):
        return [str(Path(beside_python).relative_to(Path.cwd()))]
    return [sys.executable, "-m", "nocross"]
