"""Engines as real processes: whole matches, workers, and a parent that is stopped or killed."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

import nocross

from systems import needs_posix
from toy_engines import all_ended, is_running, noted, toy, wait_until

pytestmark = pytest.mark.slow

# Prints the modules of scipy that were loaded once the engine had begun to read its commands.
LATE_IMPORTS = """
import io
import sys
import nocross

def commands():
    early.update(sys.modules)
    yield from ("isready", "go nodes 10")

early = set()
nocross.serve_ugi("random", commands=commands(), output=io.StringIO())
print([name for name in sys.modules if name.startswith("scipy") and name not in early])
"""


def test_the_engine_loads_scipy_before_it_waits_for_input():
    done = subprocess.run([sys.executable, "-c", LATE_IMPORTS], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr


def test_our_engine_plays_a_whole_match(cli):
    outcome = cli("match", "ugi:nocross engine", "uct:1000", "--games", 2, "--json")
    report = json.loads(outcome.out)
    assert (report["games"], report["forfeits"]) == (2, [])


def test_it_follows_other_rules_and_a_seed_repeats_its_games():
    rules = {"n": 7, "m": 1.5, "alpha": 0.5, "Emax": 2.5}
    first, again = (
        nocross.match("ugi:200:nocross engine", "random", 10, rules=rules) for _ in range(2)
    )
    assert first.forfeits == []
    assert first.wins >= 9
    assert first.games == again.games


def test_ratings_on_workers(tmp_path):
    players = {
        "good": nocross.UgiAgent(toy("none", tmp_path)),
        "bad": f"ugi:{toy('crash', tmp_path)}",
    }
    ladder = nocross.rate(players, 4, rules={"n": 2}, workers=2)
    assert ladder.matches == nocross.rate(players, 4, rules={"n": 2}).matches
    forfeits = {pairing: len(match.forfeits) for pairing, match in ladder.matches.items()}
    assert forfeits == {("bad", "good"): 2, ("bad", "random"): 2, ("good", "random"): 0}
    assert ladder.seconds_per_move["good"] > 0
    assert all_ended(tmp_path)


@pytest.mark.parametrize("command", [["match"], ["rate", "--workers", "2"]], ids=" ".join)
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
@needs_posix("process groups")
def test_nothing_outlives_a_stopped_parent(command, name, tmp_path):
    number = signal.Signals[name]
    players = [f"ugi:600s:{toy('hang', tmp_path)}", "random", "--n", "2", "--games", "4"]
    with subprocess.Popen(
        [sys.executable, "-m", "nocross", *command, *players],
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        try:
            engines = 1 if command == ["match"] else 2
            assert wait_until(lambda: len(noted(tmp_path, "hanging")) == engines, 300)
            family = psutil.Process(parent.pid).children(recursive=True)
            (os.killpg if number == signal.SIGINT else os.kill)(parent.pid, number)
            assert "Traceback" not in parent.communicate(timeout=60)[1]
        finally:
            parent.kill()
    assert wait_until(lambda: not any(is_running(process.pid) for process in family))
