"""Reading what `compare` is given: a group of runs, a folder of ONNX files or a list of players."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from nocross.agents import model_files
from nocross.agents.folders import policies_in
from nocross.agents.make_agent import looks_like_spec
from nocross.agents.model_files import is_finished, stored_evaluator
from nocross.agents.players import Player, as_agent, player_name
from nocross.agents.protocol import model_of
from nocross.agents.shipped import shipped_model
from nocross.arena.rungs import RUNGS, VERSION
from nocross.encoding.features import features_in
from nocross.encoding.own_functions import GameFunction
from nocross.experiments.rated_runs import Member
from nocross.game.rules import Rules
from nocross.inference.card import digest, read_card
from nocross.study.runs.cost import cost_of
from nocross.study.runs.record import Record, has_record, read_record
from nocross.study.runs.traits import UNKNOWN, Traits, is_known, require_one_group, traits_of
from nocross.support import run_layout
from nocross.support.errors import NocrossError
from nocross.support.files import file_identity
from nocross.support.run_layout import read_log, runs_in, stages_of
from nocross.support.shell import command_line

GivenGroup = Player | Sequence[Player]  # a path may also be a folder of runs or of ONNX files


@dataclass(frozen=True)
class Side:
    """One group of a comparison, before it is rated."""

    name: str
    members: list[Member]
    rules: Rules | None  # None for players that take any
    traits: Traits | None = None  # of runs; other players have none
    folder: Path | None = None  # from which `plot` can draw its curves
    notes: list[str] = field(default_factory=list)  # for the reader of the comparison
    parent_sha256: str | None = None  # of the one policy that all its runs fine-tuned
    sha256: str | None = None  # of its policy, if it is a single one


def read_side(given: GivenGroup, features: Sequence[GameFunction]) -> Side:
    """Find a group's members. Each model takes from `features` the function that it needs."""
    if isinstance(given, list | tuple):
        return _side_of_list(given, features)
    if not isinstance(given, str | os.PathLike):
        player = cast(Player, given)
        return _side_of_players(player_name(player), [player], features)
    name = os.fspath(given)
    path = Path(name).expanduser()
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        return _side_of_folder(str(Path(name)), path, features)
    if not looks_like_spec(name):
        raise NocrossError(f"{name} is not a run folder, a folder of ONNX files or a player")
    return _side_of_players(name, [given], features)


def _side_of_list(players: Sequence[Player], features: Sequence[GameFunction]) -> Side:
    if not players:
        raise NocrossError("compare was given an empty list of players")
    name = player_name(players[0])
    if len(players) > 1:
        name += f" and {len(players) - 1} more"
    paths = [Path(player) for player in players if isinstance(player, str | os.PathLike)]
    are_all_runs = len(paths) == len(players) and all(map(has_record, paths))
    if are_all_runs:
        return _side_of_runs(name, paths, features)
    return _side_of_players(name, players, features)


def _side_of_folder(name: str, folder: Path, features: Sequence[GameFunction]) -> Side:
    """Read a folder as one run, a group that `train` made, other runs, or else ONNX files."""
    if has_record(folder):
        return _side_of_runs(name, [folder], features, folder)
    seed_folders = runs_in(folder)
    if any(map(has_record, seed_folders)):
        return _side_of_runs(name, seed_folders, features, folder)
    other_runs = [inner for inner in sorted(folder.iterdir()) if has_record(inner)]
    if other_runs:
        return _side_of_runs(name, other_runs, features)

    policies = list(policies_in(folder).values())
    if not policies:
        raise NocrossError(f"{name} is not a run folder, and holds neither runs nor ONNX files")
    for policy in policies:
        if has_record(policy.parent):
            raise NocrossError(f"{name} holds groups or runs, such as {policy.parent}: name each")
    return _side_of_players(name, policies, features)


