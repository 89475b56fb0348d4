"""A batch of episodes with their opponents: the state that each adapter wraps."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from threading import RLock
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from nocross.agents.baselines import LookaheadAgent
from nocross.agents.protocol import Agent, select_moves
from nocross.agents.spec import make_agent
from nocross.encoding.observation import Observations
from nocross.encoding.rewards import term_weights
from nocross.envs.options import EnvOptions
from nocross.envs.stepping import EPISODE, NOBODY, RANDOM_SEAT, SKIP, step_rows
from nocross.game.engine import new_positions
from nocross.game.game import Game, compiled, game_at, why_illegal
from nocross.game.geometry import geometry
from nocross.game.records import parse_moves
from nocross.game.sampling import new_random_state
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

    def __init__(self, options: EnvOptions, size: int, threads: int | None = None) -> None:
        self.options, self.rules, self.size = options, options.rules, size
        self.lock = RLock()
        self._layout, self._is_flat = options.layout, options.layout.name == "flat"
        useful_threads = size // (
            _FLAT_ROWS_PER_THREAD if self._is_flat else _OTHER_ROWS_PER_THREAD
        )
        self.threads = threads or max(1, min(available_cores(), useful_threads))
        self.geo = geometry(self.rules.n)
        self.positions = new_positions(self.rules, size)
        self.episodes = np.zeros(size, EPISODE)
        self.episodes["wanted_seat"] = NOBODY
        # The depth of each row's lookahead opponent, which replies inside the compiled step.
        self.opponent_plies: NDArray[np.int64] | None = None
        # Redrawing the segment plane at every step would take a third of a `flat` step's time.
        self._segment_sums = np.zeros((size, self.rules.points), np.float64)
        self._segments = np.zeros((size, self.rules.points), np.float32)
        self._weights = term_weights(options.reward, options.reward_weights)
        self._shape = (size, *options.layout.shape(self.rules))
        self._mask_shape = (size, self.rules.points)
        self._shared_opponent: Agent | None = None
        self._row_opponents: dict[int, Agent] = {}
        self._spec: str | PathLike[str] | None = None
        if options.opponent is not None:
            self._seat_opponent(options.opponent, options.seat or 0)

    def _seat_opponent(self, opponent: str | PathLike[str] | Agent, seat: int | str) -> None:
        self.episodes["wanted_seat"] = RANDOM_SEAT if seat == "random" else seat
        if isinstance(opponent, Agent):
            self._shared_opponent = opponent
            return
        agent = make_agent(opponent, seed=0)
        if isinstance(agent, LookaheadAgent):
            self.opponent_plies = np.full(self.size, agent.plies)
            return
        if hasattr(agent, "evaluator"):
            agent.select_move(Game(self.rules))  # a model for another board fails now, not later
        if hasattr(agent, "select_moves"):
            self._shared_opponent = agent
        else:
            self._spec = opponent

    @cached_property
    def episode_bytes(self) -> memoryview:
        return self.episodes.view(np.uint8).data

    def seed(self, row: int, seed: Seed) -> None:
        rng = np.random.default_rng(seed)
        self.episodes["rng"][row] = new_random_state(rng)
        if self._spec is not None:
            self._row_opponents[row] = make_agent(self._spec, int(rng.integers(2**63)))

    def game(self, row: int) -> Game:
        with self.lock:
            return game_at(self.rules, self.positions[row : row + 1])

    def why_illegal(self, row: int, action: int) -> str | None:
        return why_illegal(self.game(row), action)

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
        flat_out = observations if self._is_flat else None
        self._run_kernel(actions, flat_out, masks)
        if self._shared_opponent is not None or self._spec is not None:
            self._let_opponents_reply(actions, flat_out, masks)
        if flat_out is None:
            self._observe((actions != SKIP).nonzero()[0], observations)

    def _observe(self, rows: NDArray[np.int64], observations: Observations) -> None:
        if len(rows) == self.size and self.threads > 1:
            run_in_slices(self._encode, self.size, self.threads, rows, observations)
        elif len(rows) == self.size:
            self._layout.write(self.geo, self.positions, rows, observations)
        elif len(rows):
            some = np.empty((len(rows), *self._shape[1:]), np.float32)
            self._encode(0, len(rows), rows, some)
            observations[rows] = some

    def _encode(self, start: int, stop: int, rows: NDArray[np.int64], out: Observations) -> None:
        if start < stop:
            self._layout.write(self.geo, self.positions, rows[start:stop], out[start:stop])

    def _let_opponents_reply(
        self, actions: Actions, flat_out: Observations | None, masks: ActionMasks
    ) -> None:
        while len(rows := self.rows_awaiting_opponent()):
            replies = np.full(self.size, SKIP)
            replies[rows] = self._opponent_moves(rows.tolist())
            self._run_kernel(replies, flat_out, masks)
        starting = (actions < 0) & (actions != SKIP)
        self.episodes["terms"][starting] = self.episodes["reward"][starting] = 0

    def legal_masks(self) -> NDArray[np.bool_]:
        words = self.episodes["legal"].astype("<i8").view(np.uint8)
        return np.unpackbits(words, 1, self.rules.points, "little").view(np.bool_)

    def allows(self, actions: Actions) -> NDArray[np.bool_]:
        return self.legal_masks()[np.arange(self.size), actions]

    def rows_awaiting_opponent(self) -> NDArray[np.intp]:
        episodes = self.episodes
        waiting = (episodes["winner"] == NOBODY) & (episodes["seat"] == 1 - episodes["to_move"])
        return np.flatnonzero(waiting)

    def _opponent_moves(self, rows: list[int]) -> list[int]:
        games = [self.game(row) for row in rows]
        if self._shared_opponent is not None:
            moves = select_moves(self._shared_opponent, games)
        else:
            agents = [self._row_opponents[row] for row in rows]
            moves = [agent.select_move(game) for agent, game in zip(agents, games, strict=True)]
        for row, move in zip(rows, moves, strict=True):
            try:
                self.game(row).push(move)
            except (NocrossError, TypeError) as error:
                raise NocrossError(f"the opponent chose a bad move: {error}") from None
        return moves

    def _run_kernel(
        self, actions: Actions, flat_out: Observations | None, masks: ActionMasks
    ) -> None:
        args = (
            self.geo,
            self.positions,
            self.episodes,
            self._segment_sums,
            self._segments,
            self._weights,
            self.opponent_plies,
            actions,
            masks,
            flat_out,
        )
        if self.threads == 1:
            step_rows(0, self.size, *args)
        else:
            run_in_slices(step_rows, self.size, self.threads, *args)

    def get_state(self, row: int) -> EnvState:
        opponent = deepcopy(self._row_opponents.get(row))
        moves = tuple(self.game(row).moves)
        return EnvState(self._setup(), moves, self.episodes[row].tobytes(), opponent)

    def set_states(self, states: Sequence[EnvState]) -> None:
        """Restore every row, or none. An OBSERVE command has to follow."""
        for state in states:
            if not isinstance(state, EnvState):
                raise TypeError(f"a state comes from get_state(); this is {state!r}")
            if state.setup != self._setup():
                raise NocrossError("this state comes from an env with other rules or opponent")
        for row, state in enumerate(states):
            self.place(row, Game.from_moves(state.moves, self.rules))
            self.episodes[row] = np.frombuffer(state.episode, EPISODE)[0]
            if state.opponent is not None:
                self._row_opponents[row] = deepcopy(state.opponent)

    def _setup(self) -> tuple[Any, ...]:
        return self.rules, int(self.episodes["wanted_seat"][0]), self._spec

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("geo", "lock", "episode_bytes")
        return {key: value for key, value in vars(self).items() if key not in rebuilt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_own_arrays(state), geo=geometry(state["rules"].n), lock=RLock())
        self._row_opponents = deepcopy(self._row_opponents)


def with_own_arrays(state: dict[str, Any]) -> dict[str, Any]:
    """Unpickled attributes. Protocol 5 may give arrays that are read-only, or the original's."""
    return {
        key: item.copy() if isinstance(item, np.ndarray) else item for key, item in state.items()
    }
