"""A batch of games behind SB3's `VecEnv`."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from nocross.encoding.observation import Masks
from nocross.envs.stepping import NOBODY
from nocross.envs.vector import NoCrossLinesVectorEnv
from nocross.envs.vector_info import Flags, Info, row_info
from nocross.game.lines import Lengths, Paths, lines_of, replayed
from nocross.support.errors import NocrossError


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    env_kwargs: dict[str, Any] | None = None,
    **options: Any,
) -> "NativeVecEnv":
    """The native batch as a monitored `VecEnv` with masks. Env `i` gets `seed + i`.

    The env's keywords can be given directly, or in `env_kwargs` as to SB3's own function.
    """
    if not isinstance(env_id, str) or "NoCrossLines" not in env_id:
        raise NocrossError(f"{env_id!r} is not one of nocross's envs")
    try:
        defaults = gymnasium.spec(env_id.removeprefix("nocross:")).kwargs
    except gymnasium.error.Error as error:
        raise NocrossError(str(error)) from None
    env = NativeVecEnv(n_envs, **defaults | (env_kwargs or {}) | options)
    env.seed(seed)
    return env


class _Games(NoCrossLinesVectorEnv):
    observes = False


class Step(NamedTuple):
    """One step of the batch. What only some learners read is made when it is called for."""

    rewards: NDArray[np.float32]
    dones: Flags
    cut_short: Flags
    handed_over: Flags  # the move, to the other player
    lines: tuple[Paths, Lengths]  # before finished games began anew
    observations: Callable[[], Any]
    infos: Callable[[], list[Info]]
    episodes: dict[int, Info]  # by row, as SB3's Monitor reports them
    whole_games: list[tuple[int, int]]  # length and winner, where both seats played from the start


class NativeVecEnv(VecEnv):
    """SB3 addresses single envs, and there are none: the batch answers for every row at once."""

    def __init__(self, n_envs: int, **options: Any) -> None:
        self.games = _Games(n_envs, "Disabled", **options)
        self.options, self.render_mode = self.games.options, self.games.render_mode
        self.rules = self.options.rules
        self._next_reset: dict[str, Any] = {}
        self._returns, self._began = np.zeros(n_envs), time.time()
        super().__init__(n_envs, self.options.observation_space(), self.options.action_space())

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        seeds = super().seed(seed)
        self._next_reset["seed"] = seeds[0]
        return seeds

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        if isinstance(options, list):
            raise NocrossError("a batch takes one dict of options for all its envs, not a list")
        self._next_reset["options"] = options

    def reset(self) -> Any:
        arguments, self._next_reset, self._returns[:] = self._next_reset, {}, 0
        info = self.games.reset(**arguments)[1]
        self.reset_infos = [row_info(info, row) for row in range(self.num_envs)]
        return self._observed(*lines_of(self.games.batch.positions), info["action_mask"])

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = self.advance(self._actions)
        return step.observations(), step.rewards, step.dones, step.infos()

    def advance(self, actions: NDArray[Any]) -> Step:
        batch = self.games.batch
        movers = batch.episodes["to_move"].copy()
        _, rewards, terminated, truncated, info = self.games.step(actions)
        dones, steps = terminated | truncated, batch.episodes["steps"]
        lines = lines_of(batch.positions)
        rows, self._returns = np.flatnonzero(dones).tolist(), self._returns + rewards
        seconds = round(time.time() - self._began, 6)
        episodes = {r: {"r": self._returns[r], "l": int(steps[r]), "t": seconds} for r in rows}
        is_whole = terminated & (batch.episodes["seat"] == NOBODY) & (steps >= lines[1] - 1)
        whole = [*zip(lines[1][is_whole].tolist(), info["winner"][is_whole].tolist(), strict=True)]
        self._returns[dones], first, after = 0, info, lines
        if rows:
            first = self.games.reset(options={"reset_mask": dones})[1]
            after = lines_of(batch.positions)

        def infos() -> list[Info]:
            by_row = [row_info(info, row) for row in range(self.num_envs)]
            last = self._observed(lines[0][rows], lines[1][rows], info["action_mask"][rows])
            for index, row in enumerate(rows):
                self.reset_infos[row] = row_info(first, row)
                seen = (
                    {k: v[index] for k, v in last.items()}
                    if isinstance(last, dict)
                    else last[index]
                )
                by_row[row] |= {"terminal_observation": seen, "episode": episodes[row]}
                by_row[row]["TimeLimit.truncated"] = not terminated[row]
            return by_row

        def observations() -> Any:
            return self._observed(*after, first["action_mask"])

        outcome = rewards.astype(np.float32), dones, dones & ~terminated, info["to_move"] != movers
        return Step(*outcome, lines, observations, infos, episodes, whole)

    def _observed(self, paths: Paths, lengths: Lengths, masks: NDArray[np.int8]) -> Any:
        positions = replayed(self.rules, paths, lengths)
        return self.options.packed(self.options.layout.observe(self.rules, positions)[0], masks)

    def action_masks(self) -> Masks:
        return self.games.action_masks()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise NocrossError(f"the rows of a batch have action_masks, and no {method_name}")
        return list(self.action_masks()[[*self._get_indices(indices)]])

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "game" or hasattr(self, attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [
            self.games.batch.game(row) if attr_name == "game" else getattr(self, attr_name)
            for row in self._get_indices(indices)
        ]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NocrossError(f"cannot set {attr_name}: a batch's options are fixed when it is made")

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        return self.games.render()

    def close(self) -> None:
        self.games.close()
