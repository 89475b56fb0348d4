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
    """The AEC env without PettingZoo's check of the order of calls. It is also named `raw_env`.

    Rewards are zero-sum: what a move pays its player, it costs the other.

    Args:
        reward: "sparse" or "shaped". The shaped weights are those for play against an opponent.
        **options: The keywords of `NoCrossLinesEnv`, except `opponent`, `seat` and `dict_obs`.

    Raises:
        NocrossError: If a value is refused, or one of those three keywords is given.
        TypeError: If a keyword is unknown.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012 (PettingZoo declares it so)
        **NoCrossLinesEnv.metadata,
        "name": "nocross_lines_v0",
        "is_parallelizable": False,
    }

    def __init__(self, reward: str = "sparse", **options: Any) -> None:
        super().__init__()
        for name in ("opponent", "seat", "dict_obs"):
            if name in options:
                raise NocrossError(f"the PettingZoo env takes no {name}")
        if reward == "shaped":
            # No learner adds up both seats' rewards here, so the weights for that do not apply.
            given_weights = options.get("reward_weights") or {}
            if isinstance(given_weights, dict):  # the env refuses anything else by name
                options["reward_weights"] = SHAPED | given_weights
        self._env = NoCrossLinesEnv(reward=reward, dict_obs="pettingzoo", **options)
        self.options = self._env.options
        self.render_mode = self._env.render_mode
        self.possible_agents = ["player_0", "player_1"]
        self.action_spaces = {
            name: deepcopy(self._env.action_space) for name in self.possible_agents
        }
        self.observation_spaces = dict.fromkeys(self.possible_agents, self._env.observation_space)

    @property
    def game(self) -> Game:
        """A copy of the game as it stands."""
        return self._env.game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return the agent's Dict of `observation` and `action_mask`, always the same object."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return the agent's own Discrete space, always the same object."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Begin a new game. The arguments are those of `NoCrossLinesEnv.reset`."""
        self._observation, info = self._env.reset(seed=seed, options=options)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[info["to_move"]]

    def observe(self, agent: str) -> dict[str, Any]:
        """Return the position as the mover sees it. Only the mover's mask has legal actions."""
        mask = self._observation["action_mask"]
        return {
            "observation": self._observation["observation"].copy(),
            "action_mask": mask.copy() if agent == self.agent_selection else np.zeros_like(mask),
        }

    def step(self, action: Any) -> None:
        """Play the selected agent's action, which must be None once the game is over."""
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        self._observation, reward, terminated, _, info = self._env.step(action)
        self._cumulative_rewards[mover] = 0.0
        cost = 0.0 - reward  # unlike `-reward`, never a negative zero
        self.rewards = {agent: reward if agent == mover else cost for agent in self.agents}
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, terminated)
        ending: dict[str, Any] = {
            key: info[key] for key in ("winner", "illegal_move") if key in info
        }
        self.infos = {agent: dict(ending) for agent in self.agents}
        self.agent_selection = self.agents[info["to_move"]]

    def render(self) -> Any:
        """Draw the position, and return what `NoCrossLinesEnv.render` does."""
        return self._env.render()

    def close(self) -> None:
        """Close the window, if rendering has opened one."""
        self._env.close()


raw_env = NoCrossLinesAec


def env(**options: Any) -> Any:
    """Make the game as a PettingZoo AEC env, whose agents are `player_0` and `player_1`.

    Rewards are zero-sum: what a move pays its player, it costs the other.

    Args:
        **options: The keywords of `NoCrossLinesEnv`, except `opponent`, `seat` and `dict_obs`.
            Here `reward` is "sparse" by default.

    Returns:
        The env, in PettingZoo's wrapper that checks the order of calls.

    Raises:
        NocrossError: If a value is refused, or one of those three keywords is given.
        TypeError: If a keyword is unknown.

    Examples:
        >>> import nocross.pettingzoo
        >>> game = nocross.pettingzoo.env()
        >>> game.reset(options={"moves": "g7"})
        >>> game.step(91)
        >>> game.agent_selection
        'player_1'
    """
    return OrderEnforcingWrapper(NoCrossLinesAec(**options))


pettingzoo.register("aec", "nocross_lines-v0", entry_point="nocross.pettingzoo:env")