def _side_of_players(
    name: str, players: Sequence[Player], features: Sequence[GameFunction]
) -> Side:
    """Make a side in which each player counts as one seed."""
    members: list[Member] = []
    names_by_rules: dict[Rules, str] = {}  # the first player that is for those rules
    names_by_sha256: dict[str, str] = {}
    for place, player in enumerate(players):
        member = Member(player_name(player), player, seed=place)
        file = _model_file(player)
        if file is None:
            model = model_of(as_agent(player))
        else:
            member = replace(member, player=file, features=_function_for(file, features))
            sha256 = digest(file)
            if sha256 in names_by_sha256:
                twin = names_by_sha256[sha256]
                raise NocrossError(
                    f"{member.name} and {twin} are one model, which would count twice"
                )
            names_by_sha256[sha256] = member.name
            model = stored_evaluator(file)
        if model is not None:
            names_by_rules.setdefault(model.rules, member.name)
        members.append(member)

    if len(names_by_rules) > 1:
        each = "; ".join(f"{who} is for {rules}" for rules, who in names_by_rules.items())
        raise NocrossError(f"the players of {name} are for different rules: {each}")
    shared_rules = next(iter(names_by_rules), None)
    only_sha256 = next(iter(names_by_sha256), None) if len(members) == 1 else None
    return Side(name, members, shared_rules, sha256=only_sha256)


def _model_file(player: Player) -> Path | None:
    """Return the file of a player that is just a model, with no search."""
    if not isinstance(player, str | os.PathLike):
        return None
    path = shipped_model(os.fspath(player)) or Path(player).expanduser()
    is_model = path.suffix.lower() in model_files.SUFFIXES and file_identity(path) is not None
    return path if is_model else None


def _function_for(model: Path, functions: Sequence[GameFunction]) -> GameFunction | None:
    """Return the function that the model learnt with, or None if it has no features."""
    evaluator = stored_evaluator(model)
    features = features_in(evaluator.encoding)
    if features is None:
        return None
    refusal = NocrossError(
        f"{model} needs features of your own ({features.name}), and no code is ever loaded from a "
        "model: name the function again, with --features module:attr or features="
    )
    for function in functions:
        try:
            evaluator.with_features(function)
        except NocrossError as error:
            refusal = error
        else:
            return function
    raise refusal


def _side_of_runs(
    name: str, runs: Sequence[Path], features: Sequence[GameFunction], folder: Path | None = None
) -> Side:
    """Make a side of the finished runs. `folder` is the run or the group, if `train` made it."""
    records = {run: read_record(run) for run in runs}
    require_one_group(records)
    seeds = {record.seed for record in records.values()}
    if len(seeds) < len(runs):
        raise NocrossError(f"{name} has two runs of the same seed, which would count twice")
    finished = {run: record for run, record in records.items() if is_finished(run)}
    if not finished:
        raise NocrossError(f"{name} is unfinished, and has no policy to rate. {_go_on(folder)}")

    members = [_run_member(run, record, features) for run, record in finished.items()]
    notes = [
        *_notes_on_missing_runs(name, folder, records, finished),
        *_notes_on_parents(name, members),
        *_notes_on_old_cards(name, finished),
        *_notes_on_rungs(name, list(finished.values())),
    ]
    first_run, first_record = next(iter(finished.items()))
    parent = first_record.parent
    return Side(
        name=name,
        members=members,
        rules=first_record.rules,
        traits=_group_traits(list(finished.values())),
        folder=folder,
        notes=notes,
        parent_sha256=parent.policy_sha256 if parent and not parent.group else None,
        sha256=digest(first_run / run_layout.POLICY) if len(members) == 1 else None,
    )


def _go_on(folder: Path | None) -> str:
    return f"To go on: {command_line('train', '--resume', folder or 'RUN')}"


def _run_member(run: Path, record: Record, features: Sequence[GameFunction]) -> Member:
    """Describe a run. A fine-tune is rated as it ended, since its policy may be just its parent."""
    model = run / run_layout.POLICY
    kept_parent = None
    if record.settings["init"] is not None:
        gates = read_log(run / run_layout.GATES)
        kept_parent = not any(gate.get("promoted") for gate in gates)
        model = _final_model(run, record)
    function = _function_for(model, features) if "features" in record.functions else None
    steps, cpu_seconds = cost_of(stages_of(run, len(record.stages)))
    return Member(
        name=str(run),
        player=model,
        seed=record.seed,
        folder=run,
        steps=steps,
        cpu_seconds=cpu_seconds,
        kept_parent=kept_parent,
        features=function,
    )


