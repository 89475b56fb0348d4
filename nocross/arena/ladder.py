"""The jobs of a round robin, and the ratings that follow from them."""

import math
import os
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from nocross.agents.players import ImportedPlayer, Player, as_agent, player_name
from nocross.agents.protocol import Agent, select_moves
from nocross.agents.spec import is_engine_spec, make_agent
from nocross.agents.ugi.agent import UgiAgent
from nocross.arena.elo import Rating, fit_elo
from nocross.arena.jobs import MAX_GAMES, job_sizes
from nocross.arena.match import MatchResult, PlayedGame, play_match
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.support.errors import NocrossError

ANCHOR = "random"
MAX_AGENTS = 40

Pairing = tuple[str, str]
Players = Iterable[Player] | Mapping[str, Player]


@dataclass(frozen=True)
class MatchJob:
    """Part of a pairing's games. Between specs, its result depends on nothing else."""

    specs: Pairing  # the players' names
    players: tuple[Player, Player]
    games: int
    rules: Rules
    opening_plies: int
    seeds: tuple[int, ...]  # the two agents' and the openings'


@dataclass(frozen=True)
class JobResult:
    specs: Pairing
    games: tuple[PlayedGame, ...]
    seconds: tuple[float, ...]  # for each agent: of CPU, or of the wall clock for an engine
    moves: tuple[int, ...]


@dataclass(frozen=True)
class Ladder:
    ratings: dict[str, Rating]  # the strongest first
    seconds_per_move: dict[str, float]
    matches: dict[Pairing, MatchResult]  # each pairing once

    def win_rate(self, name: str, opponent: str) -> float:
        """NaN where the two have not met."""
        if (name, opponent) in self.matches:
            return self.matches[name, opponent].win_rate
        if (opponent, name) in self.matches:
            return 1 - self.matches[opponent, name].win_rate
        return math.nan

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
        matches = [
            {"a": a, "b": b, **match.summary(), "forfeits": match.forfeits}
            for (a, b), match in self.matches.items()
        ]
        return {"agents": agents, "matches": matches}


def entrants(players: Players) -> dict[str, Player]:
    """The players by name, with `random` among them."""
    if isinstance(players, str):
        raise TypeError(f"players must be a list or a dict, as in [{players!r}]")
    named = dict(players) if isinstance(players, Mapping) else _by_name(players)
    if named.setdefault(ANCHOR, ANCHOR) != ANCHOR:
        raise NocrossError(f"the name {ANCHOR} is kept for the player that is rated 0")
    if not 2 <= len(named) <= MAX_AGENTS:
        raise NocrossError(f"name from 1 to {MAX_AGENTS - 1} agents besides {ANCHOR}")
    return named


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


def plan_round_robin(
    players: Players, games: int, rules: Rules, *, seed: int = 0, opening_plies: int = 0
) -> list[MatchJob]:
    """Jobs for `games` games a pairing. Seeds follow the names, whoever else takes part.

    The pairings take turns, those with the anchor first, so that any first part can be rated.
    """
    named = entrants(players)
    pairings = sorted(combinations(sorted(named), 2), key=lambda pairing: ANCHOR not in pairing)
    if games * len(pairings) > MAX_GAMES:
        raise NocrossError(f"that is more than the limit of {MAX_GAMES:,} games in all")
    keys = {name: zlib.crc32(name.encode(errors="backslashreplace")) for name in named}
    jobs = []
    for index, size in enumerate(job_sizes(games)):
        for a, b in pairings:
            seeds = tuple(derived_seeds(3, seed, keys[a], keys[b], index))
            jobs.append(MatchJob((a, b), (named[a], named[b]), size, rules, opening_plies, seeds))
    return jobs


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
def _warm_up(spec: str, rules: Rules) -> None:
    """Keep compiling and loading out of the time a move."""
    make_agent(spec, 0).select_move(Game.from_moves([0], rules))


def play_job(job: MatchJob) -> JobResult:
    for player in job.players:
        if isinstance(player, str) and not is_engine_spec(player):
            _warm_up(player, job.rules)
    agents = map(as_agent, job.players, job.seeds)
    a, b = map(_timed, agents, job.specs)
    match = play_match(
        a, b, job.games, job.rules, seed=job.seeds[2], opening_plies=job.opening_plies
    )
    return JobResult(job.specs, match.games, (a.seconds, b.seconds), (a.moves, b.moves))


def build_ladder(results: Iterable[JobResult]) -> Ladder:
    """The ratings from the results of a plan's jobs, given in the plan's order."""
    games: defaultdict[Pairing, list[PlayedGame]] = defaultdict(list)
    seconds: defaultdict[str, float] = defaultdict(float)
    moves: Counter[str] = Counter()
    for result in results:
        games[result.specs] += result.games
        for spec, spent, made in zip(result.specs, result.seconds, result.moves, strict=True):
            seconds[spec] += spent
            moves[spec] += made
    matches = {pairing: MatchResult(tuple(games[pairing])) for pairing in sorted(games)}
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
