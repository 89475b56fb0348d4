"""The rating of one member of a group. A run's is played once, and then kept in its folder."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from nocross.agents.make_agent import make_agent
from nocross.agents.players import Player
from nocross.arena.benchmark import benchmark
from nocross.arena.rungs import VERSION
from nocross.encoding.own_functions import GameFunction
from nocross.game.rules import Rules
from nocross.inference.card import digest
from nocross.support.errors import NocrossError
from nocross.support.files import read_text, write_text
from nocross.support.formats import Format

FORMAT = Format("nocross-rating", 1)

_FILE = "rating.json"


@dataclass(frozen=True)
class Member:
    """A run or a player, before it is rated. What is unknown of it is None."""

    name: str
    player: Player
    seed: int  # a run's own, and otherwise the player's place in its group
    folder: Path | None = None  # of a run
    steps: int | None = None
    cpu_seconds: float | None = None
    kept_parent: bool | None = None  # of a fine-tune: whether no gate promoted its weights
    features: GameFunction | None = None  # which its model needs


@dataclass(frozen=True)
class RatedRun:
    """A run or a player with its rating. `steps` and `cpu_seconds` are of all a run's stages."""

    folder: Path | None
    seed: int
    rating: float
    interval: tuple[float, float]
    steps: int | None
    cpu_seconds: float | None
    name: str = ""
    kept_parent: bool | None = None


@dataclass(frozen=True)
class Job:
    """Each seed meets openings of its own. The luck of shared ones would be in no interval."""

    member: Member
    rules: Rules
    effort: float

    @property
    def can_be_sent(self) -> bool:
        """A worker makes its own agent from a spec. Any other player stays in this process."""
        return isinstance(self.member.player, str | os.PathLike)

    def kept(self) -> RatedRun | None:
        """The stored rating, if it is of this very model, benchmark, effort and seed."""
        if self.member.folder is None:
            return None
        with suppress(KeyError, TypeError, ValueError, RecursionError):
            stored = json.loads(read_text(self.member.folder / _FILE, 2**20))
            if all(stored[key] == value for key, value in self._header().items()):
                return self._rated(*map(float, stored["rating"]))
        return None

    def play(self) -> RatedRun:
        member = self.member
        player = member.player
        if member.features is not None:
            player = make_agent(cast(Path, player), member.seed, features=member.features)
        result = benchmark(player, effort=self.effort, seed=member.seed, rules=self.rules)
        rating = result.rating, *result.interval
        if member.folder is not None:
            # As text, since JSON has no infinity.
            content = self._header() | {"rating": [str(number) for number in rating]}
            with suppress(NocrossError):  # another's folder may be read-only
                write_text(member.folder / _FILE, json.dumps(content))
        return self._rated(*rating)

    def _header(self) -> dict[str, object]:
        played = {"benchmark": VERSION, "effort": self.effort, "seed": self.member.seed}
        return FORMAT.header | played | {"sha256": digest(cast(Path, self.member.player))}

    def _rated(self, rating: float, low: float, high: float) -> RatedRun:
        member = self.member
        return RatedRun(
            name=member.name,
            folder=member.folder,
            seed=member.seed,
            rating=rating,
            interval=(low, high),
            steps=member.steps,
            cpu_seconds=member.cpu_seconds,
            kept_parent=member.kept_parent,
        )
