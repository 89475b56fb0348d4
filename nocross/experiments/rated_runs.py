"""A finished run's rating, which is played once and then kept in its folder."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nocross.agents.model_files import POLICY
from nocross.arena.benchmark import benchmark
from nocross.arena.rungs import VERSION
from nocross.inference.card import read_card
from nocross.support.errors import NocrossError
from nocross.support.files import read_text, write_text
from nocross.support.formats import Format

FORMAT = Format("nocross-rating", 1)


@dataclass(frozen=True)
class RatedRun:
    folder: Path
    seed: int
    rating: float
    interval: tuple[float, float]
    steps: int
    cpu_seconds: float | None


@dataclass(frozen=True)
class Job:
    """Each seed meets openings of its own. The luck of shared ones would be in no interval."""

    folder: Path
    seed: int
    effort: float

    def kept(self) -> RatedRun | None:
        """The stored rating, if it is of this very policy, benchmark, effort and seed."""
        with suppress(KeyError, TypeError, ValueError, RecursionError):
            stored = json.loads(read_text(self._file, 2**20))
            if all(stored[key] == value for key, value in self._header().items()):
                return self._rated(*map(float, stored["rating"]))
        return None

    def play(self) -> RatedRun:
        result = benchmark(self.folder / POLICY, effort=self.effort, seed=self.seed)
        rating = result.rating, *result.interval
        with suppress(NocrossError):  # another's folder may be read-only
            write_text(self._file, json.dumps(self._header() | {"rating": [*map(str, rating)]}))
        return self._rated(*rating)

    @property
    def _file(self) -> Path:
        return self.folder / "rating.json"

    def _header(self) -> dict[str, object]:
        played = {"benchmark": VERSION, "effort": self.effort, "seed": self.seed}
        return FORMAT.header | played | {"sha256": read_card(self.folder / POLICY)["sha256"]}

    def _rated(self, rating: float, low: float, high: float) -> RatedRun:
        card = read_card(self.folder / POLICY)
        cost = card.get("steps", 0), card.get("cpu_seconds")
        return RatedRun(self.folder, self.seed, rating, (low, high), *cost)
