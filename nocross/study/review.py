"""`nocross.review`: where one game was lost, or what each player gets wrong over many."""

import os
from dataclasses import dataclass
from typing import overload

from nocross.agents.players import Player, as_agent, rules_for
from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.rules import RuleChoice, require_as_chosen
from nocross.render.text import seat_names
from nocross.search.limit import Limit
from nocross.study.analyse import analyst, glance
from nocross.study.faults import count_occasions, find_faults
from nocross.study.game_review import Review, review_game, usual_nodes
from nocross.study.game_series import Games, records_of
from nocross.study.review_summary import ReviewedGame, ReviewSummary, sum_up_players
from nocross.support.errors import NocrossError, require_count, require_workers
from nocross.support.progress import OnProgress, gathered, no_progress
from nocross.support.workers.launch import run_jobs

MAX_GAMES = 100_000
_THRIFT = 4  # each of many games gets a quarter of the budgets that a single game does


@overload
def review(
    game: Game,
    model: Player | None = None,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    nodes: int | None = None,
    threads: int = 1,
    seed: int | None = 0,
    rules: RuleChoice = None,
    workers: int | None = 1,
    on_progress: OnProgress = no_progress,
) -> Review: ...


@overload
def review(
    game: Games,
    model: Player | None = None,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    nodes: int | None = None,
    threads: int = 1,
    seed: int | None = 0,
    rules: RuleChoice = None,
    workers: int | None = 1,
    on_progress: OnProgress = no_progress,
) -> ReviewSummary: ...


def review(
    game: Game | Games,
    model: Player | None = None,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    nodes: int | None = None,
    threads: int = 1,
    seed: int | None = 0,
    rules: RuleChoice = None,
    workers: int | None = 1,
    on_progress: OnProgress = no_progress,
) -> Review | ReviewSummary:
    """Find a game's mistakes, or sum up each player's over many games.

    The solver goes back from the end of a game, and a search takes over where it gives out. Each
    of many games gets a quarter of the usual budgets.

    Args:
        game: One `Game`. Or many games: a file, a result of `match`, or a list of games or records.
        model: The judge that guides the search, normally `best`.
        simulations: The search's budget for each position.
        seconds: The same as a time, which gives another answer on each run.
        nodes: The solver's budget for a game. It has up to twice as many more, to try to refute
            the moves that the search finds better.
        threads: How many threads share a search.
        seed: The seed of the search's playouts, if its network needs any.
        rules: The rules for a file that has none.
        workers: How many processes review many games. None is one for each core.
        on_progress: Called with a stage's name, the positions or games done, and their total.

    Returns:
        A `Review` of one `Game`, and else a `ReviewSummary`.

    Raises:
        NocrossError: A move is illegal, the games' rules differ, a budget is out of range, or the
            model has no network for this board. That is found before any game is reviewed.
        Interrupted: Ctrl-C came. Its `result` has what is finished.

    Examples:
        >>> from nocross import Game, Rules, review
        >>> game = Game.from_moves([0, 3, 1], Rules(n=2))
        >>> print(review(game))
        Move 1, b2 by player 0, threw away a proven win: b1 wins.
        The game is proven won for player 1 after move 1.
    """
    require_workers(workers)
    if isinstance(game, Game):
        require_as_chosen(rules, game.rules, "the game")
        return review_game(
            game,
            model,
            simulations=simulations,
            seconds=seconds,
            nodes=nodes,
            threads=threads,
            seed=seed,
            on_progress=on_progress,
        )
    records = _legal_records(game, rules, model)
    played_under = records[0].rules
    if nodes is None:
        nodes = usual_nodes(played_under) // _THRIFT
    require_count("nodes", nodes, 1)
    network = analyst(played_under, model).evaluator
    brief = Limit(simulations=glance(network) // _THRIFT)
    search = analyst(played_under, model, Limit(simulations, seconds), brief, threads)
    judge = _Judge(model, search.limit, nodes, threads, seed)

    def conclude(games: list[ReviewedGame], partial: bool) -> ReviewSummary:
        return ReviewSummary(sum_up_players(games), games, played_under, network.name, partial)

    jobs = list(enumerate(records, 1))
    batches = ([reviewed] for reviewed in run_jobs(judge.review, jobs, workers))
    return gathered(batches, conclude, "Reviewing games", len(jobs), on_progress)


@dataclass(frozen=True)
class _Judge:
    """Reviews each game with a search and a solver of its own, so workers make no difference."""

    model: Player | None
    limit: Limit
    nodes: int
    threads: int
    seed: int | None

    def review(self, job: tuple[int, Record]) -> ReviewedGame:
        """Review a record that comes with its number among the games."""
        number, record = job
        found = review_game(
            record.game(),
            self.model,
            simulations=self.limit.simulations,
            seconds=self.limit.seconds,
            nodes=self.nodes,
            threads=self.threads,
            seed=self.seed,
        )
        players = seat_names(record.players)
        faults = find_faults(found, number)
        return ReviewedGame(number, players, found, faults, count_occasions(found))


def _legal_records(games: Games, rules: RuleChoice, model: Player | None) -> list[Record]:
    """Return the games' records, which must be at least one, legal, and under the same rules."""
    source = f"{os.fspath(games)}: " if isinstance(games, str | os.PathLike) else ""
    judges = [] if model is None else [as_agent(model)]
    usual_rules = rules_for(rules, *judges)
    records: list[Record] = []
    for number, record in enumerate(records_of(games, usual_rules), 1):
        if number > MAX_GAMES:
            raise NocrossError(f"{source}there are more than the limit of {MAX_GAMES:,} games")
        require_as_chosen(rules, record.rules, f"{source}game {number}")
        if records and record.rules != records[0].rules:
            raise NocrossError(
                f"{source}game {number} has {record.rules}, but the first has {records[0].rules}"
            )
        _, illegal = record.replay()
        if illegal:
            raise NocrossError(f"{source}game {number}: {illegal}")
        records.append(record)
    if not records:
        raise NocrossError("there is no game to review")
    return records
