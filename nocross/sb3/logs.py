"""The figures of `SelfPlayPPO`'s rollouts and updates, and how they go into SB3's log."""

from collections import Counter

from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from nocross.sb3.ppo import Hyperparameters, Metrics
from nocross.sb3.vec_env import NativeVecEnv

Figures = dict[str, float]  # by the names that an `UpdateCallback` gets

# Each of an update's figures, and the key under which SB3 logs it.
_LOGGED_AS = {
    "policy_loss": "train/policy_gradient_loss",
    "value_loss": "train/value_loss",
    "loss": "train/loss",
    "approx_kl": "train/approx_kl",
    "clip_fraction": "train/clip_fraction",
    "explained_variance": "train/explained_variance",
}


def log_update(
    logger: Logger, metrics: Metrics, explained_variance: float, settings: Hyperparameters
) -> Figures:
    """Log what MaskablePPO logs of an update, and return the update's figures."""
    measured = metrics._asdict() | {"explained_variance": explained_variance}
    figures = {name: float(measured[name]) for name in _LOGGED_AS}
    for name, key in _LOGGED_AS.items():
        logger.record(key, figures[name])
    logger.record("train/entropy_loss", -metrics.entropy)
    logger.record("train/clip_range", settings.clip_range)
    if settings.clip_range_vf is not None:
        logger.record("train/clip_range_vf", settings.clip_range_vf)
    return figures | {"entropy": metrics.entropy}


def figures_of_stock_update(logger: Logger) -> Figures:
    """Read back the figures of SB3's own update, which it gives only to the logger."""
    logged = logger.name_to_value
    figures = {name: float(logged[key]) for name, key in _LOGGED_AS.items()}
    return figures | {"entropy": -float(logged["train/entropy_loss"])}


def whole_games(env: VecEnv) -> Counter[str]:
    """Return a copy of the env's tally of whole games. Only our own batch keeps one."""
    batch = env.unwrapped
    return Counter(batch.whole_games) if isinstance(batch, NativeVecEnv) else Counter()


def log_whole_games(logger: Logger, games: Counter[str]) -> Figures:
    """Log and return the figures of the whole games that ended in a rollout, if any did."""
    count = games["count"]
    if not count:
        return {}
    figures = {
        "game_length": games["moves"] / count,
        "first_player_wins": games["first_player_wins"] / count,
    }
    for name, figure in figures.items():
        logger.record(f"rollout/{name}", figure)
    return figures
