"""`nocross.benchmark`: one rating, on a scale that is the same for everyone in every release."""

from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from nocross.agents.make_agent import make_agent
from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.arena.elo import Rating, rating_against
from nocross.arena.game_file import GameFile
from nocross.arena.games import MatchResult, PlayedGame, from_both_seats, played_games
from nocross.arena.rungs import (
    NETWORK_RUNG,
    RULES,
    RUNGS,
    VERSION,
    Rung,
    fixed_number,
    fixed_openings,
)
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import Rules, is_finite_number
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.support.progress import OnProgress, handing_over, no_progress
from nocross.support.tables import Table, html_report, span

SHORT = 0.125  # the effort of the rating on a run's card
LEAST_EFFORT = 0.01

# The plan is as frozen as the rungs. These three are for an effort of 1.
_BUDGET = 14.0  # in the rungs' nominal seconds
_MOST_GAMES = 500  # against one rung
_LEAST_GAMES = 160  # against each of the first rungs, whose rates are the best known
_FIRST_RUNGS = RUNGS[:3]
_ROUNDS = (1 / 64, 1 / 16, 1 / 4, 1 / 2, 1)  # the share of the budget spent by each one's end
_REACH = 450  # in Elo: a rung further away tells too little
_GAMES_AT_ONCE = 64


@dataclass(frozen=True, repr=False)
class Benchmark:
    """A `rating` with its 95% `interval`, whose end is infinite after clean sweeps alone."""

    player: str
    rating: float
    interval: tuple[float, float]
    matches: dict[str, MatchResult]  # against the rungs that it met, the weakest first
    rules: Rules
    effort: float
    seed: int
    partial: bool = False
    version: int = VERSION
    saved_to: Path | None = None  # where `save=` put the games

    @property
    def rates(self) -> dict[str, float]:
        """The share of its games that it won against each rung that it met."""
        return {rung: match.win_rate for rung, match in self.matches.items()}

    @property
    def scale(self) -> str:
        """The version, and any other rules. Two ratings compare only where this is the same."""
        return scale_name(self.rules, self.version)

    @property
    def is_beyond_top(self) -> bool:
        """Whether it rates above the top rung, where the rating is only an extrapolation."""
        return self.rating > RUNGS[-1].elo

    def summary(self) -> dict[str, Any]:
        """What `nocross benchmark --json` prints."""
        return {
            **{key: getattr(self, key) for key in ("player", "version", "scale", "effort", "seed")},
            "rules": asdict(self.rules),
            "rating": self.rating,
            "interval": Rating(self.rating, *self.interval).json_interval,
            "beyond_top": self.is_beyond_top,
            "rates": self.rates,
            "matches": {rung: match.summary() for rung, match in self.matches.items()},
            "partial": self.partial,
        }

    def report(self) -> list[Table | str]:
        """The lines and the table that the command prints, and that a notebook shows."""
        rows = []
        for rung in RUNGS:
            if match := self.matches.get(rung.spec):
                games = f"{len(match.games):,}"
                won = f"{match.win_rate:.1%}"
                rows.append([rung.spec, str(rung.elo), games, won, span(match.interval)])
        parts: list[Table | str] = [f"{self.player} rates {self} on {self.scale}"]
        parts.append(Table(["rung", "Elo", "games", "won", "95%"], rows))
        if self.is_beyond_top:
            top = RUNGS[-1].spec
            parts.append(f"It is beyond the top rung, {top}: rank such players with nocross rate.")
        if self.rules != RULES:
            parts.append("This rating compares only with others under the same rules.")
        return parts

    def _repr_html_(self) -> str:
        return html_report(*self.report())

    def __str__(self) -> str:
        return f"{self.rating:z.0f} (95%: {self.interval[0]:z.0f} to {self.interval[1]:z.0f})"

    def __repr__(self) -> str:
        return f"<Benchmark: {self.player} rates {self} on {self.scale}>"


