"""Reading what `compare` is given: a group of runs, a folder of ONNX files or a list of players."""

import os
from collections.abc import Sequence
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

Players = Player | Sequence[Player]  # a path may also be a folder of runs or of ONNX files


@dataclass(frozen=True)
class Side:
    """One group of a comparison, before it is rated."""

    name: str
    members: list[Member]
    rules: Rules | None  # None for players that take any
    traits: Traits | None = None  # of runs; other players have none
    folder: Path | None = None  # from which `plot` can draw its curves
    notes: list[str] = field(default_factory=list)
    parent_sha256: str | None = None  # of the one policy that all its runs fine-tuned
    sha256: str | None = None  # of its policy, if it is a single one


def read_side(given: Players, features: Sequence[GameFunction]) -> Side:
    """`features` are the functions from which each model takes the one that it needs."""
    if isinstance(given, list | tuple):
        return _listed(given, features)
    if not isinstance(given, str | os.PathLike):
        player = cast(Player, given)
        return _of_players(player_name(player), [player], features)
    name = os.fspath(given)
    path = Path(name).expanduser()
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        return _in_folder(str(Path(name)), path, features)
    if not looks_like_spec(name):
        raise NocrossError(f"{name} is not a run folder, a folder of ONNX files or a player")
    return _of_players(name, [given], features)


def _listed(players: Sequence[Player], features: Sequence[GameFunction]) -> Side:
    if not players:
        raise NocrossError("compare was given an empty list of players")
    more = len(players) - 1
    name = player_name(players[0]) + (f" and {more} more" if more else "")
    paths = [Path(player) for player in players if isinstance(player, str | os.PathLike)]
    if len(paths) == len(players) and all(map(has_record, paths)):
        return _of_runs(name, paths, None, features)
    return _of_players(name, players, features)


def _in_folder(name: str, folder: Path, features: Sequence[GameFunction]) -> Side:
    if has_record(folder):
        return _of_runs(name, [folder], folder, features)
    if any(map(has_record, runs_in(folder))):
        return _of_runs(name, runs_in(folder), folder, features)
    if runs := [inner for inner in sorted(folder.iterdir()) if has_record(inner)]:
        return _of_runs(name, runs, None, features)
    policies = list(policies_in(folder).values())
    if not policies:
        raise NocrossError(f"{name} is not a run folder, and holds neither runs nor ONNX files")
    for policy in policies:
        if has_record(policy.parent):
            raise NocrossError(f"{name} holds groups or runs, such as {policy.parent}: name each")
    return _of_players(name, policies, features)


def _of_players(name: str, players: Sequence[Player], features: Sequence[GameFunction]) -> Side:
    """Each player counts as one seed."""
    members: list[Member] = []
    rules: dict[Rules, str] = {}
    files: dict[str, str] = {}
    for place, player in enumerate(players):
        member = Member(player_name(player), player, place)
        file = _model_file(player)
        if file is not None:
            member = replace(member, player=file, features=_function_for(file, features))
            if (sha256 := digest(file)) in files:
                raise NocrossError(
                    f"{member.name} and {files[sha256]} are one model, which would count twice"
                )
            files[sha256] = member.name
        model = model_of(as_agent(player)) if file is None else stored_evaluator(file)
        if model is not None:
            rules.setdefault(model.rules, member.name)
        members.append(member)
    if len(rules) > 1:
        each = "; ".join(f"{player} is for {its}" for its, player in rules.items())
        raise NocrossError(f"the players of {name} are for different rules: {each}")
    only_file = next(iter(files)) if len(members) == len(files) == 1 else None
    return Side(name, members, next(iter(rules), None), sha256=only_file)


def _model_file(player: Player) -> Path | None:
    """The file of a player that is just a model, with no search."""
    if not isinstance(player, str | os.PathLike):
        return None
    path = shipped_model(os.fspath(player)) or Path(player).expanduser()
    return path if path.suffix.lower() in model_files.SUFFIXES and file_identity(path) else None


def _function_for(model: Path, functions: Sequence[GameFunction]) -> GameFunction | None:
    """The one that the model learnt with, if it has features."""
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


