"""The native Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from nocross.agents.players import Player
from nocross.encoding.observation import Observations
from nocross.envs.batch import RESET_NEEDED, ActionMasks, Actions, Batch, EnvState, Seed
from nocross.envs.options import EnvOptions, reset_options
from nocross.envs.stepping import ADOPT, NOBODY, OBSERVE, RESTART, SKIP
from nocross.envs.vector_info import Flags, Info, batch_info, explain_forfeits, only_rows
from nocross.game.game import Game, IllegalMoveError, checked_action
from nocross.render.renderer import FRAMES_PER_SECOND, Renderer
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError

MAX_ENVS = 2**20
_MAX_STEPS = 2**63 - 1


class NoCrossLinesVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` copies of `NoCrossLinesEnv`, stepped by one compiled call.

    It takes that env's keywords, plus `autoreset_mode`, `max_episode_steps` and `threads` (by
    default, as many of the available cores as the batch can keep busy). `opponent` may be a
    list with an item for each env, where None stands for both seats.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012 (Gymnasium declares it so)
        "render_modes": ["rgb_array", "ansi"],
        "render_fps": FRAMES_PER_SECOND,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }
    observes = True

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.options = EnvOptions.from_keywords(options)
        self.num_envs = _checked_count("num_envs", num_envs, MAX_ENVS)
        threads = None if threads is None else _checked_count("threads", threads, 1024)
        self._max_steps = None
        if max_episode_steps not in (None, -1):  # Gymnasium's two ways to say "no limit"
            self._max_steps = _checked_count("max_episode_steps", max_episode_steps, _MAX_STEPS)
        self.batch = Batch(self.options, self.num_envs, threads, self.observes)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = self.options.render_mode
        if self.render_mode == "human":
            raise NocrossError("a vector env renders as 'rgb_array' or 'ansi', not 'human'")
        self._renderer = Renderer(self.render_mode)
        self.single_action_space = self.options.action_space()
        self.single_observation_space = self.options.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._seeded = False
        self._ready = False  # also false while a step or a reset is unfinished

    @property
    def games(self) -> list[Game]:
        """Copies of the games as they stand."""
        return [self.batch.game(row) for row in range(self.num_envs)]

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning a generator seeds every env's seats and opponent from it, at once."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        with self.batch.lock:
            for row in range(self.num_envs):
                self.batch.seed(row, generator)
            self._np_random, self._np_random_seed, self._seeded = generator, -1, True

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        """Env `i` gets `seed + i`, or its item of a list.

        The options are `moves` and `reset_mask`. The other envs' rows are unmarked but still valid.
        """
        given = reset_options(options, "moves", "reset_mask")
        chosen = np.asarray(given.get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise NocrossError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        opening = None if given.get("moves") is None else self.batch.opening(given["moves"])
        with self.batch.lock:
            if not chosen.all():
                self._require_ready()
            seeds = self._row_seeds(seed)
            self._ready = False
            for row in np.flatnonzero(chosen).tolist():
                if seeds[row] is not None:
                    self.batch.seed(row, seeds[row])
                if opening is not None:
                    self.batch.place(row, opening)
            commands = np.where(chosen, RESTART if opening is None else ADOPT, OBSERVE)
            return self._command(commands, chosen)

    def _row_seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[Seed]:
        """None where a row goes on with the random state that it has."""
        if seed is None and self._seeded:
            return [None] * self.num_envs
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            first = self.np_random_seed or 0
            return range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise NocrossError(f"there are {len(seed)} seeds for {self.num_envs} envs")
        own = [None if each is None else np.random.default_rng(each) for each in seed]
        defaults = self._row_seeds(None)
        self._np_random_seed = -1  # Gymnasium's mark for "no one seed replays this"
        return [given or default for given, default in zip(own, defaults, strict=True)]

    def _command(self, commands: Actions, rows: Flags | None = None) -> tuple[Any, Info]:
        self._seeded, self._ready = True, False
        observations, masks = self.batch.step(commands)
        self._ready = True
        return self.options.packed(observations, masks), batch_info(self.batch, masks, rows)

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], Flags, Flags, Info]:
        with self.batch.lock:
            self._require_ready()
            commands = self._commands_for(actions)
            self._ready = False
            observations, masks = self.batch.step(commands)
            rewards, info = self.batch.episodes["reward"].copy(), batch_info(self.batch, masks)
            terminated, truncated = info["_winner"].copy(), self._out_of_steps()
            explain_forfeits(self.batch, commands, info)
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                info = self._reset_at_once(terminated | truncated, observations, masks, info)
            self._ready = True
        return self.options.packed(observations, masks), rewards, terminated, truncated, info

    def _out_of_steps(self) -> Flags:
        if self._max_steps is None:
            return np.zeros(self.num_envs, np.bool_)
        spent: Flags = self.batch.episodes["steps"] >= self._max_steps
        return spent

    def _commands_for(self, actions: Any) -> Actions:
        """The checked actions, with RESTART where an episode is due to begin."""
        given, count = np.asarray(actions), self.options.actions
        if given.shape != (self.num_envs,):
            raise NocrossError(f"expected {self.num_envs} actions, not an array of {given.shape}")
        restarts = self.autoreset_mode is AutoresetMode.NEXT_STEP
        finished = self.batch.episodes["winner"] != NOBODY
        if restarts and self._max_steps is not None:
            finished |= self._out_of_steps()
        if given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= count:
            for action in given[~finished] if given.dtype.kind in "iu" else given:
                checked_action(action, count)
            given = np.where(finished, 0, given)
        commands = given.astype(np.int64)
        if self.options.on_illegal == "raise":
            for row in np.flatnonzero(~(finished | self.batch.allows(commands)))[:1].tolist():
                reason = self.batch.why_illegal(row, int(commands[row]))
                raise IllegalMoveError(f"env {row}: {reason}")
        if restarts:
            due = finished.nonzero()[0]
            # A game that the opponent ended inside `reset` has yet to be reported by a step.
            commands[due[self.batch.episodes["steps"][due] > 0]] = RESTART
        return commands

    def _reset_at_once(
        self, rows: Flags, observations: Observations, masks: ActionMasks, info: Info
    ) -> Info:
        if not rows.any():
            return info
        final = np.full(self.num_envs, None)
        for row in np.flatnonzero(rows).tolist():
            final[row] = self.options.packed(observations[row].copy(), masks[row])
        finals = {"final_obs": final, "final_info": only_rows(info, rows)}
        self.batch.step_into(np.where(rows, RESTART, SKIP), observations, masks)
        return batch_info(self.batch, masks) | finals | {f"_{key}": rows.copy() for key in finals}

    def _require_ready(self) -> None:
        if not self._ready:
            raise ResetNeeded(f"{RESET_NEEDED}, on every env")

    def action_masks(self) -> Flags:
        """A row for each env, true at each legal action."""
        with self.batch.lock:
            self._require_ready()
            return self.batch.legal_masks()

    def set_opponent(
        self, opponent: Player | list[Player | None] | None, seat: int | str | None = None
    ) -> None:
        """Give each env another `opponent` from its next game on. Running games end as they began.

        The `seat` stays unless one is given. A bad player raises an error, and nothing changes.
        """
        self.batch.set_opponent(opponent, seat)
        self.options = self.batch.options

    def get_state(self) -> list[EnvState]:
        """A snapshot of each env, interchangeable with a single env's."""
        with self.batch.lock:
            self._require_ready()
            return [self.batch.get_state(row) for row in range(self.num_envs)]

    def set_state(self, states: Sequence[EnvState]) -> tuple[Any, Info]:
        """Put each env in its snapshot, and return the observations and info."""
        if len(states) != self.num_envs:
            raise NocrossError(f"there are {len(states)} states for {self.num_envs} envs")
        with self.batch.lock:
            self.batch.set_states(states)
            return self._command(np.full(self.num_envs, OBSERVE))

    def render(self) -> tuple[Any, ...]:
        return tuple(self._renderer.render(game) for game in self.games)

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_renderer"):  # Gymnasium also closes an env whose __init__ failed
            self._renderer.close()


def _checked_count(name: str, value: Any, most: int) -> int:
    require_count(name, value, 1, most)
    return int(value)


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        names = ", ".join(repr(known.value) for known in AutoresetMode)
        raise NocrossError(f"autoreset_mode must be one of {names}, not {mode!r}") from None
