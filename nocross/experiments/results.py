"""What `compare` returns."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from nocross.arena.games import Z_95
from nocross.experiments.rated_runs import RatedRun
from nocross.experiments.statistics import (
    ERROR_RATE,
    MOST_SEEDS,
    Sample,
    difference_margin,
    margin_from_fixed,
    mean_margin,
    sample_of,
    seeds_needed,
)
from nocross.support.tables import Table, html_report


@dataclass(frozen=True)
class Group:
    """The finished `runs` or the players of a group, and the `settings` in which groups differ."""

    name: str
    runs: list[RatedRun]
    settings: dict[str, Any]
    folder: Path | None = None  # of its runs
    is_parent: bool = False  # whether it is the one model that another group's runs fine-tuned

    @property
    def are_runs(self) -> bool:
        """Of other players, neither the settings nor the cost is known."""
        return self.runs[0].folder is not None

    @property
    def noise(self) -> float:
        """The variance that the luck of its games gives to one rating."""
        # A clean sweep leaves one end open, and the other then shows how sure the rating is.
        margins = (min(abs(end - run.rating) for end in run.interval) for run in self.runs)
        return fmean((max(margin, 1) / Z_95) ** 2 for margin in margins)

    @property
    def sample(self) -> Sample:
        return sample_of([run.rating for run in self.runs], self.noise)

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
        """A row for each run or player, as `--csv` writes it."""
        return [_as_json(self._row(group, run)) for group in self.groups for run in group.runs]

    def _row(self, group: Group, run: RatedRun) -> dict[str, Any]:
        figures = run.rating, *run.interval, group.rating, *group.interval
        return {
            "group": group.name,
            "seed": run.seed,
            **dict(zip(_COLUMNS, figures, strict=True)),
            "scale": self.scale,
            "steps_trained": run.steps,
            "cpu_seconds": run.cpu_seconds,
            "player": run.name,
            "kept_parent": run.kept_parent,
            **{name: group.settings.get(name) for name in self._setting_names},
        }

    @property
    def _setting_names(self) -> list[str]:
        return list(dict.fromkeys(name for group in self.groups for name in group.settings))

    def report(self) -> list[Table | str]:
        """The table and the sentences that `nocross compare` prints."""
        groups = self.groups
        parts: list[Table | str] = [self._overview()]
        if len(groups) > 1 and all(group.are_runs for group in groups) and not self._setting_names:
            parts.append("No setting differs, apart from any seeds.")
        for each in self.differences:
            gap = f"{each.difference:+z.0f} (95%: {_span(each.interval, '+')})"
            parts.append(f"\n{each.name} against {each.against}: {gap}\n{each.verdict}")
        return [*parts, *self.notes]

    def _overview(self) -> Table:
        groups = self.groups
        names = self._setting_names
        rows = [[name, *(_setting(group, name) for group in groups)] for name in names]
        rows.append(["seeds", *(str(len(group.runs)) for group in groups)])
        if any(run.kept_parent is not None for group in groups for run in group.runs):
            rows.append(["gate kept the parent", *map(_parents_kept, groups)])
        if any(group.are_runs for group in groups):
            steps = (_mean_cost(group, [run.steps for run in group.runs]) for group in groups)
            seconds = (
                _mean_cost(group, [run.cpu_seconds for run in group.runs]) for group in groups
            )
            rows.append(["steps a run", *steps])
            rows.append(["CPU seconds a run", *seconds])
        rows.append(["rating", *(f"{group.rating:z.0f}" for group in groups)])
        rows.append(["95% over seeds", *(_span(group.interval, "") for group in groups)])
        return Table([f"On {self.scale}", *(group.name for group in groups)], rows)

    def _repr_html_(self) -> str:
        parts: list[Table | str] = []
        for part in self.report():
            parts += part.strip().splitlines() if isinstance(part, str) else [part]
        return html_report(*parts)

    def __repr__(self) -> str:
        ratings = ", ".join(f"{group.name} rates {group.rating:z.0f}" for group in self.groups)
        verdicts = [difference.verdict for difference in self.differences]
        return " ".join([f"<Comparison on {self.scale}: {ratings}.", *verdicts, *self.notes]) + ">"


_COLUMNS = ("rating", "low", "high", "group_rating", "group_low", "group_high")


def _setting(group: Group, name: str) -> str:
    if not group.are_runs:
        return ""
    value = group.settings[name]
    if type(value) is int:
        return f"{value:,}"
    return "none" if value is None else str(value)


def _parents_kept(group: Group) -> str:
    kept = [run.kept_parent for run in group.runs if run.kept_parent is not None]
    return f"{sum(kept)} of {len(kept)}" if kept else ""


def _mean_cost(group: Group, costs: Sequence[float | None]) -> str:
    known = [cost for cost in costs if cost is not None]
    if len(known) == len(costs):
        return f"{fmean(known):,.0f}"
    return "unknown" if group.are_runs else ""


def _span(interval: tuple[float, float], sign: str) -> str:
    low, high = interval
    return f"{low:{sign}z.0f} to {high:{sign}z.0f}" if high < math.inf else "unknown"


def _difference(first: Group, other: Group, error_rate: float) -> Difference:
    a = first.sample
    b = other.sample
    gap = b.mean - a.mean
    margin = difference_margin(a, b, error_rate)
    fewest = min(a.size, b.size)
    is_against_parent = first.is_parent != other.is_parent and max(a.size, b.size) > 1
    if is_against_parent:  # the question is about that very model, and not about its seed
        parent, children = (first, b) if first.is_parent else (other, a)
        margin = margin_from_fixed(children, parent.noise, error_rate)
    is_real = abs(gap) > margin
    needed = None
    if is_real:
        verdict = f"The difference is real: {other.name} is {'stronger' if gap > 0 else 'weaker'}."
    elif is_against_parent:
        verdict = (
            "These seeds cannot tell. More of them, and a higher --effort, narrow the interval."
        )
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
