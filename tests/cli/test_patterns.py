"""Patterns such as `runs/*`, which a Windows shell passes on as they were typed."""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from nocross.cli.main import main
from nocross.cli.options import refuse_unmatched_patterns

from common import STORED


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_on_windows_the_command_expands_a_pattern_itself(monkeypatch, capsys):
    for name in ("a.onnx", "b.onnx"):
        shutil.copy(STORED / "v2/flat.onnx", name)
    windows = SimpleNamespace(**vars(os) | {"name": "nt"})
    monkeypatch.setattr("typer.core.os", windows)
    monkeypatch.setattr("nocross.cli.main._collect_garbage_seldom", lambda: None)
    typed = "nocross rate *.onnx --games 2 --workers 1 --json --csv"
    monkeypatch.setattr("sys.argv", typed.split())
    with pytest.raises(SystemExit) as stop:
        main()
    assert not stop.value.code
    agents = json.loads(capsys.readouterr().out)["agents"]
    assert {agent["agent"] for agent in agents} == {"a.onnx", "b.onnx", "random"}
    assert Path("ratings.csv").is_file()


@pytest.mark.parametrize("pattern", ["*.onnx", "seed-?"])
@pytest.mark.parametrize("command", ["compare", "rate", "plot", "match random"])
def test_a_pattern_that_matches_nothing_is_named(cli, command, pattern):
    error = cli(*command.split(), pattern).error
    assert error == f"error: no file or folder matches the pattern {pattern}\n"


def test_a_wildcard_in_a_spec_is_no_pattern():
    specs = ["ugi:engine --books *", "what?.onnx:32"]
    with pytest.raises(ValueError, match=r"the pattern last\*$"):
        refuse_unmatched_patterns([*specs, "last*"])
