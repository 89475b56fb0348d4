"""The native Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from nocross.encoding.observation import Observations
from nocross.encoding.rewards import ILLEGAL
from nocross.envs.batch import ActionMasks, Actions, Batch, EnvState
from nocross.envs.options import EnvOptions
from nocross.envs.stepping import ADOPT, NOBODY, OBSERVE, RESTART, SKIP
from nocross.game.game import Game, IllegalMoveError, checked_action, why_illegal
from nocross.render.renderer import FRAMES_PER_SECOND, Renderer
from nocross.support.errors import NocrossError

Info = dict[str, Any]
Flags = NDArray[np.bool_]

MAX_ENVS = 2**20


class NoCrossLinesVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` copies of `NoCrossLinesEnv`, stepped by one compiled call.

    It takes that env's keywords, plus `autoreset_mode` and `threads` (by default, as many of the
    available cores as the batch can keep busy).
    """

    metadata: dict[str, Any] = {  # noqa: RUF012 (Gymnasium declares it so)
        "render_modes": ["rgb_array", "ansi"],
        "render_fps": FRAMES_PER_SECOND,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        self._options = EnvOptions.from_keywords(options)
        self.num_envs = _checked_count("num_envs", num_envs, MAX_ENVS)
        threads = None if threads is None else _checked_count("threads", threads, 1024)
        self._batch = Batch(self._options, self.num_envs, threads)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = self._options.render_mode
        if self.render_mode == "human":
            raise NocrossError("a vector env renders as 'rgb_array' or 'ansi', not 'human'")
        self._renderer = Renderer(self.render_mode)
        self.single_action_space = self._options.action_space()
        self.single_observation_space = self._options.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._seeded = np.zeros(self.num_envs, np.bool_)
        self._started = False

    @property
    def games(self) -> list[Game]:
        """Copies of the games as they stand."""
        return [self._batch.game(row) for row in range(self.num_envs)]

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        """Env `i` gets `seed + i`. The options are `moves` and `reset_mask`."""
        options = options or {}
        chosen = np.asarray(options.get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise NocrossError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if not chosen.all():
            self._require_started()
        opening = None if options.get("moves") is None else self._batch.opening(options["moves"])
        seeds = self._row_seeds(seed)
        for row in np.flatnonzero(chosen).tolist():
            if seeds[row] is not None or not self._seeded[row]:
                self._batch.seed(row, seeds[row])
            if opening is not None:
                self._batch.place(row, opening)
        self._seeded |= chosen
        self._started = True
        return self._command(np.where(chosen, RESTART if opening is None else ADOPT, OBSERVE))

    def _row_seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            return range(seed, int(seed) + self.num_envs)
        if len(seed) != self.num_envs:
            raise NocrossError(f"there are {len(seed)} seeds for {self.num_envs} envs")
        return seed

    def _command(self, commands: Actions) -> tuple[Any, Info]:
        observations, masks = self._batch.step(commands)
        return self._options.packed(observations, masks), self._info(masks)

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], Flags, Flags, Info]:
        self._require_started()
        episodes = self._batch.episodes
        commands = self._commands_for(actions)
        observations, masks = self._batch.step(commands)
        rewards, info = episodes["reward"].copy(), self._info(masks)
        terminated = info["_winner"].copy()
        penalties = episodes["terms"][:, ILLEGAL]
        if np.count_nonzero(penalties):
            self._explain_forfeits(penalties != 0, commands, info)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and terminated.any():
            info = self._reset_at_once(terminated, observations, masks, info)
        truncated = np.zeros(self.num_envs, np.bool_)
        return self._options.packed(observations, masks), rewards, terminated, truncated, info

    def _commands_for(self, actions: Any) -> Actions:
        """The checked actions, with RESTART where an episode is due to begin."""
        given, points = np.asarray(actions), self._options.rules.points
        if given.shape != (self.num_envs,):
            raise NocrossError(f"expected {self.num_envs} actions, not an array of {given.shape}")
        finished = self._batch.episodes["winner"] != NOBODY
        if given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= points:
            for action in given[~finished] if given.dtype.kind in "iu" else given:
                checked_action(action, points)
            given = np.where(finished, 0, given)
        commands = given.astype(np.int64)
        if self._options.on_illegal == "raise":
            for row in np.flatnonzero(~(finished | self._batch.allows(commands)))[:1].tolist():
                reason = why_illegal(self._batch.game(row), int(commands[row]))
                raise IllegalMoveError(f"env {row}: {reason}")
        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            commands[finished] = RESTART
        return commands

    def _info(self, masks: ActionMasks) -> Info:
        """Laid out as Gymnasium's own vector envs would: `_key` marks the rows that have `key`."""
        episodes = self._batch.episodes
        pressure, blunder, kill, win = episodes["terms"].T[:ILLEGAL].copy()
        winners, everywhere = episodes["winner"].copy(), np.ones((7, self.num_envs), np.bool_)
        terms = {"pressure": pressure, "blunder": blunder, "kill": kill, "win": win}
        terms.update(zip(("_pressure", "_blunder", "_kill", "_win"), everywhere, strict=False))
        return {
            "action_mask": masks,
            "_action_mask": everywhere[4],
            "to_move": episodes["to_move"].copy(),
            "_to_move": everywhere[5],
            "reward_terms": terms,
            "_reward_terms": everywhere[6],
            "winner": winners,
            "_winner": winners != NOBODY,
        }

    def _explain_forfeits(self, forfeits: Flags, commands: Actions, info: Info) -> None:
        reasons = np.full(self.num_envs, None)
        for row in np.flatnonzero(forfeits).tolist():
            reasons[row] = why_illegal(self._batch.game(row), int(commands[row]))
        info |= {"illegal_move": reasons, "_illegal_move": forfeits}
        penalties = self._batch.episodes["terms"][:, ILLEGAL].copy()
        info["reward_terms"] |= {"illegal": penalties, "_illegal": forfeits.copy()}

    def _reset_at_once(
        self, rows: Flags, observations: Observations, masks: ActionMasks, final_info: Info
    ) -> Info:
        final_info["action_mask"] = masks.copy()
        final = np.full(self.num_envs, None)
        for row in np.flatnonzero(rows).tolist():
            final[row] = self._options.packed(observations[row].copy(), masks[row])
        self._batch.step_into(np.where(rows, RESTART, SKIP), observations, masks)
        finals = {"final_obs": final, "final_info": final_info}
        return self._info(masks) | finals | {f"_{key}": rows.copy() for key in finals}

    def _require_started(self) -> None:
        if not self._started:
            raise ResetNeeded("call reset() on every env first")

    def action_masks(self) -> Flags:
        """[num_envs, n*n], true at each legal action."""
        self._require_started()
        return self._batch.legal_masks()

    def get_state(self) -> list[EnvState]:
        """A snapshot of each env, interchangeable with a single env's."""
        self._require_started()
        return [self._batch.get_state(row) for row in range(self.num_envs)]

    def set_state(self, states: Sequence[EnvState]) -> tuple[Any, Info]:
        """Put each env in its snapshot, and return the observations and info."""
        if len(states) != self.num_envs:
            raise NocrossError(f"there are {len(states)} states for {self.num_envs} envs")
        self._batch.set_states(states)
        self._seeded[:] = self._started = True
        return self._command(np.full(self.num_envs, OBSERVE))

    def render(self) -> tuple[Any, ...]:
        return tuple(self._renderer.render(game) for game in self.games)

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_renderer"):  # Gymnasium also closes an env whose __init__ failed
            self._renderer.close()


def _checked_count(name: str, value: Any, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 1 <= value <= most:
        raise NocrossError(f"{name} must be a whole number from 1 to {most}, not {value!r}")
    return int(value)


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        names = ", ".join(repr(known.value) for known in AutoresetMode)
        raise NocrossError(f"autoreset_mode must be one of {names}, not {mode!r}") from None
