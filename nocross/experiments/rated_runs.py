"""The rating of one member of a group. A run's is played once, and then stored in its folder."""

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
_MOST_BYTES = 2**20


@dataclass(frozen=True)
class Member:
    """A run or a player, before it is rated. What is unknown of it is None."""

    name: str
    player: Player  # for a run, the path of its model
    seed: int  # a run's own, and otherwise the player's place in its group
    folder: Path | None = None  # of a run
    steps: int | None = None
    cpu_seconds: float | None = None
    kept_parent: bool | None = None  # of a fine-tune: whether no gate promoted its weights
    features: GameFunction | None = None  # which its model needs


@dataclass(frozen=True)
class RatedRun:
    """A run or a player with its rating. What is unknown of it is None."""

    folder: Path | None  # the run's folder
    seed: int  # a run's own seed, and otherwise the player's place in its group
    rating: float  # on the benchmark
    interval: tuple[float, float]  # the rating's 95% interval, from the luck of its games alone
    steps: int | None  # that it trained for, in all its stages
    cpu_seconds: float | None  # that all its stages took
    name: str = ""  # the run's path, or the player's name
    kept_parent: bool | None = None  # of a fine-tune: whether no gate promoted its weights


@dataclass(frozen=True)
class RatingJob:
    """One member's benchmark, which a worker can play.

    Each seed meets openings of its own, since the luck of shared ones would be in no interval.
    """

    member: Member
    rules: Rules
    effort: float

    @property
    def can_be_sent(self) -> bool:
        """Say whether a worker can make the agent itself, from a spec or a path."""
        return isinstance(self.member.player, str | os.PathLike)

    def stored_rating(self) -> RatedRun | None:
        """Return the run's stored rating, if it is of this model, benchmark, effort and seed."""
        if self.member.folder is None:
            return None
        try:
            stored = json.loads(read_text(self.member.folder / _FILE, _MOST_BYTES))
            if any(stored[key] != value for key, value in self._conditions().items()):
                return None
            rating, low, high = map(float, stored["rating"])
        except (KeyError, TypeError, ValueError, RecursionError):  # it is missing or damaged
            return None
        return self._rated_run(rating, (low, high))

    def play(self) -> RatedRun:
        """Play the benchmark, and store a run's rating in its folder."""
        member = self.member
        player = member.player
        if member.features is not None:
            player = make_agent(cast(Path, player), member.seed, features=member.features)
        result = benchmark(player, effort=self.effort, seed=member.seed, rules=self.rules)
        rated = self._rated_run(result.rating, result.interval)
        if member.folder is not None:
            self._store(rated, member.folder)
        return rated

    def _store(self, rated: RatedRun, folder: Path) -> None:
        # The figures are stored as text, since JSON has no infinity.
        figures = [str(figure) for figure in (rated.rating, *rated.interval)]
        content = {**FORMAT.header, **self._conditions(), "rating": figures}
        with suppress(NocrossError):  # another's folder may be read-only
            write_text(folder / _FILE, json.dumps(content))

    def _conditions(self) -> dict[str, object]:
        """Return all that must be the same for a stored rating to be used again."""
        return {
            "format": FORMAT.name,
            "version": FORMAT.version,
            "benchmark": VERSION,
            "effort": self.effort,
            "seed": self.member.seed,
            "sha256": digest(cast(Path, self.member.player)),
        }

    def _rated_run(self, rating: float, interval: tuple[float, float]) -> RatedRun:
        member = self.member
        return RatedRun(
            name=member.name,
            folder=member.folder,
            seed=member.seed,
            rating=rating,
            interval=interval,
            steps=member.steps,
            cpu_seconds=member.cpu_seconds,
            kept_parent=member.kept_parent,
        )
