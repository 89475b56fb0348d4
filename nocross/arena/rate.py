"""`nocross.rate`: Elo ratings from a round robin."""

import math
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import combinations, starmap
from pathlib import Path
from typing import Any

from nocross.agents.make_agent import is_engine_spec, make_agent
from nocross.agents.players import Player, as_agent
from nocross.agents.protocol import Agent, select_moves
from nocross.agents.ugi.agent import UgiAgent
from nocross.arena.elo import Rating, rated_players
from nocross.arena.entrants import ANCHOR, Entrants, Players, entrants_of
from nocross.arena.games import MatchResult, PlayedGame, Start, from_both_seats, play_all
from nocross.arena.jobs import MAX_GAMES, job_slices
from nocross.arena.openings import Openings
from nocross.game.game import Game
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.support.counts import require_count, require_workers
from nocross.support.errors import NocrossError
from nocross.support.progress import OnProgress, gathered, no_progress
from nocross.support.tables import Table, html_report
from nocross.support.workers.launch import run_jobs

Pairing = tuple[str, str]


@dataclass(frozen=True, repr=False)
class RoundRobin:
    """`ratings` has each name's `elo`, `low` and `high`: the strongest first, then snapshots.

    `failures` says why each entry of a folder that has no rating was left out.
    """

    ratings: dict[str, Rating]
    seconds_per_move: dict[str, float]  # of CPU, or of the wall clock for an engine
    matches: dict[Pairing, MatchResult]  # each pairing once
    games: int  # planned for each pairing
    rules: Rules
    seed: int
    opening_plies: int
    partial: bool = False
    failures: dict[str, str] = field(default_factory=dict)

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
            "failures": self.failures,
            "partial": self.partial,
        }

    def table(self) -> list[dict[str, Any]]:
        """A row for each player and then for each failure, as `--csv` writes them."""
        rows = []
        for name, rating in self.ratings.items():
            low, high = rating.json_interval
            played = [match for pairing, match in self.matches.items() if name in pairing]
            row = {
                "agent": name,
                "elo": round(rating.elo),
                "low": None if low is None else round(low),
                "high": None if high is None else round(high),
                "games": sum(len(match.games) for match in played),
                "ms_per_move": round(1000 * self.seconds_per_move[name], 3),
                "failure": None,
            }
            rows.append(row)
        blank = dict.fromkeys(rows[0])
        for name, cause in self.failures.items():
            rows.append(blank | {"agent": name, "failure": cause})
        return rows

    def report(self) -> list[Table | str]:
        """The lines and the table that the command prints, and that a notebook shows."""
        rows = []
        for rank, (name, rating) in enumerate(self.ratings.items(), 1):
            interval = "" if name == ANCHOR else f"{rating.low:z.0f} to {rating.high:z.0f}"
            milliseconds = f"{1000 * self.seconds_per_move[name]:,.3f}"
            shares = [_share(self.win_rate(name, other)) for other in self.ratings]
            rows.append([f"{rank} {name}", f"{rating.elo:z.0f}", interval, milliseconds, *shares])
        against = [f"vs {rank}" for rank in range(1, len(rows) + 1)]
        parts: list[Table | str] = [self.title]
        parts.append(Table(["agent", "Elo", "95%", "ms/move", *against], rows))
        if any(None in rating.json_interval for rating in self.ratings.values()):
            parts.append(
                "inf: only clean sweeps bear on that end. Add games, or an agent in between."
            )
        parts += [f"Left out: {cause}" for cause in self.failures.values()]
        return parts

    def _repr_html_(self) -> str:
        return html_report(*self.report())

    def __repr__(self) -> str:
        elos = ", ".join(f"{name} {rating.elo:z.0f}" for name, rating in self.ratings.items())
        return f"<RoundRobin: {elos}>"


def _share(rate: float) -> str:
    return "-" if math.isnan(rate) else f"{rate:.1%}"


@dataclass(frozen=True)
class MatchJob:
    """Part of a pairing's games. Between specs, its result depends on nothing else."""

    names: Pairing
    players: tuple[Player, Player]
    seeds: list[int]
    starts: list[Start]
    rules: Rules
    submissions: frozenset[str] = frozenset()  # those whose failure does not end the round robin


@dataclass(frozen=True)
class JobResult:
    names: Pairing
    games: tuple[PlayedGame, ...]
    seconds: dict[str, float]
    moves: dict[str, int]
    failures: dict[str, str] = field(default_factory=dict)


