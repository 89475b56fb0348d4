"""`nocross.benchmark`: one rating, on a scale that is the same for everyone in every release.

The player meets a ladder of opponents, the rungs, whose ratings are pinned in `rungs.py`. A game
tells most when the two sides are about as strong, but the player's strength is not known at first.
So the games are played in five rounds of growing size. Each round shares its budget among the
rungs by how near they are to the rating so far, and the rating is then fitted again to all games.
"""

from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from nocross.agents.make_agent import make_agent
from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.agents.protocol import Agent
from nocross.arena.elo import Rating, rating_against
from nocross.arena.game_file import GameFile
from nocross.arena.games import Batches, MatchResult, PlayedGame, from_both_seats, played_games
from nocross.arena.rungs import (
    NETWORK_RUNG,
    RULES,
    RUNGS,
    VERSION,
    Rung,
    fixed_number,
    fixed_openings,
)
from nocross.game.rules import RuleChoice, Rules, is_finite_number
from nocross.support.errors import NocrossError, require_count
from nocross.support.files import PathLike
from nocross.support.formats import WRITTEN_BY
from nocross.support.progress import OnProgress, handing_over, no_progress
from nocross.support.tables import Table, html_report, span

SHORT = 0.125  # the effort of the rating on a run's card
LEAST_EFFORT = 0.01
_MOST_EFFORT = 1000

# The plan is as frozen as the rungs. These three are for an effort of 1.
_BUDGET = 14.0  # in the rungs' nominal seconds
_MOST_GAMES = 500  # against one rung
_LEAST_GAMES = 160  # against each of the first rungs, whose win rates users know best

_FIRST_RUNGS = RUNGS[:3]
_FIRST_GUESS = _FIRST_RUNGS[-1].elo  # the rating for which the first round is planned
_STRONG_RATING = RUNGS[-2].elo  # such a player is slow, and would only sweep the first rungs
_ROUNDS = (1 / 64, 1 / 16, 1 / 4, 1 / 2, 1)  # the share of the budget spent by each one's end
_REACH = 450  # in Elo: a rung further away tells too little
_LEAST_BATCH = 64  # games


@dataclass(frozen=True, repr=False)
class Benchmark:
    """A player's rating on the benchmark, with the games that it rests on."""

    player: str  # the player's name
    rating: float  # in Elo, where `random` is 0
    interval: tuple[float, float]  # 95%; an end is infinite if every match was a clean sweep
    matches: dict[str, MatchResult]  # against the rungs that it met, the weakest first
    rules: Rules  # the rules that the games were played under
    effort: float  # what the number of games was multiplied by
    seed: int  # the seed that chose the openings
    partial: bool = False  # whether the call was stopped before its end
    version: int = VERSION  # the version of the benchmark's rungs, openings and plan
    saved_to: Path | None = None  # where `save=` put the games

    @property
    def rates(self) -> dict[str, float]:
        """Return the share of its games that the player won against each rung that it met."""
        return {rung: match.win_rate for rung, match in self.matches.items()}

    @property
    def scale(self) -> str:
        """Return the name of the scale. Two ratings compare only where this is the same."""
        return scale_name(self.rules, self.version)

    @property
    def is_beyond_top(self) -> bool:
        """Say whether the rating is above the top rung, where it is only an extrapolation."""
        return self.rating > RUNGS[-1].elo

    def summary(self) -> dict[str, Any]:
        """Return what `nocross benchmark --json` prints."""
        return {
            **WRITTEN_BY,
            "player": self.player,
            "version": self.version,
            "scale": self.scale,
            "effort": self.effort,
            "seed": self.seed,
            "rules": asdict(self.rules),
            "rating": self.rating,
            "interval": Rating(self.rating, *self.interval).json_interval,
            "beyond_top": self.is_beyond_top,
            "rates": self.rates,
            "matches": {rung: match.summary() for rung, match in self.matches.items()},
            "partial": self.partial,
        }

    def report(self) -> list[Table | str]:
        """Return the lines and the table that the command prints, and that a notebook shows."""
        parts: list[Table | str] = [f"{self.player} rates {self} on {self.scale}", self._table()]
        if self.is_beyond_top:
            top = RUNGS[-1].spec
            parts.append(f"It is beyond the top rung, {top}: rank such players with nocross rate.")
        if self.rules != RULES:
            parts.append("This rating compares only with others under the same rules.")
        return parts

    def _table(self) -> Table:
        rows = []
        for rung in RUNGS:
            if match := self.matches.get(rung.spec):
                games = f"{len(match.games):,}"
                won = f"{match.win_rate:.1%}"
                rows.append([rung.spec, str(rung.elo), games, won, span(match.interval)])
        return Table(["rung", "Elo", "games", "won", "95%"], rows)

    def _repr_html_(self) -> str:
        return html_report(*self.report())

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.rating:z.0f} (95%: {low:z.0f} to {high:z.0f})"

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
    """Rate a player against a frozen ladder of opponents, whose ratings are pinned.

    The openings are fixed, and each is played from both seats. Most games go to the rungs that
    are about as strong as the player. Under other rules than the default, the baselines alone are
    the rungs, and the result has a `scale` of its own.

    Args:
        player: A spec, a model's path, a function from a game to an action, or an agent.
        effort: What the number of games is multiplied by, from 0.01 to 1000.
        seed: Any seed but 0 plays other openings.
        rules: A `Rules`, or a dict of some. Those left out are the model's, else the defaults.
        threads: The cores for a player that searches with a model.
        save: A .jsonl file that takes each game as it ends.
        overwrite: Whether `save` may replace a file.
        on_progress: Called with the round's name, its games so far and their total.

    Returns:
        The rating, its 95% interval and the match against each rung.

    Raises:
        NocrossError: If an argument is out of range, `save` cannot be written, or the player
            cannot be loaded or makes an illegal move.
        Interrupted: At Ctrl-C, with the rating so far as its `result`. Any other error has that
            as its `partial_result`.

    Examples:
        >>> import nocross
        >>> result = nocross.benchmark("lookahead:1", effort=0.01)
        >>> result.scale
        'benchmark 1'
        >>> low, high = result.interval
        >>> low < result.rating < high
        True
    """
    require_effort(effort)
    require_count("seed", seed, 0)
    file = GameFile(save, overwrite) if save else None
    agent = as_agent(player, fixed_number(seed), threads)
    played_under = rules_for(rules, agent)
    require_board(played_under, agent)

    ladder = _Ladder(agent, player_name(player), played_under, effort, seed, file)
    with handing_over(ladder.partial_result):
        for round_number in range(1, len(_ROUNDS) + 1):
            ladder.play_round(round_number, on_progress)
    return ladder.result(partial=False)


