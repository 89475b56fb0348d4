"""Training on clusters, in pipes, on Windows and beside old GPUs."""

import errno
import fcntl
import io
import os
import shutil
import sys

import pytest
import torch

from nocross.support.shell import command_line
from nocross.train import train
from nocross.train.learner import set_up_torch
from nocross.train.settings import TrainConfig

from runs import TINY, write_config

ONE_UPDATE = TINY | {"steps": 1, "gate_games": 10, "report_games": 2}


def test_a_file_system_without_locks_and_a_narrow_output(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(fcntl, "flock", no_locks)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert train(out=tmp_path / "模型", verbose=True, **ONE_UPDATE).finished
    assert rb"\u6a21\u578b is on a file system without locks" in sys.stdout.buffer.getvalue()


def test_a_closed_pipe_does_not_end_the_run(cli, tmp_path, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    config = write_config(tmp_path, ONE_UPDATE)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert cli("train", "--config", config, "--out", tmp_path / "run").code == 0
    assert (tmp_path / "run/policy.card.json").exists()


def test_a_run_killed_before_it_had_a_config_can_be_started_again(tmp_path):
    for name in (".lock", ".config.json.0a1b2c3d.partial"):
        (tmp_path / name).touch()
    train(out=tmp_path, on_progress=lambda _: False, **TINY)
    assert not list(tmp_path.glob("*.partial"))


@pytest.mark.parametrize(
    ("platform", "command"),
    [
        ("win32", r'nocross train --out "C:\My runs" a\b'),
        ("linux", r"nocross train --out 'C:\My runs' 'a\b'"),
    ],
)
def test_printed_commands_suit_the_shell(monkeypatch, platform, command):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(sys, "platform", platform)
    assert command_line("train", "--out", r"C:\My runs", r"a\b") == command


def test_a_gpu_is_taken_only_if_torch_has_kernels_for_it(monkeypatch):
    def without_kernels(*_, device):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, consider")

    def device(name):
        return set_up_torch(TrainConfig(device=name, threads=0), 1, "one").type

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    assert device("auto") == device("cuda:0") == "cuda"
    monkeypatch.setattr(torch, "ones", without_kernels)
    assert device("auto") == "cpu"
    with pytest.raises(ValueError, match=r"cannot run on it: CUDA error: no kernel .* available$"):
        device("cuda")
