"""The game as a PettingZoo AEC environment: `nocross.pettingzoo.env()`."""

from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces

from nocross.encoding.rewards import SHAPED
from nocross.envs.single import NoCrossLinesEnv
from nocross.game.game import Game
from nocross.support.errors import NocrossError, require_extra

require_extra("pettingzoo")

import pettingzoo  # noqa: E402
from pettingzoo.utils.wrappers import OrderEnforcingWrapper  # noqa: E402

__all__ = ["env", "raw_env"]


class NoCrossLinesAec(pettingzoo.AECEnv):  # type: ignore[misc]
    """Rewards are zero-sum: what a move pays its player, it costs the other.

    It takes the Gymnasium env's keywords, but no opponent, and its reward is sparse by default.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012 (PettingZoo declares it so)
        **NoCrossLinesEnv.metadata,
        "name": "nocross_lines_v0",
        "is_parallelizable": False,
    }

    def __init__(self, reward: str = "sparse", **options: Any) -> None:
        super().__init__()
        for name in options.keys() & {"opponent", "seat", "dict_obs"}:
            raise NocrossError(f"the PettingZoo env takes no {name}")
        if reward == "shaped" and isinstance(given := options.get("reward_weights") or {}, dict):
            options["reward_weights"] = SHAPED | given  # no learner adds up both seats here
        self._env = NoCrossLinesEnv(reward=reward, dict_obs="pettingzoo", **options)
        self.options, self.render_mode = self._env.options, self._env.render_mode
        self.possible_agents = ["player_0", "player_1"]
        self.action_spaces = {
            name: deepcopy(self._env.action_space) for name in self.possible_agents
        }
        self.observation_spaces = dict.fromkeys(self.possible_agents, self._env.observation_space)

    @property
    def game(self) -> Game:
        return self._env.game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._observation, info = self._env.reset(seed=seed, options=options)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[info["to_move"]]

    def observe(self, agent: str) -> dict[str, Any]:
        """Both players see the position as the mover does; only the mover has legal actions."""
        mask = self._observation["action_mask"]
        return {
            "observation": self._observation["observation"].copy(),
            "action_mask": mask.copy() if agent == self.agent_selection else np.zeros_like(mask),
        }

    def step(self, action: Any) -> None:
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        self._observation, reward, terminated, _, info = self._env.step(action)
        self._cumulative_rewards[mover] = 0.0
        self.rewards = {agent: reward if agent == mover else 0.0 - reward for agent in self.agents}
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, terminated)
        ending: dict[str, Any] = {
            key: info[key] for key in ("winner", "illegal_move") if key in info
        }
        self.infos = {agent: dict(ending) for agent in self.agents}
        self.agent_selection = self.agents[info["to_move"]]

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()


raw_env = NoCrossLinesAec


def env(**options: Any) -> Any:
    """The AEC env. It takes the Gymnasium env's keywords but `opponent`, `seat` and `dict_obs`."""
    return OrderEnforcingWrapper(NoCrossLinesAec(**options))


pettingzoo.register("aec", "nocross_lines-v0", entry_point="nocross.pettingzoo:env")
