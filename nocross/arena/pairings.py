"""The pairings of a round robin: splitting their games into jobs, and playing and timing a job."""

import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, combinations
from pathlib import Path

from nocross.agents.make_agent import is_engine_spec, make_agent
from nocross.agents.players import Player, as_agent
from nocross.agents.protocol import Agent, select_moves
from nocross.agents.ugi.agent import UgiAgent
from nocross.arena.check_policy import on_one_line
from nocross.arena.entrants import ANCHOR, Entrants
from nocross.arena.games import PlayedGame, Start, from_both_seats, play_all
from nocross.arena.jobs import job_sizes
from nocross.arena.openings import Openings
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.support.errors import NocrossError

Pairing = tuple[str, str]  # the two players' names, in alphabetical order


@dataclass(frozen=True)
class Contestant:
    """One of the two players of a job."""

    name: str
    player: Player
    seed: int
    is_submission: bool  # a folder's file, whose failure does not end the round robin


@dataclass(frozen=True)
class PairingJob:
    """Part of a pairing's games. Between specs, its result depends on nothing else."""

    first: Contestant
    second: Contestant
    starts: list[Start]
    rules: Rules


@dataclass(frozen=True)
class JobResult:
    """The games of a job and what they took, or else the failure that ended it."""

    pairing: Pairing
    games: tuple[PlayedGame, ...] = ()
    seconds: dict[str, float] = field(default_factory=dict)  # that each player thought, by name
    moves: dict[str, int] = field(default_factory=dict)  # that each player made, by name
    failures: dict[str, str] = field(default_factory=dict)  # why a submission failed, by name


def plan_jobs(entrants: Entrants, games: int, seed: int, opening_plies: int) -> list[PairingJob]:
    """Split the games of every pairing into jobs.

    The pairings take turns, those with the anchor first, so that any first part can be rated.
    """
    pairings = list(combinations(sorted(entrants.players), 2))
    pairings.sort(key=lambda pairing: ANCHOR not in pairing)
    jobs_by_pairing = [
        _jobs_of(pairing, entrants, games, seed, opening_plies) for pairing in pairings
    ]
    turns = zip(*jobs_by_pairing, strict=True)
    return list(chain.from_iterable(turns))


def _jobs_of(
    pairing: Pairing, entrants: Entrants, games: int, seed: int, opening_plies: int
) -> Iterator[PairingJob]:
    """Yield one pairing's jobs. Their seeds follow the two names, whoever else takes part."""

    def contestant(name: str, its_seed: int) -> Contestant:
        return Contestant(name, entrants.players[name], its_seed, name in entrants.submissions)

    first_name, second_name = pairing
    name_hashes = [zlib.crc32(name.encode(errors="backslashreplace")) for name in pairing]
    agents = [entrants.agents[name] for name in pairing]
    openings = Openings.between(agents, games // 2, entrants.rules, opening_plies)
    # Openings that must be distinct come from one stream, which all the pairing's jobs share.
    _, _, shared_seed = derived_seeds(3, seed, *name_hashes)
    shared_stream = openings.drawn(shared_seed)

    for index, size in enumerate(job_sizes(games)):
        first_seed, second_seed, opening_seed = derived_seeds(3, seed, *name_hashes, index)
        stream = shared_stream if openings.distinct else openings.drawn(opening_seed)
        yield PairingJob(
            first=contestant(first_name, first_seed),
            second=contestant(second_name, second_seed),
            starts=list(from_both_seats(stream, size)),
            rules=entrants.rules,
        )


def play_job(job: PairingJob) -> JobResult:
    """Play a job's games. If a submission fails, the result has the cause and no games."""
    pairing = (job.first.name, job.second.name)
    try:
        first = _timed_agent(job.first, job.rules)
        second = _timed_agent(job.second, job.rules)
        games = play_all((first, second), job.starts, job.rules).games
    except _SubmissionError as error:
        return JobResult(pairing, failures={error.name: error.cause})
    seconds = {job.first.name: first.seconds, job.second.name: second.seconds}
    moves = {job.first.name: first.moves, job.second.name: second.moves}
    return JobResult(pairing, games, seconds, moves)


class _SubmissionError(Exception):
    """A submission has failed in a game."""

    def __init__(self, name: str, cause: str) -> None:
        self.name = name
        self.cause = cause


@contextmanager
def _blaming(contestant: Contestant) -> Iterator[None]:
    """If the contestant is a submission, turn an error of the block into its own failure."""
    try:
        yield
    except NocrossError as error:
        if contestant.is_submission:
            raise _SubmissionError(contestant.name, on_one_line(error)) from None
        raise


class _TimedAgent:
    """An agent that counts its moves and the time that they take."""

    def __init__(self, agent: Agent, contestant: Contestant) -> None:
        self._agent = agent
        self._contestant = contestant
        self.seconds = 0.0
        self.moves = 0

    def select_move(self, game: Game) -> int:
        (action,) = self.select_moves([game])
        return action

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        with _blaming(self._contestant):
            began = time.perf_counter()  # on Windows the other clocks tick only every 16 ms
            actions = select_moves(self._agent, games, self._contestant.name)
            self.seconds += time.perf_counter() - began
        self.moves += len(games)
        return actions


def _timed_agent(contestant: Contestant, rules: Rules) -> _TimedAgent | UgiAgent:
    """Make the contestant's agent, with its counts of moves and seconds at 0."""
    player = contestant.player
    with _blaming(contestant):
        if isinstance(player, str | Path) and not is_engine_spec(str(player)):
            _warm_up(player, rules)
        agent = as_agent(player, contestant.seed)
    if isinstance(agent, UgiAgent):
        return copy(agent)  # an engine keeps its own counts, which a copy starts anew
    return _TimedAgent(agent, contestant)


@cache
def _warm_up(spec: str | Path, rules: Rules) -> None:
    """Make one move, so that compiling and loading are no part of the time that is measured."""
    make_agent(spec, seed=0).select_move(Game.from_moves([0], rules))
