"""`nocross.rate`: Elo ratings from a round robin, in which every player meets every other."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from nocross.arena.elo import Rating, rated_players
from nocross.arena.entrants import ANCHOR, Entrants, Players, entrants_of
from nocross.arena.games import MatchResult, PlayedGame
from nocross.arena.jobs import MAX_GAMES
from nocross.arena.pairings import JobResult, Pairing, plan_jobs, play_job
from nocross.game.rules import RuleChoice, Rules
from nocross.support.errors import NocrossError, require_count, require_workers
from nocross.support.formats import WRITTEN_BY
from nocross.support.progress import OnProgress, gathered, no_progress
from nocross.support.tables import Table, html_report
from nocross.support.workers.launch import run_jobs


@dataclass(frozen=True, repr=False)
class RoundRobin:
    """The ratings that `rate` found, with the matches that they rest on."""

    ratings: dict[str, Rating]  # by name: the strongest first, and then a run's snapshots by step
    seconds_per_move: dict[str, float]  # by name, on the wall clock
    matches: dict[Pairing, MatchResult]  # each pairing once, seen from its first name
    games: int  # how many were planned for each pairing
    rules: Rules  # the rules that the games were played under
    seed: int  # the seed of the openings and of the players
    opening_plies: int  # the random segments that were asked for in each opening
    partial: bool = False  # whether the call was stopped before its end
    failures: dict[str, str] = field(default_factory=dict)  # why a folder's entry was left out

    @property
    def title(self) -> str:
        """Return a heading that gives the number of games and the rules."""
        title = f"{self.games:,} games a pairing ({self.rules})"
        return f"Up to {title}" if self.partial else title

    def win_rate(self, name: str, opponent: str) -> float:
        """Return the share of its games that `name` won against `opponent`, or NaN for none."""
        if (name, opponent) in self.matches:
            return self.matches[name, opponent].win_rate
        if (opponent, name) in self.matches:
            return 1 - self.matches[opponent, name].win_rate
        return math.nan

    def summary(self) -> dict[str, Any]:
        """Return what `nocross rate --json` prints."""
        agents = [
            {
                "agent": name,
                "elo": rating.elo,
                "interval": rating.json_interval,
                "seconds_per_move": self.seconds_per_move[name],
            }
            for name, rating in self.ratings.items()
        ]
        matches = [
            {"a": first, "b": second, **match.summary(), "forfeits": match.forfeits}
            for (first, second), match in self.matches.items()
        ]
        return {
            **WRITTEN_BY,
            "rules": asdict(self.rules),
            "seed": self.seed,
            "opening_plies": self.opening_plies,
            "agents": agents,
            "matches": matches,
            "failures": self.failures,
            "partial": self.partial,
        }

    def table(self) -> list[dict[str, Any]]:
        """Return a row for each player and then for each failure, as `--csv` writes them."""
        rows = [self._csv_row(name) for name in self.ratings]
        blank_row = dict.fromkeys(rows[0])
        for name, cause in self.failures.items():
            rows.append({**blank_row, "agent": name, "failure": cause})
        return rows

    def _csv_row(self, name: str) -> dict[str, Any]:
        rating = self.ratings[name]
        low, high = rating.json_interval
        played = [match for pairing, match in self.matches.items() if name in pairing]
        return {
            "agent": name,
            "elo": round(rating.elo),
            "low": None if low is None else round(low),
            "high": None if high is None else round(high),
            "games": sum(len(match.games) for match in played),
            "ms_per_move": round(1000 * self.seconds_per_move[name], 3),
            "failure": None,
        }

    def report(self) -> list[Table | str]:
        """Return the lines and the table that the command prints, and that a notebook shows."""
        parts: list[Table | str] = [self.title, self._cross_table()]
        has_open_end = any(None in rating.json_interval for rating in self.ratings.values())
        if has_open_end:
            parts.append(
                "inf: only clean sweeps bear on that end. Add games, or an agent in between."
            )
        parts += [f"Left out: {cause}" for cause in self.failures.values()]
        return parts

    def _cross_table(self) -> Table:
        header = ["agent", "Elo", "95%", "ms/move"]
        rows = []
        for rank, (name, rating) in enumerate(self.ratings.items(), 1):
            header.append(f"vs {rank}")
            interval = "" if name == ANCHOR else f"{rating.low:z.0f} to {rating.high:z.0f}"
            milliseconds = f"{1000 * self.seconds_per_move[name]:,.3f}"
            shares = [_share_text(self.win_rate(name, other)) for other in self.ratings]
            rows.append([f"{rank} {name}", f"{rating.elo:z.0f}", interval, milliseconds, *shares])
        return Table(header, rows)

    def _repr_html_(self) -> str:
        return html_report(*self.report())

    def __repr__(self) -> str:
        elos = ", ".join(f"{name} {rating.elo:z.0f}" for name, rating in self.ratings.items())
        return f"<RoundRobin: {elos}>"


def _share_text(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.1%}"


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
    """Play every player against every other, and give Elo ratings with `random` at 0.

    The openings are drawn as for `match`. In a list that names one run, up to 12 of its snapshots
    take part too, evenly spread, and are listed by their steps.

    A folder, alone or in the list, brings all its ONNX files. One that fails, when it is tried at
    the start or in any game, is left out with all its games, and is in the result's `failures`.

    Args:
        players: A list of players, a dict that gives them names of your own, or a folder. `random`
            is always added.
        games: How many games each pairing plays, two for each opening.
        seed: The seed of the openings, and of the players that are given as specs.
        rules: A `Rules`, or a dict of some. Those left out are the models', else the defaults.
        opening_plies: The random segments that follow each opening's random start point.
        workers: How many processes play, with copies of the players. None is one for each core.
        ray: The address of a Ray cluster to play on, or "local" for a new one.
        on_progress: Called with the stage's name, the jobs that are done and their total.

    Returns:
        Each player's rating with its 95% interval, its time a move, and all the matches.

    Raises:
        NocrossError: If an argument is out of range, a name comes twice, the models disagree about
            a rule that is left out, or a player that no folder brought fails.
        TypeError: If `players` is a single player and no folder.
        Interrupted: At Ctrl-C, with the ratings so far as its `result`. Any other error has them
            as its `partial_result`.

    Examples:
        >>> import nocross
        >>> result = nocross.rate({"careful": "lookahead:2"}, games=20)
        >>> list(result.ratings)
        ['careful', 'random']
        >>> result.ratings["random"].elo
        0.0
    """
    require_count("games", games, 2)
    require_count("opening_plies", opening_plies, 0)
    require_count("seed", seed, 0)
    require_workers(workers)
    entrants = entrants_of(players, rules)
    pairings = math.comb(len(entrants.players), 2)
    if games * pairings > MAX_GAMES:
        raise NocrossError(f"that is more than the limit of {MAX_GAMES:,} games in all")

    def conclude(results: list[JobResult], partial: bool) -> RoundRobin:
        failures = _first_failures(entrants, results)
        counted = [result for result in results if failures.keys().isdisjoint(result.pairing)]
        matches = _matches(counted)
        ratings = _ratings(matches, entrants.snapshots)
        return RoundRobin(
            ratings=ratings,
            seconds_per_move=_seconds_per_move(counted, ratings),
            matches=matches,
            games=games,
            rules=entrants.rules,
            seed=seed,
            opening_plies=opening_plies,
            partial=partial,
            failures=failures,
        )

    jobs = plan_jobs(entrants, games, seed, opening_plies)
    batches = ([result] for result in run_jobs(play_job, jobs, workers, ray))
    return gathered(batches, conclude, "Playing", len(jobs), on_progress)


def _first_failures(entrants: Entrants, results: list[JobResult]) -> dict[str, str]:
    """Return the first cause for which each submission failed, sorted by name."""
    failures = dict(entrants.failures)
    for result in results:
        for name, cause in result.failures.items():
            failures.setdefault(name, cause)
    return dict(sorted(failures.items()))


def _matches(results: list[JobResult]) -> dict[Pairing, MatchResult]:
    """Join the games of each pairing's jobs."""
    played: defaultdict[Pairing, list[PlayedGame]] = defaultdict(list)
    for result in results:
        played[result.pairing] += result.games
    return {pairing: MatchResult(tuple(played[pairing])) for pairing in sorted(played)}


def _ratings(matches: dict[Pairing, MatchResult], snapshots: list[str]) -> dict[str, Rating]:
    """Rate the players, the strongest first. The snapshots come last, in their own order."""
    if not matches:
        return {ANCHOR: Rating(0, 0, 0)}
    ratings = rated_players(matches, ANCHOR)
    order = [name for name in ratings if name not in snapshots]
    order += [name for name in snapshots if name in ratings]
    return {name: ratings[name] for name in order}


def _seconds_per_move(results: list[JobResult], names: Iterable[str]) -> dict[str, float]:
    seconds = Counter[str]()
    moves = Counter[str]()
    for result in results:
        seconds.update(result.seconds)
        moves.update(result.moves)
    return {name: seconds[name] / max(moves[name], 1) for name in names}
