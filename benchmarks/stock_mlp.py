"""What stock MaskablePPO, with `MlpPolicy` and every default, learns on one env."""

import argparse
import tempfile
import time
from pathlib import Path

import gymnasium
import torch
from sb3_contrib import MaskablePPO

import nocross
from nocross.export import export_onnx

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--env", default="NoCrossLinesRelative-v0")
parser.add_argument("--steps", type=int, default=40_000)
parser.add_argument("--seeds", type=int, nargs="+", default=[101])
args = parser.parse_args()
torch.set_num_threads(1)

for seed in args.seeds:
    start = time.process_time()
    model = MaskablePPO("MlpPolicy", gymnasium.make(args.env), seed=seed).learn(args.steps)
    print(f"seed {seed}: {model.num_timesteps:,} steps in {time.process_time() - start:.0f} CPU s")
    with tempfile.TemporaryDirectory() as folder:
        export_onnx(model, path := Path(folder, "policy.onnx"))
        for opponent in ("random", "lookahead:2"):
            print(f"  against {opponent}: {nocross.match(path, opponent, 1000, seed=seed)}")
