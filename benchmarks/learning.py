"""How well each way of training plays on 14×14, and the CPU time that it takes.

Each run is a process of its own on one thread, timed from its start to its end. Its policy.onnx
then plays greedily. Run it twice on a new machine, since the first run also compiles.

    python benchmarks/learning.py [WAY ...] [--seeds SEED ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import nocross

GAMES = 1000
MATCH_SEED = 2001  # used for nothing else, like the default seeds below
OPPONENTS = ("random", "lookahead:2")

STOCK = """
import gymnasium
from sb3_contrib import MaskablePPO
from nocross.export import export_onnx
from nocross.sb3 import TwoBranchPolicy

env = gymnasium.make("NoCrossLinesVs-v0", encoding="compact", reward={reward!r})
export_onnx(MaskablePPO(TwoBranchPolicy, env, seed={seed}).learn(40_000), "policy.onnx")
"""
QUICKSTART = (Path(__file__).parents[1] / "examples/quickstart.py").read_text(encoding="utf-8")
TRAIN = ("-m", "nocross", "train", "--out", "run", "--seed")

# Python's arguments for a seed.
WAYS = {
    "stock": lambda seed: ("-c", STOCK.format(seed=seed, reward="sparse")),
    "stock-shaped": lambda seed: ("-c", STOCK.format(seed=seed, reward="shaped")),
    "quickstart": lambda seed: ("-c", QUICKSTART.replace("seed=0", f"seed={seed}")),
    "quick": lambda seed: (*TRAIN, str(seed)),
    "flat": lambda seed: (*TRAIN, str(seed), "--preset", "flat"),
}


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure(way: str, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        before = children_seconds()
        subprocess.run(
            [sys.executable, *WAYS[way](seed)],
            cwd=folder,
            env=os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        print(f"{way}, seed {seed}: {children_seconds() - before:.0f} CPU s")
        (policy,) = Path(folder).rglob("policy.onnx")
        for opponent in OPPONENTS:
            result = nocross.match(policy, opponent, GAMES, seed=MATCH_SEED)
            print(f"  against {opponent}: {result}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", default=list(WAYS), help=", ".join(WAYS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103])
    arguments = parser.parse_args()
    for way in arguments.ways:
        for seed in arguments.seeds:
            measure(way, seed)
