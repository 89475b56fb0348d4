"""What the run folders of earlier formats meant by their settings."""

from typing import Any

Values = dict[str, Any]

# A setting that a stored run lacks had this value, whatever its default is today.
_LEFT_OUT: dict[str, Values] = {
    "ppo": {"optimizer": "adam", "tactics_coef": 0.0, "tactics_plies": 2, "mixed_precision": False},
    "alphazero": {"optimizer": "adam", "prover_nodes": 0},
}

# The same for the settings that format 1 had not got yet.
_LEFT_OUT_OF_1 = {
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
_PRESETS_OF_1 = {"ppo": ("quick", "flat", "large"), "alphazero": ("alphazero",)}
# The shaped reward of format 1, whose weights could not be set.
_SHAPED_OF_1 = {"pressure": 0.9, "blunder": -3.0, "kill": 3.0, "win": 1.0, "missed_kill": 0.0}
# Format 1 stored the settings of both algorithms in every run, and some that are gone.
_KEPT_BY_BOTH = (
    "preset algorithm seed steps minutes init device threads n m alpha Emax encoding width blocks "
    "filters dense_head random_starts endgame_starts n_envs batch_size learning_rate "
    "final_learning_rate vf_coef max_grad_norm gate_every gate_games strength_opponent "
    "strength_every strength_games strength_simulations report_games checkpoint_every "
    "keep_snapshots"
)
_KEPT_BY = {
    "ppo": (
        "baseline baseline_share clip_range ent_coef final_ent_coef gae_lambda gamma n_epochs "
        "n_steps pool_share pool_size pressure_bonus reward reward_weights target_kl"
    ),
    "alphazero": (
        "final_temperature generation_games overlap prior_temperature quick_simulations "
        "random_plies replays restarts simulations value_lambda window"
    ),
}
# These settings are gone, and each is now fixed at this value.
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


def upgraded(stored: Values, version: int) -> Values:
    """Return one stage's settings, as stored in a format of this version, in today's terms."""
    values = _from_format_1(stored) if version == 1 else stored
    left_out = _LEFT_OUT[values["algorithm"]]
    return values | {name: value for name, value in left_out.items() if name not in values}


def retired_settings(stored: Values) -> list[str]:
    """Return the settings that the run had changed, and that no longer exist."""
    return [name for name, usual in _RETIRED.items() if stored.get(name, usual) != usual]


def _from_format_1(stored: Values) -> Values:
    values: Values = _LEFT_OUT_OF_1 | stored
    presets = _PRESETS_OF_1[values["algorithm"]]
    if values["preset"] not in presets:
        values["preset"] = presets[0]
    values["dense_head"] = values["dense_head"] and values["encoding"] == "flat"
    values["strength_games"] = values["strength_games"] or values["gate_games"] // 2
    values["reward_weights"] = _SHAPED_OF_1 if values["reward"] == "shaped" else None
    kept = _KEPT_BY_BOTH.split() + _KEPT_BY[values["algorithm"]].split()
    return {name: value for name, value in values.items() if name in kept}
