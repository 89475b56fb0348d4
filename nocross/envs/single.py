"""The Gymnasium environment."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from nocross.agents.players import Player
from nocross.encoding.rewards import ILLEGAL, SHAPED_TERMS
from nocross.envs import own_reward
from nocross.envs.batch import RESET_NEEDED, UNKNOWN_SEED, Batch, EnvState, with_own_arrays
from nocross.envs.options import RENDER_MODES, EnvOptions, reset_options
from nocross.envs.stepping import ADOPT, NOBODY, OBSERVE, OUTCOME, RESTART
from nocross.game.game import Game, IllegalMoveError, checked_action
from nocross.game.rules import Rules
from nocross.render.renderer import FRAMES_PER_SECOND, Renderer

Info = dict[str, Any]

_INDEXED_TERMS = tuple(enumerate(SHAPED_TERMS))


class NoCrossLinesEnv(gymnasium.Env[Any, SupportsIndex]):
    """The game as a Gymnasium env, in which one step is one action by whoever is to move.

    The reward goes to the player who just moved. With `opponent=`, the opponent replies inside
    `step` and the task is single-agent. `gymnasium.make("nocross:NoCrossLines-v0")` builds this
    class, and takes the same keywords.

    Args:
        **options: Any of the keywords below.

    Keyword Args:
        n (int): The points on each side of the board, 14 by default.
        m (float): The energy that each refill adds, 3 by default.
        alpha (float): The share of unspent energy that is kept, 0.8 by default.
        Emax (float): The most energy that a player can have, 12 by default.
        encoding (str): "flat" by default, "planes", "compact", or "relative", whose actions are
            steps from the pen instead of points.
        encoding_version (int): The encoding's version, 1 by default.
        features (Callable): A function that gets a copy of the `Game`, and returns further planes
            of the shape `[n, n, k]` for "compact" or "planes".
        reward (str): "shaped" by default, or "sparse".
        reward_fn (Callable): A function that gets a copy of the `Game` after a move, and returns
            what to add to that mover's reward.
        reward_weights (dict): Other weights for some terms of the shaped reward, by name.
        reward_terms (bool): Whether `info` has the reward's terms, which it does by default.
        opponent (Player): A spec, an agent or a function. By default you play both seats.
        seat (int | str): Your seat against an opponent: 0 by default, 1 or "random".
        random_starts (float): The share of games that begin with a random start point.
        endgame_starts (float): The share of games that begin near the end of a random game.
        on_illegal (str): What an illegal action does: "forfeit" by default, "raise" or "nearest".
        dict_obs (str): "pettingzoo", "rllib" or "tianshou" puts the observation and the mask in
            the dict that this library wants.
        render_mode (str): "human", "rgb_array" or "ansi".

    Raises:
        NocrossError: If a value is refused, or `features` fails on its trial positions.
        TypeError: If a keyword is unknown.

    Examples:
        >>> import nocross
        >>> env = nocross.NoCrossLinesEnv(n=2, reward="sparse")
        >>> observation, info = env.reset(seed=0)
        >>> for action in [0, 1, 3, 2]:
        ...     observation, reward, terminated, truncated, info = env.step(action)
        >>> reward, terminated, info["winner"]
        (1.0, True, 0)
    """

    metadata: dict[str, Any] = {  # noqa: RUF012 (Gymnasium declares it so)
        "render_modes": RENDER_MODES,
        "render_fps": FRAMES_PER_SECOND,
    }

    def __init__(self, **options: Any) -> None:
        self.options = EnvOptions.from_keywords(options)
        self._batch = Batch(self.options, 1)
        self._renderer = Renderer(self.options.render_mode)
        self._action_count = self.options.actions
        self._has_dict_obs = self.options.dict_obs is not None
        self._plays_nearest = self.options.on_illegal == "nearest"
        self._action = np.zeros(1, np.int64)
        self._mask: bytes | None = None  # None until a reset, and while a step is unfinished
        self._is_seeded = False
        self.render_mode = self.options.render_mode
        self.action_space = self.options.action_space()
        self.observation_space = self.options.observation_space()

    @property
    def rules(self) -> Rules:
        """The rules under which every game is played."""
        return self.options.rules

    @property
    def game(self) -> Game:
        """A copy of the game as it stands."""
        return self._batch.game(0)

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Assigning one seeds the seats and the opponent from it at once."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        with self._batch.lock:
            self._batch.seed(0, generator)
            self._np_random = generator
            self._np_random_seed = UNKNOWN_SEED
            self._is_seeded = True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Begin a new game. An opponent who is to move first does so now.

        Args:
            seed: The seed for the seats, the starts and an opponent that is given as a spec.
            options: With `{"moves": ...}` the game starts after those moves, which are actions or
                text such as "g7 h9". Any other key gets a warning.

        Returns:
            The observation, and `info` as `step` gives it.

        Raises:
            IllegalMoveError: If one of the moves is illegal.
            NocrossError: If the moves cannot be read or end the game, or the opponent's is bad.
            TypeError: If `options` is not a dict.
        """
        moves = reset_options(options, "moves").get("moves") if options else None
        opening = None if moves is None else self._batch.opening(moves)
        with self._batch.lock:
            if seed is not None or not self._is_seeded:
                super().reset(seed=seed)
                self._batch.seed(0, self.np_random_seed)
                self._is_seeded = True
            if opening is not None:
                self._mask = None
                self._batch.place(0, opening)
            observation, _, _, _, info = self._advance(RESTART if opening is None else ADOPT)
        return observation, info

    def step(self, action: SupportsIndex) -> tuple[Any, float, bool, bool, Info]:
        """Play an action, and then the opponent's reply if there is an opponent.

        Args:
            action: The point `y*n + x`, or with the "relative" encoding a step from the pen. What
                an illegal one does depends on `on_illegal`. After the end, any action pays 0.

        Returns:
            The observation, the reward, whether the game is over, False since the env itself never
            truncates, and `info`. That has `action_mask`, `to_move` and `reward_terms`, at the end
            also `winner`, and after a forfeit the reason in `illegal_move`.

        Raises:
            IllegalMoveError: If the action is illegal and `on_illegal` is "raise".
            NocrossError: If the action is out of range, the opponent's move is bad, or `reward_fn`
                or `features` fails.
            ResetNeeded: Before the first `reset`, and after a call that was cut short.
            TypeError: If the action is not an integer.
        """
        with self._batch.lock:
            mask = self._mask or self._started_mask()
            chosen = checked_action(action, self._action_count)
            if mask[chosen] or self._plays_nearest or self._is_over():
                return self._advance(chosen)
            return self._play_illegal(chosen)

    def _is_over(self) -> bool:
        return bool(self._batch.episodes["winner"][0] != NOBODY)

    def _play_illegal(self, action: int) -> tuple[Any, float, bool, bool, Info]:
        """Raise the reason why the action is illegal, or else forfeit the game with it."""
        reason = self._batch.why_illegal(0, action)
        if self.options.on_illegal == "raise":
            raise IllegalMoveError(reason)
        observation, reward, terminated, truncated, info = self._advance(action)
        info["illegal_move"] = reason
        return observation, reward, terminated, truncated, info

    def _advance(self, action: int) -> tuple[Any, float, bool, bool, Info]:
        """Carry out an action or a command, and return what `step` does.

        It is one piece because a step takes a few microseconds, in which even a call is felt.
        """
        batch = self._batch
        self._action[0] = action
        self._mask = None
        observations, masks = batch.step(self._action)
        self._mask = masks.tobytes()
        reward, *term_values, winner, to_move = OUTCOME.unpack_from(batch.episode_bytes)
        info = {"action_mask": masks[0], "to_move": to_move}
        if self.options.reward_terms:
            terms = {}
            for index, name in _INDEXED_TERMS:  # faster than `zip` or a comprehension
                terms[name] = term_values[index]
            if batch.own_reward is not None:
                terms[own_reward.TERM] = batch.own_reward.terms.item(0)
            if term_values[ILLEGAL]:
                terms["illegal"] = term_values[ILLEGAL]
            info["reward_terms"] = terms
        terminated = winner != NOBODY
        if terminated:
            info["winner"] = winner
        if self.render_mode == "human":
            self.render()
        observation = observations[0]
        if self._has_dict_obs:
            observation = self.options.packed(observation, info["action_mask"])
        return observation, reward, terminated, False, info

    def _started_mask(self) -> bytes:
        """Return a byte for each action, 1 where it is legal, or raise that a reset is needed."""
        with self._batch.lock:
            if self._mask is None:
                raise ResetNeeded(RESET_NEEDED)
            return self._mask

    def action_masks(self) -> NDArray[np.bool_]:
        """Mark the legal actions, as sb3-contrib expects.

        Returns:
            A new array that is true at each legal action.

        Raises:
            ResetNeeded: Before the first `reset`, and after a call that was cut short.
        """
        return np.frombuffer(self._started_mask(), np.bool_).copy()

    def action_mask(self) -> NDArray[np.bool_]:
        """Mark the legal actions, under the name that the game's original scripts use.

        Returns:
            The same as `action_masks`.
        """
        return self.action_masks()

    def set_opponent(self, opponent: Player | None, seat: int | str | None = None) -> None:
        """Play against another opponent from the next `reset` on.

        Args:
            opponent: Any player, or None to play both seats.
            seat: 0, 1 or "random". By default the seat stays as it is.

        Raises:
            NocrossError: If the player or the seat is refused. Nothing has changed then.
        """
        self._batch.set_opponent(opponent, seat)
        self.options = self._batch.options

    def get_state(self) -> EnvState:
        """Take a snapshot of the game, and of the random state of seats and opponents.

        Returns:
            An opaque value, which `set_state` takes any number of times.

        Raises:
            ResetNeeded: Before the first `reset`, and after a call that was cut short.
        """
        with self._batch.lock:
            self._started_mask()
            return self._batch.get_state(0)

    def set_state(self, state: EnvState) -> tuple[Any, Info]:
        """Go back to a snapshot.

        Args:
            state: What `get_state` gave, on this env or on one that is set up alike.

        Returns:
            The observation and `info` of that moment, with no reward in its terms.

        Raises:
            NocrossError: If the state comes from an env with other rules, seat or opponent.
            TypeError: If it is no snapshot.
        """
        with self._batch.lock:
            self._batch.set_states([state])
            self._is_seeded = True
            observation, _, _, _, info = self._advance(OBSERVE)
        return observation, info

    def render(self) -> Any:
        """Draw the position in the env's `render_mode`.

        Returns:
            Text for "ansi", an array `[height, width, 3]` for "rgb_array", and otherwise None.
        """
        return self._renderer.render(self.game)

    def close(self) -> None:
        """Close the window, if rendering has opened one."""
        self._renderer.close()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_own_arrays(state))
