"""`nocross.check` and `nocross.check_random`: checking many games, on several cores."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from nocross.agents.make_agent import make_agent
from nocross.arena.check_policy import is_model_file
from nocross.arena.games import finish_games
from nocross.arena.jobs import MAX_GAMES
from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.records.selection import GameSource, chosen_records
from nocross.game.rule_choice import RuleChoice, chosen_rules
from nocross.game.rules import Rules
from nocross.study.record_check import GameCheck, check_record
from nocross.support.counts import require_count, require_workers
from nocross.support.errors import NocrossError
from nocross.support.progress import OnProgress, gathered, handing_over, no_progress
from nocross.support.threads import available_cores
from nocross.support.workers.launch import started_workers

_GAMES_WORTH_WORKERS = 100  # fewer are checked in the time that workers take to start
_GAMES_PER_JOB = 16
_JOBS_PER_ROUND = 32  # for each worker; rounds keep millions of games out of memory


@dataclass(frozen=True)
class CheckReport:
    games: dict[int, GameCheck]  # by their number in the file, from 1
    partial: bool = False

    @property
    def ok(self) -> bool:
        return all(game.ok for game in self.games.values())


@dataclass(frozen=True)
class RandomCheck:
    rules: Rules
    seed: int
    games: int = 0
    positions: int = 0
    fault: GameCheck | None = None  # the last game, if the env got it wrong
    partial: bool = False

    @property
    def ok(self) -> bool:
        return self.fault is None

    def summary(self) -> dict[str, Any]:
        return {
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

    `number` picks one game, from 1. `workers=None` uses every core. Ctrl-C raises `Interrupted`.
    """
    if isinstance(source, str | os.PathLike) and is_model_file(Path(source)):
        raise NocrossError(f"{source} is a model and not a game: try it with nocross.check_policy")
    records = list(chosen_records(source, number, rules))

    def conclude(checks: list[GameCheck], partial: bool) -> CheckReport:
        return CheckReport(dict(enumerate(checks, number or 1)), partial)

    batches = _checked(iter(records), len(records), workers)
    return gathered(batches, conclude, "Checking", len(records), on_progress)


def check_random(
    games: int,
    *,
    seed: int = 0,
    rules: RuleChoice = None,
    workers: int | None = 1,
    on_progress: OnProgress = no_progress,
) -> RandomCheck:
    """Check the env on uniformly random games, up to the first that it gets wrong."""
    require_count("games", games, 1, MAX_GAMES)
    require_count("seed", seed, 0)
    result = RandomCheck(chosen_rules(rules), seed)
    with handing_over(lambda: replace(result, partial=True) if result.games else None):
        on_progress("Checking", 0, games)
        with closing(_checked(_random_games(result.rules, games, seed), games, workers)) as batches:
            for checked in (checked for batch in batches for checked in batch):
                positions = result.positions + len(checked.moves) + 1
                result = replace(result, games=result.games + 1, positions=positions)
                if not checked.ok:
                    return replace(result, fault=checked)
                on_progress("Checking", result.games, games)
    return result


def _random_games(rules: Rules, count: int, seed: int) -> Iterator[Record]:
    agent = make_agent("random", seed)
    for _ in range(count):
        game = Game(rules)
        finish_games((agent, agent), [game], [0])
        yield Record.of(game)


def _checked(
    records: Iterator[Record], count: int, workers: int | None
) -> Generator[list[GameCheck], None, None]:
    require_workers(workers)
    workers = (workers or available_cores()) if count >= _GAMES_WORTH_WORKERS else 1
    jobs = iter(lambda: list(islice(records, _GAMES_PER_JOB)), [])
    with started_workers(workers) as pool:
        while round_ := list(islice(jobs, _JOBS_PER_ROUND * workers)):
            yield from pool.map(_check_all, round_)


def _check_all(records: Iterable[Record]) -> list[GameCheck]:
    return [replace(check_record(record), steps=[]) for record in records]
