"""A round robin, and the ratings that follow from it."""

import math
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from nocross.agents.protocol import Agent, select_moves
from nocross.agents.spec import make_agent
from nocross.arena.elo import Rating, fit_elo
from nocross.arena.jobs import job_sizes
from nocross.arena.match import MatchResult, PlayedGame, play_match
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.support.errors import NocrossError

ANCHOR = "random"
MAX_AGENTS = 40
MAX_GAMES = 10**7

Pairing = tuple[str, str]


@dataclass(frozen=True)
class MatchJob:
    """Part of a pairing's games. Its result depends on nothing else."""

    specs: Pairing
    games: int
    rules: Rules
    opening_plies: int
    seeds: tuple[int, ...]  # the two agents' and the openings'


@dataclass(frozen=True)
class JobResult:
    specs: Pairing
    games: tuple[PlayedGame, ...]
    seconds: tuple[float, ...]  # of CPU, for each agent
    moves: tuple[int, ...]


@dataclass(frozen=True)
class Ladder:
    ratings: dict[str, Rating]  # the strongest first
    seconds_per_move: dict[str, float]
    matches: dict[Pairing, MatchResult]  # each pairing once

    def win_rate(self, spec: str, opponent: str) -> float:
        if (spec, opponent) in self.matches:
            return self.matches[spec, opponent].win_rate
        return 1 - self.matches[opponent, spec].win_rate

    def summary(self) -> dict[str, Any]:
        agents = [
            {
                "agent": spec,
                "elo": rating.elo,
                "interval": [
                    end if math.isfinite(end) else None for end in (rating.low, rating.high)
                ],
                "seconds_per_move": self.seconds_per_move[spec],
            }
            for spec, rating in self.ratings.items()
        ]
        matches = [{"a": a, "b": b, **match.summary()} for (a, b), match in self.matches.items()]
        return {"agents": agents, "matches": matches}


def entrants(specs: Iterable[str]) -> list[str]:
    """The specs, with `random` among them."""
    names = [ANCHOR if spec.strip().lower() == ANCHOR else spec.strip() for spec in specs]
    for name, count in Counter(names).items():
        if count > 1:
            raise NocrossError(f"{name} is named {count} times: name each agent once")
    names += [] if ANCHOR in names else [ANCHOR]
    if not 2 <= len(names) <= MAX_AGENTS:
        raise NocrossError(f"name from 1 to {MAX_AGENTS - 1} agents besides {ANCHOR}")
    return names


def plan_round_robin(
    specs: Iterable[str], games: int, rules: Rules, *, seed: int = 0, opening_plies: int = 0
) -> list[MatchJob]:
    """Jobs for `games` games a pairing. Seeds follow the names, whoever else takes part."""
    pairings = list(combinations(sorted(entrants(specs)), 2))
    if games * len(pairings) > MAX_GAMES:
        raise NocrossError(f"that is more than the limit of {MAX_GAMES:,} games in all")
    jobs = []
    for pairing in pairings:
        keys = [zlib.crc32(spec.encode(errors="backslashreplace")) for spec in pairing]
        for index, size in enumerate(job_sizes(games)):
            seeds = tuple(derived_seeds(3, seed, *keys, index))
            jobs.append(MatchJob(pairing, size, rules, opening_plies, seeds))
    return jobs


class _Timed:
    def __init__(self, agent: Agent) -> None:
        self.agent, self.seconds, self.moves = agent, 0.0, 0

    def select_move(self, game: Game) -> int:
        return self.select_moves([game])[0]

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        began = time.process_time()
        actions = select_moves(self.agent, games)
        self.seconds += time.process_time() - began
        self.moves += len(games)
        return actions


@cache
def _warm_up(spec: str, rules: Rules) -> None:
    """Keep compiling and loading out of the time a move."""
    make_agent(spec, 0).select_move(Game.from_moves([0], rules))


def play_job(job: MatchJob) -> JobResult:
    for spec in job.specs:
        _warm_up(spec, job.rules)
    a, b = (_Timed(make_agent(*named)) for named in zip(job.specs, job.seeds, strict=False))
    match = play_match(
        a, b, job.games, job.rules, seed=job.seeds[2], opening_plies=job.opening_plies
    )
    return JobResult(job.specs, match.games, (a.seconds, b.seconds), (a.moves, b.moves))


def build_ladder(
    results: Iterable[JobResult], on_progress: Callable[[int], None] = lambda jobs: None
) -> Ladder:
    """The ratings from the results of a plan's jobs, given in the plan's order."""
    games: defaultdict[Pairing, list[PlayedGame]] = defaultdict(list)
    seconds: defaultdict[str, float] = defaultdict(float)
    moves: Counter[str] = Counter()
    for done, result in enumerate(results, 1):
        games[result.specs] += result.games
        for spec, spent, made in zip(result.specs, result.seconds, result.moves, strict=True):
            seconds[spec] += spent
            moves[spec] += made
        on_progress(done)
    matches = {pairing: MatchResult(tuple(played)) for pairing, played in games.items()}
    specs = sorted(seconds)
    wins = np.zeros((len(specs), len(specs)))
    for (a, b), match in matches.items():
        first, second, worth = specs.index(a), specs.index(b), match.effective_games
        wins[first, second] = worth * match.win_rate
        wins[second, first] = worth * (1 - match.win_rate)
    rated = zip(specs, fit_elo(wins, specs.index(ANCHOR)), strict=True)
    return Ladder(
        dict(sorted(rated, key=lambda entry: -entry[1].elo)),
        {spec: seconds[spec] / max(moves[spec], 1) for spec in specs},
        matches,
    )
