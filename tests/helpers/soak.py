"""Kill training runs at random moments, resume them, and compare each with an unbroken run.

python tests/helpers/soak.py [KILLS] [SEED]

The runs are forked from this process, so that they need not import torch again. It takes minutes.
"""

import itertools
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from nocross.cli.main import main
from nocross.support.run_layout import read_log
from nocross.train import train
from nocross.train.run_folder import RunFolder

from runs import TINY, TINY_ALPHAZERO, log, weights, write_config

ALPHAZERO = TINY_ALPHAZERO | {"steps": 700, "checkpoint_every": 200}
SETTINGS = {
    "ppo": TINY,
    "alphazero": ALPHAZERO,
    "alphazero-compact": ALPHAZERO | {"encoding": "compact", "overlap": True},
}
SIGNALS = (signal.SIGKILL, signal.SIGINT, signal.SIGTERM)
PATIENCE = 300  # seconds


class Subject:
    """Runs with one set of settings, one after another."""

    def __init__(self, name, home, rng):
        home.mkdir()
        self.name = name
        self.home = home
        self.rng = rng
        self.config = write_config(home, SETTINGS[name])
        self.unbroken = train(self.config, out=home / "unbroken", workers=1).folder
        self.compared = 0
        self.start_up_seconds = 1.0

    @property
    def run(self):
        return RunFolder(self.home / f"run-{self.compared}")

    def start(self):
        run = self.run
        ready = multiprocessing.Event()
        if run.config.exists():
            args = ["train", "--resume", run.path]
        else:
            args = ["train", "--config", self.config, "--out", run.path]
        if self.name != "ppo":
            args += ["--workers", 2]

        def command():
            os.setsid()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            with (self.home / "output.txt").open("w") as output:
                for stream in (1, 2):
                    os.dup2(output.fileno(), stream)
            ready.set()
            main(list(map(str, args)))

        sys.stdout.flush()
        process = multiprocessing.get_context("fork").Process(target=command)
        process.start()
        ready.wait()
        return process

    def wait_for_a_random_moment(self, process):
        """Wait for some updates, and some way into the next. A busy machine shifts nothing."""
        started = time.monotonic()
        logged = self.updates()
        pace = self.start_up_seconds
        for update in range(self.rng.randrange(4)):
            since = time.monotonic()
            while process.is_alive() and (now := self.updates()) <= logged:
                logged = now  # a resumed run first drops some lines
                time.sleep(0.002)
            logged = self.updates()
            pace = time.monotonic() - since
            if update == 0 and process.is_alive():
                self.start_up_seconds = time.monotonic() - started
                pace /= 4
        if logged == len(log(self.unbroken)):
            pace = self.start_up_seconds  # the export and the report are still to come
        process.join(self.rng.uniform(0, pace))

    def updates(self):
        return len(read_log(self.run.metrics))

    def kill(self, number, send):
        """Start the run and signal it. Return what it was doing, or None if it had finished."""
        process = self.start()
        self.wait_for_a_random_moment(process)
        if process.is_alive():
            send(process.pid, number)
        output = self.await_end(process, (0, 130, -number))
        if process.exitcode == 0:
            self.compare()
            return None
        if "Training for" not in output:
            return "setting up"
        reporting = self.updates() == len(log(self.unbroken))
        if number != signal.SIGKILL and self.updates():
            saved = self.run.checkpoint(read_log(self.run.metrics)[-1]["step"])
            assert saved.exists(), f"{number.name} lost an update:\n{output}"
        return "finishing" if reporting else "training"

    def await_end(self, process, codes):
        process.join(PATIENCE)
        output = (self.home / "output.txt").read_text()
        assert process.exitcode in codes, f"status {process.exitcode}:\n{output}"
        assert "Traceback" not in output, output
        _, alive = psutil.wait_procs(in_session(process.pid), PATIENCE)
        assert not alive, f"{alive} outlived the run"
        return output

    def finish(self):
        if self.run.path.exists():
            self.await_end(self.start(), (0,))
            self.compare()

    def compare(self):
        run = self.run.path
        for model in self.unbroken.glob("*_model.zip"):
            assert weights(run / model.name) == weights(model), f"{model.name} differs"
        for path in self.unbroken.glob("*.jsonl"):
            assert log(run, path.stem) == log(self.unbroken, path.stem), f"{path.name} differs"
        assert self.run.is_finished
        assert not [*run.rglob("*.partial"), *run.rglob("*.damaged")]
        self.compared += 1


def in_session(leader):
    def belongs(process):
        try:
            return os.getsid(process.pid) == leader and process.status() != psutil.STATUS_ZOMBIE
        except (ProcessLookupError, psutil.NoSuchProcess):
            return False

    return list(filter(belongs, psutil.process_iter()))


def soak(home, kills=100, seed=0):
    rng = random.Random(seed)
    moments = Counter()
    subjects = [Subject(name, home / name, rng) for name in SETTINGS]
    cases = itertools.cycle(itertools.product(SIGNALS, (os.kill, os.killpg), subjects))
    for count, (number, send, subject) in enumerate(itertools.islice(cases, kills), 1):
        while (moment := subject.kill(number, send)) is None:
            pass
        moments[moment] += 1
        print(f"{count}: {send.__name__} {number.name}, {subject.name}, {moment}", flush=True)
    for subject in subjects:
        subject.finish()
        print(f"{subject.compared} {subject.name} runs ended as the unbroken one")
    print(f"Survived {kills} kills: {dict(moments)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        soak(Path(folder), *map(int, sys.argv[1:]))
