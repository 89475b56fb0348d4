"""Tiny training runs."""

import json

from nocross.export.onnx_writing import stored_model

UPDATE = 256  # the steps in one update of TINY and of BRIEF
TINY = {
    "n": 4,
    "width": 16,
    "learning_rate": 2e-3,
    "random_starts": 0.5,
    "strength_games": 10,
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
TINY_ALPHAZERO = {
    "preset": "alphazero",
    "n": 4,
    "width": 16,
    "steps": 300,
    "threads": 1,
    "simulations": 8,
    "generation_games": 16,
    "n_envs": 8,
    "window": 2,
    "batch_size": 64,
    "encoding": "planes",
    "blocks": 1,
    "random_plies": 8,
    "overlap": False,
    "learning_rate": 1e-3,
    "strength_games": 4,
    "report_games": 10,
    "checkpoint_every": 1,
}
# The least that a run can be. Most of its time is then the export and the card.
BRIEF = {
    "n": 4,
    "encoding": "compact",
    "steps": 2 * UPDATE,
    "n_envs": 32,
    "n_steps": 8,
    "batch_size": 128,
    "gate_every": 10**6,
    "gate_games": 10,
    "strength_games": 2,
    "report_games": 2,
}
_CLOCKED = ("seconds", "steps_per_second", "games_per_core_hour")  # the endings of such keys


def write_config(folder, base=TINY, **changes):
    path = folder / "settings.toml"
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in (base | changes).items())
    path.write_text("".join(lines).replace('": ', '" = '))  # as TOML's tables have it
    return path


def for_own_network(settings):
    """Return the settings without those that shape only nocross's networks."""
    return {name: value for name, value in settings.items() if name not in ("width", "blocks")}


def stop_at(steps):
    """Return an `on_progress` that stops the run once it has made so many steps."""
    return lambda progress: progress.steps < steps


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def weights(path):
    return {name: value.tolist() for name, value in stored_model(path).network.state_dict().items()}


def log(run, name="metrics"):
    """Read a log without what depends on the clock."""
    entries = [json.loads(line) for line in (run / f"{name}.jsonl").read_text().splitlines()]
    return [{k: v for k, v in entry.items() if not k.endswith(_CLOCKED)} for entry in entries]
