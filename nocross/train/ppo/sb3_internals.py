"""Every use of Stable-Baselines3's private names. tests/test_sb3_internals.py holds SB3 to them."""

from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

LAST_OBSERVATIONS = "_last_obs"  # for `save(exclude=...)`


class HookedPPO(MaskablePPO):
    def prepare(self) -> None:
        """Runs before the policy and the buffer are built, whether the model is new or loaded."""

    def _setup_model(self) -> None:
        self.prepare()
        super()._setup_model()


class SavablePolicy(MaskableActorCriticPolicy):
    arguments: dict[str, Any]  # with which `load` builds the policy again

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return self.arguments


def continue_from(model: MaskablePPO, observations: Any) -> None:
    """The next `learn(reset_num_timesteps=False)` starts from these, and resets no env."""
    model._last_obs = observations
    model._last_episode_starts = np.ones(model.n_envs, np.bool_)
