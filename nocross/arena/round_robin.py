"""`nocross.rate`: Elo ratings from a round robin."""

import math
import os
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass
from functools import cache
from itertools import combinations, starmap
from pathlib import Path
from typing import Any

import numpy as np

from nocross.agents.model_files import snapshots_of
from nocross.agents.players import (
    ImportedPlayer,
    Player,
    as_agent,
    player_name,
    require_board,
    rules_for,
    try_engines,
)
from nocross.agents.protocol import Agent, select_moves
from nocross.agents.spec import is_engine_spec, make_agent, run_named
from nocross.agents.ugi.agent import UgiAgent
from nocross.arena.elo import Rating, rated_players
from nocross.arena.jobs import MAX_GAMES, job_slices
from nocross.arena.match import MatchResult, PlayedGame, Start, from_both_seats, play_out
from nocross.arena.openings import Openings
from nocross.game.game import Game
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.support.counts import require_count, require_workers
from nocross.support.errors import NocrossError
from nocross.support.progress import Progress, gathered, no_progress
from nocross.support.workers.launch import run_jobs

ANCHOR = "random"
MAX_AGENTS = 40
_MOST_SNAPSHOTS = 12

Pairing = tuple[str, str]
Players = Iterable[Player] | Mapping[str, Player]


@dataclass(frozen=True, repr=False)
class RoundRobin:
    """`ratings` has each name's `elo`, `low` and `high`: the strongest first, then snapshots."""

    ratings: dict[str, Rating]
    seconds_per_move: dict[str, float]  # of CPU, or of the wall clock for an engine
    matches: dict[Pairing, MatchResult]  # each pairing once
    games: int  # planned for each pairing
    rules: Rules
    seed: int
    opening_plies: int
    partial: bool = False

    @property
    def title(self) -> str:
        return f"{'Up to ' if self.partial else ''}{self.games:,} games a pairing ({self.rules})"

    def win_rate(self, name: str, opponent: str) -> float:
        """NaN where the two have not met."""
        if (name, opponent) in self.matches:
            return self.matches[name, opponent].win_rate
        if (opponent, name) in self.matches:
            return 1 - self.matches[opponent, name].win_rate
        return math.nan

    def summary(self) -> dict[str, Any]:
        """What `nocross rate --json` prints."""
        return {
            "rules": asdict(self.rules),
            "seed": self.seed,
            "opening_plies": self.opening_plies,
            "agents": [
                {"agent": name, "elo": rating.elo, "interval": rating.json_interval}
                | {"seconds_per_move": self.seconds_per_move[name]}
                for name, rating in self.ratings.items()
            ],
            "matches": [
                {"a": a, "b": b, **match.summary(), "forfeits": match.forfeits}
                for (a, b), match in self.matches.items()
            ],
            "partial": self.partial,
        }

    def __repr__(self) -> str:
        elos = ", ".join(f"{name} {rating.elo:z.0f}" for name, rating in self.ratings.items())
        return f"<RoundRobin: {elos}>"


@dataclass(frozen=True)
class MatchJob:
    """Part of a pairing's games. Between specs, its result depends on nothing else."""

    names: Pairing
    players: tuple[Player, Player]
    seeds: list[int]
    starts: list[Start]
    rules: Rules


@dataclass(frozen=True)
class JobResult:
    names: Pairing
    games: tuple[PlayedGame, ...]
    seconds: dict[str, float]
    moves: dict[str, int]


