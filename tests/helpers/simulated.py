"""Folders of runs that never trained. A policy's file holds nothing but the rating it is to get.

They are in the run format 2, which knows a run by its settings alone.
"""

import hashlib
import json

from nocross.train import PpoConfig


def make_group(folder, ratings, benchmark=1, **settings):
    """A rating of None makes an unfinished run."""
    for seed, rating in enumerate(ratings):
        run = folder / f"seed-{seed}"
        run.mkdir(parents=True, exist_ok=True)
        record = {"format": "nocross-run", "version": 2, "device": "cpu"}
        record["config"] = PpoConfig(seed=seed, **settings).model_dump()
        (run / "config.json").write_text(json.dumps(record))
        entry = {"step": 40, "cpu_seconds": 25, "entropy": seed}
        (run / "metrics.jsonl").write_text(json.dumps(entry) + "\n")
        if rating is not None:
            policy = run / "policy.onnx"
            policy.write_text(str(rating))
            card = {"format": "nocross-card", "version": 2, "steps": 40, "cpu_seconds": 25}
            card |= {"sha256": hashlib.sha256(policy.read_bytes()).hexdigest()}
            card |= {"strength": {}, "benchmark": {"version": benchmark}}
            policy.with_suffix(".card.json").write_text(json.dumps(card))
    return folder
