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

_SEED_COUNT = 2**32  # after the last seed comes 0


def first_plan(given: Sequence[Mapping[str, Any]], count: int, builder: Builder) -> Plan:
    """Plan the first run of a new group of `count`."""
    init = new_settings(given[0]).init
    parent = None
    if init is not None and group_named(init):  # each seed fine-tunes one of that group's runs
        parents = parents_by_seed(init, Path(init).expanduser(), count, builder.own)
        parent = parents[0]
        first_stage, *later_stages = given
        given = [{**first_stage, "init": parent.weights.name}, *later_stages]
    plan = new_plan(given, builder)
    seed = plan.record.seed
    record = _for_seed(plan.record, seed, parent or plan.record.parent)
    return plan._replace(record=replace(record, group_seeds=[seed, count]))


def stored_records(group: Path) -> dict[Path, Record]:
    """Read the records of a group's runs, in the order in which their seeds were counted."""
    records = {run: read_record(run) for run in runs_in(group)}
    if not records:
        raise NocrossError(f"{group} is not a group: --seeds with --out starts one")
    first_seed, _ = _planned_seeds(records)
    in_order = sorted(records, key=lambda run: _place_of(records[run].seed, first_seed))
    return {run: records[run] for run in in_order}


def earliest_record(stored: Mapping[Path, Record]) -> Record:
    """Return the first of the `stored_records`, which stands for the whole group."""
    return next(iter(stored.values()))


def planned_group(
    group: Path,
    stored: Mapping[Path, Record],
    changes: Changes,
    count: int | None,
    builder: Builder,
) -> dict[Path, Plan]:
    """Plan every run of a group that has the `stored` runs and is to have `count`."""
    records = _with_missing_runs(group, stored, count, builder)
    may_mend = any(record.own_code_failed for record in stored.values())
    plans = {}
    for run, record in records.items():
        folder = RunFolder(run)
        stages = resumed_settings(folder, record, changes)
        if has_work(folder, record, stages):
            plans[run] = resumed_plan(folder, record, changes, builder, may_mend)
        elif may_mend:
            plans[run] = Plan(stages, with_mended_code(record, builder.facts(stages[0])))
        else:
            plans[run] = Plan(stages, record)
    require_one_group({run: plan.record for run, plan in plans.items()})
    return plans


def _planned_seeds(records: Mapping[Path, Record]) -> tuple[int, int]:
    """Return the first seed, and how many there are from it on."""
    known = [record.group_seeds for record in records.values() if record.group_seeds]
    if not known:  # earlier releases recorded neither
        return min(record.seed for record in records.values()), 0
    first_seed, count = max(known, key=lambda seeds: seeds[1])  # the latest enlargement
    return first_seed, count


def _seed_at(place: int, first_seed: int) -> int:
    return (first_seed + place) % _SEED_COUNT


def _place_of(seed: int, first_seed: int) -> int:
    return (seed - first_seed) % _SEED_COUNT


def _with_missing_runs(
    group: Path, stored: Mapping[Path, Record], count: int | None, builder: Builder
) -> dict[Path, Record]:
    """Add a record for each seed that was planned and has no folder, and for each new one."""
    first_seed, planned = _planned_seeds(stored)
    present = {record.seed for record in stored.values()}
    seeds = present | {_seed_at(place, first_seed) for place in range(planned)}
    if count is not None:
        if count < len(seeds):
            raise NocrossError(f"{group} has {len(seeds)} seeds, more than {count}")
        while len(seeds) < count:
            seeds.add(_seed_at(planned, first_seed))
            planned += 1

    records = dict(stored)
    missing_places = sorted(_place_of(seed, first_seed) for seed in seeds - present)
    if not missing_places:
        return records
    template = earliest_record(stored)
    parents = _parents(template.parent, missing_places[-1] + 1, builder)
    for place in missing_places:
        seed = _seed_at(place, first_seed)
        run = group / SEED_FOLDER.format(seed)
        record = _for_seed(template, seed, parents[place])
        records[run] = replace(record, group_seeds=[first_seed, planned])
    return records


def _parents(first: Parent | None, count: int, builder: Builder) -> Sequence[Parent | None]:
    """Return the parents of the first `count` seeds, and refuse any that is no longer there."""
    if first is None:
        return [None] * count
    if first.group is None:
        recorded_parent(first, builder.own)  # only to see that it is there
        return [first] * count
    recorded = Path(first.path or "").parent.parent  # the file lies in one of its runs
    folder = recorded if runs_in(recorded) else Path(first.group.name)
    return parents_by_seed(first.group.name, folder, count, builder.own)


def _for_seed(template: Record, seed: int, parent: Parent | None) -> Record:
    """Return the record of a run like `template` that has not begun."""
    stages = [settings | {"seed": seed} for settings in template.stages]
    if parent is not None:
        stages[0]["init"] = parent.weights.name
    return replace(
        template,
        stages=stages,
        opponents=[_present_only(opponents) for opponents in template.opponents],
        parent=parent,
        devices=template.devices[-1:],
        earlier_budgets=[],
        restart=[],
        policy_sha256=None,
    )


def _present_only(opponents: Mapping[str, Opponent]) -> dict[str, Opponent]:
    """Leave out the players that a stage met before its present ones."""
    return {role: replace(opponent, met=opponent.met[-1:]) for role, opponent in opponents.items()}
