"""A batch of games behind SB3's `VecEnv`."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.wrappers.vector import DictInfoToList
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from nocross.encoding.observation import Masks
from nocross.envs.options import EnvOptions
from nocross.envs.vector import NoCrossLinesVectorEnv
from nocross.game.game import Game
from nocross.support.errors import NocrossError


class BatchedVecEnv(VecEnv):
    """SB3 addresses single envs, and there are none: the batch answers for every row at once."""

    def __init__(self, num_envs: int, options: EnvOptions) -> None:
        self.options, self.rules, self.render_mode = options, options.rules, options.render_mode
        super().__init__(num_envs, options.observation_space(), options.action_space())

    @property
    @abstractmethod
    def games(self) -> list[Game]: ...

    @abstractmethod
    def action_masks(self) -> Masks: ...

    def step_async(self, actions: NDArray[Any]) -> None:
        self.actions = actions

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        if indices is None:
            return list(range(self.num_envs))
        return [int(indices)] if isinstance(indices, int | np.integer) else list(indices)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise NocrossError(f"the rows of a batch have action_masks, and no {method_name}")
        return list(self.action_masks()[self._rows(indices)])

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "game" or hasattr(self, attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        values = self.games if attr_name == "game" else [getattr(self, attr_name)] * self.num_envs
        return [values[row] for row in self._rows(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NocrossError(f"cannot set {attr_name}: a batch's options are fixed when it is made")

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._rows(indices)]

    def close(self) -> None:
        """There is nothing to release."""


class NativeVecEnv(BatchedVecEnv):
    """The native vector env, which has to reset in the same step. Infos are a single env's."""

    def __init__(self, env: NoCrossLinesVectorEnv) -> None:
        self._env, self._by_row = env, DictInfoToList(env)
        self._next_reset: dict[str, Any] = {}
        super().__init__(env.num_envs, env.options)

    @property
    def games(self) -> list[Game]:
        return self._env.games

    def action_masks(self) -> Masks:
        return self._env.action_masks()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        seeds = super().seed(seed)
        self._next_reset["seed"] = seeds[0]
        return seeds

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        if isinstance(options, list):
            raise NocrossError("a batch takes one dict of options for all its envs, not a list")
        self._next_reset["options"] = options

    def reset(self) -> Any:
        arguments, self._next_reset = self._next_reset, {}
        observations, self.reset_infos = self._by_row.reset(**arguments)
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, infos = self._by_row.step(self.actions)
        dones = terminated | truncated
        for row in np.flatnonzero(dones).tolist():
            self.reset_infos[row] = first = infos[row]
            infos[row] = first.pop("final_info") | {
                "terminal_observation": first.pop("final_obs"),
                "TimeLimit.truncated": not terminated[row],
            }
        return observations, rewards.astype(np.float32), dones, infos

    def get_images(self) -> Sequence[Any]:
        return self._env.render()

    def close(self) -> None:
        self._env.close()
