"""Setting up the virtual environment, with stand-ins for Python and pip, and for the system."""

import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from systems import IS_WINDOWS

ROOT = Path(__file__).parents[1]
CHECK = runpy.run_path(str(ROOT / "train/check_system.py"))

# The script is the check of the system. `-m venv` links to this Python, as the real one does.
PYTHON = """#!/bin/sh
[ "$1" = train/check_system.py ] && [ {too_old} = 1 ] && echo too old >&2 && exit 1
[ "$1" = train/check_system.py ] && exit 0
[ "$3" = --clear ] && rm -rf .venv
mkdir -p .venv/bin && ln -s "$0" .venv/bin/python
for tool in pip nocross; do
    printf '#!/bin/sh\\necho ran %s\\n' $tool > .venv/bin/$tool && chmod +x .venv/bin/$tool
done
"""


@pytest.fixture
def make_train(tmp_path):
    if IS_WINDOWS or not shutil.which("make"):
        pytest.skip("there is no make, or no shell for it")
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    for name in ("old", "new", "newer"):
        (tmp_path / name).write_text(PYTHON.format(too_old=int(name == "old")))
        (tmp_path / name).chmod(0o755)

    def make(python):
        command = [
            "make",
            "--silent",
            "--no-print-directory",
            "train",
            f"PYTHON={tmp_path / python}",
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.stderr if done.returncode else done.stdout

    return make


def test_too_old_a_python_is_refused_before_anything_is_made(make_train, tmp_path):
    assert "too old" in make_train("old")
    assert not (tmp_path / ".venv").exists()


def test_an_environment_is_kept_unless_its_python_is_too_old_or_gone(make_train, tmp_path):
    subprocess.run([tmp_path / "old", "-m", "venv", ".venv"], cwd=tmp_path, check=True)
    assert make_train("new") == "ran pip\nran nocross\n"
    assert (tmp_path / ".venv/bin/python").readlink().name == "new"
    assert make_train("old") == "ran nocross\n"
    (tmp_path / "new").unlink()
    assert make_train("newer") == "ran pip\nran nocross\n"


@pytest.mark.parametrize(
    ("system", "cause"),
    [
        (("Linux", "x86_64", (2, 28), (3, 11)), None),
        (("Linux", "aarch64", (2, 36), (3, 14)), None),
        (("Windows", "AMD64", (), (3, 14)), None),
        (("Darwin", "arm64", (13, 6), (3, 13)), None),
        (("Darwin", "arm64", (26, 0), (3, 14)), None),
        (("Linux", "x86_64", (2, 36), (3, 10)), "Python 3.11 to 3.14"),
        (("Linux", "x86_64", (2, 36), (3, 15)), "Python 3.11 to 3.14"),
        (("Linux", "x86_64", (2, 36), (3, 14), False), "usual CPython"),
        (("Linux", "x86_64", (2, 17), (3, 12)), "glibc 2.28"),
        (("Linux", "x86_64", (), (3, 12)), "glibc 2.28"),
        (("Linux", "armv7l", (2, 36), (3, 12)), "no wheel for Linux on armv7l"),
        (("Darwin", "arm64", (13, 6), (3, 14)), "Python 3.11 to 3.13"),
        (("Darwin", "arm64", (12, 7), (3, 12)), "macOS 13"),
        (("Darwin", "x86_64", (14, 0), (3, 12)), "Intel Mac"),
    ],
)
def test_a_system_without_the_wheels_is_told_why(system, cause):
    obstacle = CHECK["obstacle"](CHECK["System"](*system))
    assert cause in obstacle if cause else obstacle is None


def test_the_system_that_runs_these_tests_is_accepted():
    assert CHECK["obstacle"](CHECK["this_system"]()) is None
