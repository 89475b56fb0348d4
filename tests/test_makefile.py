"""Setting up the virtual environment, with stand-ins for Python and pip."""

import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")

# `-c` is the check of the version. `-m venv` links to this Python, as the real one does.
PYTHON = """#!/bin/sh
[ "$1" = -c ] && exit {too_old}
[ "$3" = --clear ] && rm -rf .venv
mkdir -p .venv/bin && ln -s "$0" .venv/bin/python
for tool in pip nocross; do
    printf '#!/bin/sh\\necho ran %s\\n' $tool > .venv/bin/$tool && chmod +x .venv/bin/$tool
done
"""


@pytest.fixture
def make_train(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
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
    assert "needs Python 3.11 or later" in make_train("old")
    assert not (tmp_path / ".venv").exists()


def test_an_environment_is_kept_unless_its_python_is_too_old_or_gone(make_train, tmp_path):
    subprocess.run([tmp_path / "old", "-m", "venv", ".venv"], cwd=tmp_path, check=True)
    assert make_train("new") == "ran pip\nran nocross\n"
    assert (tmp_path / ".venv/bin/python").readlink().name == "new"
    assert make_train("old") == "ran nocross\n"
    (tmp_path / "new").unlink()
    assert make_train("newer") == "ran pip\nran nocross\n"
