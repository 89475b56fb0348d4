"""The Gymnasium environment."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from nocross.agents.players import Player
from nocross.envs import own_reward
from nocross.envs.batch import RESET_NEEDED, Batch, EnvState, with_own_arrays
from nocross.envs.options import RENDER_MODES, EnvOptions, reset_options
from nocross.envs.stepping import ADOPT, NOBODY, OBSERVE, OUTCOME, RESTART
from nocross.game.game import Game, IllegalMoveError, checked_action
from nocross.game.rules import Rules
from nocross.render.renderer import FRAMES_PER_SECOND, Renderer

Info = dict[str, Any]


class NoCrossLinesEnv(gymnasium.Env[Any, SupportsIndex]):
    """One step is one action by whoever is to move, and its reward goes to that player.

    With `opponent=`, the opponent replies inside `step` and the task is single-agent.

    Keywords: the rules `n`, `m`, `alpha`, `Emax`; `encoding` ("flat", "planes", "compact" or
    "relative", whose actions are steps from the pen) and `encoding_version`; `reward` ("shaped" or
    "sparse"), `reward_weights` and `reward_terms`; `opponent` (any player) and
    `seat` (0, 1 or "random"); `on_illegal` ("forfeit", "raise" or "nearest"); `dict_obs`
    ("pettingzoo", "rllib" or "tianshou"); `random_starts` and `endgame_starts`; `render_mode`.

    Two keywords take a function of a `Game`, which is a copy. `reward_fn` gets the game after a
    move, and returns what to add to that mover's reward. `features` returns further planes
    [n, n, k] for "compact" or "planes". If either fails, the NocrossError names the position.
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
        self._packs = self.options.dict_obs is not None
        self._plays_nearest = self.options.on_illegal == "nearest"
        self._action = np.zeros(1, np.int64)
        self._mask: bytes | None = None  # None until a reset, and while a step is unfinished
        self._seeded = False
        self.render_mode = self.options.render_mode
        self.action_space = self.options.action_space()
        self.observation_space = self.options.observation_space()

    @property
    def rules(self) -> Rules:
        return self.options.rules

    @property
    def game(self) -> Game:
        """A copy of the game as it stands."""
        return self._batch.game(0)

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning a generator seeds the seats and the opponent from it, at once."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        with self._batch.lock:
            self._batch.seed(0, generator)
            self._np_random, self._np_random_seed, self._seeded = generator, -1, True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """`options={"moves": ...}` starts after those moves. Any other key gets a warning."""
        moves = reset_options(options, "moves").get("moves") if options else None
        opening = None if moves is None else self._batch.opening(moves)
        with self._batch.lock:
            if seed is not None or not self._seeded:
                super().reset(seed=seed)
                self._batch.seed(0, self.np_random_seed)
                self._seeded = True
            if opening is not None:
                self._mask = None
                self._batch.place(0, opening)
            observation, _, _, _, info = self._advance(RESTART if opening is None else ADOPT)
        return observation, info

    def step(self, action: SupportsIndex) -> tuple[Any, float, bool, bool, Info]:
        with self._batch.lock:
            mask = self._mask or self._started_mask()
            chosen = checked_action(action, self._action_count)
            if mask[chosen] or self._plays_nearest or self._batch.episodes["winner"][0] != NOBODY:
                return self._advance(chosen)
            reason = self._batch.why_illegal(0, chosen)
            if self.options.on_illegal == "raise":
                raise IllegalMoveError(reason)
            result = self._advance(chosen)
        result[4]["illegal_move"] = reason
        return result

    def _advance(self, action: int) -> tuple[Any, float, bool, bool, Info]:
        self._action[0] = action
        self._mask = None
        observations, masks = self._batch.step(self._action)
        self._mask = masks.tobytes()
        outcome = OUTCOME.unpack_from(self._batch.episode_bytes)
        reward, pressure, blunder, kill, win, missed, illegal, winner, to_move = outcome
        terms = {"pressure": pressure, "blunder": blunder, "kill": kill, "win": win}
        terms["missed_kill"] = missed
        if self._batch.own_reward is not None:
            terms[own_reward.TERM] = self._batch.own_reward.terms.item(0)
        if illegal:
            terms["illegal"] = illegal
        info = {"action_mask": masks[0], "to_move": to_move, "reward_terms": terms}
        if not self.options.reward_terms:
            del info["reward_terms"]
        if winner != NOBODY:
            info["winner"] = winner
        if self.render_mode == "human":
            self.render()
        observation = observations[0]
        if self._packs:  # tested here, since even a call is felt at this speed
            observation = self.options.packed(observation, info["action_mask"])
        return observation, reward, winner != NOBODY, False, info

    def _started_mask(self) -> bytes:
        with self._batch.lock:
            if self._mask is None:
                raise ResetNeeded(RESET_NEEDED)
            return self._mask

    def action_masks(self) -> NDArray[np.bool_]:
        """True at each legal action, as sb3-contrib expects."""
        return np.frombuffer(self._started_mask(), np.bool_).copy()

    def action_mask(self) -> NDArray[np.bool_]:
        """Another name for `action_masks`."""
        return self.action_masks()

    def set_opponent(self, opponent: Player | None, seat: int | str | None = None) -> None:
        """Play another `opponent` from the next reset on, or both seats with None.

        The `seat` stays unless one is given. A bad player raises an error, and nothing changes.
        """
        self._batch.set_opponent(opponent, seat)
        self.options = self._batch.options

    def get_state(self) -> EnvState:
        """A snapshot for `set_state`, the random state of seats and opponents included."""
        with self._batch.lock:
            self._started_mask()
            return self._batch.get_state(0)

    def set_state(self, state: EnvState) -> tuple[Any, Info]:
        """Go back to a snapshot, and return its observation and info."""
        with self._batch.lock:
            self._batch.set_states([state])
            self._seeded = True
            observation, _, _, _, info = self._advance(OBSERVE)
        return observation, info

    def render(self) -> Any:
        return self._renderer.render(self.game)

    def close(self) -> None:
        self._renderer.close()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_own_arrays(state))
