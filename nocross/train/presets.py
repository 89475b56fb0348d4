"""The presets, each as its differences from its algorithm's defaults, and how they grow."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from nocross.support.errors import NocrossError


class Scale(NamedTuple):
    """Settings that go over a preset's once the budget reaches so many minutes or steps."""

    minutes: float
    steps: int
    settings: dict[str, Any]
    measured_minutes: float  # a budget at this scale, and the rating that it gave on one core
    measured_rating: int

    def is_reached_by(self, steps: int | None, minutes: float | None) -> bool:
        """Tell whether a budget is large enough. Of two budgets, the smaller one decides."""
        return (steps or math.inf) >= self.steps and (minutes or math.inf) >= self.minutes


class Preset(NamedTuple):
    """A named set of settings, which `nocross list` shows with its `purpose`."""

    algorithm: str
    purpose: str
    settings: dict[str, Any]
    scales: tuple[Scale, ...] = ()  # from the smallest up

    def scale_for(self, steps: int | None, minutes: float | None) -> Scale | None:
        """Return the largest scale that the budget reaches, if it reaches one."""
        reached = [scale for scale in self.scales if scale.is_reached_by(steps, minutes)]
        return reached[-1] if reached else None

    def scales_beyond(self, steps: int | None, minutes: float | None) -> list[Scale]:
        """Return the scales that the budget does not reach."""
        return [scale for scale in self.scales if not scale.is_reached_by(steps, minutes)]


# Self-play alone soon stops teaching, since its games grow long and calm. Those against `tactics`
# are short and are decided by traps. In the first minutes, a CNN costs more time than it is worth.
_MINUTES = {
    "threads": 0,
    "mixed_precision": True,
    "width": 96,
    "blocks": 2,
    "n_envs": 512,
    "batch_size": 512,
    "learning_rate": 3e-3,
    "final_learning_rate": 5e-5,
    "gamma": 1.0,  # a discount pays for gambling on a quick win
    "gae_lambda": 0.6,
    "pressure_bonus": 0.02,
    "tactics_coef": 0.7,
    "baseline_share": 0.85,
    "random_starts": 0.08,
    "endgame_starts": 0.92,
    "gate_games": 100,
    "strength_opponent": "lookahead:4",
    "checkpoint_every": 250_000,
}
_HALF_AN_HOUR = _MINUTES | {
    "width": 128,
    "filters": None,
    "tactics_coef": 0.3,
    "n_epochs": 1,
    "vf_coef": 0.5,
    "n_envs": 1024,
    "batch_size": 1024,
    "learning_rate": 2e-3,
    "final_learning_rate": 1e-5,
    "gae_lambda": 0.7,
    "baseline_share": 0.7,
    "ent_coef": 0.007,
    "final_ent_coef": 0.0005,
    "checkpoint_every": 500_000,
}

_FLAT_MINUTES = {
    "gate_games": 100,
    "threads": 0,
    "blocks": 2,
    "n_envs": 512,
    "batch_size": 512,
    "learning_rate": 3e-3,
    "final_learning_rate": 5e-5,
    "final_ent_coef": 0.001,
    "random_starts": 0.15,
    "endgame_starts": 0.85,
    "checkpoint_every": 250_000,
}

# A GPU idles on small batches. Only a long run makes enough updates with large ones.
_GPU_BATCHES = {"n_envs": 4096, "batch_size": 4096}
_GPU_MINUTES = 10
_GPU_STEPS = 20_000_000


PRESETS = {
    "quick": Preset(
        "ppo",
        "A policy for any board, which grows with the budget",
        {},
        (
            Scale(1, 500_000, _MINUTES, measured_minutes=4, measured_rating=1070),
            Scale(12, 5_000_000, _HALF_AN_HOUR, measured_minutes=30, measured_rating=1160),
        ),
    ),
    "flat": Preset(
        "ppo",
        "A policy that sees only the 592 values and the mask",
        {
            "steps": 524_288,
            "encoding": "flat",
            # This network has to learn to see kills and blunders, which exact tactics label for it.
            "tactics_coef": 1.0,
            "tactics_plies": 2,
            "n_epochs": 1,
            "vf_coef": 0.5,
            "gamma": 1.0,
            "pressure_bonus": 0.02,
            "baseline": "lookahead:3",
            "baseline_share": 0.5,
            "random_starts": 0.1,
            "endgame_starts": 0.9,
            "mixed_precision": True,
            "width": 64,
            "learning_rate": 4e-3,
            "final_learning_rate": 1e-4,
        },
        (Scale(3, 1_200_000, _FLAT_MINUTES, measured_minutes=4, measured_rating=780),),
    ),
    "large": Preset(
        "ppo",
        "The designer's dense network on the 592 values, for a GPU",
        {
            "steps": 5_000_000,
            "threads": 0,
            "encoding": "flat",
            "width": 2048,
            "optimizer": "adam",
            "baseline_share": 0.0,
            "tactics_coef": 0.0,
            "tactics_plies": 2,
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
    """Return the preset of this name, in any case, or raise a NocrossError that lists them."""
    preset = PRESETS.get(str(name).strip().lower())
    if preset is None:
        raise NocrossError(f"unknown preset {str(name)!r}: the presets are {', '.join(PRESETS)}")
    return preset


def gpu_batches(preset: str, steps: int | None, minutes: float | None) -> dict[str, int]:
    """Return the sizes that a run takes on a GPU. A preset that does not grow keeps its own."""
    is_long = (steps or math.inf) >= _GPU_STEPS and (minutes or math.inf) >= _GPU_MINUTES
    return _GPU_BATCHES if is_long and preset_named(preset).scales else {}


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Lay each set of settings over those before: a budget as a whole, reward weights singly."""
    values: dict[str, Any] = {}
    for layer in layers:
        if layer.keys() & {"steps", "minutes"}:
            values |= {"steps": None, "minutes": None}
        old = values.get("reward_weights")
        new = layer.get("reward_weights")
        values |= layer
        if isinstance(old, dict) and isinstance(new, dict):
            values["reward_weights"] = old | new
    return values
