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
from nocross.envs.batch import (
    RESET_NEEDED,
    UNKNOWN_SEED,
    ActionMasks,
    Actions,
    Batch,
    EnvState,
    Seed,
)
from nocross.envs.options import EnvOptions, reset_options
from nocross.envs.stepping import ADOPT, NOBODY, OBSERVE, RESTART, SKIP
from nocross.envs.vector_info import Flags, Info, batch_info, explain_forfeits, only_rows
from nocross.game.game import Game, IllegalMoveError, checked_action
from nocross.render.renderer import FRAMES_PER_SECOND, Renderer
from nocross.support.errors import NocrossError, require_count

MAX_ENVS = 2**20
_MAX_THREADS = 1024
_MAX_STEPS = 2**63 - 1


class NoCrossLinesVectorEnv(VectorEnv[Any, Any, Any]):
    """Many copies of `NoCrossLinesEnv`, which one compiled call steps.

    `gymnasium.make_vec("nocross:NoCrossLines-v0", num_envs)` builds this class.

    Args:
        num_envs: The number of envs.
        autoreset_mode: When a finished game restarts: in the "NextStep", in the "SameStep", or
            with "Disabled" only at a `reset`.
        threads: How many threads share the envs. By default, as many of the available cores as the
            batch can keep busy.
        max_episode_steps: The number of steps after which a game is truncated, if any.
        **options: The keywords of `NoCrossLinesEnv`. Here `opponent` may also be a list with an
            item for each env, in which None stands for both seats.

    Raises:
        NocrossError: If a value is refused, as `render_mode="human"` is.
        TypeError: If a keyword is unknown.

    Examples:
        >>> import gymnasium
        >>> envs = gymnasium.make_vec("nocross:NoCrossLines-v0", 8)
        >>> observations, info = envs.reset(seed=0)
        >>> actions = info["action_mask"].argmax(axis=1)
        >>> observations, rewards, terminated, truncated, info = envs.step(actions)
        >>> observations.shape
        (8, 592)
    """

    metadata: dict[str, Any] = {  # noqa: RUF012 (Gymnasium declares it so)
        "render_modes": ["rgb_array", "ansi"],
        "render_fps": FRAMES_PER_SECOND,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }
    observes = True  # a subclass that reads `batch.positions` itself can do without observations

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
        threads = None if threads is None else _checked_count("threads", threads, _MAX_THREADS)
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
        self._is_seeded = False
        self._is_ready = False  # also false while a step or a reset is unfinished

    @property
    def games(self) -> list[Game]:
        """Copies of the games as they stand."""
        return [self.batch.game(row) for row in range(self.num_envs)]

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Assigning one seeds every env's seats and opponent at once."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        with self.batch.lock:
            for row in range(self.num_envs):
                self.batch.seed(row, generator)
            self._np_random = generator
            self._np_random_seed = UNKNOWN_SEED
            self._is_seeded = True

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        """Begin a new game in every env, or in some.

        Args:
            seed: Env `i` gets `seed + i`, or else its item of a list.
            options: With `"moves"` the games start after those moves. With `"reset_mask"`, a bool
                array, only the marked envs are reset. Any other key gets a warning.

        Returns:
            The observations and `info`. The rows of envs that were not reset are valid too, but
            `info` does not mark them.

        Raises:
            NocrossError: If the seeds or the mask do not fit the envs, or the moves are refused.
            ResetNeeded: If only some envs are reset while the others need it too.
            TypeError: If `options` is not a dict.
        """
        given = reset_options(options, "moves", "reset_mask")
        chosen = np.asarray(given.get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise NocrossError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        moves = given.get("moves")
        opening = None if moves is None else self.batch.opening(moves)
        with self.batch.lock:
            if not chosen.all():
                self._require_ready()
            seeds = self._row_seeds(seed)
            self._is_ready = False
            for row in np.flatnonzero(chosen).tolist():
                if seeds[row] is not None:
                    self.batch.seed(row, seeds[row])
                if opening is not None:
                    self.batch.place(row, opening)
            begin = RESTART if opening is None else ADOPT
            return self._command(np.where(chosen, begin, OBSERVE), chosen)

    def _row_seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[Seed]:
        """Return each row's seed, or None where it goes on with the random state that it has."""
        if seed is None and self._is_seeded:
            return [None] * self.num_envs
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            first = self.np_random_seed or 0
            return range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise NocrossError(f"there are {len(seed)} seeds for {self.num_envs} envs")
        # The generators are made first, so that a bad seed is refused before anything changes.
        generators = [None if each is None else np.random.default_rng(each) for each in seed]
        defaults = self._row_seeds(None)
        self._np_random_seed = UNKNOWN_SEED
        return [given or default for given, default in zip(generators, defaults, strict=True)]

    def _command(self, commands: Actions, rows: Flags | None = None) -> tuple[Any, Info]:
        """Carry out a command in each env, and return the observations and info for `rows`."""
        self._is_seeded = True
        self._is_ready = False
        observations, masks = self.batch.step(commands)
        self._is_ready = True
        return self.options.packed(observations, masks), batch_info(self.batch, masks, rows)

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], Flags, Flags, Info]:
        """Play an action in each env, and then the opponents' replies.

        Args:
            actions: An integer for each env. That of a finished game is ignored.

        Returns:
            The observations, the rewards, the games that are over, those that are truncated, and
            `info`. That has the single env's keys, each with an array, and `_key` marks the envs
            that have a value for `key`.

        Raises:
            IllegalMoveError: If an action is illegal and `on_illegal` is "raise".
            NocrossError: If the actions do not fit the envs or one is out of range, an opponent's
                move is bad, or `reward_fn` or `features` fails.
            ResetNeeded: Before the first `reset`, and after a call that was cut short.
            TypeError: If an action is not an integer.
        """
        with self.batch.lock:
            self._require_ready()
            commands = self._commands_for(actions)
            self._is_ready = False
            observations, masks = self.batch.step(commands)
            rewards = self.batch.episodes["reward"].copy()
            info = batch_info(self.batch, masks)
            terminated = info["_winner"].copy()
            truncated = self._out_of_steps()
            explain_forfeits(self.batch, commands, info)
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                info = self._reset_at_once(terminated | truncated, observations, masks, info)
            self._is_ready = True
        return self.options.packed(observations, masks), rewards, terminated, truncated, info

    def _out_of_steps(self) -> Flags:
        if self._max_steps is None:
            return np.zeros(self.num_envs, np.bool_)
        spent: Flags = self.batch.episodes["steps"] >= self._max_steps
        return spent

    def _commands_for(self, actions: Any) -> Actions:
        """Return the checked actions, with RESTART where an episode is due to begin."""
        restarts_now = self.autoreset_mode is AutoresetMode.NEXT_STEP
        finished = self.batch.episodes["winner"] != NOBODY
        if restarts_now and self._max_steps is not None:
            finished |= self._out_of_steps()
        commands = self._checked_actions(actions, finished)
        if self.options.on_illegal == "raise":
            self._require_legal(commands, finished)
        if restarts_now:
            (rows,) = finished.nonzero()
            # A game that the opponent ended inside `reset` has yet to be reported by a step.
            is_reported = self.batch.episodes["steps"][rows] > 0
            commands[rows[is_reported]] = RESTART
        return commands

    def _checked_actions(self, actions: Any, finished: Flags) -> Actions:
        """Return a copy of the actions, all within range. A finished game's may be any integer."""
        given = np.asarray(actions)
        count = self.options.actions
        if given.shape != (self.num_envs,):
            raise NocrossError(f"expected {self.num_envs} actions, not an array of {given.shape}")
        is_integer_array = given.dtype.kind in "iu"
        if is_integer_array and given.min() >= 0 and given.max() < count:
            return given.astype(np.int64)
        suspects = given[~finished] if is_integer_array else given
        for action in suspects:
            checked_action(action, count)
        return np.where(finished, 0, given).astype(np.int64)

    def _require_legal(self, actions: Actions, finished: Flags) -> None:
        is_illegal = ~finished & ~self.batch.allows(actions)
        if is_illegal.any():
            row = int(is_illegal.argmax())
            reason = self.batch.why_illegal(row, int(actions[row]))
            raise IllegalMoveError(f"env {row}: {reason}")

    def _reset_at_once(
        self, rows: Flags, observations: Observations, masks: ActionMasks, info: Info
    ) -> Info:
        """Restart the `rows` in the step's own arrays, and return an info that has their ends."""
        if not rows.any():
            return info
        final_observations = np.full(self.num_envs, None)
        for row in np.flatnonzero(rows).tolist():
            final_observations[row] = self.options.packed(observations[row].copy(), masks[row])
        final_info = only_rows(info, rows)
        self.batch.step_into(np.where(rows, RESTART, SKIP), observations, masks)
        return {
            **batch_info(self.batch, masks),
            "final_obs": final_observations,
            "final_info": final_info,
            "_final_obs": rows.copy(),
            "_final_info": rows.copy(),
        }

    def _require_ready(self) -> None:
        if not self._is_ready:
            raise ResetNeeded(f"{RESET_NEEDED}, on every env")

    def action_masks(self) -> Flags:
        """Mark each env's legal actions.

        Returns:
            A new array `[envs, actions]`, which is true at each legal action.

        Raises:
            ResetNeeded: Before the first `reset`, and after a call that was cut short.
        """
        with self.batch.lock:
            self._require_ready()
            return self.batch.legal_masks()

    def set_opponent(
        self, opponent: Player | list[Player | None] | None, seat: int | str | None = None
    ) -> None:
        """Give each env another opponent from its next game on. Running games end as they began.

        Args:
            opponent: Any player, None to play both seats, or a list with one of those for each env.
            seat: 0, 1 or "random". By default the seat stays as it is.

        Raises:
            NocrossError: If a player or the seat is refused. Nothing has changed then.
        """
        self.batch.set_opponent(opponent, seat)
        self.options = self.batch.options

    def get_state(self) -> list[EnvState]:
        """Take a snapshot of each env.

        Returns:
            An opaque value for each env, which a single env's `set_state` takes too.

        Raises:
            ResetNeeded: Before the first `reset`, and after a call that was cut short.
        """
        with self.batch.lock:
            self._require_ready()
            return [self.batch.get_state(row) for row in range(self.num_envs)]

    def set_state(self, states: Sequence[EnvState]) -> tuple[Any, Info]:
        """Put each env back to a snapshot. If one is refused, no env changes.

        Args:
            states: A snapshot for each env, from `get_state` here or on a single env.

        Returns:
            The observations and `info` of those moments.

        Raises:
            NocrossError: If the states do not fit the envs in number, rules, seat or opponent.
            TypeError: If one is no snapshot.
        """
        if len(states) != self.num_envs:
            raise NocrossError(f"there are {len(states)} states for {self.num_envs} envs")
        with self.batch.lock:
            self.batch.set_states(states)
            return self._command(np.full(self.num_envs, OBSERVE))

    def render(self) -> tuple[Any, ...]:
        """Draw every position in the env's `render_mode`.

        Returns:
            For each env, text for "ansi" or an array `[height, width, 3]` for "rgb_array".
        """
        return tuple(self._renderer.render(game) for game in self.games)

    def close_extras(self, **kwargs: Any) -> None:
        """Release the figure that rendering has used. Gymnasium's `close` calls this.

        Args:
            **kwargs: Whatever `close` was given, which is ignored.
        """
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
