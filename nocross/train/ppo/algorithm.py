"""MaskablePPO for an env in which the learner makes both players' moves."""

from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from nocross.support.errors import NocrossError
from nocross.train.ppo.buffer import SignedBuffer, SignedDictRolloutBuffer, SignedRolloutBuffer
from nocross.train.ppo.policy import TwoBranchPolicy
from nocross.train.ppo.sb3_internals import HookedPPO


class SelfPlayPPO(HookedPPO):
    """MaskablePPO with the signed GAE: what is good for the next mover is bad for this one.

    It takes MaskablePPO's arguments and any of its policies. Against an opponent that replies
    inside the env, the mover never changes and it learns as MaskablePPO does.
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {
        **MaskablePPO.policy_aliases,
        "TwoBranchPolicy": TwoBranchPolicy,
    }

    def prepare(self) -> None:
        chosen = self.rollout_buffer_class
        if chosen in (None, MaskableRolloutBuffer, MaskableDictRolloutBuffer):
            is_dict = isinstance(self.observation_space, spaces.Dict)
            self.rollout_buffer_class = SignedDictRolloutBuffer if is_dict else SignedRolloutBuffer
        elif chosen is not None and not issubclass(chosen, SignedBuffer):
            raise NocrossError(f"{chosen.__name__} has no signs, so leave rollout_buffer_class out")

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        assert isinstance(rollout_buffer, SignedBuffer)
        recorder = _SignRecorder(env, rollout_buffer, self)
        return super().collect_rollouts(
            recorder, callback, rollout_buffer, n_rollout_steps, use_masking
        )


class _SignRecorder(VecEnvWrapper):
    """The buffer's `add` sees no infos, so the signs go round it."""

    def __init__(self, env: VecEnv, buffer: SignedBuffer, model: MaskablePPO) -> None:
        super().__init__(env)
        if not env.has_attr("game"):
            raise NocrossError("SelfPlayPPO needs a nocross env, which tells whose move it is")
        self._buffer, self._model = buffer, model
        self._movers = np.array([game.to_move for game in env.get_attr("game")])

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        movers = np.array([info["to_move"] for info in infos])
        changed = movers != self._movers
        self._buffer.signs[self._buffer.pos] = np.where(changed, -1, 1)
        for row in np.flatnonzero(dones):
            movers[row] = self.unwrapped.reset_infos[row]["to_move"]
            if changed[row] and infos[row].get("TimeLimit.truncated"):
                # SB3 is about to add the other player's value, which has to count against.
                rewards[row] -= 2 * self._model.gamma * self._value(infos[row])
        self._movers = movers
        return observations, rewards, dones, infos

    @torch.no_grad()
    def _value(self, info: dict[str, Any]) -> float:
        policy = self._model.policy
        return policy.predict_values(policy.obs_to_tensor(info["terminal_observation"])[0]).item()
