"""Groups of seeds: `train(seeds=)` and `--seeds`."""

import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext

import psutil
import pytest

from nocross import NocrossError
from nocross.support.files import file_identity
from nocross.support.run_layout import read_log
from nocross.support.workers.protocol import Workers
from nocross.train import train
from nocross.train.run import Run

from runs import TINY, TINY_ALPHAZERO, UPDATE, for_own_network, log, weights, write_config
from systems import needs_posix

SHORT = TINY | {"steps": 2 * UPDATE}


def final(run):
    return weights(run / "final_model.zip")


@pytest.mark.parametrize(
    "settings", [SHORT, TINY_ALPHAZERO | {"steps": 1}, SHORT | {"stages": [{}, {"seed": 9}]}]
)
@pytest.mark.slow
def test_a_groups_run_is_the_seed_run_alone(settings, tmp_path):
    group = train(seeds=2, seed=3, workers=1, out=tmp_path / "group", **settings)
    alone = train(seed=4, workers=1, out=tmp_path / "alone", **settings)
    assert [(run.folder.name, run.config.seed) for run in group.runs] == [
        ("seed-3", 3),
        ("seed-4", 4),
    ]
    assert group.finished
    assert final(group.runs[0].folder) != final(group.runs[1].folder) == final(alone.folder)
    assert group.runs[1].strength == alone.strength != {}


def test_each_run_trains_its_own_copy_of_a_module(tmp_path):
    from own_networks import PointNetwork

    settings = for_own_network(SHORT) | {"encoding": "compact", "network": PointNetwork()}
    group = train(seeds=2, workers=1, out=tmp_path / "group", **settings)
    alone = train(seed=1, out=tmp_path / "alone", **settings)
    assert log(group.runs[1].folder) == log(alone.folder)


def test_a_stopped_group_resumes_and_grows_without_repeating_a_run(cli, tmp_path):
    def stop_after_seed_0(progress):
        seen.append(progress.seed)
        return progress.seed == 0

    seen = []
    out = tmp_path / "group"
    group = train(seeds=3, out=out, on_progress=stop_after_seed_0, **SHORT)
    assert seen == [0, 0, 1]
    assert [(run.finished, run.steps) for run in group.runs] == [
        (True, 2 * UPDATE),
        (False, UPDATE),
        (False, 0),
    ]
    done = {path: file_identity(path) for path in (out / "seed-0").rglob("*")}
    assert "already holds a group" in cli("train", "--seeds", 3, "--out", out).error
    assert "has 3 seeds, more than 2" in cli("train", "--resume", out, "--seeds", 2).error
    printed = cli("train", "--resume", out, "--seeds", 4, "--workers", 1).out
    assert "has 4 seeds, and 3 of them to train" in printed
    assert "seed 3 finished" in printed
    assert done == {path: file_identity(path) for path in done}
    assert [entry["step"] for entry in log(out / "seed-1")] == [UPDATE, 2 * UPDATE]
    assert [run.config.seed for run in train(resume=out).runs if run.finished] == [0, 1, 2, 3]
    assert sorted(path.name for path in out.glob("*") if path.name != ".lock") == [
        *(f"seed-{k}" for k in range(4)),
    ]


def test_a_failed_run_loses_no_other(cli, tmp_path, monkeypatch):
    learn = Run.learn
    out = tmp_path / "group"

    def failing_at_seed_0(run, goes_on):
        return learn(run, goes_on) if run.config.seed else 1 / 0

    with monkeypatch.context() as patch:
        patch.setattr(Run, "learn", failing_at_seed_0)
        with pytest.warns(UserWarning, match="seed 0 failed: ZeroDivisionError"):
            group = train(seeds=2, workers=1, out=out, **SHORT)
        assert list(group.failures) == [0]
        assert [run.finished for run in group.runs] == [False, True]
        outcome = cli("train", "--resume", out)
        assert outcome.code == 1
        assert "seed 0 failed" in outcome.out
        with pytest.raises(NocrossError, match=r"no run in .* finished; seed 0 failed"):
            train(seeds=1, out=tmp_path / "lost", **SHORT)
    assert train(resume=out).finished


def test_what_on_progress_raises_reaches_the_caller(tmp_path):
    with pytest.raises(ZeroDivisionError):
        train(seeds=2, out=tmp_path, on_progress=lambda _: 1 / 0, **SHORT)
    assert not (tmp_path / "seed-1/metrics.jsonl").exists()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seeds": 0}, "seeds must be a whole number"),
        ({"seeds": True}, "seeds must be a whole number"),
        ({"seeds": 2, "width": 0}, "width"),
        ({"seeds": 2, "strength_opponent": "ppo-flat"}, "plays on 14×14"),
        ({"seeds": 2, "workers": 2, "on_progress": print}, "keeps a group in this process"),
    ],
)
def test_a_bad_group_is_refused_before_its_folder_is_made(given, message, tmp_path):
    with pytest.raises(NocrossError, match=message):
        train(out=tmp_path / "group", **SHORT | given)
    assert not (tmp_path / "group").exists()


def test_a_run_does_not_become_a_group(tiny_run):
    with pytest.raises(NocrossError, match="is not a group"):
        train(resume=tiny_run, seeds=2)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@needs_posix("signals for another process")
def test_side_by_side_through_ctrl_c_and_a_kill_the_weights_are_the_same(tmp_path):
    config = write_config(tmp_path, steps=60 * UPDATE, gate_every=10**6)
    out = tmp_path / "group"

    def steps():
        return sum(len(read_log(path)) for path in out.glob("*/metrics.jsonl"))

    def stopped_by(number, *args):
        command = [sys.executable, "-m", "nocross", "train", "--workers", "2", *args]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        before = steps()
        while steps() < before + 10 and process.poll() is None:
            time.sleep(0.02)
        workers = psutil.Process(process.pid).children()
        process.send_signal(number)
        printed = process.communicate()[0]
        assert psutil.wait_procs(workers, 60)[1] == []
        return printed

    printed = stopped_by(signal.SIGINT, "--config", config, "--seeds", "2", "--out", out)
    assert "Stopped. To go on:" in printed
    for path in out.glob("*/metrics.jsonl"):
        last = max([0, *(entry["step"] for entry in read_log(path))])
        assert (path.parent / f"checkpoints/step_{last:012}.zip").exists()
    stopped_by(signal.SIGKILL, "--resume", out)
    group = train(resume=out, workers=2)
    assert final(group.runs[1].folder) == final(train(config, seed=1, out=tmp_path / "1").folder)


def test_a_run_whose_worker_dies_fails_alone(tmp_path, monkeypatch):
    class Dying(Workers):
        in_this_process = False

        def map(self, function, jobs):
            if jobs[0].seed == 0:
                raise NocrossError("a worker process died")
            return map(function, jobs)

    monkeypatch.setattr("nocross.train.group.started_workers", lambda *_: nullcontext(Dying()))
    with pytest.warns(UserWarning, match="seed 0 failed: a worker process died"):
        group = train(seeds=2, workers=1, out=tmp_path, **SHORT)
    assert [run.finished for run in group.runs] == [False, True]
