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
from nocross.encoding.observation import Observations
from nocross.encoding.rewards import term_weights
from nocross.encoding.steps import OFF_BOARD
from nocross.envs.nearest import move_to_nearest
from nocross.envs.opponent import Opponent, opponents_by_row
from nocross.envs.options import EnvOptions
from nocross.envs.own_reward import OwnReward
from nocross.envs.stepping import (
    ADOPT,
    EPISODE,
    EXTERNAL,
    NOBODY,
    RANDOM_SEAT,
    RESTART,
    SKIP,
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

ActionMasks = NDArray[np.int8]
Actions = NDArray[np.int64]
Seed = int | np.random.Generator | None

RESET_NEEDED = "call reset() first, and again after a step or a reset that was cut short"

# Below this many rows each, handing work to another thread costs more than it saves.
_FLAT_ROWS_PER_THREAD, _OTHER_ROWS_PER_THREAD = 256, 32


@dataclass(frozen=True)
class EnvState:
    """Everything that decides an episode's future. Opaque, and good for any number of restores."""

    setup: tuple[Any, ...]
    moves: tuple[int, ...]
    episode: bytes
    opponent: Agent | None


class Batch:
    """Adapters hold `lock` round each call of theirs: two kernels on one row corrupt memory.

    If stepping raises, rows may be left half way, and must be restarted or restored.
    """

    def __init__(
        self, options: EnvOptions, size: int, threads: int | None = None, observes: bool = True
    ) -> None:
        """Unless it `observes`, its observations are empty, and the caller reads `positions`."""
        self.options = options
        self.rules = options.rules
        self.size = size
        self.lock = RLock()
        self._layout = options.layout
        self._is_flat = observes and options.layout.name == "flat"
        self._encodes = observes and not self._is_flat
        rows_per_thread = _OTHER_ROWS_PER_THREAD if self._encodes else _FLAT_ROWS_PER_THREAD
        self.threads = threads or max(1, min(available_cores(), size // rows_per_thread))
        self.geo = geometry(self.rules.n)
        self.positions = new_positions(self.rules, size)
        self.episodes = np.zeros(size, EPISODE)
        self.episodes["wanted_seat"] = NOBODY
        # The depth of each row's lookahead opponent, which replies inside the compiled step.
        self._plies: NDArray[np.int64] | None = None
        # Redrawing the segment plane at every step would take a third of a `flat` step's time.
        self._segment_sums = np.zeros((size, self.rules.points), np.float64)
        self._segments = np.zeros((size, self.rules.points), np.float32)
        reward = options.reward, options.reward_weights
        self._weights = np.array(
            [term_weights(*reward, both_seats) for both_seats in (False, True)]
        )
        self._start_shares = float(options.random_starts), float(options.endgame_starts)
        self._has_starts = any(self._start_shares)
        self._shape = (size, *options.layout.shape(self.rules)) if observes else (size, 0)
        self._mask_shape = (size, options.actions)
        self._places = self._layout.places(self.rules) if options.on_illegal == "nearest" else None
        # The kernel knows only points. Where actions are steps, its masks go here.
        has_steps = self._layout.has_steps
        self._point_masks = np.zeros((size, self.rules.points), np.int8) if has_steps else None
        self.opponents: dict[int, Opponent] = {}  # by row, those that reply from Python
        self._next_opponents: dict[int, Opponent | None] = {}  # by row, for its next game
        if options.opponent is not None:
            for row, opponent in enumerate(opponents_by_row(options, size)):
                self._seat(row, opponent)
        self.own_reward: OwnReward | None = None
        if options.reward_fn is not None:
            self.own_reward = OwnReward(options.reward_fn, self.rules, size)

    def set_opponent(self, opponent: Any, seat: int | str | None) -> None:
        """For each row's next game. If a player is refused, nothing changes."""
        options = self.options.with_opponent(opponent, seat)
        opponents = opponents_by_row(options, self.size)
        with self.lock:
            self.options = options
            self._next_opponents = dict(enumerate(opponents))

    def _seat(self, row: int, opponent: Opponent | None) -> None:
        seat = RANDOM_SEAT if self.options.seat == "random" else self.options.seat or 0
        self.episodes["wanted_seat"][row] = NOBODY if opponent is None else seat
        if earlier := self.opponents.pop(row, None):
            earlier.by_row.pop(row, None)
        if opponent is not None and opponent.plies is not None and opponent.is_compiled:
            if self._plies is None:
                self._plies = np.full(self.size, EXTERNAL)
            self._plies[row] = opponent.plies
            return
        if self._plies is not None:
            self._plies[row] = EXTERNAL
        if opponent is not None:
            self.opponents[row] = opponent

    def _seat_next_opponents(self, actions: Actions) -> None:
        """In the rows whose games begin now. The row's random state seeds the newcomer."""
        for row in np.flatnonzero((actions == RESTART) | (actions == ADOPT)).tolist():
            if row in self._next_opponents:
                self._seat(row, self._next_opponents.pop(row))
                if row in self.opponents:
                    self.opponents[row].seed(row, np.random.default_rng(self.episodes["rng"][row]))

    @cached_property
    def episode_bytes(self) -> memoryview:
        return self.episodes.view(np.uint8).data

    def seed(self, row: int, seed: Seed) -> None:
        rng = np.random.default_rng(seed)
        self.episodes["rng"][row] = new_random_state(rng)
        if row in self.opponents:
            self.opponents[row].seed(row, rng)

    def game(self, row: int) -> Game:
        with self.lock:
            return game_at(self.rules, self.positions[row : row + 1])

    def why_illegal(self, row: int, action: int) -> str | None:
        point = self._layout.points(self.positions[row : row + 1], np.array([action], np.int64))[0]
        if point == OFF_BOARD:
            return f"step {action} is illegal: it leaves the board"
        return why_illegal(self.game(row), int(point))

    def place(self, row: int, game: Game) -> None:
        """Put a position in a row. An ADOPT command has to follow."""
        self.positions[row : row + 1].view(np.uint8)[:] = compiled(game)[1].view(np.uint8)

    def opening(self, moves: Iterable[SupportsIndex] | str) -> Game:
        """The position that `reset(options={"moves": ...})` asks for."""
        build = parse_moves if isinstance(moves, str) else Game.from_moves
        game = build(moves, self.rules)  # type: ignore[arg-type]
        if game.is_over:
            raise NocrossError("these moves end the game, so there is nothing left to play")
        return game

    def step(self, actions: Actions) -> tuple[Observations, ActionMasks]:
        """Apply an action or command to each row and let opponents reply. The arrays are fresh."""
        observations = np.empty(self._shape, np.float32)
        masks = np.empty(self._mask_shape, np.int8)
        self.step_into(actions, observations, masks)
        return observations, masks

    def step_into(self, actions: Actions, observations: Observations, masks: ActionMasks) -> None:
        if self._next_opponents:
            self._seat_next_opponents(actions)
        if self.own_reward is not None:
            self.own_reward.note_start(self.positions)
        if self._places is not None:
            actions = actions.copy()
            move_to_nearest(self.legal_masks(), self._places, actions)
        if self._has_starts and (due := actions == RESTART).any():
            set_up_starts(self.geo, self.positions, due, *self._start_shares, self.episodes["rng"])
            actions = np.where(due, ADOPT, actions)
        flat_out = observations if self._is_flat else None
        point_masks = masks
        if self._point_masks is not None:
            actions = self._layout.points(self.positions, actions)
            point_masks = self._point_masks
        self._run_kernel(actions, flat_out, point_masks)
        if self.opponents:
            self._let_opponents_reply(actions, flat_out, point_masks)
        if self.own_reward is not None:
            self.own_reward.pay(self.positions, self.episodes, actions)
        if point_masks is not masks:
            masks[:] = self.legal_masks()
        if not self._encodes:
            return
        rows = (actions != SKIP).nonzero()[0]
        if len(rows) < self.size:
            observations[rows] = self._layout.observe(self.rules, self.positions.take(rows))[0]
        elif self.threads > 1 and self.options.features is None:  # a user's code gets one thread
            run_in_slices(self._encode, self.size, self.threads, observations)
        else:
            self._layout.write(self.geo, self.positions, observations)

    def _encode(self, start: int, stop: int, out: Observations) -> None:
        self._layout.write(self.geo, self.positions[start:stop], out[start:stop])

    def _let_opponents_reply(
        self, actions: Actions, flat_out: Observations | None, masks: ActionMasks
    ) -> None:
        while waiting := self._rows_awaiting_opponent():
            replies = np.full(self.size, SKIP)
            for opponent in dict.fromkeys(self.opponents[row] for row in waiting):
                rows = [row for row in waiting if self.opponents[row] is opponent]
                replies[rows] = opponent.moves(
                    rows, self.positions, self.episodes["rng"], self.threads
                )
            self._run_kernel(replies, flat_out, masks)
        starting = (actions < 0) & (actions != SKIP)
        self.episodes["terms"][starting] = self.episodes["reward"][starting] = 0

    def legal_masks(self) -> NDArray[np.bool_]:
        words = self.episodes["legal"].astype("<i8").view(np.uint8)
        by_point = np.unpackbits(words, 1, self.rules.points, "little").view(np.bool_)
        return self._layout.by_action(self.rules, self.positions, by_point)

    def allows(self, actions: Actions) -> NDArray[np.bool_]:
        return self.legal_masks()[np.arange(self.size), actions]

    def _rows_awaiting_opponent(self) -> list[int]:
        episodes = self.episodes
        waiting = (episodes["winner"] == NOBODY) & (episodes["seat"] == 1 - episodes["to_move"])
        return [*map(int, np.flatnonzero(waiting))]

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
            self._weights,
            self._plies,
            actions,
            masks,
            flat_out,
        )

    def _step_on_threads(self, _: int, rows: int, *args: Any) -> None:
        run_in_slices(step_rows, rows, self.threads, *args)

    def get_state(self, row: int) -> EnvState:
        opponent = deepcopy(self.opponents[row].by_row.get(row)) if row in self.opponents else None
        moves = tuple(self.game(row).moves)
        return EnvState(self._setup(row), moves, self.episodes[row].tobytes(), opponent)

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
        vars(self).update(with_own_arrays(state), geo=geometry(state["rules"].n), lock=RLock())


def with_own_arrays(state: dict[str, Any]) -> dict[str, Any]:
    """Unpickled attributes. Protocol 5 may give arrays that are read-only, or the original's."""
    return {
        key: item.copy() if isinstance(item, np.ndarray) else item for key, item in state.items()
    }
