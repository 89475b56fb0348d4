"""Stable-Baselines3 and sb3-contrib on nocross's envs. docs/sb3.md shows each name in use."""

import nocross.train.ppo  # noqa: F401, I001 (first, since it readies matplotlib for SB3)

from typing import Any

import gymnasium
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from torch import Tensor

from nocross.networks.layout import Layout, Observation
from nocross.networks.two_branch import BLOCKS, WIDTH, features_of, new_extractor
from nocross.support.errors import NocrossError
from nocross.train.ppo.algorithm import SelfPlayPPO
from nocross.train.ppo.policy import TwoBranchPolicy
from nocross.train.ppo.vec_env import NativeVecEnv

__all__ = ["SelfPlayPPO", "TwoBranchExtractor", "TwoBranchPolicy", "make_vec_env"]


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    env_kwargs: dict[str, Any] | None = None,
    **options: Any,
) -> VecEnv:
    """The native batch as a monitored `VecEnv` with masks. Env `i` gets `seed + i`.

    The env's keywords can be given directly, or in `env_kwargs` as to SB3's own function.
    """
    keywords = {**(env_kwargs or {}), **options, "autoreset_mode": "SameStep"}
    if not isinstance(env_id, str) or "NoCrossLines" not in env_id:
        raise NocrossError(f"{env_id!r} is not one of nocross's envs")
    batch: Any = gymnasium.make_vec(env_id, n_envs, "vector_entry_point", **keywords)
    env = VecMonitor(NativeVecEnv(batch))
    env.seed(seed)
    return env


class TwoBranchExtractor(BaseFeaturesExtractor):
    """The two branches, for a stock policy: a score for each action, then `width` more features.

    A stock head has to learn that score `i` belongs to action `i`. `TwoBranchPolicy` knows that.
    """

    def __init__(
        self, observation_space: gymnasium.Space[Any], width: int = WIDTH, blocks: int = BLOCKS
    ) -> None:
        layout = Layout.of(observation_space)
        super().__init__(observation_space, layout.actions + width)
        self.layout, self.branches = layout, new_extractor(layout, width, blocks)

    def forward(self, observations: Observation) -> Tensor:
        self.layout.require_unscaled(observations)
        return features_of(self.branches, *self.layout.inputs(observations))
