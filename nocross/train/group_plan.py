"""Planning a group: the records of all its runs, which must differ in nothing but their seeds.

Each record says which seeds the group has. So the first one that is written fixes the group's size,
and a run that lacks its folder is planned again from another.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nocross.study.runs.record import Opponent, Parent, Record, read_record
from nocross.study.runs.traits import require_one_group
from nocross.support.errors import NocrossError
from nocross.support.run_layout import SEED_FOLDER, runs_in
from nocross.train.builder import Builder
from nocross.train.parent import group_named, parents_by_seed, recorded_parent
from nocross.train.planning import Plan, new_plan
from nocross.train.resuming import (
    Changes,
    has_work,
    resumed_plan,
    resumed_settings,
    with_mended_code,
)
from nocross.train.run_folder import RunFolder
from nocross.train.sources import new_settings

_SEEDS = 2**32  # after the last one comes 0


def first_plan(given: Sequence[Mapping[str, Any]], count: int, builder: Builder) -> Plan:
    """The plan of the first run of a new group of `count`."""
    init = new_settings(given[0]).init
    parent = None
    if init is not None and group_named(init):
        parent = parents_by_seed(init, Path(init).expanduser(), count, builder.own)[0]
        given = [{**given[0], "init": parent.weights.name}, *given[1:]]
    plan = new_plan(given, builder)
    seed = plan.record.seed
    record = _for_seed(plan.record, seed, parent or plan.record.parent)
    return plan._replace(record=replace(record, group_seeds=[seed, count]))


def stored_records(group: Path) -> dict[Path, Record]:
    """In the order in which the seeds were counted."""
    records = {run: read_record(run) for run in runs_in(group)}
    if not records:
        raise NocrossError(f"{group} is not a group: --seeds with --out starts one")
    first, _ = _planned_seeds(records)
    return dict(sorted(records.items(), key=lambda item: (item[1].seed - first) % _SEEDS))


def planned_group(
    group: Path,
    stored: Mapping[Path, Record],
    changes: Changes,
    count: int | None,
    builder: Builder,
) -> dict[Path, Plan]:
    """Every run's plan, for a group that has the `stored` runs and is to have `count`."""
    records = _with_missing_runs(group, stored, count, builder)
    mends = any(record.own_code_failed for record in stored.values())
    plans = {}
    for run, record in records.items():
        folder = RunFolder(run)
        stages = resumed_settings(folder, record, changes)
        if has_work(folder, record, stages):
            plans[run] = resumed_plan(folder, record, changes, builder, mends)
        elif mends:
            plans[run] = Plan(stages, with_mended_code(record, builder.facts(stages[0])))
        else:
            plans[run] = Plan(stages, record)
    require_one_group({run: plan.record for run, plan in plans.items()})
    return plans


def _planned_seeds(records: Mapping[Path, Record]) -> tuple[int, int]:
    """The first seed, and how many there are from it on. Earlier releases recorded neither."""
    known = [record.group_seeds for record in records.values() if record.group_seeds]
    if not known:
        return min(record.seed for record in records.values()), 0
    first, count = max(known, key=lambda seeds: seeds[1])
    return first, count


def _with_missing_runs(
    group: Path, stored: Mapping[Path, Record], count: int | None, builder: Builder
) -> dict[Path, Record]:
    first, planned = _planned_seeds(stored)
    present = {record.seed for record in stored.values()}
    seeds = present | {(first + place) % _SEEDS for place in range(planned)}
    if count is not None and count < len(seeds):
        raise NocrossError(f"{group} has {len(seeds)} seeds, more than {count}")
    while len(seeds) < (count or 0):
        seeds.add((first + planned) % _SEEDS)
        planned += 1

    template = next(iter(stored.values()))
    places = {seed: (seed - first) % _SEEDS for seed in seeds - present}
    parents = _parents(template.parent, max(places.values(), default=-1) + 1, builder)
    records = dict(stored)
    for seed in sorted(places, key=places.__getitem__):
        record = _for_seed(template, seed, parents[places[seed]])
        records[group / SEED_FOLDER.format(seed)] = replace(record, group_seeds=[first, planned])
    return records


def _parents(first: Parent | None, count: int, builder: Builder) -> Sequence[Parent | None]:
    """Those of the group's first `count` seeds. They are refused if they are no longer there."""
    if first is None or count == 0:
        return [None] * count
    if first.group is None:
        recorded_parent(first, builder.own)
        return [first] * count
    recorded = Path(first.path or "").parent.parent  # the file lies in one of its runs
    folder = recorded if runs_in(recorded) else Path(first.group.name)
    return parents_by_seed(first.group.name, folder, count, builder.own)


def _for_seed(template: Record, seed: int, parent: Parent | None) -> Record:
    """The record of a run like `template` that has not begun."""
    stages = [settings | {"seed": seed} for settings in template.stages]
    if parent is not None:
        stages[0]["init"] = parent.weights.name
    return replace(
        template,
        stages=stages,
        opponents=[
            {role: Opponent(its.met[-1:], its.anywhere) for role, its in stage.items()}
            for stage in template.opponents
        ],
        parent=parent,
        devices=template.devices[-1:],
        earlier_budgets=[],
        restart=[],
        policy_sha256=None,
    )
