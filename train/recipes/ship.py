"""Make a finished run's policy a shipped model, with a card measured on held-out games.

python train/recipes/ship.py saved_models/ppo
"""

import shutil
import sys
from pathlib import Path

from nocross import make_agent, match
from nocross.export.card import write_card
from nocross.export.onnx_export import import_onnx
from nocross.train.report import BASELINES
from nocross.train.run_folder import RunFolder

GAMES = 1000
SEED = 2002  # never use it for tuning

if __name__ == "__main__":
    run = RunFolder(Path(sys.argv[1]))
    shipped = run.path.with_suffix(".onnx")
    shutil.copyfile(run.policy, shipped)
    model, agent, strength = import_onnx(shipped), make_agent(shipped), {}
    for name in (*BASELINES, "uct:1000"):
        strength[name] = match(agent, name, GAMES, seed=SEED)
        print(f"against {name}: {strength[name]}", flush=True)
    write_card(shipped, model, strength, SEED)
