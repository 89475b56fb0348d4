"""`nocross selfplay` and the example that learns from it, in processes of their own."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

import nocross

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PLAYER = "alphazero-v2:4"


def python(*args):
    done = subprocess.run([sys.executable, *map(str, args)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shards(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.glob("*.npz"))}


def test_a_killed_run_goes_on_to_the_same_files_on_other_workers(tmp_path, cli):
    command = ["selfplay", PLAYER, "--out", tmp_path / "killed", "--shard-games", 20]
    endless = [sys.executable, "-m", "nocross", *map(str, command), "--games=99999", "--workers=2"]
    with subprocess.Popen(endless) as process:
        try:
            while len(list(tmp_path.glob("killed/*.npz"))) < 2:
                assert process.poll() is None
                time.sleep(0.05)
            assert "another process is writing a dataset" in cli(*command).error
        finally:
            process.kill()
    games = 20 * len(shards(tmp_path / "killed")) + 30
    report = json.loads(cli(*command, "--games", games, "--workers", 1, "--json").out)
    assert (report["games"], report["new_games"]) == (games, 30)
    nocross.selfplay(PLAYER, tmp_path / "unbroken", games, shard_games=20, workers=1)
    assert shards(tmp_path / "killed") == shards(tmp_path / "unbroken")


def test_writing_and_loading_need_no_extra(tmp_path):
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "pydantic", "stable_baselines3", "matplotlib", "ray"]))
import nocross
nocross.selfplay({PLAYER!r}, sys.argv[1], 3, workers=1)
print(len(next(nocross.load_dataset(sys.argv[1]).batches(5)).values))
"""
    assert python("-c", code, tmp_path) == "5\n"


def test_the_example_learns_to_beat_random(tmp_path):
    nocross.selfplay(PLAYER, tmp_path / "games", 64, workers=1)
    flags = ["--out", tmp_path / "student.onnx", "--updates", 150, "--games", 400]
    said = python(ROOT / "examples/from_dataset.py", tmp_path / "games", *flags)
    assert float(re.search(r"against random: ([\d.]+)% of 400 games", said)[1]) >= 90
