"""Folders of runs that never trained. A policy's file holds nothing but the rating it is to get."""

import hashlib
import json

from nocross.train import PpoConfig
from nocross.train.run_folder import Plan, RunFolder


def make_group(folder, ratings, benchmark=1, **settings):
    """A rating of None makes an unfinished run."""
    for seed, rating in enumerate(ratings):
        run = RunFolder(folder / f"seed-{seed}")
        run.write_plan(Plan([PpoConfig(seed=seed, **settings)], None, "cpu"))
        run.metrics.write_text(json.dumps({"step": 40, "entropy": seed}) + "\n")
        if rating is not None:
            run.policy.write_text(str(rating))
            card = {"format": "nocross-card", "version": 2, "steps": 40, "cpu_seconds": 25}
            card |= {"sha256": hashlib.sha256(run.policy.read_bytes()).hexdigest()}
            card |= {"strength": {}, "benchmark": {"version": benchmark}}
            run.policy.with_suffix(".card.json").write_text(json.dumps(card))
    return folder