def benchmark(
    player: Player,
    *,
    effort: float = 1.0,
    seed: int = 0,
    rules: RuleChoice = None,
    threads: int = 1,
    save: PathLike | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = no_progress,
) -> Benchmark:
    """Rate a player by fixed openings, from both seats, against rungs whose ratings are pinned.

    It plays in rounds, each of which shares its time among the rungs by how near they are to the
    rating so far. `effort` multiplies the games, and any `seed` but 0 plays other openings. Under
    other rules than the default, the baselines alone are the rungs, and the result has a `scale`
    of its own. `save`, `overwrite` and a stop are as for `match`.
    """
    require_effort(effort)
    require_count("seed", seed, 0)
    file = GameFile(save, overwrite) if save else None
    agent = as_agent(player, fixed_number(seed), threads)
    name = player_name(player)
    played_under = rules_for(rules, agent)
    require_board(played_under, agent)
    ladder = [rung for rung in RUNGS if played_under == RULES or rung != NETWORK_RUNG]
    played: dict[Rung, list[PlayedGame]] = {rung: [] for rung in ladder}
    starts = {r: from_both_seats(fixed_openings(played_under, seed, r.spec)) for r in ladder}
    dearness = max(played_under.points / RULES.points, 1)

    def result(partial: bool = True) -> Benchmark:
        met = {rung: MatchResult(tuple(games)) for rung, games in played.items() if games}
        rated = rating_against({rung.elo: match for rung, match in met.items()})
        return Benchmark(
            player=name,
            rating=rated.elo,
            interval=(rated.low, rated.high),
            matches={rung.spec: match for rung, match in met.items()},
            rules=played_under,
            effort=effort,
            seed=seed,
            partial=partial,
            saved_to=file.path if file else None,
        )

    def keep(rung: Rung, game: PlayedGame) -> None:
        if file:
            file.add(game.record(played_under, (name, rung.spec)))

    with handing_over(lambda: result() if any(played.values()) else None):
        rating: float = _FIRST_RUNGS[-1].elo
        for number, share in enumerate(_ROUNDS, 1):
            plan = _planned_games(ladder, rating, effort * share / dearness)
            if share == 1 and rating < RUNGS[-2].elo:  # a stronger player thinks, and wins them all
                least = 2 * round(_LEAST_GAMES * effort / 2)
                plan |= {rung: max(plan[rung], least) for rung in _FIRST_RUNGS}
            missing = {rung: games - len(played[rung]) for rung, games in plan.items()}
            due = {rung: games for rung, games in missing.items() if games > 0}
            stage = f"Round {number} of {len(_ROUNDS)}"
            done = 0
            for rung, games in due.items():
                on_progress(stage, done, sum(due.values()))
                agents = agent, make_agent(rung.spec, fixed_number(seed, rung.spec, number))
                batches = played_games(
                    agents,
                    islice(starts[rung], games),
                    played_under,
                    (name, rung.spec),
                    on_game=partial(keep, rung),
                    least_batch=_GAMES_AT_ONCE,
                    singly=True,
                )
                with closing(batches):
                    for batch in batches:
                        played[rung] += batch
                        done += len(batch)
                        on_progress(stage, done, sum(due.values()))
            rating = result().rating if any(played.values()) else rating
    return result(partial=False)


def scale_name(rules: Rules, version: int = VERSION) -> str:
    return f"benchmark {version}" + f" under {rules}" * (rules != RULES)


def require_effort(effort: float) -> None:
    if not (is_finite_number(effort) and LEAST_EFFORT <= effort <= 1000):
        raise NocrossError(f"effort must be a number from {LEAST_EFFORT} to 1000, not {effort!r}")


def _planned_games(ladder: list[Rung], rating: float, effort: float) -> dict[Rung, int]:
    """Whole pairs, for which each rung gets time in proportion to its nearness."""
    within = min(max(rating, ladder[0].elo), ladder[-1].elo)
    nearness = {rung: max(_REACH - abs(rung.elo - within), 0) for rung in ladder}
    seconds = _BUDGET / sum(nearness.values())
    return {
        rung: 2 * round(effort * min(near * seconds / rung.cost, _MOST_GAMES) / 2)
        for rung, near in nearness.items()
    }
