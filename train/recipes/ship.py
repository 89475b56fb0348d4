"""Make a finished run's policy a shipped model, with a whole run of the benchmark on its card.

python train/recipes/ship.py saved_models/ppo-v4
"""

import shutil
import sys
from pathlib import Path

from nocross import benchmark
from nocross.export.card import write_card
from nocross.export.onnx_writing import import_onnx
from nocross.train.run_folder import RunFolder

if __name__ == "__main__":
    run = RunFolder(Path(sys.argv[1]))
    shipped = run.path.with_suffix(".onnx")
    shutil.copyfile(run.policy, shipped)
    write_card(shipped, import_onnx(shipped), benchmark(shipped))
