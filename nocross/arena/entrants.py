"""Who takes part in a round robin, under which names and rules, and who cannot."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nocross.agents.folders import is_policy_folder, policies_in, strays_in
from nocross.agents.make_agent import is_agent_name, run_named
from nocross.agents.players import (
    ImportedPlayer,
    Player,
    as_agent,
    player_name,
    require_board,
    rules_for,
    try_engines,
)
from nocross.agents.protocol import Agent
from nocross.arena.check_policy import check_policy
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.support.run_layout import snapshots_of

ANCHOR = "random"
MAX_AGENTS = 40
_MOST_SNAPSHOTS = 12

Players = Iterable[Player] | Mapping[str, Player] | PathLike


@dataclass(frozen=True)
class Entrants:
    players: dict[str, Player]  # with `random`, and without those that have failed
    agents: dict[str, Agent]
    rules: Rules
    snapshots: list[str]  # the names of a run's snapshots, by their steps
    submissions: frozenset[str]  # the names of the files that a folder brought
    failures: dict[str, str]  # why each of a folder's other entries cannot play


def entrants_of(players: Players, rules: RuleChoice) -> Entrants:
    """Try every file. A folder's that fail are left out, and any other player must be able to play.

    Raises a NocrossError if nobody is left, or if the models disagree about a rule not in `rules`.
    """
    folders: list[Path] = []
    snapshots: dict[str, Path] = {}
    if isinstance(players, Mapping):
        named = dict(players)
    else:
        folders, others = _split_off_folders(players)
        named = _by_name(others)
        snapshots = _snapshots(named)
    submissions, failures = _contents(folders)
    for name in named.keys() & submissions.keys():
        raise _named_twice(name)
    named = {**named, **snapshots, **submissions}
    if named.setdefault(ANCHOR, ANCHOR) != ANCHOR:
        raise NocrossError(f"the name {ANCHOR} is kept for the player that is rated 0")
    if not 2 <= len(named) <= MAX_AGENTS:
        raise NocrossError(f"name from 1 to {MAX_AGENTS - 1} agents besides {ANCHOR}")

    failures |= _failures(named, rules)
    working = {name: player for name, player in named.items() if name not in failures}
    named_by_user = named.keys() - submissions.keys()
    if len(working) < 2 or named_by_user & failures.keys():
        raise NocrossError("; ".join(failures.values()))
    agents = {name: as_agent(player) for name, player in working.items()}
    played_under = rules_for(rules, *agents.values())
    require_board(played_under, *agents.values())
    try_engines(played_under, *agents.values())
    failures = dict(sorted(failures.items()))
    return Entrants(working, agents, played_under, [*snapshots], frozenset(submissions), failures)


def _split_off_folders(players: Iterable[Player] | PathLike) -> tuple[list[Path], list[Player]]:
    if isinstance(players, str | os.PathLike):
        if not _folder_named(players):
            raise TypeError(f"players must be a folder, a list or a dict, as in [{players!r}]")
        players = [players]
    folders = []
    others = []
    for player in players:
        if folder := _folder_named(player):
            folders.append(folder)
        else:
            others.append(player)
    return folders, others


def _path_named(player: Player) -> Path | None:
    """An agent's name comes before a path: `./best` is the folder."""
    is_text = isinstance(player, str) and player.strip() and not is_agent_name(player)
    if not (is_text or isinstance(player, os.PathLike)):
        return None
    return Path(os.path.expanduser(player_name(player)))  # noqa: PTH111 (never raises)


def _folder_named(player: Player) -> Path | None:
    path = _path_named(player)
    return path if path and is_policy_folder(path) else None


def _contents(folders: list[Path]) -> tuple[dict[str, Path], dict[str, str]]:
    """The folders' policies, and what is wrong with their other entries."""
    policies: dict[str, Path] = {}
    failures: dict[str, str] = {}
    for folder in folders:
        prefix = f"{folder.as_posix()}/" if len(folders) > 1 else ""
        found = policies_in(folder)
        if not found:
            raise NocrossError(f"{folder} holds no ONNX file, and is no run's folder")
        policies |= {prefix + name: path for name, path in found.items()}
        for stray in strays_in(folder):
            fault = "holds no ONNX file" if stray.is_dir() else "is not named as an .onnx file"
            failures[prefix + stray.name] = f"{stray} {fault}"
    return policies, failures


def _failures(players: Mapping[str, Player], rules: RuleChoice) -> dict[str, str]:
    """Why each ONNX file among the players cannot play."""
    failures = {}
    for name, player in players.items():
        path = _path_named(player)
        if path is None or path.suffix.lower() != ".onnx" or not os.path.lexists(path):
            continue
        if failure := check_policy(path, rules=rules).failure:
            failures[name] = failure
    return failures


def _snapshots(specs: Iterable[str]) -> dict[str, Path]:
    """Several runs are there to be compared, so only a single one brings its snapshots."""
    runs = [run for run in map(run_named, specs) if run is not None]
    kept = list(snapshots_of(runs[0]).items()) if len(runs) == 1 else []
    spread = np.linspace(0, len(kept) - 1, min(len(kept), _MOST_SNAPSHOTS)).round().astype(int)
    chosen = [kept[index] for index in spread]
    return {f"step {step:,}": path for step, path in chosen}


def _by_name(players: Iterable[Player]) -> dict[str, Player]:
    """Objects of one class, and lambdas, are told apart by a number."""
    named: dict[str, Player] = {}
    counts: Counter[str] = Counter()
    for player in players:
        name = player_name(player).strip()
        if isinstance(player, str) and name.lower() == ANCHOR:
            name = player = ANCHOR
        counts[name] += 1
        if counts[name] > 1 and isinstance(player, str | os.PathLike | ImportedPlayer):
            raise _named_twice(name)
        named[name if counts[name] == 1 else f"{name} #{counts[name]}"] = player
    return named


def _named_twice(name: str) -> NocrossError:
    return NocrossError(f"{name} is named more than once: name each agent once")