def rate(
    players: Players,
    games: int = 100,
    *,
    seed: int = 0,
    rules: RuleChoice = None,
    opening_plies: int = 0,
    workers: int | None = 1,
    ray: str | None = None,
    on_progress: OnProgress = no_progress,
) -> RoundRobin:
    """Play `games` games for each pairing, and rate the players with `random` at 0.

    A dict gives the players names of your own. In a list that names one run, up to 12 of its
    snapshots take part, evenly spread, and are listed by their steps. `workers=None` uses every
    core, with copies of the players. The openings and a stop are as for `match`.

    A folder, alone or in the list, brings all its ONNX files. One that fails, when it is tried at
    the start or in any game, is left out with all its games, and is in the result's `failures`.
    Any other player that fails raises an error.
    """
    require_count("games", games, 2)
    require_count("opening_plies", opening_plies, 0)
    require_count("seed", seed, 0)
    require_workers(workers)
    entrants = entrants_of(players, rules)
    named = entrants.players
    agents = entrants.agents
    played_under = entrants.rules
    if games * math.comb(len(named), 2) > MAX_GAMES:
        raise NocrossError(f"that is more than the limit of {MAX_GAMES:,} games in all")

    def jobs_of(a: str, b: str) -> Iterator[MatchJob]:
        """Seeds follow the names, whoever else takes part."""
        keys = [seed, *(zlib.crc32(name.encode(errors="backslashreplace")) for name in (a, b))]
        kind = Openings.between((agents[a], agents[b]), games // 2, played_under, opening_plies)
        distinct = kind.drawn(derived_seeds(3, *keys)[2])  # over all of the pairing's jobs
        submissions = entrants.submissions & {a, b}
        for index, share in enumerate(job_slices(games)):
            *seeds, opening_seed = derived_seeds(3, *keys, index)
            openings = distinct if kind.distinct else kind.drawn(opening_seed)
            starts = list(from_both_seats(openings, len(range(games)[share])))
            yield MatchJob((a, b), (named[a], named[b]), seeds, starts, played_under, submissions)

    def conclude(results: list[JobResult], partial: bool) -> RoundRobin:
        failures = _first_failures(entrants, results)
        counted = [result for result in results if failures.keys().isdisjoint(result.names)]
        matches = _matches(counted)
        ratings = rated_players(matches, ANCHOR) if matches else {ANCHOR: Rating(0, 0, 0)}
        ratings |= {name: ratings.pop(name) for name in entrants.snapshots if name in ratings}
        speeds = _seconds_per_move(counted, ratings)
        return RoundRobin(
            ratings, speeds, matches, games, played_under, seed, opening_plies, partial, failures
        )

    # The pairings take turns, those with the anchor first, so that any first part can be rated.
    pairings = sorted(combinations(sorted(named), 2), key=lambda pairing: ANCHOR not in pairing)
    jobs = [job for turn in zip(*starmap(jobs_of, pairings), strict=True) for job in turn]
    batches = ([result] for result in run_jobs(play_job, jobs, workers, ray))
    return gathered(batches, conclude, "Playing", len(jobs), on_progress)


def _first_failures(entrants: Entrants, results: list[JobResult]) -> dict[str, str]:
    failures = dict(entrants.failures)
    for result in results:
        failures = result.failures | failures
    return dict(sorted(failures.items()))


def _matches(results: list[JobResult]) -> dict[Pairing, MatchResult]:
    played: defaultdict[Pairing, list[PlayedGame]] = defaultdict(list)
    for result in results:
        played[result.names] += result.games
    return {pairing: MatchResult(tuple(played[pairing])) for pairing in sorted(played)}


def _seconds_per_move(results: list[JobResult], names: Iterable[str]) -> dict[str, float]:
    seconds = Counter[str]()
    moves = Counter[str]()
    for result in results:
        seconds.update(result.seconds)
        moves.update(result.moves)
    return {name: seconds[name] / max(moves[name], 1) for name in names}


class _PlayerError(Exception):
    """A submission has failed in a game."""

    def __init__(self, name: str, cause: NocrossError) -> None:
        self.failures = {name: " ".join(str(cause).split())}


@contextmanager
def _blaming(name: str, job: MatchJob) -> Iterator[None]:
    try:
        yield
    except NocrossError as error:
        if name in job.submissions:
            raise _PlayerError(name, error) from None
        raise


class _Timed:
    def __init__(self, agent: Agent, name: str, job: MatchJob) -> None:
        self._agent = agent
        self._name = name
        self._job = job
        self.seconds = 0.0
        self.moves = 0

    def select_move(self, game: Game) -> int:
        return self.select_moves([game])[0]

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        with _blaming(self._name, self._job):
            began = time.process_time()
            actions = select_moves(self._agent, games, self._name)
            self.seconds += time.process_time() - began
        self.moves += len(games)
        return actions


def _timed(player: Player, seed: int, name: str, job: MatchJob) -> _Timed | UgiAgent:
    """An engine thinks in another process and keeps its own count, which a copy starts anew."""
    with _blaming(name, job):
        if isinstance(player, str | Path) and not is_engine_spec(str(player)):
            _warm_up(player, job.rules)
        agent = as_agent(player, seed)
    return copy(agent) if isinstance(agent, UgiAgent) else _Timed(agent, name, job)


@cache
def _warm_up(spec: str | Path, rules: Rules) -> None:
    """Keep compiling and loading out of the time a move."""
    make_agent(spec, 0).select_move(Game.from_moves([0], rules))


def play_job(job: MatchJob) -> JobResult:
    sides = zip(job.players, job.seeds, job.names, strict=True)
    try:
        a, b = (_timed(player, seed, name, job) for player, seed, name in sides)
        games = play_all((a, b), job.starts, job.rules).games
    except _PlayerError as error:
        return JobResult(job.names, (), {}, {}, error.failures)
    first, second = job.names
    seconds = {first: a.seconds, second: b.seconds}
    moves = {first: a.moves, second: b.moves}
    return JobResult(job.names, games, seconds, moves)
