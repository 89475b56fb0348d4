"""`nocross.compare`: whether one way of training beats another.

`sides.py` reads each group that is given, `rated_runs.py` plays the benchmark for each of its
members, and `results.py` sums up the ratings with the tests in `statistics.py`.
"""

from collections.abc import Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any

from nocross.arena.benchmark import require_effort, scale_name
from nocross.encoding.own_functions import GameFunction, require_function
from nocross.experiments.rated_runs import RatedRun, RatingJob
from nocross.experiments.results import Comparison, Group
from nocross.experiments.sides import GivenGroup, Side, read_side
from nocross.game.rules import Rules
from nocross.study.runs.traits import differing, is_known, shown
from nocross.support.errors import NocrossError, require_workers
from nocross.support.progress import OnProgress, handing_over, no_progress
from nocross.support.workers.launch import run_jobs


def compare(
    *groups: GivenGroup,
    effort: float = 1.0,
    workers: int | None = None,
    features: GameFunction | Sequence[GameFunction] | None = None,
    on_progress: OnProgress = no_progress,
) -> Comparison:
    """Rate each group on the benchmark, and test each against the first.

    Each run, file or player counts as one seed, and plays the benchmark on openings of its own.
    A run keeps the rating in its folder, and a fine-tune is rated as it ended. Unfinished runs are
    left out, and named in the result's `notes`.

    Args:
        *groups: The groups, the baseline first. Each is the folder of a run or of a group of runs,
            a folder of ONNX files from any library, a list of players or one player.
        effort: What the number of each benchmark's games is multiplied by, from 0.01 to 1000.
        workers: How many processes play. None is one for each core.
        features: The function, or a list of the functions, that some of the models learnt with.
        on_progress: Called with the stage's name, the ratings that are done and their total.

    Returns:
        Each group's mean rating with its interval over seeds, and a verdict on each difference.

    Raises:
        NocrossError: If a group cannot be read or has no finished run, the groups are under
            different rules, or the runs of one group differ in more than their seeds.

    Examples:
        >>> import nocross
        >>> result = nocross.compare("random", "lookahead:1", effort=0.01, workers=1)
        >>> [group.name for group in result.groups]
        ['random', 'lookahead:1']
        >>> result.is_real  # one seed on each side cannot tell
        False
    """
    if not groups:
        raise NocrossError("compare needs groups or runs, the baseline first")
    require_effort(effort)
    require_workers(workers)
    functions = _function_list(features)
    sides = [read_side(group, functions) for group in groups]
    rules = _shared_rules(sides)

    jobs = [RatingJob(member, rules, effort) for side in sides for member in side.members]
    # A stop has no result to hand over: each finished rating of a run is in its folder.
    with handing_over(lambda: None):
        ratings = _rate_all(jobs, workers, on_progress)
    notes = tuple(note for side in sides for note in side.notes)
    return Comparison(_rated_groups(sides, ratings), scale_name(rules), notes)


def _function_list(features: Any) -> list[GameFunction]:
    if features is None:
        return []
    functions = list(features) if isinstance(features, list | tuple) else [features]
    for function in functions:
        require_function("features", function)
    return functions


def _shared_rules(sides: Sequence[Side]) -> Rules:
    """Return the rules of all the models. Players without a model play under those too."""
    named_rules = [(side.name, side.rules) for side in sides if side.rules is not None]
    distinct = {rules for _, rules in named_rules}
    if len(distinct) > 1:
        scales = "; ".join(f"{name} is on {scale_name(rules)}" for name, rules in named_rules)
        raise NocrossError(f"ratings under different rules do not compare: {scales}")
    return next(iter(distinct), Rules())


def _rate_all(
    jobs: list[RatingJob], workers: int | None, on_progress: OnProgress
) -> list[RatedRun]:
    """Return each job's rating, in order. Only those that no folder has stored are played."""
    # A run is known by its folder, so that one that is named twice plays once.
    keys = [job.member.folder or place for place, job in enumerate(jobs)]
    ratings = {}
    for_workers = {}
    for_this_process = {}
    for key, job in dict(zip(keys, jobs, strict=True)).items():
        if stored := job.stored_rating():
            ratings[key] = stored
        elif job.can_be_sent:
            for_workers[key] = job
        else:
            for_this_process[key] = job

    due = [*for_workers, *for_this_process]
    on_progress("Rating runs", 0, len(due))
    from_workers = run_jobs(RatingJob.play, list(for_workers.values()), workers)
    from_this_process = (job.play() for job in for_this_process.values())
    with closing(from_workers):  # type: ignore[type-var]
        played = zip(due, chain(from_workers, from_this_process), strict=True)
        for done, (key, rating) in enumerate(played, 1):
            ratings[key] = rating
            on_progress("Rating runs", done, len(due))
    return [ratings[key] for key in keys]


def _rated_groups(sides: Sequence[Side], ratings: list[RatedRun]) -> list[Group]:
    """Deal the ratings back to their sides, and add the settings in which the sides differ."""
    trait_names = _differing_traits(sides)
    parent_hashes = {side.parent_sha256 for side in sides if side.parent_sha256}
    undealt = iter(ratings)
    groups = []
    for side in sides:
        runs = list(islice(undealt, len(side.members)))
        settings = {}
        if side.traits:
            settings = {name: shown(side.traits.get(name)) for name in trait_names}
        is_parent = side.sha256 in parent_hashes
        groups.append(Group(side.name, runs, settings, side.folder, is_parent))
    return groups


def _differing_traits(sides: Sequence[Side]) -> list[str]:
    """Name the traits in which the groups of runs differ, or may without having recorded it."""
    tables = [side.traits for side in sides if side.traits is not None]
    if len(tables) < 2:
        return []
    unknown = [name for table in tables for name, trait in table.items() if not is_known(trait)]
    return list(dict.fromkeys([*differing(tables), *unknown]))
