"""Planning how a stored run goes on, and refusing what would make it another run.

Nothing is written here.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nocross.networks.model_file import require_same_maker
from nocross.study.runs.fingerprint import Fingerprint
from nocross.study.runs.record import History, Opponent, Record, opponent_roles
from nocross.study.runs.traits import FUNCTIONS, differing, shown, traits_of
from nocross.support.errors import NocrossError
from nocross.support.run_layout import read_log
from nocross.train.builder import Builder, CodeFacts
from nocross.train.own_code import missing_function
from nocross.train.planning import Plan, tried_opponent, weights_in
from nocross.train.presets import layered, preset_named
from nocross.train.run import newest_checkpoint
from nocross.train.run_folder import RunFolder
from nocross.train.schedule import progress_of, restart_at
from nocross.train.settings import BUDGET, OPPONENTS, Settings
from nocross.train.sources import checked_settings, require_no_code

Changes = Sequence[Mapping[str, Any]]  # for each stage, the settings that go over the stored ones

_OWN_CODE = ("network", *FUNCTIONS)


def changes_by_stage(record: Record, given: Mapping[str, Any]) -> Changes:
    """A budget is the last stage's. Any other setting is for each stage that has it."""

    def is_for(stage: Mapping[str, Any], name: str) -> bool:
        if name in BUDGET:
            return stage is record.settings
        return name in stage or not any(name in other for other in record.stages)

    return [{name: given[name] for name in given if is_for(stage, name)} for stage in record.stages]


def changes_to_repeat(plan: Plan) -> Changes:
    """What a command that is given again brings along, since no record can hold it."""
    changes = []
    for config, stored in zip(plan.stages, plan.record.stages, strict=True):
        own_players = [role for role in OPPONENTS if isinstance(stored.get(role), dict)]
        changes.append({name: getattr(config, name) for name in ["device", *own_players]})
    return changes


def require_same_run(folder: RunFolder, stored: Record, asked: Record, kind: str = "run") -> None:
    """Refuse to go on in `folder` for a command that asks for another run than it holds."""
    tables = [
        traits_of(record) | {"seed": [stage["seed"] for stage in record.stages]}
        for record in (stored, asked)
    ]
    names = differing(tables)
    if stored.own_code_failed:  # whether the new code may take over is decided later
        names = [name for name in names if name not in _OWN_CODE]
    if len(names) > 1 and "weights" in names:  # which follows from the others
        names.remove("weights")
    if not names:
        return
    for table, record in zip(tables, (stored, asked), strict=True):
        if len(record.stages) == 1:
            table["seed"] = record.seed
    has, wanted = tables
    details = "; ".join(f"{name} {shown(has[name])}, not {shown(wanted[name])}" for name in names)
    raise NocrossError(
        f"{folder.path} already holds a {kind} with {details}. Nothing was changed: "
        "continue it with --resume, or pick another --out"
    )


def resumed_settings(folder: RunFolder, record: Record, changes: Changes) -> list[Settings]:
    stages = []
    for stored, changed in zip(record.stages, changes, strict=True):
        kept = {name: value for name, value in stored.items() if name not in changed}
        require_no_code(kept, folder.config)
        stages.append(checked_settings(layered(stored, changed), None, folder.config))
    return stages


def has_work(folder: RunFolder, record: Record, stages: Sequence[Settings]) -> bool:
    return not folder.is_finished or _has_new_budget(record, stages[-1])


def resumed_plan(
    folder: RunFolder, record: Record, changes: Changes, builder: Builder, mends: bool
) -> Plan:
    """The plan for a run that has work left, with its record as it is to be from now on.

    `mends` lets changed code of the user's take over, as it may after that code has failed.
    """
    stages = resumed_settings(folder, record, changes)
    notes = [
        f"The setting {name} no longer exists, so the run goes on without it"
        for name in record.retired
    ]
    require_same_maker(folder.path, record.own_network and record.own_network.name, builder.own)
    before = record.functions
    record = _with_code(folder, record, builder.facts(stages[0]), mends)
    for keyword, used in record.functions.items():
        if len(used) > len(before[keyword]):
            notes.append(_change_of(keyword, used))
    if mends:
        _require_fitting_weights(folder, stages, builder)
    if _has_new_budget(record, stages[-1]):
        notes += _notes_on_scale(record, stages[-1])
        record = _with_budget(folder, record, stages[-1], builder)
    plan = Plan(stages, replace(record, own_code_failed=False, retired=[]), notes)
    for index, stage in enumerate(folder.stages(len(stages))):
        if stage is folder or not stage.is_finished:
            for role in opponent_roles(vars(stages[index])):
                plan = _with_opponent(plan, stage, index, role, role in changes[index])
    return plan


def _require_fitting_weights(folder: RunFolder, stages: list[Settings], builder: Builder) -> None:
    """Mended features may have other values than before, but not another number of planes."""
    first = folder.stages(len(stages))[0]
    if first.checkpoints():
        builder.network(stages[0], newest_checkpoint(first, builder.own).model)


def _has_new_budget(record: Record, config: Settings) -> bool:
    return any(getattr(config, name) != record.settings[name] for name in BUDGET)


def _notes_on_scale(record: Record, config: Settings) -> list[str]:
    preset = preset_named(config.preset)
    beyond_before = preset.scales_beyond(record.settings["steps"], record.settings["minutes"])
    if len(preset.scales_beyond(config.steps, config.minutes)) >= len(beyond_before):
        return []
    return [
        "This run keeps the network and the settings that it began with. A new run with this "
        "budget would get a larger network, and is likely to end stronger"
    ]


