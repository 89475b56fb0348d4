"""The rules, the encodings and seeded searches give the same results on Arm, under QEMU."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

EMULATED = Path(__file__).parents[1] / "emulated"
ENCODINGS = ("flat", "relative", "compact", "planes")
PLAYERS = ("lookahead", "uct", "policy", "guided search")


def results_of(*python):
    return json.loads(subprocess.check_output([*python, EMULATED / "seeded_results.py"]))


@pytest.fixture(scope="module")
def here():
    return results_of(sys.executable)


@pytest.fixture(scope="module")
def on_arm():
    return results_of(EMULATED / "arm.sh", "run")


def test_two_kinds_of_processor_are_compared(here, on_arm):
    assert on_arm["processor"] == "aarch64" != here["processor"]


@pytest.mark.parametrize("name", ENCODINGS + PLAYERS)
def test_a_seed_gives_the_same_result(here, on_arm, name):
    assert on_arm[name] == here[name]
