"""What `SelfPlayPPO` can learn from a position besides its reward. Both are read off the games."""

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv

from nocross.encoding.observation import Masks
from nocross.encoding.rewards import move_pressures
from nocross.envs.options import EnvOptions
from nocross.game.engine import Positions
from nocross.game.game import stacked
from nocross.sb3.vec_env import NativeVecEnv
from nocross.search.sound_moves import sound_moves
from nocross.support.threads import map_on_threads

_POSITIONS_PER_TASK = 32  # few, since a position in a tight spot costs many times as much


def options_of(env: VecEnv) -> EnvOptions:
    """Return the options of a nocross env, through any wrappers."""
    options: EnvOptions = env.get_attr("options", 0)[0]
    return options


def sound_actions(env: VecEnv, plies: int, threads: int) -> Masks:
    """Mark, in [envs, actions], the moves that exact tactics within so many plies leave open."""
    options = options_of(env)
    positions = _positions_of(env)

    def mark(start: int) -> Masks:
        return sound_moves(options.rules, positions[start : start + _POSITIONS_PER_TASK], plies)

    starts = range(0, len(positions), _POSITIONS_PER_TASK)
    by_point = np.concatenate(map_on_threads(mark, starts, threads))
    return options.layout.by_action(options.rules, positions, by_point)


def pressures(env: VecEnv, actions: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the reward's `pressure` term, with a weight of 1, for actions about to be played."""
    options = options_of(env)
    positions = _positions_of(env)
    points = options.layout.points(positions, actions.astype(np.int64))
    return move_pressures(options.rules, positions, points)


def _positions_of(env: VecEnv) -> Positions:
    if isinstance(env.unwrapped, NativeVecEnv):
        return env.unwrapped.positions
    return stacked(env.get_attr("game"))
