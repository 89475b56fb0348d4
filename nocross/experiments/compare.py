"""`nocross.compare`: whether one way of training beats another."""

from collections.abc import Sequence
from contextlib import closing
from itertools import chain
from typing import Any

from nocross.arena.benchmark import require_effort, scale_name
from nocross.encoding.own_functions import GameFunction, require_function
from nocross.experiments.rated_runs import Job, RatedRun
from nocross.experiments.results import Comparison, Group
from nocross.experiments.sides import Players, Side, read_side
from nocross.game.rules import Rules
from nocross.study.runs.traits import differing, is_known, shown
from nocross.support.counts import require_workers
from nocross.support.errors import NocrossError
from nocross.support.progress import OnProgress, handing_over, no_progress
from nocross.support.workers.launch import run_jobs


def compare(
    *groups: Players,
    effort: float = 1.0,
    workers: int | None = None,
    features: GameFunction | Sequence[GameFunction] | None = None,
    on_progress: OnProgress = no_progress,
) -> Comparison:
    """Rate each group on the benchmark, and test each against the first.

    A group is the folder of a run or of a group of runs, a folder of ONNX files from any library,
    a list of players or one player. Each run, file or player counts as one seed, and plays the
    benchmark with this `effort`, on openings of its own. A run keeps the rating in its folder, and
    a fine-tune is rated as it ended. `workers` is normally one a core.

    `features` is the function, or a list of the functions, that some of the models learnt with.

    Unfinished runs are left out, and named in the result's `notes`. A `NocrossError` refuses groups
    under different rules, and a group whose runs differ in more than their seeds.
    """
    if not groups:
        raise NocrossError("compare needs groups or runs, the baseline first")
    require_effort(effort)
    require_workers(workers)
    functions = _as_list(features)
    sides = [read_side(group, functions) for group in groups]
    rules = _shared_rules(sides)
    jobs = [[Job(member, rules, effort) for member in side.members] for side in sides]
    with handing_over(lambda: None):  # each finished rating of a run is in its folder
        rated = iter(_rated(list(chain(*jobs)), workers, on_progress))
    names = _telling_traits(sides)
    results = [
        Group(
            side.name,
            [next(rated) for _ in side.members],
            {name: shown(side.traits.get(name)) for name in names} if side.traits else {},
            side.folder,
            is_parent=any(side.sha256 == its.parent_sha256 for its in sides if its.parent_sha256),
        )
        for side in sides
    ]
    notes = tuple(note for side in sides for note in side.notes)
    return Comparison(results, scale_name(rules), notes)


def _as_list(features: Any) -> list[GameFunction]:
    if features is None:
        return []
    functions = list(features) if isinstance(features, list | tuple) else [features]
    for function in functions:
        require_function("features", function)
    return functions


def _shared_rules(sides: Sequence[Side]) -> Rules:
    """Players without a model play under the rules of the others."""
    known = [(side.name, side.rules) for side in sides if side.rules is not None]
    if len({rules for _, rules in known}) > 1:
        scales = "; ".join(f"{name} is on {scale_name(rules)}" for name, rules in known)
        raise NocrossError(f"ratings under different rules do not compare: {scales}")
    return known[0][1] if known else Rules()


def _telling_traits(sides: Sequence[Side]) -> list[str]:
    """Those in which the groups of runs differ, or may differ without having recorded it."""
    tables = [side.traits for side in sides if side.traits is not None]
    if len(tables) < 2:
        return []
    unknown = [name for table in tables for name, trait in table.items() if not is_known(trait)]
    return list(dict.fromkeys([*differing(tables), *unknown]))


def _rated(jobs: list[Job], workers: int | None, on_progress: OnProgress) -> list[RatedRun]:
    """In the jobs' order. A run that is named twice plays once."""
    keys = [job.member.folder or place for place, job in enumerate(jobs)]
    distinct = dict(zip(keys, jobs, strict=True))
    stored = {key: job.kept() for key, job in distinct.items()}
    rated = {key: run for key, run in stored.items() if run is not None}
    due = [key for key in distinct if key not in rated]
    sent = [key for key in due if distinct[key].can_be_sent]
    here = [key for key in due if not distinct[key].can_be_sent]
    on_progress("Rating runs", 0, len(due))
    from_workers = run_jobs(Job.play, [distinct[key] for key in sent], workers)
    with closing(from_workers):  # type: ignore[type-var]
        played = chain(from_workers, (distinct[key].play() for key in here))
        for done, (key, run) in enumerate(zip([*sent, *here], played, strict=True), 1):
            rated[key] = run
            on_progress("Rating runs", done, len(due))
    return [rated[key] for key in keys]
