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
from nocross.game.rules import RuleChoice, Rules
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.support.run_layout import snapshots_of

ANCHOR = "random"  # the player that is rated 0, and always takes part
MAX_AGENTS = 40
_MOST_SNAPSHOTS = 12

Players = Iterable[Player] | Mapping[str, Player] | PathLike


@dataclass(frozen=True)
class Entrants:
    """The players of a round robin, each of which has been loaded and tried."""

    players: dict[str, Player]  # by name; with `random`, and without those that have failed
    agents: dict[str, Agent]  # the same, as agents
    rules: Rules  # under which they will all play
    snapshots: list[str]  # the names of a run's snapshots, by their steps
    submissions: frozenset[str]  # the names of the files that a folder brought
    failures: dict[str, str]  # why each of a folder's other entries cannot play


def entrants_of(players: Players, rules: RuleChoice) -> Entrants:
    """Name and try the players. A folder's files may fail, and are then left out.

    Raises:
        NocrossError: If any other player cannot play, if nobody is left, or if the models disagree
            about a rule that is not in `rules`.
    """
    folders: list[Path] = []
    snapshots: dict[str, Path] = {}
    if isinstance(players, Mapping):
        named = dict(players)
    else:
        folders, others = _split_off_folders(players)
        named = _by_name(others)
        snapshots = _snapshots(named)
    submissions, failures = _read_folders(folders)
    for name in submissions:
        if name in named:
            raise _named_twice(name)
    everyone = _with_anchor({**named, **snapshots, **submissions})

    failures |= _try_onnx_files(everyone, rules)
    working = {name: player for name, player in everyone.items() if name not in failures}
    must_play = everyone.keys() - submissions.keys()
    if len(working) < 2 or not must_play.issubset(working):
        raise NocrossError("; ".join(failures.values()))

    agents = {name: as_agent(player) for name, player in working.items()}
    played_under = rules_for(rules, *agents.values())
    require_board(played_under, *agents.values())
    try_engines(played_under, *agents.values())
    return Entrants(
        players=working,
        agents=agents,
        rules=played_under,
        snapshots=list(snapshots),
        submissions=frozenset(submissions),
        failures=dict(sorted(failures.items())),
    )


def _with_anchor(named: dict[str, Player]) -> dict[str, Player]:
    """Add the anchor, and refuse a field that is then too small or too large."""
    if named.get(ANCHOR, ANCHOR) != ANCHOR:
        raise NocrossError(f"the name {ANCHOR} is kept for the player that is rated 0")
    everyone = {**named, ANCHOR: ANCHOR}
    if not 2 <= len(everyone) <= MAX_AGENTS:
        raise NocrossError(f"name from 1 to {MAX_AGENTS - 1} agents besides {ANCHOR}")
    return everyone


def _split_off_folders(players: Iterable[Player] | PathLike) -> tuple[list[Path], list[Player]]:
    """Return the folders of ONNX files among the players, and the other players."""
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
    """Return the path that the player may be. `best` is an agent, and `./best` is a folder."""
    may_be_path = isinstance(player, os.PathLike)
    if isinstance(player, str):
        may_be_path = bool(player.strip()) and not is_agent_name(player)
    if not may_be_path:
        return None
    return Path(os.path.expanduser(player_name(player)))  # noqa: PTH111 (never raises)


def _folder_named(player: Player) -> Path | None:
    path = _path_named(player)
    return path if path and is_policy_folder(path) else None


def _read_folders(folders: list[Path]) -> tuple[dict[str, Path], dict[str, str]]:
    """Return the folders' policies, and what is wrong with their other entries, both by name."""
    policies: dict[str, Path] = {}
    failures: dict[str, str] = {}
    for folder in folders:
        prefix = f"{folder.as_posix()}/" if len(folders) > 1 else ""
        found = policies_in(folder)
        if not found:
            raise NocrossError(f"{folder} holds no ONNX file, and is no run's folder")
        for name, path in found.items():
            policies[prefix + name] = path
        for stray in strays_in(folder):
            fault = "holds no ONNX file" if stray.is_dir() else "is not named as an .onnx file"
            failures[prefix + stray.name] = f"{stray} {fault}"
    return policies, failures


def _try_onnx_files(players: Mapping[str, Player], rules: RuleChoice) -> dict[str, str]:
    """Try each ONNX file among the players, and return why those that fail cannot play."""
    failures = {}
    for name, player in players.items():
        path = _path_named(player)
        if path is None or path.suffix.lower() != ".onnx" or not os.path.lexists(path):
            continue
        if failure := check_policy(path, rules=rules).failure:
            failures[name] = failure
    return failures


def _snapshots(names: Iterable[str]) -> dict[str, Path]:
    """Pick snapshots, evenly spread, of the one run among the players."""
    runs = [run for run in map(run_named, names) if run is not None]
    if len(runs) != 1:  # several runs are there to be compared with each other
        return {}
    kept = list(snapshots_of(runs[0]).items())
    count = min(len(kept), _MOST_SNAPSHOTS)
    indices = np.linspace(0, len(kept) - 1, count).round().astype(int)
    chosen = [kept[index] for index in indices]
    return {f"step {step:,}": path for step, path in chosen}


def _by_name(players: Iterable[Player]) -> dict[str, Player]:
    """Name the players. Objects of one class, and lambdas, are told apart by a number."""
    named: dict[str, Player] = {}
    counts: Counter[str] = Counter()
    for player in players:
        name = player_name(player).strip()
        if isinstance(player, str) and name.lower() == ANCHOR:
            name = ANCHOR
            player = ANCHOR
        counts[name] += 1
        if counts[name] == 1:
            named[name] = player
        elif isinstance(player, str | os.PathLike | ImportedPlayer):
            raise _named_twice(name)
        else:
            named[f"{name} #{counts[name]}"] = player
    return named


def _named_twice(name: str) -> NocrossError:
    return NocrossError(f"{name} is named more than once: name each agent once")