def _final_model(run: Path, record: Record) -> Path:
    """Return the file of the run's last weights: its zip, or for a user's network their export."""
    stored = run / run_layout.FINAL_MODEL
    exported = run / run_layout.FINAL_POLICY
    if record.own_network is None:
        return stored
    if not exported.is_file():  # the zip of a user's network cannot play
        export = command_line("export", stored, "-o", exported, "--network", "MODULE:ATTR")
        raise NocrossError(f"{run} is a fine-tune whose last weights have to be exported: {export}")
    return exported


def _notes_on_missing_runs(
    name: str, folder: Path | None, records: dict[Path, Record], finished: dict[Path, Record]
) -> list[str]:
    """Name the runs that are unfinished, and say if some seeds have not even begun."""
    notes = []
    unfinished = ", ".join(run.name for run in records if run not in finished)
    if unfinished:
        notes.append(
            f"{name} has unfinished runs, which are left out: {unfinished}. {_go_on(folder)}"
        )
    planned = max(_planned_seeds(record) for record in records.values())
    is_group = folder is not None and bool(runs_in(folder))
    if is_group and planned > len(records):
        notes.append(f"{name} has only {len(records)} of its {planned} seeds. {_go_on(folder)}")
    return notes


def _planned_seeds(record: Record) -> int:
    """Return how many seeds the run's group was to have, or 0 if the run does not say."""
    match record.group_seeds:
        case [_first_seed, count]:
            return count
        case _:
            return 0


def _notes_on_parents(name: str, members: Sequence[Member]) -> list[str]:
    kept = [member for member in members if member.kept_parent]
    if not kept:
        return []
    return [
        f"In {len(kept)} of {len(members)} seeds of {name} the gate kept the parent, which is then "
        "its policy.onnx. The ratings are of the weights that the runs ended with."
    ]


def _notes_on_old_cards(name: str, runs: Iterable[Path]) -> list[str]:
    """Say if a run's card has a rating from another version of the benchmark."""
    versions = set()
    for run in runs:
        rating = read_card(run / run_layout.POLICY).get("benchmark", {})
        versions.add(rating.get("version", VERSION))
    return [
        f"{name} has cards of benchmark {version}, so it was rated anew on benchmark {VERSION}."
        for version in versions - {VERSION}
    ]


def _notes_on_rungs(name: str, records: Sequence[Record]) -> list[str]:
    """Say if the runs, or their parents, have learnt against a rung of the benchmark."""
    opponents = [player for record in records for player in record.learnt_against]
    parents = [record.parent for record in records if record.parent]
    parents_opponents = [player for parent in parents for player in parent.learnt_against]
    notes = []
    for learner, players in ((name, opponents), (f"The parent of {name}", parents_opponents)):
        specs = {player.strip().lower() for player in players}
        notes += [
            f"{learner} learnt against {rung.spec}, a rung of the benchmark, which may flatter "
            "its rating."
            for rung in RUNGS
            if rung.spec in specs
        ]
    return notes


def _group_traits(records: Sequence[Record]) -> Traits:
    """Return the traits of the runs, with two facts in which the runs of one group may differ."""
    traits: Traits = {}
    for record in records:
        for name, trait in traits_of(record).items():
            # What one run did not record is unknown of the group.
            if name not in traits or not is_known(trait):
                traits[name] = trait
    devices = sorted({device for record in records for device in record.devices})
    traits["device"] = " and ".join(devices) or UNKNOWN
    changes = {len(record.earlier_budgets) for record in records}
    traits["budget changes"] = min(changes) if len(changes) == 1 else f"up to {max(changes)}"
    return traits
