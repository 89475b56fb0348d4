"""Planning how a stored run goes on, and refusing what would make it another run.

Nothing is written here.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nocross.networks.model_file import require_same_maker
from nocross.study.runs.fingerprint import Fingerprint
from nocross.study.runs.record import History, Opponent, Record, count_weights, opponent_roles
from nocross.study.runs.traits import FUNCTIONS, Traits, differing, shown, traits_of
from nocross.support.errors import NocrossError
from nocross.support.run_layout import read_log
from nocross.train.builder import Builder, CodeFacts
from nocross.train.own_code import missing_function
from nocross.train.planning import Plan, tried_opponent
from nocross.train.presets import layered, preset_named
from nocross.train.run import newest_checkpoint
from nocross.train.run_folder import RunFolder
from nocross.train.schedule import progress_of, restart_at
from nocross.train.settings import BUDGET, OPPONENTS, Settings
from nocross.train.sources import checked_settings, require_no_code

Changes = Sequence[Mapping[str, Any]]  # for each stage, the settings that go over the stored ones

_OWN_CODE = ("network", *FUNCTIONS)


def changes_by_stage(record: Record, given: Mapping[str, Any]) -> Changes:
    """Deal the settings that were given on resuming out to the stages.

    A budget is the last stage's. Any other setting is for each stage that has it. One that no stage
    has goes to them all, to be refused there by name.
    """
    changes: list[dict[str, Any]] = [{} for _ in record.stages]
    for name, value in given.items():
        if name in BUDGET:
            changes[-1][name] = value
            continue
        is_unknown = not any(name in stage for stage in record.stages)
        for stage, changed in zip(record.stages, changes, strict=True):
            if name in stage or is_unknown:
                changed[name] = value
    return changes


def changes_to_repeat(plan: Plan) -> Changes:
    """Return what a command that is given again brings along: its device and its own players."""
    changes = []
    for config, stored in zip(plan.stages, plan.record.stages, strict=True):
        own_players = [role for role in OPPONENTS if isinstance(stored.get(role), dict)]
        changes.append({name: getattr(config, name) for name in ["device", *own_players]})
    return changes


def require_same_run(folder: RunFolder, stored: Record, asked: Record, kind: str = "run") -> None:
    """Refuse to go on in `folder` for a command that asks for another run than it holds."""
    has = _traits_with_seeds(stored)
    wanted = _traits_with_seeds(asked)
    names = differing([has, wanted])
    if stored.own_code_failed:  # whether the new code may take over is decided later
        names = [name for name in names if name not in _OWN_CODE]
    if len(names) > 1 and "weights" in names:  # which follows from the others
        names.remove("weights")
    if not names:
        return
    details = "; ".join(f"{name} {shown(has[name])}, not {shown(wanted[name])}" for name in names)
    raise NocrossError(
        f"{folder.path} already holds a {kind} with {details}. Nothing was changed: "
        "continue it with --resume, or pick another --out"
    )


def _traits_with_seeds(record: Record) -> Traits:
    seeds = [stage["seed"] for stage in record.stages]
    return traits_of(record) | {"seed": seeds if len(seeds) > 1 else record.seed}


def resumed_settings(folder: RunFolder, record: Record, changes: Changes) -> list[Settings]:
    """Return each stage's stored settings, with the changes over them."""
    stages = []
    for stored, changed in zip(record.stages, changes, strict=True):
        kept = {name: value for name, value in stored.items() if name not in changed}
        require_no_code(kept, folder.config)
        stages.append(checked_settings(layered(stored, changed), None, folder.config))
    return stages


def has_work(folder: RunFolder, record: Record, stages: Sequence[Settings]) -> bool:
    """Tell whether the run is unfinished, or is being given another budget."""
    return not folder.is_finished or _has_new_budget(record, stages[-1])


def resumed_plan(
    folder: RunFolder, stored: Record, changes: Changes, builder: Builder, may_mend: bool
) -> Plan:
    """Plan a run that has work left, with its record as it is to be from now on.

    `may_mend` lets changed code of the user's take over, as it may after that code has failed.
    """
    stages = resumed_settings(folder, stored, changes)
    remarks = [
        f"The setting {name} no longer exists, so the run goes on without it"
        for name in stored.retired
    ]

    own_name = stored.own_network.name if stored.own_network else None
    require_same_maker(folder.path, own_name, builder.own)
    record = _with_code(folder, stored, builder.facts(stages[0]), may_mend)
    for keyword, history in record.functions.items():
        if len(history) > len(stored.functions[keyword]):
            remarks.append(_remark_on_change(keyword, history))
    if may_mend:
        _require_fitting_weights(folder, stages, builder)

    if _has_new_budget(record, stages[-1]):
        remarks += _remarks_on_scale(record, stages[-1])
        record = _with_budget(folder, record, stages[-1], builder)

    plan = Plan(stages, replace(record, own_code_failed=False, retired=[]), remarks)
    for index, stage in enumerate(folder.stages(len(stages))):
        if stage.is_finished and stage is not folder:  # it meets nobody any more
            continue
        for role in opponent_roles(vars(stages[index])):
            plan = _with_opponent(plan, stage, index, role, is_given=role in changes[index])
    return plan


def _require_fitting_weights(folder: RunFolder, stages: list[Settings], builder: Builder) -> None:
    """Mended features may have other values than before, but not another number of planes."""
    first = folder.stages(len(stages))[0]
    if first.checkpoints():
        builder.network(stages[0], newest_checkpoint(first, builder.own).model)


def _has_new_budget(record: Record, config: Settings) -> bool:
    return any(getattr(config, name) != record.settings[name] for name in BUDGET)