def rate(
    players: Players,
    games: int = 100,
    *,
    seed: int = 0,
    rules: RuleChoice = None,
    opening_plies: int = 0,
    workers: int | None = 1,
    ray: str | None = None,
    on_progress: Progress = no_progress,
) -> RoundRobin:
    """Play `games` games for each pairing, and rate the players with `random` at 0.

    A dict gives the players names of your own. In a list that names one run, up to 12 of its
    snapshots take part, evenly spread, and are listed by their steps. `workers=None` uses every
    core, with copies of the players. The openings and a stop are as for `match`.
    """
    require_count("games", games, 2)
    require_count("opening_plies", opening_plies, 0)
    require_count("seed", seed, 0)
    require_workers(workers)
    named, snapshots = _entrants(players)
    if games * math.comb(len(named), 2) > MAX_GAMES:
        raise NocrossError(f"that is more than the limit of {MAX_GAMES:,} games in all")
    agents = {name: as_agent(player) for name, player in named.items()}
    played_under = rules_for(rules, *agents.values())
    require_board(played_under, *agents.values())
    try_engines(played_under, *agents.values())

    def jobs_of(a: str, b: str) -> Iterator[MatchJob]:
        """Seeds follow the names, whoever else takes part."""
        keys = [seed, *(zlib.crc32(name.encode(errors="backslashreplace")) for name in (a, b))]
        kind = Openings.between((agents[a], agents[b]), games // 2, played_under, opening_plies)
        distinct = kind.drawn(derived_seeds(3, *keys)[2])  # over all of the pairing's jobs
        for index, share in enumerate(job_slices(games)):
            *seeds, opening_seed = derived_seeds(3, *keys, index)
            openings = distinct if kind.distinct else kind.drawn(opening_seed)
            starts = list(from_both_seats(openings, len(range(games)[share])))
            yield MatchJob((a, b), (named[a], named[b]), seeds, starts, played_under)

    def conclude(results: list[JobResult], partial: bool) -> RoundRobin:
        played: defaultdict[Pairing, list[PlayedGame]] = defaultdict(list)
        seconds, moves = Counter[str](), Counter[str]()
        for result in results:
            played[result.names] += result.games
            seconds.update(result.seconds)
            moves.update(result.moves)
        matches = {pairing: MatchResult(tuple(played[pairing])) for pairing in sorted(played)}
        speeds = {name: seconds[name] / max(moves[name], 1) for name in seconds}
        setup = games, played_under, seed, opening_plies
        ratings = rated_players(matches, ANCHOR)
        ratings |= {name: ratings.pop(name) for name in snapshots if name in ratings}
        return RoundRobin(ratings, speeds, matches, *setup, partial)

    # The pairings take turns, those with the anchor first, so that any first part can be rated.
    pairings = sorted(combinations(sorted(named), 2), key=lambda pairing: ANCHOR not in pairing)
    jobs = [job for turn in zip(*starmap(jobs_of, pairings), strict=True) for job in turn]
    batches = ([result] for result in run_jobs(play_job, jobs, workers, ray))
    return gathered(batches, conclude, "Playing", len(jobs), on_progress)


def _entrants(players: Players) -> tuple[dict[str, Player], dict[str, Path]]:
    """The players by name, with `random` among them, and those that are a run's snapshots."""
    if isinstance(players, str | os.PathLike):
        raise TypeError(f"players must be a list or a dict, as in [{players!r}]")
    named = dict(players) if isinstance(players, Mapping) else _by_name(players)
    snapshots = {} if isinstance(players, Mapping) else _snapshots(named)
    named |= snapshots
    if named.setdefault(ANCHOR, ANCHOR) != ANCHOR:
        raise NocrossError(f"the name {ANCHOR} is kept for the player that is rated 0")
    if not 2 <= len(named) <= MAX_AGENTS:
        raise NocrossError(f"name from 1 to {MAX_AGENTS - 1} agents besides {ANCHOR}")
    return named, snapshots


def _snapshots(specs: Iterable[str]) -> dict[str, Path]:
    """Several runs are there to be compared, so only a single one brings its snapshots."""
    runs = [run for spec in specs if (run := run_named(spec))]
    kept = list(snapshots_of(runs[0]).items()) if len(runs) == 1 else []
    spread = np.linspace(0, len(kept) - 1, min(len(kept), _MOST_SNAPSHOTS)).round().astype(int)
    return {f"step {kept[index][0]:,}": kept[index][1] for index in spread}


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
            raise NocrossError(f"{name} is named more than once: name each agent once")
        named[name if counts[name] == 1 else f"{name} #{counts[name]}"] = player
    return named


class _Timed:
    def __init__(self, agent: Agent, name: str) -> None:
        self.agent, self.name, self.seconds, self.moves = agent, name, 0.0, 0

    def select_move(self, game: Game) -> int:
        return self.select_moves([game])[0]

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        began = time.process_time()
        actions = select_moves(self.agent, games, self.name)
        self.seconds += time.process_time() - began
        self.moves += len(games)
        return actions


def _timed(agent: Agent, name: str) -> _Timed | UgiAgent:
    """An engine thinks in another process and keeps its own count, which a copy starts anew."""
    return copy(agent) if isinstance(agent, UgiAgent) else _Timed(agent, name)


@cache
def _warm_up(spec: str | Path, rules: Rules) -> None:
    """Keep compiling and loading out of the time a move."""
    make_agent(spec, 0).select_move(Game.from_moves([0], rules))


def play_job(job: MatchJob) -> JobResult:
    for player in job.players:
        if isinstance(player, str | Path) and not is_engine_spec(str(player)):
            _warm_up(player, job.rules)
    a, b = map(_timed, map(as_agent, job.players, job.seeds), job.names)
    games, (first, second) = play_out((a, b), job.starts, job.rules).games, job.names
    seconds, moves = {first: a.seconds, second: b.seconds}, {first: a.moves, second: b.moves}
    return JobResult(job.names, games, seconds, moves)
