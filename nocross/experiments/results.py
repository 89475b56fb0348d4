"""What `compare` returns."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from nocross.arena.match import Z_95
from nocross.experiments.rated_runs import RatedRun
from nocross.experiments.statistics import (
    ERROR_RATE,
    MOST_SEEDS,
    Sample,
    difference_margin,
    mean_margin,
    sample_of,
    seeds_needed,
)


@dataclass(frozen=True)
class Group:
    """The finished `runs` of a group, and the `settings` in which the groups differ."""

    name: str
    runs: list[RatedRun]
    settings: dict[str, Any]

    @property
    def sample(self) -> Sample:
        # A clean sweep leaves one end open, and the other then shows how sure the rating is.
        margins = (min(abs(end - run.rating) for end in run.interval) for run in self.runs)
        noise = fmean((max(margin, 1) / Z_95) ** 2 for margin in margins)
        return sample_of([run.rating for run in self.runs], noise)

    @property
    def rating(self) -> float:
        """The mean over its seeds."""
        return self.sample.mean

    @property
    def interval(self) -> tuple[float, float]:
        """95%, over seeds, and so infinite for one run."""
        margin = mean_margin(self.sample)
        return self.rating - margin, self.rating + margin


@dataclass(frozen=True)
class Difference:
    """A group's rating less the first group's."""

    name: str
    against: str
    difference: float
    interval: tuple[float, float]
    is_real: bool
    seeds_needed: int | None  # on each side, where more of them could settle it
    verdict: str


@dataclass(frozen=True, repr=False)
class Comparison:
    """`difference`, `interval` and `is_real` are of the last group against the first."""

    groups: list[Group]
    scale: str = ""  # the benchmark's version, and any other rules than the default
    notes: tuple[str, ...] = ()  # what was left out, or rated again

    @property
    def differences(self) -> list[Difference]:
        """Each later group against the first. Their intervals hold all at once, 95% of the time."""
        first, *others = self.groups
        return [_difference(first, other, ERROR_RATE / len(others)) for other in others]

    @property
    def difference(self) -> float:
        return self._last.difference

    @property
    def interval(self) -> tuple[float, float]:
        return self._last.interval

    @property
    def is_real(self) -> bool:
        """False means that these seeds cannot tell, and not that the groups are equal."""
        return self._last.is_real

    @property
    def _last(self) -> Difference:
        return (self.differences or [_difference(self.groups[0], self.groups[0], ERROR_RATE)])[-1]

    def summary(self) -> dict[str, Any]:
        """What `nocross compare --json` prints."""
        groups = [asdict(g) | {"rating": g.rating, "interval": g.interval} for g in self.groups]
        summary = {"scale": self.scale, "notes": self.notes, "groups": groups}
        return dict(_as_json(summary | {"differences": list(map(asdict, self.differences))}))

    def table(self) -> list[dict[str, Any]]:
        """A row for each run, as `--csv` writes it."""
        return [
            _as_json(
                {"group": group.name, "seed": run.seed}
                | dict(zip(_COLUMNS, figures, strict=True))
                | {"scale": self.scale, "steps_trained": run.steps, "cpu_seconds": run.cpu_seconds}
                | group.settings
            )
            for group in self.groups
            for run in group.runs
            for figures in [(run.rating, *run.interval, group.rating, *group.interval)]
        ]

    def __repr__(self) -> str:
        ratings = ", ".join(f"{group.name} rates {group.rating:z.0f}" for group in self.groups)
        verdicts = [difference.verdict for difference in self.differences]
        return " ".join([f"<Comparison on {self.scale}: {ratings}.", *verdicts, *self.notes]) + ">"


_COLUMNS = ("rating", "low", "high", "group_rating", "group_low", "group_high")


def _difference(first: Group, other: Group, error_rate: float) -> Difference:
    a, b = first.sample, other.sample
    gap, margin, fewest = b.mean - a.mean, difference_margin(a, b, error_rate), min(a.size, b.size)
    is_real, needed = abs(gap) > margin, None
    if is_real:
        verdict = f"The difference is real: {other.name} is {'stronger' if gap > 0 else 'weaker'}."
    elif fewest < 2:
        verdict = "One seed cannot tell, since seeds differ: train each side with --seeds 5."
    elif needed := seeds_needed(a, b, error_rate):
        verdict = f"These seeds cannot tell. A difference of this size needs about {needed} a side"
        verdict += f", which is {needed - fewest} more."
    else:
        verdict = f"These seeds cannot tell. A difference so small needs over {MOST_SEEDS} a side."
    interval = gap - margin, gap + margin
    return Difference(other.name, first.name, gap, interval, is_real, needed, verdict)


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return str(value) if isinstance(value, Path) else value
