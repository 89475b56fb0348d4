"""A batch of games behind SB3's `VecEnv`."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn
from typing_extensions import override

from nocross.agents.players import Player
from nocross.encoding.observation import Masks
from nocross.envs.options import EnvOptions
from nocross.envs.stepping import NOBODY, OBSERVE
from nocross.envs.vector import NoCrossLinesVectorEnv
from nocross.envs.vector_info import Flags, Info
from nocross.game.engine import Positions
from nocross.game.game import Game
from nocross.support.errors import NocrossError


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    env_kwargs: dict[str, Any] | None = None,
    **options: Any,
) -> "NativeVecEnv":
    """Make nocross's compiled batch of games into a `VecEnv` with masks and SB3's monitoring.

    Args:
        env_id: `NoCrossLines-v0`, in which the learner has both seats, or `NoCrossLinesVs-v0`.
        n_envs: How many games are played side by side.
        seed: Env number `i` gets the seed `seed + i`.
        env_kwargs: The env's keywords, as SB3's own function takes them.
        **options: The env's keywords, given directly.

    Returns:
        The `VecEnv`.

    Raises:
        NocrossError: If the id is not one of nocross's, or an option has a bad value.

    Examples:
        >>> from nocross.sb3 import make_vec_env
        >>> make_vec_env("NoCrossLines-v0", n_envs=8, seed=0).reset().shape
        (8, 592)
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


class Played(NamedTuple):
    """One step of the batch, without observations."""

    rewards: NDArray[np.float32]
    dones: Flags
    cut_short: Flags  # by the time limit
    handed_over: Flags  # the move, to the other player
    positions_cut_short: Positions  # as those games ended
    episodes: list[Info]  # the `episode` of each finished game, as SB3's Monitor reports it


