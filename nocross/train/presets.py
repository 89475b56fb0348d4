"""The presets, each as its differences from its algorithm's defaults."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from nocross.support.errors import NocrossError


class Preset(NamedTuple):
    algorithm: str
    purpose: str
    settings: dict[str, Any]


PRESETS = {
    "quick": Preset("ppo", "A small policy for any board, in seconds on one core", {}),
    "flat": Preset(
        "ppo",
        "A policy that sees only the 592 values and the mask",
        {
            "steps": 524_288,
            "encoding": "flat",
            # This network has to learn to see kills and blunders, and those lie near a game's end.
            "random_starts": 0.03,
            "endgame_starts": 0.96,
            "learning_rate": 4e-3,
            "ent_coef": 0.03,
            "final_ent_coef": 0.005,
        },
    ),
    "large": Preset(
        "ppo",
        "The designer's dense network on the 592 values, for a GPU",
        {
            "steps": 5_000_000,
            "threads": 0,
            "encoding": "flat",
            "width": 2048,
            "dense_head": True,
            "random_starts": 0.5,
            "endgame_starts": 0.0,
            "n_envs": 64,
            "n_steps": 612,
            "batch_size": 8192,
            "n_epochs": 10,
            "learning_rate": 1e-4,
            "final_learning_rate": 1e-6,
            "ent_coef": 0.2,
            "final_ent_coef": 0.1,
            "vf_coef": 0.8,
            "target_kl": 0.05,
            "gae_lambda": 0.92,
            "gate_every": 50_000,
            "gate_games": 400,
            "strength_games": 200,
            "checkpoint_every": 250_000,
        },
    ),
    "alphazero": Preset("alphazero", "A narrow network that learns to guide the search", {}),
}


def preset_named(name: object) -> Preset:
    if (preset := PRESETS.get(str(name).strip().lower())) is None:
        raise NocrossError(f"unknown preset {str(name)!r}: the presets are {', '.join(PRESETS)}")
    return preset


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Each layer goes over those before it: a budget as a whole, and reward weights one by one."""
    values: dict[str, Any] = {}
    for layer in layers:
        if layer.keys() & {"steps", "minutes"}:
            values |= {"steps": None, "minutes": None}
        old, new = values.get("reward_weights"), layer.get("reward_weights")
        values |= layer
        if isinstance(old, dict) and isinstance(new, dict):
            values["reward_weights"] = old | new
    return values
