"""What every command does about its output, and about the files that it writes."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import nocross
from nocross.agents.baselines import LookaheadAgent
from nocross.cli.main import main

LONG = "x" * 300
PRINTING = [
    "match random random --games 2",
    "rate lookahead:1 --games 2 --workers 1 --json",
    "grade random --n 3 --positions 2 --games 0",
    "fairness --agent random --games 2 --workers 1",
    "check --random 1 --n 3",
    "solve --n 2",
    "play --terminal --n 3",
    "--version",
]
WRITING = [
    "match random random --games 2 --overwrite --save {}.jsonl",
    "grade random --n 3 --positions 2 --games 0 --overwrite --save {}.jsonl",
    "rate lookahead:1 --games 2 --workers 1 --plot {}.svg",
    "fairness --agent random --games 2 --n 3 --workers 1 --plot {}.svg",
    "view --n 2 --last 1 --save {}.svg",
    "play --terminal --n 3 --seat 1 --vs random --overwrite --save {}.json",
]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO())


def status_of(command):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    return stop.value.code or 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("command", PRINTING)
def test_a_full_disk_gets_one_line(capsys, monkeypatch, command):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", full)
        assert status_of(command) == 2
    assert capsys.readouterr().err == "error: input or output failed: No space left on device\n"


@pytest.mark.parametrize(
    "command",
    [
        "match random random --games 2 --n 3",
        "benchmark random --effort 0.01 --n 3",
        "rate lookahead:1 --games 2 --n 3 --workers 1",
        "grade random --n 3 --positions 2 --games 0",
        "fairness --agent random --games 2 --n 3 --workers 1",
        "compare random --effort 0.01 --workers 1",
        "check --random 1 --n 3",
        "check games.jsonl --game 1",
        "check missing.onnx",
        "solve --n 2",
        "analyse --n 3 --simulations 1",
        "review games.jsonl --workers 1",
    ],
)
def test_a_json_result_says_which_version_wrote_it(cli, command):
    nocross.match("random", "random", 2, rules={"n": 3}, save="games.jsonl")
    result = json.loads(cli(*command.split(), "--json").out)
    assert result["nocross"] == nocross.__version__


def test_a_name_that_the_output_cannot_spell_does_not_cost_the_result(monkeypatch):
    Path("game.json").write_text('{"path": [[0, 0]], "players": ["模型", "b"]}', "utf-8")
    written = io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written, "cp1252"))
    assert status_of("check game.json") == 0
    assert rb"Player 0 (\u6a21\u578b) to move" in written.getvalue()


@pytest.mark.parametrize("name", [LONG, "file/inside"], ids=["too long", "in a file"])
@pytest.mark.parametrize("command", WRITING)
def test_an_output_that_cannot_be_written_is_refused_before_the_work(
    cli, monkeypatch, command, name
):
    Path("file").touch()
    monkeypatch.setattr(LookaheadAgent, "select_move", lambda *_: pytest.fail("it began to play"))
    assert "cannot write" in cli(*command.format(name).split()).error


@pytest.mark.parametrize("command", WRITING)
def test_replacing_a_file_is_said(cli, command):
    *options, name = command.format("mine").split()
    Path(name).write_text("mine")
    assert cli(*options, name).err == f"Replaced the earlier {name}\n"


def test_a_new_file_is_not_called_a_replacement(cli):
    assert cli(*WRITING[0].format("new").split()).err == ""


@pytest.mark.parametrize(
    "command",
    [
        "match {}.onnx random",
        "rate {}.onnx",
        "grade random --file {}",
        "fairness --agent {}.onnx",
        "check {}",
        "solve {}.json",
        "view {} --save a.png",
        "play {}",
        "plot {} --save a.png",
    ],
)
def test_an_input_whose_name_is_too_long_gets_one_line(cli, command):
    assert LONG in cli(*command.format(LONG).split()).error


@pytest.mark.slow
def test_a_picture_needs_no_backend():
    environment = os.environ | {"MPLBACKEND": "a-notebooks-backend"}
    command = [sys.executable, "-m", "nocross", *WRITING[4].format("game").split()]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert "<svg" in Path("game.svg").read_text("utf-8")
