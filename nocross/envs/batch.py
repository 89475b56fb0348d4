"""A batch of episodes with their opponents: the state that each adapter wraps."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from threading import RLock
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from nocross.agents.protocol import Agent
from nocross.encoding.observation import Masks, Observations
from nocross.encoding.rewards import TERMS, term_weights
from nocross.encoding.steps import OFF_BOARD
from nocross.envs.opponent import Opponent, opponents_by_row
from nocross.envs.options import EnvOptions
from nocross.envs.own_reward import OwnReward
from nocross.envs.stepping import (
    ADOPT,
    BOTH_SEATS,
    EPISODE,
    EXTERNAL,
    NOBODY,
    RANDOM_SEAT,
    RESTART,
    SKIP,
    WITH_OPPONENT,
    move_to_nearest,
    step_rows,
)
from nocross.game.engine import new_positions
from nocross.game.game import Game, compiled, game_at, why_illegal
from nocross.game.geometry import geometry
from nocross.game.records import parse_moves
from nocross.game.sampling import new_random_state
from nocross.game.starts import set_up_starts
from nocross.support.errors import NocrossError
from nocross.support.threads import available_cores, run_in_slices

ActionMasks = NDArray[np.int8]  # as Gymnasium wants them
Actions = NDArray[np.int64]  # an action or a command for each row
Seed = int | np.random.Generator | None

RESET_NEEDED = "call reset() first, and again after a step or a reset that was cut short"
UNKNOWN_SEED = -1  # Gymnasium's `np_random_seed` where no one seed replays the games

# Below this many rows each, handing work to another thread costs more than it saves.
_FLAT_ROWS_PER_THREAD = 256
_OTHER_ROWS_PER_THREAD = 32

# NumPy makes a small array faster from a dtype than from a type such as np.float32.
_OBSERVATION_TYPE = np.dtype(np.float32)
_MASK_TYPE = np.dtype(np.int8)


@dataclass(frozen=True)
class EnvState:
    """Everything that decides an episode's future. It is opaque, and can be restored many times.

    Attributes:
        setup: The rules, the seat and the opponent's spec, which an env must share to take it.
        moves: The game so far.
        episode: The bytes of the row's Episode.
        opponent: A copy of the row's own agent, if its opponent has a random state.
    """

    setup: tuple[Any, ...]
    moves: tuple[int, ...]
    episode: bytes
    opponent: Agent | None


class Batch:
    """Some episodes that step together, a row each.

    Adapters hold `lock` round each call of theirs, since two kernels on one row corrupt memory.
    If stepping raises, rows may be left half way, and must be restarted or restored.

    Args:
        options: The keywords of the env.
        size: The number of rows.
        threads: How many threads share the rows. By default, as many as they can keep busy.
        observes: If False, the observations are empty, and the caller reads `positions` instead.

    Attributes:
        positions: Each row's Position.
        episodes: Each row's Episode.
        opponents: By row, the opponents that reply from Python, and not inside the compiled step.
        own_reward: The user's term of the reward, if there is a `reward_fn`.
    """

    def __init__(
        self, options: EnvOptions, size: int, threads: int | None = None, observes: bool = True
    ) -> None:
        self.options = options
        self.rules = options.rules
        self.size = size
        self.lock = RLock()
        self.geo = geometry(self.rules.n)
        self.positions = new_positions(self.rules, size)
        self.episodes = np.zeros(size, EPISODE)
        self.episodes["wanted_seat"] = NOBODY
        self._start_shares = float(options.random_starts), float(options.endgame_starts)
        self._has_starts = any(self._start_shares)
        self._set_up_encoding(observes)
        rows_per_thread = _OTHER_ROWS_PER_THREAD if self._encodes_apart else _FLAT_ROWS_PER_THREAD
        self.threads = threads or max(1, min(available_cores(), size // rows_per_thread))
        self._set_up_rewards()
        self._set_up_opponents()

    def _set_up_encoding(self, observes: bool) -> None:
        encoding = self.options.layout
        self._encoding = encoding
        # The compiled step writes `flat` itself. Any other encoding is written after it.
        self._writes_flat = observes and encoding.name == "flat"
        self._encodes_apart = observes and not self._writes_flat
        self._shape = (self.size, *encoding.shape(self.rules)) if observes else (self.size, 0)
        self._mask_shape = (self.size, self.options.actions)
        by_point = (self.size, self.rules.points)
        # Redrawing the segment plane at every step would take a third of a `flat` step's time.
        self._segment_sums = np.zeros(by_point, np.float64)
        self._segments = np.zeros(by_point, np.float32)
        # The kernel knows only points. Where actions are steps, its masks go here.
        self._point_masks = np.zeros(by_point, np.int8) if encoding.has_steps else None
        plays_nearest = self.options.on_illegal == "nearest"
        self._places = encoding.places(self.rules) if plays_nearest else None

    def _set_up_rewards(self) -> None:
        reward = self.options.reward
        overrides = self.options.reward_weights
        self._weight_table = np.empty((2, len(TERMS)))
        self._weight_table[WITH_OPPONENT] = term_weights(reward, overrides, both_seats=False)
        self._weight_table[BOTH_SEATS] = term_weights(reward, overrides, both_seats=True)
        self.own_reward: OwnReward | None = None
        if self.options.reward_fn is not None:
            self.own_reward = OwnReward(self.options.reward_fn, self.rules, self.size)

    def _set_up_opponents(self) -> None:
        # The depth of each row's lookahead opponent, which replies inside the compiled step. It
        # stays None until a row has one, so that the lookahead is compiled only where it is used.
        self._plies: NDArray[np.int64] | None = None
        self.opponents: dict[int, Opponent] = {}
        self._next_opponents: dict[int, Opponent | None] = {}  # by row, for its next game
        if self.options.opponent is not None:
            for row, opponent in enumerate(opponents_by_row(self.options, self.size)):
                self._seat(row, opponent)

    def set_opponent(self, opponent: Any, seat: int | str | None) -> None:
        """Choose the opponent of each row's next game. If a player is refused, nothing changes."""
        options = self.options.with_opponent(opponent, seat)
        opponents = opponents_by_row(options, self.size)
        with self.lock:
            self.options = options
            self._next_opponents = dict(enumerate(opponents))

    def _seat(self, row: int, opponent: Opponent | None) -> None:
        """Replace a row's opponent at once."""
        if earlier := self.opponents.pop(row, None):
            earlier.by_row.pop(row, None)
        if self._plies is not None:
            self._plies[row] = EXTERNAL
        if opponent is None:
            self.episodes["wanted_seat"][row] = NOBODY
            return
        seat = self.options.seat or 0
        self.episodes["wanted_seat"][row] = RANDOM_SEAT if seat == "random" else seat
        if opponent.plies is not None and opponent.is_compiled:
            if self._plies is None:
                self._plies = np.full(self.size, EXTERNAL)
            self._plies[row] = opponent.plies
        else:
            self.opponents[row] = opponent

    def _seat_next_opponents(self, actions: Actions) -> None:
        """Change the opponents of the games that begin now. Each is seeded from its row."""
        begins_game = (actions == RESTART) | (actions == ADOPT)
        for row in np.flatnonzero(begins_game).tolist():
            if row in self._next_opponents:
                self._seat(row, self._next_opponents.pop(row))
                if row in self.opponents:
                    self.opponents[row].seed(row, np.random.default_rng(self.episodes["rng"][row]))

    @cached_property
    def episode_bytes(self) -> memoryview:
        """A live view of `episodes`, which `struct` can read."""
        return self.episodes.view(np.uint8).data

    def seed(self, row: int, seed: Seed) -> None:
        """Give a row, and its opponent if that has a random state, a new one."""
        rng = np.random.default_rng(seed)
        self.episodes["rng"][row] = new_random_state(rng)
        if row in self.opponents:
            self.opponents[row].seed(row, rng)

    def game(self, row: int) -> Game:
        """Return a copy of a row's game."""
        with self.lock:
            return game_at(self.rules, self.positions[row : row + 1])

    def why_illegal(self, row: int, action: int) -> str | None:
        """Say what forbids an action in a row, or return None if it is legal."""
        position = self.positions[row : row + 1]
        (point,) = self._encoding.points(position, np.array([action], np.int64))
        if point == OFF_BOARD:
            return f"step {action} is illegal: it leaves the board"
        return why_illegal(self.game(row), int(point))

    def place(self, row: int, game: Game) -> None:
        """Put a position in a row. An ADOPT command has to follow."""
        _, position = compiled(game)
        self.positions[row : row + 1].view(np.uint8)[:] = position.view(np.uint8)

    def opening(self, moves: Iterable[SupportsIndex] | str) -> Game:
        """Return the position that `reset(options={"moves": ...})` asks for."""
        if isinstance(moves, str):
            game = parse_moves(moves, self.rules)
        else:
            game = Game.from_moves(moves, self.rules)
        if game.is_over:
            raise NocrossError("these moves end the game, so there is nothing left to play")
        return game

    def step(self, actions: Actions) -> tuple[Observations, ActionMasks]:
        """Apply an action or command to each row and let opponents reply. The arrays are fresh."""
        observations = np.empty(self._shape, _OBSERVATION_TYPE)
        masks = np.empty(self._mask_shape, _MASK_TYPE)
        self.step_into(actions, observations, masks)
        return observations, masks

    def step_into(self, actions: Actions, observations: Observations, masks: ActionMasks) -> None:
        """Do what `step` does, into the caller's arrays. Rows with SKIP keep what they hold."""
        # Each option is tested here and not in its method, since a single env feels every call.
        if self._next_opponents:
            self._seat_next_opponents(actions)
        if self.own_reward is not None:
            self.own_reward.note_start(self.positions)
        if self._places is not None:
            actions = actions.copy()
            move_to_nearest(self.legal_masks(), self._places, actions)
        if self._has_starts:
            actions = self._draw_starts(actions)

        point_masks = masks
        if self._point_masks is not None:
            actions = self._encoding.points(self.positions, actions)
            point_masks = self._point_masks
        flat_out = observations if self._writes_flat else None
        self._run_kernel(actions, flat_out, point_masks)
        if self.opponents:
            self._let_opponents_reply(actions, flat_out, point_masks)

        if self.own_reward is not None:
            self.own_reward.pay(self.positions, self.episodes, actions)
        if self._point_masks is not None:
            masks[:] = self.legal_masks()
        if self._encodes_apart:
            self._encode(actions, observations)

    def _draw_starts(self, actions: Actions) -> Actions:
        """Set up a start in each row with RESTART, and return the actions with ADOPT there."""
        restarts = actions == RESTART
        if not restarts.any():
            return actions
        set_up_starts(self.geo, self.positions, restarts, *self._start_shares, self.episodes["rng"])
        return np.where(restarts, ADOPT, actions)

    def _encode(self, actions: Actions, observations: Observations) -> None:
        """Write the observation of each row that was not skipped."""
        (rows,) = (actions != SKIP).nonzero()
        if len(rows) < self.size:
            encoded, _ = self._encoding.observe(self.rules, self.positions.take(rows))
            observations[rows] = encoded
        elif self.threads > 1 and self.options.features is None:  # a user's code gets one thread
            run_in_slices(self._encode_slice, self.size, self.threads, observations)
        else:
            self._encoding.write(self.geo, self.positions, observations)

    def _encode_slice(self, start: int, stop: int, out: Observations) -> None:
        self._encoding.write(self.geo, self.positions[start:stop], out[start:stop])

    def _let_opponents_reply(
        self, actions: Actions, flat_out: Observations | None, masks: ActionMasks
    ) -> None:
        """Ask the opponents in Python for their moves, and play them. Player 0 opens with two."""
        while waiting := self._rows_awaiting_opponent():
            replies = np.full(self.size, SKIP)
            distinct_opponents = dict.fromkeys(self.opponents[row] for row in waiting)
            for opponent in distinct_opponents:
                rows = [row for row in waiting if self.opponents[row] is opponent]
                replies[rows] = opponent.moves(
                    rows, self.positions, self.episodes["rng"], self.threads
                )
            self._run_kernel(replies, flat_out, masks)
        # A reset pays nothing, even where the opponent opens the game.
        had_command = (actions < 0) & (actions != SKIP)
        self.episodes["terms"][had_command] = 0
        self.episodes["reward"][had_command] = 0

    def _rows_awaiting_opponent(self) -> list[int]:
        is_running = self.episodes["winner"] == NOBODY
        is_opponents_turn = self.episodes["seat"] == 1 - self.episodes["to_move"]
        rows: list[int] = np.flatnonzero(is_running & is_opponents_turn).tolist()
        return rows

    def legal_masks(self) -> Masks:
        """Return `[rows, actions]`, which is true at each legal action."""
        packed = self.episodes["legal"].astype("<i8").view(np.uint8)
        by_point = np.unpackbits(packed, axis=1, count=self.rules.points, bitorder="little")
        return self._encoding.by_action(self.rules, self.positions, by_point.view(np.bool_))

    def allows(self, actions: Actions) -> NDArray[np.bool_]:
        """Tell for each row whether its action is legal."""
        return self.legal_masks()[np.arange(self.size), actions]

    def _run_kernel(
        self, actions: Actions, flat_out: Observations | None, masks: ActionMasks
    ) -> None:
        # Plain arguments: a single env would feel the cost of a tuple in between.
        run = step_rows if self.threads == 1 else self._step_on_threads
        run(
            0,
            self.size,
            self.geo,
            self.positions,
            self.episodes,
            self._segment_sums,
            self._segments,
            self._weight_table,
            self._plies,
            actions,
            masks,
            flat_out,
        )

    def _step_on_threads(self, _start: int, stop: int, *args: Any) -> None:
        """Stand in for `step_rows` from row 0, with a slice of the rows on each thread."""
        run_in_slices(step_rows, stop, self.threads, *args)

    def get_state(self, row: int) -> EnvState:
        """Return a snapshot of a row."""
        agent = self.opponents[row].by_row.get(row) if row in self.opponents else None
        return EnvState(
            setup=self._setup(row),
            moves=tuple(self.game(row).moves),
            episode=self.episodes[row].tobytes(),
            opponent=deepcopy(agent),
        )

    def set_states(self, states: Sequence[EnvState]) -> None:
        """Restore every row, or none. An OBSERVE command has to follow."""
        for row, state in enumerate(states):
            if not isinstance(state, EnvState):
                raise TypeError(f"a state comes from get_state(); this is {state!r}")
            if state.setup != self._setup(row):
                raise NocrossError("this state comes from an env with other rules or opponent")
        for row, state in enumerate(states):
            self.place(row, Game.from_moves(state.moves, self.rules))
            self.episodes[row] = np.frombuffer(state.episode, EPISODE)[0]
            if state.opponent is not None:
                self.opponents[row].by_row[row] = deepcopy(state.opponent)

    def _setup(self, row: int) -> tuple[Any, ...]:
        spec = self.opponents[row].spec if row in self.opponents else None
        return self.rules, int(self.episodes["wanted_seat"][row]), spec

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("geo", "lock", "episode_bytes")
        return {key: value for key, value in vars(self).items() if key not in rebuilt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_own_arrays(state))
        self.geo = geometry(self.rules.n)
        self.lock = RLock()


def with_own_arrays(state: dict[str, Any]) -> dict[str, Any]:
    """Copy the arrays among unpickled attributes: protocol 5 may leave them read-only or shared."""
    return {
        key: item.copy() if isinstance(item, np.ndarray) else item for key, item in state.items()
    }
