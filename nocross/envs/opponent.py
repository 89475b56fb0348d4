"""The opponent in each row of a batch."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
from numpy.typing import NDArray

from nocross.agents.baselines import LookaheadAgent, TacticsAgent
from nocross.agents.make_agent import make_agent
from nocross.agents.module import ModuleAgent, is_torch_module
from nocross.agents.players import Player, as_agent, require_board
from nocross.agents.protocol import Agent, BatchedAgent, checked_move, select_moves
from nocross.agents.ugi.agent import UgiAgent
from nocross.envs.options import EnvOptions
from nocross.game.engine import Positions
from nocross.game.game import game_at
from nocross.game.geometry import geometry
from nocross.search.deep_lookahead import QUICK_PLIES, lookahead_choice
from nocross.search.tactical_move import tactical_moves
from nocross.support.errors import NocrossError

_NAME = "the opponent"


class Opponent:
    """One agent for all rows, unless it is a spec with a random state: then each row has its own.

    `random`, `lookahead:D` and `tactics` need no agent, since they draw on the episode's own.
    """

    def __init__(self, player: Player, options: EnvOptions) -> None:
        self._player = player
        self._options = options
        self._agent = self._new_agent(seed=0)
        require_board(options.rules, self._agent)
        self.plies: int | None = None
        self._is_tactics = False
        self.spec: str | PathLike[str] | None = None  # what each row's agent is made from
        self.by_row: dict[int, Agent] = {}
        if isinstance(player, str | PathLike):
            if isinstance(self._agent, LookaheadAgent):
                self.plies = self._agent.plies
            elif isinstance(self._agent, TacticsAgent):
                self._is_tactics = True
            elif not isinstance(self._agent, BatchedAgent | UgiAgent):  # not a process an episode
                self.spec = player

    def _new_agent(self, seed: int) -> Agent:
        """A model is given the env's features, and a torch module the env's encoding."""
        player = self._player
        options = self._options
        if isinstance(player, str | PathLike):
            return make_agent(player, seed, features=options.features)
        if is_torch_module(player) and not isinstance(player, Agent):
            return ModuleAgent(player, options.layout).agent_for(options.rules)
        return as_agent(player)

    @property
    def is_compiled(self) -> bool:
        """Whether it replies inside the step's kernel, which cannot hear Ctrl-C."""
        return self.plies is not None and self.plies <= QUICK_PLIES

    def seed(self, row: int, rng: np.random.Generator) -> None:
        if self.spec is not None:
            self.by_row[row] = self._new_agent(int(rng.integers(2**63)))

    def reseed(self, rng: np.random.Generator) -> None:
        """Give a spec's agents new random states, in the middle of their games."""
        for row in self.by_row:
            self.seed(row, rng)
        if isinstance(self._player, str | PathLike) and isinstance(self._agent, BatchedAgent):
            self._agent = self._new_agent(int(rng.integers(2**63)))

    def moves(
        self,
        rows: Sequence[int],
        positions: Positions,
        random_states: NDArray[np.uint64],
        threads: int,
    ) -> list[int]:
        """A legal move for the position in each of these rows of the batch."""
        rules = self._options.rules
        if self._is_tactics:
            geo = geometry(rules.n)
            chosen = tactical_moves(geo, positions, np.array(rows), random_states, threads)
            return [*map(int, chosen)]
        games = [game_at(rules, positions[row : row + 1]) for row in rows]
        pairs = zip(rows, games, strict=True)
        if self.plies is not None:
            return [lookahead_choice(game, self.plies, random_states[row]) for row, game in pairs]
        if self.spec is not None:
            return [checked_move(self.by_row[row], game, _NAME) for row, game in pairs]
        return select_moves(self._agent, games, _NAME)


def opponents_by_row(options: EnvOptions, size: int) -> list[Opponent | None]:
    """None where the caller plays both seats. Rows with the same player share its Opponent."""
    given = options.opponent
    players = given if isinstance(given, list) else [given] * size
    if len(players) != size:
        raise NocrossError(f"there are {len(players)} opponents for {size} envs")
    made: dict[object, Opponent | None] = {id(None): None}
    keys = [player if isinstance(player, str) else id(player) for player in players]
    for key, player in zip(keys, players, strict=True):
        if player is not None and key not in made:
            made[key] = Opponent(player, options)
    return [made[key] for key in keys]
