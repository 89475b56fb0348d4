"""What `compare` returns: the rated groups, their differences, and the verdicts in words."""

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
from nocross.support.formats import WRITTEN_BY
from nocross.support.tables import Table, html_report


@dataclass(frozen=True)
class Group:
    """One group of a comparison, with the rating of each of its seeds."""

    name: str  # its path, or its first player's name
    runs: list[RatedRun]  # its finished runs, or its players
    settings: dict[str, Any]  # its values of the settings in which the groups differ
    folder: Path | None = None  # the folder that holds its runs
    is_parent: bool = False  # whether it is the one model that another group's runs fine-tuned

    @property
    def are_runs(self) -> bool:
        """Say whether its members are runs. Of other players, no setting or cost is known."""
        return self.runs[0].folder is not None

    @property
    def noise(self) -> float:
        """Return the variance that the luck of its games gives to one rating."""
        return fmean(_rating_variance(run) for run in self.runs)

    @property
    def sample(self) -> Sample:
        """Return the number, the mean and the variance of its ratings."""
        return sample_of([run.rating for run in self.runs], self.noise)

    @property
    def rating(self) -> float:
        """Return the mean rating over its seeds."""
        return self.sample.mean

    @property
    def interval(self) -> tuple[float, float]:
        """Return the mean's 95% interval over seeds, which is infinite for a single one."""
        margin = mean_margin(self.sample)
        return self.rating - margin, self.rating + margin


def _rating_variance(run: RatedRun) -> float:
    # A clean sweep leaves one end open, and the other then shows how sure the rating is.
    margin = min(abs(end - run.rating) for end in run.interval)
    margin = max(margin, 1)  # a rating is in whole points
    return (margin / Z_95) ** 2


@dataclass(frozen=True)
class Difference:
    """How one group's rating differs from the first group's."""

    name: str  # this group's name
    against: str  # the first group's name
    difference: float  # this group's rating less the first group's
    interval: tuple[float, float]  # the difference's 95% interval over seeds
    is_real: bool  # whether the interval leaves out 0
    seeds_needed: int | None  # on each side, where more of them could settle it
    verdict: str  # the conclusion in words