def _with_budget(folder: RunFolder, record: Record, config: Settings, builder: Builder) -> Record:
    steps, seconds = folder.spent
    if config.steps is not None and config.steps <= steps:
        raise NocrossError(
            f"{folder.path} has made {steps:,} steps already, and --steps is the new total"
        )
    if config.minutes is not None and 60 * config.minutes <= seconds:
        raise NocrossError(
            f"{folder.path} has trained for {seconds / 60:.3g} minutes already, and --minutes is "
            "the new total"
        )
    if steps:
        if not folder.checkpoints():
            raise NocrossError(f"{folder.path} has no checkpoints left: fine-tune it with --init")
        newest_checkpoint(folder, builder.own)  # which refuses a run that could not go on
        earlier = {name: record.settings[name] for name in BUDGET} | {"until_step": steps}
        logged = [entry.get("learning_rate") for entry in read_log(folder.metrics)]
        rates = [rate for rate in logged if rate is not None]
        restart = restart_at(progress_of(config, steps, seconds), config, rates)
        record = replace(
            record, earlier_budgets=[*record.earlier_budgets, earlier], restart=list(restart)
        )
    last = record.settings | {name: getattr(config, name) for name in BUDGET}
    return replace(record, stages=[*record.stages[:-1], last])


def with_mended_code(record: Record, code: CodeFacts) -> Record:
    """Mended code with the same shapes, or the same answers, counts as what it replaces."""
    network = record.own_network
    if network and code.network and network.has_content_of(code.network):
        network = code.network
    functions = dict(record.functions)
    for keyword, present in code.functions.items():
        if keyword in functions and functions[keyword][-1].has_content_of(present):
            functions[keyword] = [*functions[keyword][:-1], present]
    return replace(record, own_network=network, functions=functions, own_code_failed=False)


def _with_code(folder: RunFolder, record: Record, code: CodeFacts, mends: bool) -> Record:
    if mends:
        record = with_mended_code(record, code)
    has_learnt = any(stage.spent.steps for stage in folder.stages(len(record.stages)))
    if record.own_network and code.network and code.shapes:
        _require_same_network(folder, record.own_network, code.network)
        if not has_learnt:  # an earlier release recorded only the name
            weights = weights_in(code.shapes)
            record = replace(record, own_network=code.network, shapes=code.shapes, weights=weights)
    functions = {}
    for keyword in FUNCTIONS:
        used = record.functions.get(keyword, [])
        present = code.functions.get(keyword)
        _require_same_function(folder, keyword, used, present, mends)
        if present:
            functions[keyword] = _followed_by(used, present, has_learnt)
    return replace(record, functions=functions)


def _require_same_network(folder: RunFolder, known: Fingerprint, present: Fingerprint) -> None:
    if not known.is_known or known.agrees_with(present):
        return
    if known.has_content_of(present):
        difference = "its layers or its code have changed"
    else:
        difference = "the weights do not fit"
    raise NocrossError(
        f"{folder.path} began with the network {known}, and {present} is another: {difference}"
    )


def _require_same_function(
    folder: RunFolder, keyword: str, used: History, present: Fingerprint | None, mends: bool
) -> None:
    if used and present is None:
        raise missing_function(folder.path, keyword, used[-1].name)
    if present and not used:
        raise NocrossError(f"{folder.path} began without {keyword}, which cannot be added now")
    if present and not mends and not used[-1].agrees_with(present):
        raise NocrossError(
            f"{folder.path} has the {keyword} {used[-1]}, and {present} is another function: "
            "give the one that it began with, or start a new run"
        )


def _followed_by(history: History, present: Fingerprint, has_learnt: bool) -> History:
    if not has_learnt:
        return [present]
    last = history[-1]
    is_same = last.agrees_with(present) or (not last.is_known and last.name == present.name)
    return history if is_same else [*history, present]


def _change_of(name: str, history: History) -> str:
    return f"The {name} was {history[-2]}, and from now on it is {history[-1]}"


def _with_opponent(plan: Plan, stage: RunFolder, index: int, role: str, is_given: bool) -> Plan:
    """An opponent that was given anew, or whose file has changed, joins those that were met."""
    config = plan.stages[index]
    record = plan.record
    known = record.opponents[index][role]
    player = getattr(config, role)
    if not is_given:
        player = _found_again(config, player, known)
    present = tried_opponent(config, player)
    met = _followed_by(known.met, present.met[-1], stage.spent.steps > 0)
    if not is_given and known.met[-1].has_content_of(present.met[-1]):
        met = known.met  # under the name that the user gave it

    stages = list(plan.stages)
    settings = list(record.stages)
    opponents = list(record.opponents)
    stages[index] = config.model_copy(update={role: player})
    if is_given:
        settings[index] = settings[index] | config.model_dump(include={role})
    opponents[index] = opponents[index] | {role: Opponent(met, present.anywhere)}
    notes = list(plan.notes)
    if len(met) > len(known.met):
        notes.append(_change_of(role, met))
    return Plan(stages, replace(record, stages=settings, opponents=opponents), notes)


def _found_again(config: Settings, spec: Any, known: Opponent) -> Any:
    """A relative path means another file in another working folder, or none."""
    if known.anywhere is None:
        return spec
    with suppress(NocrossError):
        if tried_opponent(config, spec).met[-1].agrees_with(known.met[-1]):
            return spec
    with suppress(NocrossError):
        tried_opponent(config, known.anywhere)
        return known.anywhere
    return spec
