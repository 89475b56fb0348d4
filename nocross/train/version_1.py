"""What a run folder of format 1 meant by its settings."""

from typing import Any

from nocross.train.presets import PRESETS
from nocross.train.settings import SCHEMAS

_LEFT_OUT = {
    "algorithm": "ppo",
    "dense_head": True,
    "filters": None,
    "keep_snapshots": False,
    "overlap": False,
    "pressure_bonus": 0.0,
    "quick_simulations": 0,
    "restarts": 0.0,
    "strength_every": None,
    "strength_games": None,
    "strength_opponent": "lookahead:4",
    "strength_simulations": 0,
}
_SHAPED = {"pressure": 0.9, "blunder": -3.0, "kill": 3.0, "win": 1.0, "missed_kill": 0.0}
# Each is now fixed at this value.
_RETIRED = {
    "adam_eps": 1e-5,
    "gate": False,
    "noise_share": 0.25,
    "root": "gumbel",
    "teacher_steps": 0,
    "temperature": 1.0,
    "temperature_plies": None,
    "weight_decay": 0.01,
}


def upgraded(stored: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Today's settings, and the names of those that the run had changed and that are gone."""
    values: dict[str, Any] = _LEFT_OUT | stored
    algorithm = values["algorithm"]
    if values["preset"] not in PRESETS or PRESETS[values["preset"]].algorithm != algorithm:
        values["preset"] = SCHEMAS[algorithm].model_fields["preset"].default
    values["dense_head"] = values["dense_head"] and values["encoding"] == "flat"
    values["strength_games"] = values["strength_games"] or values["gate_games"] // 2
    values["reward_weights"] = _SHAPED if values["reward"] == "shaped" else None
    dropped = [name for name, usual in _RETIRED.items() if values.get(name, usual) != usual]
    return {key: values[key] for key in values if key in SCHEMAS[algorithm].model_fields}, dropped