def _of_runs(
    name: str, runs: Sequence[Path], folder: Path | None, features: Sequence[GameFunction]
) -> Side:
    records = {run: read_record(run) for run in runs}
    require_one_group(records)
    if len({record.seed for record in records.values()}) < len(runs):
        raise NocrossError(f"{name} has two runs of the same seed, which would count twice")
    finished = {run: record for run, record in records.items() if is_finished(run)}
    go_on = f"To go on: {command_line('train', '--resume', folder or 'RUN')}"
    if not finished:
        raise NocrossError(f"{name} is unfinished, and has no policy to rate. {go_on}")
    notes = []
    if left := ", ".join(run.name for run in runs if run not in finished):
        notes.append(f"{name} has unfinished runs, which are left out: {left}. {go_on}")
    planned = max(sum(record.group_seeds[1:]) for record in records.values())
    if folder is not None and runs_in(folder) and planned > len(runs):
        notes.append(f"{name} has only {len(runs)} of its {planned} seeds. {go_on}")
    members = [_run_member(run, record, features) for run, record in finished.items()]
    notes += _notes_on_parents(name, members)
    notes += _notes_on_benchmark(name, finished)
    first_run, first = next(iter(finished.items()))
    parent = first.parent if first.parent and not first.parent.group else None
    return Side(
        name,
        members,
        first.rules,
        _group_traits(list(finished.values())),
        folder,
        notes,
        parent_sha256=parent.policy_sha256 if parent else None,
        sha256=digest(first_run / run_layout.POLICY) if len(members) == 1 else None,
    )


def _run_member(run: Path, record: Record, features: Sequence[GameFunction]) -> Member:
    """A fine-tune is rated as it ended, since its policy may be no more than its parent."""
    model = run / run_layout.POLICY
    kept_parent = None
    if record.settings["init"] is not None:
        kept_parent = not any(gate.get("promoted") for gate in read_log(run / run_layout.GATES))
        model = _final_model(run, record)
    function = _function_for(model, features) if "features" in record.functions else None
    steps, cpu_seconds = cost_of(stages_of(run, len(record.stages)))
    return Member(str(run), model, record.seed, run, steps, cpu_seconds, kept_parent, function)


def _final_model(run: Path, record: Record) -> Path:
    """The zip of a user's network cannot play, so such a run has exported it."""
    stored = run / run_layout.FINAL_MODEL
    exported = run / run_layout.FINAL_POLICY
    if record.own_network is None:
        return stored
    if not exported.is_file():
        export = command_line("export", stored, "-o", exported, "--network", "MODULE:ATTR")
        raise NocrossError(f"{run} is a fine-tune whose last weights have to be exported: {export}")
    return exported


def _notes_on_parents(name: str, members: Sequence[Member]) -> list[str]:
    kept = sum(bool(member.kept_parent) for member in members)
    if not kept:
        return []
    return [
        f"In {kept} of {len(members)} seeds of {name} the gate kept the parent, which is then its "
        "policy.onnx. The ratings are of the weights that the runs ended with."
    ]


def _notes_on_benchmark(name: str, records: dict[Path, Record]) -> list[str]:
    cards = [read_card(run / run_layout.POLICY).get("benchmark", {}) for run in records]
    notes = [
        f"{name} has cards of benchmark {version}, so it was rated anew on benchmark {VERSION}."
        for version in {card.get("version", VERSION) for card in cards} - {VERSION}
    ]
    own = [player for record in records.values() for player in record.learnt_against]
    parents = [record.parent for record in records.values() if record.parent]
    inherited = [player for parent in parents for player in parent.learnt_against]
    for subject, players in ((name, own), (f"The parent of {name}", inherited)):
        specs = {player.strip().lower() for player in players}
        notes += [
            f"{subject} learnt against {rung.spec}, a rung of the benchmark, which may flatter "
            "its rating."
            for rung in RUNGS
            if rung.spec in specs
        ]
    return notes


def _group_traits(records: Sequence[Record]) -> Traits:
    """Those of its runs, with two facts in which the runs of one group may differ."""
    tables = [traits_of(record) for record in records]
    traits: Traits = {}
    for table in tables:  # what one run did not record is unknown of the group
        traits |= {name: it for name, it in table.items() if name not in traits or not is_known(it)}
    devices = sorted({device for record in records for device in record.devices})
    traits["device"] = " and ".join(devices) or UNKNOWN
    changes = {len(record.earlier_budgets) for record in records}
    traits["budget changes"] = min(changes) if len(changes) == 1 else f"up to {max(changes)}"
    return traits
