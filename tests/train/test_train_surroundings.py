"""Training on clusters, in pipes, on Windows and beside old GPUs."""

import errno
import io
import os
import shutil
import subprocess
import sys

import pytest

from nocross.support.shell import command_line
from nocross.train import train

from runs import BRIEF, TINY, write_config
from systems import needs_posix

ONE_UPDATE = TINY | {"steps": 1, "gate_games": 10, "report_games": 2}


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS])
@needs_posix("flock")
def test_a_file_system_without_locks_and_a_narrow_output(tmp_path, monkeypatch, number):
    def no_locks(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", no_locks)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert train(out=tmp_path / "模型", verbose=True, **ONE_UPDATE).finished
    assert rb"\u6a21\u578b is on a file system without locks" in sys.stdout.buffer.getvalue()


@needs_posix("flock")
def test_without_locks_another_hosts_marker_does_not_shut_a_run(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    train(out=tmp_path, on_progress=lambda _: False, **BRIEF)
    (tmp_path / ".lock").write_text("1\nanother-host\n")
    monkeypatch.setattr("fcntl.flock", no_locks)
    assert train(resume=tmp_path).finished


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


@pytest.mark.slow
@needs_posix("ulimit")
def test_a_run_fits_a_clusters_limit_on_address_space(tmp_path):
    command = f"ulimit -v 4000000; {sys.executable} -m nocross train --steps 1 --out run"
    subprocess.run(["bash", "-c", command], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "run/policy.card.json").exists()