def _remarks_on_scale(record: Record, config: Settings) -> list[str]:
    """Tell the user if the new budget would have given a new run a larger network."""
    preset = preset_named(config.preset)
    beyond_old_budget = preset.scales_beyond(record.settings["steps"], record.settings["minutes"])
    beyond_new_budget = preset.scales_beyond(config.steps, config.minutes)
    if len(beyond_new_budget) >= len(beyond_old_budget):
        return []
    return [
        "This run keeps the network and the settings that it began with. A new run with this "
        "budget would get a larger network, and is likely to end stronger"
    ]


def _with_budget(folder: RunFolder, record: Record, config: Settings, builder: Builder) -> Record:
    """Return the record with the budget of `config`, and with where the schedule starts again."""
    _require_unspent(folder, config)
    steps, seconds = folder.spent
    if steps:
        if not folder.checkpoints():
            raise NocrossError(f"{folder.path} has no checkpoints left: fine-tune it with --init")
        newest_checkpoint(folder, builder.own)  # which refuses a run that could not go on
        old_budget = {name: record.settings[name] for name in BUDGET}
        earlier_budgets = [*record.earlier_budgets, old_budget | {"until_step": steps}]
        logged = [entry.get("learning_rate") for entry in read_log(folder.metrics)]
        rates = [rate for rate in logged if rate is not None]
        restart = restart_at(progress_of(config, steps, seconds), config, rates)
        record = replace(record, earlier_budgets=earlier_budgets, restart=list(restart))
    *earlier_stages, last_stage = record.stages
    new_budget = {name: getattr(config, name) for name in BUDGET}
    return replace(record, stages=[*earlier_stages, last_stage | new_budget])


def _require_unspent(folder: RunFolder, config: Settings) -> None:
    """Refuse a new budget that the run has spent already."""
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


def with_mended_code(record: Record, code: CodeFacts) -> Record:
    """Let mended code with the same shapes, or the same answers, count as what it replaces."""
    network = record.own_network
    if network and code.network and network.has_content_of(code.network):
        network = code.network
    functions = dict(record.functions)
    for keyword, present in code.functions.items():
        if keyword in functions:
            *earlier, last = functions[keyword]
            if last.has_content_of(present):
                functions[keyword] = [*earlier, present]
    return replace(record, own_network=network, functions=functions, own_code_failed=False)


def _with_code(folder: RunFolder, record: Record, code: CodeFacts, may_mend: bool) -> Record:
    """Return the record with the user's code as it is now, or refuse code that is another."""
    if may_mend:
        record = with_mended_code(record, code)
    has_learnt = any(stage.spent.steps for stage in folder.stages(len(record.stages)))
    if record.own_network and code.network and code.shapes:
        _require_same_network(folder, record.own_network, code.network)
        if not has_learnt:  # an earlier release recorded only the name
            weights = count_weights(code.shapes.values())
            record = replace(record, own_network=code.network, shapes=code.shapes, weights=weights)
    functions = {}
    for keyword in FUNCTIONS:
        used = record.functions.get(keyword, [])
        present = code.functions.get(keyword)
        _require_same_function(folder, keyword, used, present, may_mend)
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
    folder: RunFolder, keyword: str, used: History, present: Fingerprint | None, may_mend: bool
) -> None:
    if used and present is None:
        raise missing_function(folder.path, keyword, used[-1].name)
    if present and not used:
        raise NocrossError(f"{folder.path} began without {keyword}, which cannot be added now")
    if present and not may_mend and not used[-1].agrees_with(present):
        raise NocrossError(
            f"{folder.path} has the {keyword} {used[-1]}, and {present} is another function: "
            "give the one that it began with, or start a new run"
        )


def _followed_by(history: History, present: Fingerprint, has_learnt: bool) -> History:
    """Add `present` to a history if it is new. Before any learning, it replaces the history."""
    if not has_learnt:
        return [present]
    last = history[-1]
    is_same_by_name = not last.is_known and last.name == present.name
    if last.agrees_with(present) or is_same_by_name:
        return history
    return [*history, present]


def _remark_on_change(name: str, history: History) -> str:
    *_, before, now = history
    return f"The {name} was {before}, and from now on it is {now}"


def _with_opponent(plan: Plan, stage: RunFolder, index: int, role: str, is_given: bool) -> Plan:
    """An opponent that was given anew, or whose file has changed, joins those that were met."""
    config = plan.stages[index]
    record = plan.record
    known = record.opponents[index][role]
    player = getattr(config, role)
    if not is_given:
        player = _found_again(config, player, known)
    present = tried_opponent(config, player)
    (fingerprint,) = present.met
    if not is_given and known.met[-1].has_content_of(fingerprint):
        met = known.met  # under the name that the user gave it
    else:
        met = _followed_by(known.met, fingerprint, has_learnt=stage.spent.steps > 0)

    stages = list(plan.stages)
    settings = list(record.stages)
    opponents = list(record.opponents)
    stages[index] = config.model_copy(update={role: player})
    if is_given:
        settings[index] = settings[index] | config.model_dump(include={role})
    opponents[index] = opponents[index] | {role: Opponent(met, present.anywhere)}
    remarks = list(plan.remarks)
    if len(met) > len(known.met):
        remarks.append(_remark_on_change(role, met))
    return Plan(stages, replace(record, stages=settings, opponents=opponents), remarks)


def _found_again(config: Settings, spec: Any, known: Opponent) -> Any:
    """Return a spec for the stored opponent. A relative path may mean another file by now."""
    if known.anywhere is None:
        return spec
    with suppress(NocrossError):
        (found,) = tried_opponent(config, spec).met
        if found.agrees_with(known.met[-1]):
            return spec
    with suppress(NocrossError):
        tried_opponent(config, known.anywhere)  # only to see that it is there
        return known.anywhere
    return spec
