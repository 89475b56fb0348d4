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
from nocross.search.lookahead import QUICK_PLIES, lookahead_choice
from nocross.search.tactical_move import tactical_moves
from nocross.support.errors import NocrossError

_NAME = "the opponent"  # in messages
_SEED_LIMIT = 2**63


class Opponent:
    """One player, in all the rows of a batch where it is the opponent.

    The specs `random`, `lookahead:D` and `tactics` are played by compiled code, which draws on each
    episode's own random state. Another spec with a random state gets an agent for each row, so that
    a row's seed decides its games. Any other player is one agent that serves all the rows.

    Attributes:
        plies: The depth of a `lookahead:D` spec, which is 0 for `random`, and otherwise None.
        spec: The spec from which each row's agent is made, or None if rows have no agent.
        by_row: Those agents.
    """

    def __init__(self, player: Player, options: EnvOptions) -> None:
        self._player = player
        self._options = options
        self._agent = self._new_agent(seed=0)
        require_board(options.rules, self._agent)
        self.plies: int | None = None
        self._is_tactics = False
        self.spec: str | PathLike[str] | None = None
        self.by_row: dict[int, Agent] = {}
        if isinstance(player, str | PathLike):
            if isinstance(self._agent, LookaheadAgent):
                self.plies = self._agent.plies
            elif isinstance(self._agent, TacticsAgent):
                self._is_tactics = True
            elif not isinstance(self._agent, BatchedAgent | UgiAgent):
                # A network answers all rows at once, and an engine would take a process for each.
                self.spec = player

    def _new_agent(self, seed: int) -> Agent:
        """Make the agent. A model gets the env's features, and a torch module its encoding."""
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
        """Give a row a new agent with a seed from `rng`, if rows have agents of their own."""
        if self.spec is not None:
            self.by_row[row] = self._new_agent(int(rng.integers(_SEED_LIMIT)))

    def reseed(self, rng: np.random.Generator) -> None:
        """Give a spec's agents new random states, in the middle of their games."""
        for row in self.by_row:
            self.seed(row, rng)
        if isinstance(self._player, str | PathLike) and isinstance(self._agent, BatchedAgent):
            self._agent = self._new_agent(int(rng.integers(_SEED_LIMIT)))

    def moves(
        self,
        rows: Sequence[int],
        positions: Positions,
        random_states: NDArray[np.uint64],
        threads: int,
    ) -> list[int]:
        """Return a legal move for the position in each of these rows of the batch."""
        rules = self._options.rules
        if self._is_tactics:
            geo = geometry(rules.n)
            chosen = tactical_moves(geo, positions, np.array(rows), random_states, threads)
            return [int(move) for move in chosen]
        games = [game_at(rules, positions[row : row + 1]) for row in rows]
        pairs = zip(rows, games, strict=True)
        if self.plies is not None:
            return [lookahead_choice(game, self.plies, random_states[row]) for row, game in pairs]
        if self.spec is not None:
            return [checked_move(self.by_row[row], game, _NAME) for row, game in pairs]
        return select_moves(self._agent, games, _NAME)


def opponents_by_row(options: EnvOptions, size: int) -> list[Opponent | None]:
    """Return each row's Opponent, or None for both seats. Rows with one player share one."""
    given = options.opponent
    players = given if isinstance(given, list) else [given] * size
    if len(players) != size:
        raise NocrossError(f"there are {len(players)} opponents for {size} envs")
    made: dict[str | int, Opponent | None] = {}
    opponents = []
    for player in players:
        key = player if isinstance(player, str) else id(player)  # a player need not be hashable
        if key not in made:
            made[key] = None if player is None else Opponent(player, options)
        opponents.append(made[key])
    return opponents
