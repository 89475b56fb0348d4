"""Tiny training runs."""

import json

from nocross.networks.model_file import load_model

UPDATE = 256
TINY = {
    "n": 4,
    "width": 16,
    "reward": "sparse",
    "steps": 8 * UPDATE,
    "n_envs": 32,
    "n_steps": 8,
    "batch_size": 32,
    "pool_share": 0.25,
    "baseline_share": 0.25,
    "endgame_starts": 0.2,
    "gate_every": 2 * UPDATE,
    "gate_games": 60,
    "report_games": 10,
    "checkpoint_every": 2 * UPDATE,
}


def write_config(folder, **changes):
    path = folder / "settings.toml"
    path.write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in (TINY | changes).items()))
    return path


def weights(path):
    return {name: value.tolist() for name, value in load_model(path).network.state_dict().items()}


def log(run, name="metrics"):
    """Without what depends on the clock."""
    entries = [json.loads(line) for line in (run / f"{name}.jsonl").read_text().splitlines()]
    return [{k: v for k, v in entry.items() if "second" not in k} for entry in entries]
