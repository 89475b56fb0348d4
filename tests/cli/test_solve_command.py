import json
import signal
import subprocess
import sys

import pytest

from nocross import Game, Rules
from nocross.game.record import Record

from common import named

# Prints once the search is under way, so that the interrupt cannot come early.
ANNOUNCING_SOLVE = """
import signal
from nocross.cli.main import main
from nocross.search.proof.prover import Prover

signal.signal(signal.SIGINT, signal.default_int_handler)
grow = Prover._grow_table

def announce(prover):
    if prover.nodes_searched > 1000:
        Prover._grow_table = grow
        print("searching", flush=True)
    grow(prover)

Prover._grow_table = announce
main(["solve", "--seconds", "inf", "--json"])
"""


def test_prints_the_verdict_the_winning_moves_and_a_line(cli):
    lines = cli("solve", "a1", "--n", 3).out.splitlines()
    assert lines[1:3] == ["Player 0 to move: win", "  winning moves: c1 a3"]
    line = lines[4].removeprefix("  line: ")
    assert Game.from_moves(named(f"a1 {line}", 3), Rules(n=3)).winner == 0


@pytest.mark.parametrize("moves", [["a1", "c1"], ["A1, C1"], ["(0,0)", "(2,0)"], ["[0, 2]"]])
def test_json_for_each_way_of_typing_moves(cli, moves):
    report = json.loads(cli("solve", *moves, "--n", 3, "--json").out)
    assert (report["moves"], report["to_move"], report["verdict"]) == ([0, 2], 1, "loss")
    assert report["losing_moves"] == Game.from_moves([0, 2], Rules(n=3)).legal_moves()
    assert report["winning_moves"] == report["undecided_moves"] == []


def test_a_game_file_brings_its_rules(cli, tmp_path):
    path = tmp_path / "game.json"
    path.write_text(Record.of(Game.from_moves([1], Rules(n=4))).to_json())
    assert json.loads(cli("solve", path, "--json").out)["winning_moves"] == named("b4", 4)
    assert "n=4" in cli("solve", path, "--n", 5).error


def test_unknown_says_how_to_go_on(cli):
    out = cli("solve", "g7", "--nodes", 100).out
    assert "Player 0 to move: unknown" in out
    assert "raise --seconds or --nodes" in out


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["a1", "a1"], "the pen is already there"),
        (["z9", "--n", 3], "off the 3×3 board"),
        (["missing.json"], "cannot read missing.json"),
        (["--seconds", "nan"], "seconds must be above 0"),
        (["--nodes", 0], "nodes must be above 0"),
    ],
)
def test_bad_input_gets_one_line(cli, args, cause):
    assert cause in cli("solve", *args).error


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_an_endless_search_and_reports():
    command = [sys.executable, "-c", ANNOUNCING_SOLVE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"searching\n"
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, err) == (130, b"")
    assert json.loads(out)["verdict"] == "unknown"