@dataclass(frozen=True, repr=False)
class Comparison:
    """The groups that `compare` rated, and how each differs from the first."""

    groups: list[Group]  # in the order in which they were given
    scale: str = ""  # the benchmark's version, and any other rules than the default
    notes: tuple[str, ...] = ()  # what was left out, or rated again

    @property
    def differences(self) -> list[Difference]:
        """Test each later group against the first. The intervals all hold 95% of the time."""
        first, *others = self.groups
        # Sharing the error rate among the tests is Bonferroni's correction.
        return [_difference(first, other, ERROR_RATE / len(others)) for other in others]

    @property
    def difference(self) -> float:
        """Return the last group's rating less the first group's."""
        return self._last_difference.difference

    @property
    def interval(self) -> tuple[float, float]:
        """Return the 95% interval of `difference`."""
        return self._last_difference.interval

    @property
    def is_real(self) -> bool:
        """Say whether `difference` is shown. False does not mean that the groups are equal."""
        return self._last_difference.is_real

    @property
    def _last_difference(self) -> Difference:
        if len(self.groups) == 1:
            (only,) = self.groups
            return _difference(only, only, ERROR_RATE)
        return self.differences[-1]

    def summary(self) -> dict[str, Any]:
        """Return what `nocross compare --json` prints."""
        groups = [
            {**asdict(group), "rating": group.rating, "interval": group.interval}
            for group in self.groups
        ]
        summary = {
            **WRITTEN_BY,
            "scale": self.scale,
            "notes": self.notes,
            "groups": groups,
            "differences": [asdict(difference) for difference in self.differences],
        }
        return dict(_for_json(summary))

    def table(self) -> list[dict[str, Any]]:
        """Return a row for each run or player, as `--csv` writes it."""
        return [_for_json(self._csv_row(group, run)) for group in self.groups for run in group.runs]

    def _csv_row(self, group: Group, run: RatedRun) -> dict[str, Any]:
        low, high = run.interval
        group_low, group_high = group.interval
        return {
            "group": group.name,
            "seed": run.seed,
            "rating": run.rating,
            "low": low,
            "high": high,
            "group_rating": group.rating,
            "group_low": group_low,
            "group_high": group_high,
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
        """Return the table and the sentences that `nocross compare` prints."""
        parts: list[Table | str] = [self._overview()]
        compares_runs = len(self.groups) > 1 and all(group.are_runs for group in self.groups)
        if compares_runs and not self._setting_names:
            parts.append("No setting differs, apart from any seeds.")
        for test in self.differences:
            gap = f"{test.difference:+z.0f} (95%: {_interval_text(test.interval, sign='+')})"
            parts.append(f"\n{test.name} against {test.against}: {gap}\n{test.verdict}")
        return [*parts, *self.notes]

    def _overview(self) -> Table:
        """Build the table, which has a column for each group."""
        groups = self.groups
        rows = []

        def add_row(title: str, cells: list[str]) -> None:
            rows.append([title, *cells])

        for name in self._setting_names:
            add_row(name, [_setting_text(group, name) for group in groups])
        add_row("seeds", [str(len(group.runs)) for group in groups])
        parents_kept = [_parents_kept_text(group) for group in groups]
        if any(parents_kept):
            add_row("gate kept the parent", parents_kept)
        if any(group.are_runs for group in groups):
            add_row("steps a run", [_mean_steps_text(group) for group in groups])
            add_row("CPU seconds a run", [_mean_seconds_text(group) for group in groups])
        add_row("rating", [f"{group.rating:z.0f}" for group in groups])
        add_row("95% over seeds", [_interval_text(group.interval) for group in groups])
        header = [f"On {self.scale}", *(group.name for group in groups)]
        return Table(header, rows)

    def _repr_html_(self) -> str:
        parts: list[Table | str] = []
        for part in self.report():
            if isinstance(part, str):
                parts += part.strip().splitlines()  # each line becomes a paragraph
            else:
                parts.append(part)
        return html_report(*parts)

    def __repr__(self) -> str:
        ratings = ", ".join(f"{group.name} rates {group.rating:z.0f}" for group in self.groups)
        verdicts = [difference.verdict for difference in self.differences]
        sentences = " ".join([f"{ratings}.", *verdicts, *self.notes])
        return f"<Comparison on {self.scale}: {sentences}>"


def _difference(first: Group, other: Group, error_rate: float) -> Difference:
    """Test one group against the first, and put the conclusion in words."""
    baseline = first.sample
    trial = other.sample
    gap = trial.mean - baseline.mean
    fewest_seeds = min(baseline.size, trial.size)
    most_seeds = max(baseline.size, trial.size)

    # Against a parent, the question is about that very model, and not about its seed.
    is_against_parent = first.is_parent != other.is_parent and most_seeds > 1
    if not is_against_parent:
        margin = difference_margin(baseline, trial, error_rate)
    elif first.is_parent:
        margin = margin_from_fixed(trial, first.noise, error_rate)
    else:
        margin = margin_from_fixed(baseline, other.noise, error_rate)

    is_real = abs(gap) > margin
    needed = None
    if is_real:
        verdict = f"The difference is real: {other.name} is {'stronger' if gap > 0 else 'weaker'}."
    elif is_against_parent:
        verdict = (
            "These seeds cannot tell. More of them, and a higher --effort, narrow the interval."
        )
    elif fewest_seeds < 2:
        verdict = "One seed cannot tell, since seeds differ: train each side with --seeds 5."
    elif needed := seeds_needed(baseline, trial, error_rate):
        verdict = (
            f"These seeds cannot tell. A difference of this size needs about {needed} a side, "
            f"which is {needed - fewest_seeds} more."
        )
    else:
        verdict = f"These seeds cannot tell. A difference so small needs over {MOST_SEEDS} a side."
    return Difference(
        name=other.name,
        against=first.name,
        difference=gap,
        interval=(gap - margin, gap + margin),
        is_real=is_real,
        seeds_needed=needed,
        verdict=verdict,
    )


def _setting_text(group: Group, name: str) -> str:
    if not group.are_runs:
        return ""
    value = group.settings[name]
    if type(value) is int:  # and not a bool
        return f"{value:,}"
    return "none" if value is None else str(value)


def _parents_kept_text(group: Group) -> str:
    """Write in how many of the group's fine-tunes the gate kept the parent, if it has any."""
    kept = [run.kept_parent for run in group.runs if run.kept_parent is not None]
    return f"{sum(kept)} of {len(kept)}" if kept else ""


def _mean_steps_text(group: Group) -> str:
    return _mean_cost_text(group, [run.steps for run in group.runs])


def _mean_seconds_text(group: Group) -> str:
    return _mean_cost_text(group, [run.cpu_seconds for run in group.runs])


def _mean_cost_text(group: Group, costs: Sequence[float | None]) -> str:
    known = [cost for cost in costs if cost is not None]
    if len(known) == len(costs):
        return f"{fmean(known):,.0f}"
    return "unknown" if group.are_runs else ""


def _interval_text(interval: tuple[float, float], sign: str = "") -> str:
    """Write an interval in whole points. A `sign` of "+" marks the positive ends too."""
    low, high = interval
    if high < math.inf:
        return f"{low:{sign}z.0f} to {high:{sign}z.0f}"
    return "unknown"


def _for_json(value: Any) -> Any:
    """Return a copy with lists for tuples, text for paths and None for infinite numbers."""
    if isinstance(value, dict):
        return {key: _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, Path):
        return str(value)
    return value
