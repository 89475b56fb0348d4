"""Training where its users do: under a scheduler, in a pipe and in a notebook."""

import os
import signal
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from nocross.support.run_layout import read_log

from systems import needs_posix

pytestmark = pytest.mark.slow

TRAIN = [sys.executable, "-m", "nocross", "train", "--n", "5", "--out", "run"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@needs_posix("signals for another process")
def test_a_signal_to_the_group_while_workers_start_loses_nothing(tmp_path, number):
    command = [*TRAIN, "--preset", "alphazero", "--workers", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as process:
        assert process.stdout.readline().startswith("Training for")
        while len(psutil.Process(process.pid).children()) < 2:
            time.sleep(0.01)
        os.kill(process.pid, number)  # and then its group, as `timeout` does
        os.killpg(process.pid, number)
        out, err = process.communicate(timeout=600)
    assert (process.returncode, err) == (130, "")
    (entry,) = read_log(tmp_path / "run/metrics.jsonl")
    assert f"Stopped and saved at step {entry['step']:,}" in out


def test_a_reader_that_leaves_and_a_notebooks_backend_do_not_end_the_run(tmp_path):
    done = subprocess.run(
        ["bash", "-c", 'set -o pipefail; "$@" | head -1', "-", *TRAIN, "--steps", "1"],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "not_installed"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "run/curves.png").exists()


CELL = """
from torch import nn
from nocross.train import train

class Net(nn.Linear):
    def forward(self, obs, action_mask):
        return super().forward(obs).split(16, 1)

tiny = dict(n=4, encoding="flat", steps=1, gate_games=10, report_games=2)
assert train(network=Net(52, 17), out="quiet", **tiny).finished
"""


def test_a_notebook_trains_a_network_of_its_own_and_prints_only_when_asked(tmp_path):
    loud = 'run = train("alphazero", network=Net(52, 17), workers=2, verbose=True, **tiny)'
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, (CELL, loud))))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    quiet, verbose = (cell.outputs for cell in notebook.cells)
    assert quiet == []
    assert {output.name for output in verbose} == {"stdout"}
    assert "With no search it rates" in "".join(output.text for output in verbose)
