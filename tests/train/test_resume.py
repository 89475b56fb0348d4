"""Real training processes, stopped in every way that we can think of, and resumed."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import cloudpickle
import psutil
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from nocross.cli.main import main
from nocross.networks.model_file import load_model
from nocross.train.ppo.learner import PpoLearner
from nocross.train.run_folder import RunFolder

from runs import UPDATE, log, weights, write_config
from systems import IS_WINDOWS, needs_posix

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")

KILLED = signal.SIGTERM if IS_WINDOWS else -signal.SIGKILL  # the exit code after `kill`


def call_pickled(function):
    cloudpickle.loads(function)()


def train_in_child(folder, sabotage):
    """The exit code of a training process in which `sabotage()` has run first."""

    def child():
        sys.stderr = (folder / "stderr.txt").open("w", buffering=1)
        sabotage()
        main(["train", "--config", str(write_config(folder)), "--out", str(folder / "run")])

    context = multiprocessing.get_context("spawn" if IS_WINDOWS else "fork")
    process = context.Process(target=call_pickled, args=[cloudpickle.dumps(child)])
    process.start()
    process.join(120)
    process.kill()
    return process.exitcode


def before_call(owner, method, when, act):
    original = getattr(owner, method)

    def wrapped(*args, **kwargs):
        if when(*args):
            act(*args)
        return original(*args, **kwargs)

    setattr(owner, method, wrapped)


def during_update(number, act):
    return lambda: before_call(
        PpoLearner,
        "prepare_rollout",
        lambda learner, _: learner.steps == (number - 1) * UPDATE,
        act,
    )


def send(name):
    return lambda *_: signal.raise_signal(signal.Signals[name])


def kill(*_):
    psutil.Process().kill()


def killed_writing(name):
    def cut_and_die(partial, target):
        os.truncate(partial, partial.stat().st_size // 2)
        kill()

    return lambda: before_call(Path, "replace", lambda _, target: name in target.name, cut_and_die)


def assert_resumes_as_if_unbroken(cli, run, unbroken):
    for path in run.glob("tensorboard/events.*"):  # they are read in the order of their seconds
        time.sleep(max(0, int(path.name.split(".")[3]) + 1 - time.time()))
    outcome = cli("train", "--resume", run)
    assert outcome.code == 0, outcome.err
    for model in ("final_model.zip", "best_model.zip"):
        assert weights(run / model) == weights(unbroken / model)
    for name in ("metrics", "gates", "strength"):
        assert log(run, name) == log(unbroken, name)
    assert (run / "policy.card.json").exists()
    events = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("train/value_loss")
    assert [event.step for event in events] == [entry["step"] for entry in log(unbroken)]
    assert not list(run.rglob("*.partial"))
    return outcome.out


@pytest.mark.parametrize(
    ("name", "update"),
    [("SIGINT", 1), ("SIGTERM", 5), pytest.param("SIGUSR1", 7, marks=needs_posix("SIGUSR1"))],
)
def test_a_signal_saves_and_exits(cli, tmp_path, tiny_run, name, update):
    assert train_in_child(tmp_path, during_update(update, send(name))) == 130
    said = assert_resumes_as_if_unbroken(cli, tmp_path / "run", tiny_run)
    assert f"from step {update * UPDATE:,}" in said


@pytest.mark.parametrize(
    "sabotage",
    [
        killed_writing("step_000000000000"),
        killed_writing("best_model"),
        during_update(6, kill),
        killed_writing(f"{6 * UPDATE}.zip"),
        killed_writing("policy.onnx"),
    ],
    ids=["first checkpoint", "best model", "update", "later checkpoint", "export"],
)
def test_kill_9_loses_nothing(cli, tmp_path, tiny_run, sabotage):
    run = tmp_path / "run"
    assert train_in_child(tmp_path, sabotage) == KILLED
    for path in run.rglob("*.zip"):
        load_model(path)
    if (run / "metrics.jsonl").exists():
        with (run / "metrics.jsonl").open("a") as file:
            file.write('{"step": 99')
    assert_resumes_as_if_unbroken(cli, run, tiny_run)


@pytest.mark.parametrize("room", [50_000, 200], ids=["for the logs", "for nothing"])
@needs_posix("limit on the size of files")
def test_a_full_disk_is_one_line_and_loses_nothing(cli, tmp_path, tiny_run, room):
    def fill(*_):
        import resource

        size = (tmp_path / "run/metrics.jsonl").stat().st_size + room
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    assert train_in_child(tmp_path, during_update(5, fill)) == 2
    (error,) = (tmp_path / "stderr.txt").read_text().splitlines()
    assert "cannot write" in error
    load_model(tmp_path / "run/best_model.zip")
    assert_resumes_as_if_unbroken(cli, tmp_path / "run", tiny_run)


@pytest.mark.parametrize("part", ["features_extractor", "value_net"])
def test_a_non_finite_loss_replaces_nothing(cli, tmp_path, tiny_run, part):
    def poison(learner, _):
        next(getattr(learner.network, part).parameters()).data.fill_(float("nan"))

    assert train_in_child(tmp_path, during_update(4, poison)) == 2
    assert "diverged" in (tmp_path / "stderr.txt").read_text()
    assert len(log(tmp_path / "run")) == 3
    assert_resumes_as_if_unbroken(cli, tmp_path / "run", tiny_run)


@pytest.fixture
def unfinished(tmp_path, tiny_run):
    return shutil.copytree(tiny_run, tmp_path / "run", ignore=shutil.ignore_patterns("policy*"))


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)


def test_a_damaged_checkpoint_falls_back(cli, unfinished, tiny_run):
    flip_a_byte(RunFolder(unfinished).checkpoints()[0])
    said = assert_resumes_as_if_unbroken(cli, unfinished, tiny_run)
    assert "falling back" in said
    assert f"from step {6 * UPDATE:,}" in said


def test_a_run_whose_policy_is_cut_off_is_not_finished(cli, tmp_path, tiny_run):
    run = shutil.copytree(tiny_run, tmp_path / "run")
    os.truncate(run / "policy.onnx", 1000)
    assert "has finished" not in cli("train", "--resume", run).out
    assert (run / "policy.onnx").read_bytes() == (tiny_run / "policy.onnx").read_bytes()


def test_with_no_whole_checkpoint_nothing_is_touched(cli, unfinished, tiny_run):
    for path in RunFolder(unfinished).checkpoints():
        path.write_bytes(b"")
    assert "no usable checkpoint" in cli("train", "--resume", unfinished).error
    assert log(unfinished) == log(tiny_run)


@pytest.mark.slow
def test_two_processes_cannot_share_a_folder(unfinished, tmp_path):
    with RunFolder(unfinished).locked():
        command = [sys.executable, "-m", "nocross", "train", "--resume", unfinished]
        other = subprocess.run(command, capture_output=True, text=True)
    assert other.stderr == f"error: another process is training in {unfinished}\n"


def test_a_newer_run_format_is_refused(cli, unfinished):
    config = unfinished / "config.json"
    config.write_text(config.read_text().replace('"version": 3', '"version": 4'))
    assert "newer nocross" in cli("train", "--resume", unfinished).error
