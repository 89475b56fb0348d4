"""The presets, each as its differences from the defaults in `settings`.

Those defaults never change, since they give stored configs and recipes their meaning.
"""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "quick": {
        "steps": 250_000,
        "dense_head": False,
        "width": 48,
        # Good players' games are long, and most of their moves teach nothing.
        "random_starts": 0.3,
        "endgame_starts": 0.6,
        "learning_rate": 4e-3,
        "ent_coef": 0.02,
        "gate_every": 250_000,
        "strength_every": 50_000,
        "strength_games": 60,
        "report_games": 200,
    },
    "flat": {
        "steps": 1_200_000,
        "encoding": "flat",
        "dense_head": False,
        "width": 48,
        "reward": "shaped",
        # This network has to learn to see kills and blunders, and those lie near a game's end.
        "random_starts": 0.1,
        "endgame_starts": 0.87,
        "learning_rate": 4e-3,
        "ent_coef": 0.03,
        "final_ent_coef": 0.005,
        "gate_every": 600_000,
        "gate_games": 1000,
        "strength_every": 200_000,
        "strength_games": 200,
        "checkpoint_every": 200_000,
    },
    "large": {
        "steps": 5_000_000,
        "threads": 0,
        "encoding": "flat",
        "width": 2048,
        "reward": "shaped",
        "n_envs": 64,
        "n_steps": 612,
        "batch_size": 8192,
        "n_epochs": 10,
        "learning_rate": 1e-4,
        "final_learning_rate": 1e-6,
        "ent_coef": 0.2,
        "final_ent_coef": 0.1,
        "adam_eps": 1e-5,
        "clip_range": 0.2,
        "vf_coef": 0.8,
        "max_grad_norm": 0.8,
        "target_kl": 0.05,
        "gamma": 0.99,
        "gae_lambda": 0.92,
        "gate_every": 50_000,
        "checkpoint_every": 250_000,
    },
    "alphazero": {
        "algorithm": "alphazero",
        "steps": 100_000,
        "random_starts": 0.7,
        "endgame_starts": 0.15,
        "n_envs": 32,
        "learning_rate": 1e-3,
        "final_learning_rate": 5e-5,
        "vf_coef": 3.0,
        "max_grad_norm": 2.0,
        "gate_every": 25_000,
        "checkpoint_every": 5_000,
    },
}
