"""`nocross.check` and `nocross.check_random`: checking many games, on several cores."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from nocross.agents.make_agent import make_agent
from nocross.arena.check_policy import is_model_file
from nocross.arena.games import finish_games
from nocross.arena.jobs import MAX_GAMES
from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.records.selection import GameSource, chosen_records
from nocross.game.rules import RuleChoice, Rules, chosen_rules
from nocross.study.record_check import GameCheck, check_record
from nocross.support.errors import NocrossError, require_count, require_workers
from nocross.support.formats import WRITTEN_BY
from nocross.support.progress import OnProgress, gathered, handing_over, no_progress
from nocross.support.threads import available_cores
from nocross.support.workers.launch import started_workers

_GAMES_WORTH_WORKERS = 100  # fewer are checked in the time that workers take to start
_GAMES_PER_JOB = 16
_JOBS_PER_ROUND = 32  # for each worker; rounds keep millions of games out of memory

Item = TypeVar("Item")


@dataclass(frozen=True)
class CheckReport:
    """The checks of the games that `check` was given."""

    games: dict[int, GameCheck]  # by their number in the file, from 1
    partial: bool = False  # whether the call was stopped before its end

    @property
    def ok(self) -> bool:
        """Say whether every game is legal, and the env agrees with the rules on all of them."""
        return all(game.ok for game in self.games.values())


@dataclass(frozen=True)
class RandomCheck:
    """What `check_random` found."""

    rules: Rules  # the rules that the games were played under
    seed: int  # the seed of the games
    games: int = 0  # how many games were checked
    positions: int = 0  # how many positions those had
    fault: GameCheck | None = None  # the last game, if the env got it wrong
    partial: bool = False  # whether the call was stopped before its end

    @property
    def ok(self) -> bool:
        """Say whether the env agreed with the rules in every game."""
        return self.fault is None

    def summary(self) -> dict[str, Any]:
        """Return what `nocross check --random GAMES --json` prints."""
        return {
            **WRITTEN_BY,
            "ok": self.ok,
            "rules": asdict(self.rules),
            "seed": self.seed,
            "games": self.games,
            "positions": self.positions,
            "disagreements": self.fault.disagreements if self.fault else [],
            "path": self.fault.game.path if self.fault else None,
            "partial": self.partial,
        }


def check(
    source: GameSource,
    number: int | None = None,
    *,
    rules: RuleChoice = None,
    workers: int | None = 1,
    on_progress: OnProgress = no_progress,
) -> CheckReport:
    """Replay a game or a file's games, comparing the env with a plain reference.

    Args:
        source: A `Game`, or a file of one or more games.
        number: The one game of a file to check, from 1. None checks them all.
        rules: A `Rules`, or a dict of some, for games that do not state theirs.
        workers: How many processes check. None is one for each core.
        on_progress: Called with the stage's name, the games so far and their total.

    Returns:
        The check of each game. An illegal move or a disagreement raises no error, and is in there.

    Raises:
        NocrossError: If the file cannot be read, is a model, has no such game, or states other
            rules than `rules`.
        Interrupted: At Ctrl-C, with the checks so far as its `result`.

    Examples:
        >>> import nocross
        >>> report = nocross.check(nocross.Game.from_moves([90, 119]))
        >>> report.ok
        True
        >>> report.games[1].moves
        (90, 119)
    """
    if isinstance(source, str | os.PathLike) and is_model_file(Path(source)):
        raise NocrossError(f"{source} is a model and not a game: try it with nocross.check_policy")
    records = list(chosen_records(source, number, rules))

    def conclude(checks: list[GameCheck], partial: bool) -> CheckReport:
        first_number = number or 1
        return CheckReport(dict(enumerate(checks, first_number)), partial)

    batches = _check_in_batches(iter(records), len(records), workers)
    return gathered(batches, conclude, "Checking", len(records), on_progress)


def check_random(
    games: int,
    *,
    seed: int = 0,
    rules: RuleChoice = None,
    workers: int | None = 1,
    on_progress: OnProgress = no_progress,
) -> RandomCheck:
    """Check the env on uniformly random games, up to the first that it gets wrong.

    Args:
        games: How many games to play and check.
        seed: The same seed gives the same games, with any number of workers.
        rules: A `Rules`, or a dict of some. Those left out are the defaults.
        workers: How many processes check. None is one for each core.
        on_progress: Called with the stage's name, the games so far and their total.

    Returns:
        How many games and positions were checked, and the game that the env got wrong, if any.

    Raises:
        NocrossError: If an argument is out of range.
        Interrupted: At Ctrl-C, with the counts so far as its `result`.

    Examples:
        >>> import nocross
        >>> result = nocross.check_random(3, rules={"n": 4})
        >>> result.ok, result.games
        (True, 3)
    """
    require_count("games", games, 1, MAX_GAMES)
    require_count("seed", seed, 0)
    result = RandomCheck(chosen_rules(rules), seed)

    def partial_result() -> RandomCheck | None:
        return replace(result, partial=True) if result.games else None

    records = _random_games(result.rules, games, seed)
    with handing_over(partial_result):
        on_progress("Checking", 0, games)
        with closing(_check_in_batches(records, games, workers)) as batches:
            for checked in chain.from_iterable(batches):
                positions = len(checked.moves) + 1  # with the empty board
                result = replace(
                    result, games=result.games + 1, positions=result.positions + positions
                )
                if not checked.ok:
                    return replace(result, fault=checked)
                on_progress("Checking", result.games, games)
    return result


def _random_games(rules: Rules, count: int, seed: int) -> Iterator[Record]:
    agent = make_agent("random", seed)
    for _ in range(count):
        game = Game(rules)
        finish_games((agent, agent), [game], seats=[0])
        yield Record.of(game)


def _check_in_batches(
    records: Iterator[Record], count: int, workers: int | None
) -> Generator[list[GameCheck], None, None]:
    """Check the `count` records in order, on workers if there are enough of them for that."""
    require_workers(workers)
    if count < _GAMES_WORTH_WORKERS:
        workers = 1
    elif workers is None:
        workers = available_cores()
    jobs = _in_lists(records, _GAMES_PER_JOB)
    with started_workers(workers) as pool:
        for round_of_jobs in _in_lists(jobs, _JOBS_PER_ROUND * workers):
            yield from pool.map(_check_job, round_of_jobs)


def _in_lists(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    while some := list(islice(items, size)):
        yield some


def _check_job(records: Iterable[Record]) -> list[GameCheck]:
    """Check some records, and drop the steps, which are large and only needed for drawing."""
    return [replace(check_record(record), steps=[]) for record in records]