class NativeVecEnv(VecEnv):
    """SB3 addresses single envs, and there are none: the batch answers for every row at once.

    `whole_games` tallies the games that both seats played from the start: their `count`, their
    `moves` and the `first_player_wins`.
    """

    def __init__(self, n_envs: int, **options: Any) -> None:
        self.games = _Games(n_envs, "Disabled", **options)
        self.render_mode = self.games.render_mode
        self.rules = self.options.rules
        self.whole_games: Counter[str] = Counter()
        self._next_reset: dict[str, Any] = {}
        self._games_to_resume: list[dict[str, Any]] | None = None
        self._returns = np.zeros(n_envs)
        self._began = time.time()
        super().__init__(n_envs, self.options.observation_space(), self.options.action_space())

    @property
    def options(self) -> EnvOptions:
        """The options that all the envs share."""
        return self.games.options

    @property
    def positions(self) -> Positions:
        """The games themselves, and no copy."""
        return self.games.batch.positions

    @override
    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        seeds = super().seed(seed)
        self._next_reset["seed"] = seeds[0]
        return seeds

    @override
    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        if isinstance(options, list):
            raise NocrossError("a batch takes one dict of options for all its envs, not a list")
        self._next_reset["options"] = options

    def set_opponent(self, opponent: Player | None, seat: int | str | None = None) -> None:
        """Give each env another opponent from its next game on, as the vector env does."""
        self.games.set_opponent(opponent, seat)

    @override
    def reset(self) -> Any:
        _, info = self.games.reset(**self._next_reset)
        self.reset_infos = _infos_by_row(info, np.arange(self.num_envs))
        self._next_reset = {}
        self._returns[:] = 0
        if self._games_to_resume is not None:
            self._put_back(self._games_to_resume)
            self._games_to_resume = None
        return self.observations()

    def saved_games(self) -> list[dict[str, Any]]:
        """Return each env's game, seat and random state, as JSON can hold them."""
        if self._games_to_resume is not None:
            return self._games_to_resume
        saved = []
        for row, episode in enumerate(self.games.batch.episodes):
            moves = self.games.batch.game(row).moves
            saved.append(
                {
                    "moves": moves,
                    "seat": int(episode["seat"]),
                    "rng": int(episode["rng"][0]),
                    "whole": bool(episode["steps"] >= len(moves) - 1),
                }
            )
        return saved

    def resume_games(self, saved: list[dict[str, Any]]) -> None:
        """Go back to what `saved_games` gave. The next `reset` keeps those games too."""
        self._put_back(saved)
        self._games_to_resume = saved

    def _put_back(self, saved: list[dict[str, Any]]) -> None:
        batch = self.games.batch
        for row, stored in zip(range(self.num_envs), saved, strict=True):
            game = Game.from_moves(stored["moves"], self.rules)
            batch.place(row, game)
            episode = batch.episodes[row]
            episode["seat"] = stored["seat"]
            episode["rng"] = stored["rng"]
            episode["steps"] = len(game.moves) if stored["whole"] else 0
            episode["winner"] = NOBODY if game.winner is None else game.winner
        batch.step(np.full(self.num_envs, OBSERVE))

    @override
    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    @override
    def step_wait(self) -> VecEnvStepReturn:
        played, info = self._play(self._actions)
        infos = _infos_by_row(info, np.arange(self.num_envs))
        finished = np.flatnonzero(played.dones)
        if len(finished):
            masks = info["action_mask"][finished]
            last, _ = self.options.layout.observe(self.rules, self.positions.take(finished))
            first_infos = _infos_by_row(self._restart(played.dones), finished)
            for index, row in enumerate(finished):
                infos[row] |= played.episodes[index]
                infos[row]["terminal_observation"] = self.options.packed(last[index], masks[index])
                infos[row]["TimeLimit.truncated"] = bool(played.cut_short[row])
                self.reset_infos[row] = first_infos[index]
        return self.observations(), played.rewards, played.dones, infos

    def step_unobserved(self, actions: NDArray[Any]) -> Played:
        """Step for a learner that reads `positions` itself."""
        played, _ = self._play(actions)
        if played.dones.any():
            self._restart(played.dones)
        return played

    def _play(self, actions: NDArray[Any]) -> tuple[Played, Info]:
        """Make the moves, and leave the finished games standing."""
        movers = self.games.batch.episodes["to_move"].copy()
        _, rewards, terminated, truncated, info = self.games.step(actions)
        dones = terminated | truncated
        cut_short = dones & ~terminated
        self._returns += rewards
        self._tally_whole_games(terminated)
        played = Played(
            rewards=rewards.astype(np.float32),
            dones=dones,
            cut_short=cut_short,
            handed_over=info["to_move"] != movers,
            positions_cut_short=self.positions.take(np.flatnonzero(cut_short)),
            episodes=self._episode_infos(dones),
        )
        return played, info

    def _episode_infos(self, dones: Flags) -> list[Info]:
        steps = self.games.batch.episodes["steps"]
        seconds = round(time.time() - self._began, 6)
        return [
            {"episode": {"r": self._returns[row], "l": int(steps[row]), "t": seconds}}
            for row in np.flatnonzero(dones)
        ]

    def _tally_whole_games(self, terminated: Flags) -> None:
        episodes = self.games.batch.episodes
        lengths = self.positions["length"]
        has_both_seats = episodes["seat"] == NOBODY
        is_from_the_start = episodes["steps"] >= lengths - 1
        whole = terminated & has_both_seats & is_from_the_start
        self.whole_games.update(
            count=int(whole.sum()),
            moves=int(lengths[whole].sum()),
            first_player_wins=int((episodes["winner"][whole] == 0).sum()),
        )

    def _restart(self, rows: Flags) -> Info:
        self._returns[rows] = 0
        _, info = self.games.reset(options={"reset_mask": rows})
        return info

    def observations(self) -> Any:
        """Make the observations of the games as they stand."""
        observations, _ = self.options.layout.observe(self.rules, self.positions)
        return self.options.packed(observations, self.action_masks().view(np.int8))

    def action_masks(self) -> Masks:
        """Return each env's legal actions, as [envs, actions]."""
        return self.games.action_masks()

    @override
    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            return list(self.action_masks()[list(self._get_indices(indices))])
        if method_name == "set_opponent" and indices is None:
            self.set_opponent(*args, **kwargs)
            return [None] * self.num_envs
        raise NocrossError(
            f"the rows of a batch have action_masks and, all at once, set_opponent, "
            f"but no {method_name}"
        )

    @override
    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "game" or hasattr(self, attr_name)

    @override
    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [
            self.games.batch.game(row) if attr_name == "game" else getattr(self, attr_name)
            for row in self._get_indices(indices)
        ]

    @override
    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NocrossError(f"cannot set {attr_name}: a batch's options are fixed when it is made")

    @override
    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    @override
    def get_images(self) -> Sequence[Any]:
        return self.games.render()

    @override
    def close(self) -> None:
        self.games.close()


def _infos_by_row(info: Info, rows: NDArray[np.int64]) -> list[Info]:
    """Split a batch's info into one for each row. There, `_key` marks the rows that have `key`."""
    infos: list[Info] = [{} for _ in rows]
    for key, column in info.items():
        if key.startswith("_"):
            continue
        if isinstance(column, dict):
            values = _infos_by_row(column, rows)
        else:
            values = column[rows].tolist() if column.ndim == 1 else list(column[rows])
        marks = info[f"_{key}"][rows].tolist()
        for row_info, value, is_marked in zip(infos, values, marks, strict=True):
            if is_marked:
                row_info[key] = value
    return infos