def scale_name(rules: Rules, version: int = VERSION) -> str:
    """Name the scale of a rating by the benchmark's version, and by any rules but the default."""
    if rules == RULES:
        return f"benchmark {version}"
    return f"benchmark {version} under {rules}"


def require_effort(effort: float) -> None:
    """Refuse an effort that is not a number within the limits."""
    if not (is_finite_number(effort) and LEAST_EFFORT <= effort <= _MOST_EFFORT):
        raise NocrossError(
            f"effort must be a number from {LEAST_EFFORT} to {_MOST_EFFORT}, not {effort!r}"
        )


class _Ladder:
    """One player's games against the rungs, which grow round by round."""

    def __init__(
        self, agent: Agent, name: str, rules: Rules, effort: float, seed: int, file: GameFile | None
    ) -> None:
        self._agent = agent
        self._name = name
        self._rules = rules
        self._effort = effort
        self._seed = seed
        self._file = file
        self._rungs = list(RUNGS)
        if rules != RULES:  # the network has learnt under the default rules alone
            self._rungs.remove(NETWORK_RUNG)
        self._played: dict[Rung, list[PlayedGame]] = {rung: [] for rung in self._rungs}
        self._starts = {
            rung: from_both_seats(fixed_openings(rules, seed, rung.spec)) for rung in self._rungs
        }

    def play_round(self, round_number: int, on_progress: OnProgress) -> None:
        """Play the games that are missing from this round's plan."""
        due = {}
        for rung, planned in self._plan(round_number).items():
            missing = planned - len(self._played[rung])
            if missing > 0:
                due[rung] = missing

        stage = f"Round {round_number} of {len(_ROUNDS)}"
        total = sum(due.values())
        done = 0
        for rung, games in due.items():
            on_progress(stage, done, total)
            with closing(self._play_rung(rung, games, round_number)) as batches:
                for batch in batches:
                    self._played[rung] += batch
                    done += len(batch)
                    on_progress(stage, done, total)

    def result(self, partial: bool) -> Benchmark:
        """Fit the rating to all the games so far, of which there must be some."""
        met = {rung: MatchResult(tuple(games)) for rung, games in self._played.items() if games}
        rating = rating_against({rung.elo: match for rung, match in met.items()})
        return Benchmark(
            player=self._name,
            rating=rating.elo,
            interval=(rating.low, rating.high),
            matches={rung.spec: match for rung, match in met.items()},
            rules=self._rules,
            effort=self._effort,
            seed=self._seed,
            partial=partial,
            saved_to=self._file.path if self._file else None,
        )

    def partial_result(self) -> Benchmark | None:
        """Return the result so far, or None before the first games."""
        return self.result(partial=True) if any(self._played.values()) else None

    def _plan(self, round_number: int) -> dict[Rung, int]:
        """Return how many games each rung should have had by the end of this round."""
        so_far = self.partial_result()
        rating = so_far.rating if so_far else _FIRST_GUESS
        share = _ROUNDS[round_number - 1]
        board_cost = max(self._rules.points / RULES.points, 1)  # a larger board has longer games
        plan = _share_out(self._rungs, rating, self._effort * share / board_cost)

        is_last_round = round_number == len(_ROUNDS)
        if is_last_round and rating < _STRONG_RATING:
            least = _in_whole_pairs(_LEAST_GAMES * self._effort)
            for rung in _FIRST_RUNGS:
                plan[rung] = max(plan[rung], least)
        return plan

    def _play_rung(self, rung: Rung, games: int, round_number: int) -> Batches:
        """Play so many games against the rung, from its next openings."""
        opponent = make_agent(rung.spec, fixed_number(self._seed, rung.spec, round_number))
        names = (self._name, rung.spec)

        def save_game(game: PlayedGame) -> None:
            if self._file:
                self._file.add(game.record(self._rules, names))

        return played_games(
            (self._agent, opponent),
            islice(self._starts[rung], games),
            self._rules,
            names,
            on_game=save_game,
            least_batch=_LEAST_BATCH,
            singly=True,
        )


def _share_out(rungs: list[Rung], rating: float, effort: float) -> dict[Rung, int]:
    """Give each rung games, for a time in proportion to its nearness to the rating."""
    weakest, *_, strongest = rungs
    rating = min(max(rating, weakest.elo), strongest.elo)
    nearness = {rung: max(_REACH - abs(rung.elo - rating), 0) for rung in rungs}
    seconds_per_nearness = _BUDGET / sum(nearness.values())
    plan = {}
    for rung in rungs:
        seconds = nearness[rung] * seconds_per_nearness
        games = min(seconds / rung.cost, _MOST_GAMES)
        plan[rung] = _in_whole_pairs(effort * games)
    return plan


def _in_whole_pairs(games: float) -> int:
    return 2 * round(games / 2)
