"""`nocross.compare`: whether one way of training beats another."""

from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from nocross.agents.model_files import POLICY, is_finished, runs_in
from nocross.arena.benchmark import require_effort, scale_name
from nocross.arena.rungs import VERSION
from nocross.experiments.rated_runs import Job, RatedRun
from nocross.experiments.results import Comparison, Group
from nocross.game.rules import Rules
from nocross.inference.card import read_card
from nocross.support.counts import require_workers
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.support.progress import Progress, handing_over, no_progress
from nocross.support.shell import command_line
from nocross.support.workers.launch import run_jobs


class _Found(NamedTuple):
    name: str
    settings: dict[str, Any]
    scale: str
    seeds: dict[Path, int]  # of its finished runs
    notes: list[str]


def compare(
    *groups: PathLike,
    effort: float = 1.0,
    workers: int | None = None,
    on_progress: Progress = no_progress,
) -> Comparison:
    """Rate each group or run on the benchmark, and test each against the first.

    Every finished run plays the benchmark with this `effort`, on the openings of its own seed, and
    keeps the rating in its folder. `workers` is normally one a core. Unfinished runs are left out
    and named in the result's `notes`. Groups under different rules are refused.
    """
    if not groups:
        raise NocrossError("compare needs groups or runs, the baseline first")
    require_effort(effort)
    require_workers(workers)
    found = [_read(Path(group)) for group in groups]
    if len({group.scale for group in found}) > 1:
        scales = "; ".join(f"{group.name} is on {group.scale}" for group in found)
        raise NocrossError(f"ratings under different rules do not compare: {scales}")
    jobs = [Job(run, seed, effort) for group in found for run, seed in group.seeds.items()]
    with handing_over(lambda: None):  # each finished rating is in its run's folder
        rated = _rated(list(dict.fromkeys(jobs)), workers, on_progress)
    shared = [key for key in found[0].settings if all(key in group.settings for group in found)]
    differing = [k for k in shared if any(g.settings[k] != found[0].settings[k] for g in found)]
    results = [
        Group(g.name, [rated[run] for run in g.seeds], {key: g.settings[key] for key in differing})
        for g in found
    ]
    return Comparison(results, found[0].scale, tuple(note for g in found for note in g.notes))


def _rated(jobs: list[Job], workers: int | None, on_progress: Progress) -> dict[Path, RatedRun]:
    rated = {job.folder: run for job in jobs if (run := job.kept())}
    due = [job for job in jobs if job.folder not in rated]
    on_progress("Rating runs", 0, len(due))
    with closing(run_jobs(Job.play, due, workers)) as played:  # type: ignore[type-var]
        for done, run in enumerate(played, 1):
            rated[run.folder] = run
            on_progress("Rating runs", done, len(due))
    return rated


def _read(folder: Path) -> _Found:
    every = {run: _settings(run) for run in runs_in(folder) or [folder]}
    seeds = {run: settings.pop("seed") for run, settings in every.items()}
    (first, settings), *others = every.items()
    for run, its in others:
        if odd := [key for key in settings | its if settings.get(key) != its.get(key)]:
            raise NocrossError(f"{run} and {first} are not one group: they differ in {odd[0]}")
    if len(set(seeds.values())) < len(seeds):
        raise NocrossError(f"{folder} has two runs of the same seed, which would count twice")
    finished = {run: seed for run, seed in seeds.items() if is_finished(run)}
    go_on, notes = command_line("train", "--resume", folder), []
    if not finished:
        raise NocrossError(f"{folder} is unfinished, and has no policy to rate. To go on: {go_on}")
    if left := ", ".join(run.name for run in seeds if run not in finished):
        notes.append(f"{folder} has unfinished runs, which are left out: {left}. To go on: {go_on}")
    cards = (read_card(run / POLICY).get("benchmark", {}) for run in finished)
    notes += [
        f"{folder} has cards of benchmark {version}, so it was rated anew on benchmark {VERSION}."
        for version in {card.get("version", VERSION) for card in cards} - {VERSION}
    ]
    rules = Rules(*(settings[name] for name in ("n", "m", "alpha", "Emax")))
    return _Found(str(folder), settings, scale_name(rules), finished, notes)


def _settings(run: Path) -> dict[str, Any]:
    """Flat, with names such as `reward_weights.kill` and `stage-1.steps`."""
    from nocross.train.run_folder import RunFolder

    content, stages, _ = RunFolder(run).stored_settings()
    settings = {"network": content.get("own_network"), "stages": len(stages), **stages[-1]}
    for number, stage in enumerate(stages[:-1], 1):
        settings |= {f"stage-{number}.{key}": stage[key] for key in stage if key != "seed"}
    if weights := settings.get("reward_weights"):
        del settings["reward_weights"]
        settings |= {f"reward_weights.{term}": weight for term, weight in weights.items()}
    return settings
