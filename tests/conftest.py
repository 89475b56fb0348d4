"""Settings and fixtures for all the tests."""

import os
import signal
from dataclasses import dataclass

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the test workers already fill the cores
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("MPLBACKEND", "Agg")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@dataclass
class Outcome:
    """How a command ended: its exit code, and what it wrote to each stream."""

    code: int
    out: str
    err: str

    @property
    def error(self):
        """The one line that a refusal consists of."""
        assert self.code != 0
        assert len(self.err.splitlines()) == 1, self.err
        return self.err


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""
    from nocross.cli.main import main

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        printed = capsys.readouterr()
        return Outcome(stop.value.code or 0, printed.out, printed.err)

    return run


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A finished run, for tests to read and to compare with."""
    from nocross.train import train

    from runs import write_config

    folder = tmp_path_factory.mktemp("tiny")
    train(write_config(folder), out=folder / "run")
    return folder / "run"
