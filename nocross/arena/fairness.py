"""`nocross.fairness`: how often player 0 wins when a player meets itself, by start point."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.agents.protocol import Agent
from nocross.agents.ugi.agent import UgiAgent
from nocross.arena.game_file import GameFile
from nocross.arena.games import (
    Batches,
    MatchResult,
    PlayedGame,
    Start,
    finish_games,
    play_all,
    wilson_interval,
)
from nocross.arena.jobs import MAX_GAMES, job_sizes
from nocross.arena.openings import Opening, Openings
from nocross.game.game import Game
from nocross.game.rules import RuleChoice, Rules
from nocross.game.sampling import derived_seeds
from nocross.game.symmetries import symmetries
from nocross.support.errors import NocrossError, require_count, require_workers
from nocross.support.files import PathLike
from nocross.support.formats import WRITTEN_BY
from nocross.support.progress import OnProgress, gathered, no_progress
from nocross.support.workers.launch import run_jobs

# Weak players say little about a game. This one is strong, quick, and plays under any rules.
STRONG_PLAYER = "alphazero:64:t0.3"

Grid = NDArray[Any]  # [n, n], indexed by y and then x


@dataclass(frozen=True)
class Fairness:
    """How often player 0 won in one player's games against itself."""

    player: str  # the player's name
    rules: Rules  # the rules that the games were played under
    seed: int  # the seed of the openings and of the player
    opening_plies: int  # the random segments that followed each start point
    match: MatchResult  # the games that were played out, seen from player 0
    forfeits: list[str]  # what an engine did in each of the others
    saved_to: Path | None  # where `save=` put the games
    partial: bool = False  # whether the call was stopped before its end

    @property
    def title(self) -> str:
        """Return a heading that names the player and the rules."""
        return f"{self.player} against itself ({self.rules})"

    @property
    def lengths(self) -> NDArray[np.int64]:
        """Return the number of segments in each game. Player 0 wins those of odd length."""
        return np.array([len(game.moves) - 1 for game in self.match.games])

    def by_start(self, *, pooled: bool = False) -> tuple[Grid, Grid]:
        """Count the games from each start point.

        Args:
            pooled: Whether each point also counts the games from its mirror images.

        Returns:
            Player 0's wins and all the games, as two arrays that are indexed by y and then x.
        """
        n = self.rules.n
        # Each point's games are counted at one point: itself, or the first of its mirror images.
        counted_at = symmetries(n).min(axis=0) if pooled else np.arange(n * n)

        def grid_of(games: list[PlayedGame]) -> Grid:
            starts = [game.moves[0] for game in games]
            counts = np.bincount(counted_at[starts], minlength=n * n)
            return counts[counted_at].reshape(n, n)

        played = list(self.match.games)
        won = [game for game in played if game.won]
        return grid_of(won), grid_of(played)

    def pooled_shares(self) -> Grid:
        """Return player 0's share from each start and its mirror images, or NaN for no games."""
        wins, played = self.by_start(pooled=True)
        return wins / np.where(played > 0, played, np.nan)

    @property
    def pooled_noise(self) -> float:
        """Return the 95% margin about an even share, at the pooled start with the fewest games."""
        _, played = self.by_start(pooled=True)
        fewest_games = played[played > 0].min()
        # Repeated games are worth less, at a single start as over all.
        worth_per_game = self.match.effective_games / len(self.match.games)
        _, high = wilson_interval(0.5, worth_per_game * fewest_games)
        return high - 0.5

    def pooling_note(self) -> str:
        """Return a caption for `pooled_shares`, which says how far luck alone can move them."""
        return f"mirror images pooled; 95% margin up to ±{100 * self.pooled_noise:.1f} points"

    def summary(self) -> dict[str, Any]:
        """Return what `nocross fairness --json` prints.

        The list by length is indexed by the number of segments, and those by start by the action.
        """
        wins, played = self.by_start()
        lengths = Counter(self.lengths.tolist())
        overall = self.match.summary()
        del overall["wins_by_seat"], overall["games_by_seat"]  # every game is seen from seat 0
        return {
            **WRITTEN_BY,
            "agent": self.player,
            "rules": asdict(self.rules),
            "seed": self.seed,
            "opening_plies": self.opening_plies,
            **overall,
            "games_by_length": [lengths[length] for length in range(max(lengths) + 1)],
            "wins_by_start": wins.ravel().tolist(),
            "games_by_start": played.ravel().tolist(),
            "forfeits": self.forfeits,
            "partial": self.partial,
        }


def fairness(
    player: Player = STRONG_PLAYER,
    games: int = 1000,
    *,
    seed: int = 0,
    rules: RuleChoice = None,
    workers: int | None = 1,
    save: PathLike | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = no_progress,
) -> Fairness:
    """Measure player 0's share of the wins when one player takes both seats.

    The games go round the start points in a random order, two at each. A player that might repeat
    its games gets openings with as many random segments for each seat.

    Args:
        player: A spec, a model's path, a function from a game to an action, or an agent.
        games: How many games to play.
        seed: The same seed gives the same games, with any number of workers.
        rules: A `Rules`, or a dict of some. Those left out are the model's, else the defaults.
        workers: How many processes play. None is one for each core.
        save: A .jsonl file that takes the games as they end.
        overwrite: Whether `save` may replace a file.
        on_progress: Called with the stage's name, the games so far and their total.

    Returns:
        Player 0's results, over all and by start point, and the games' lengths.

    Raises:
        NocrossError: If an argument is out of range, `save` cannot be written, or the player
            cannot be loaded, makes an illegal move or forfeits every game.
        Interrupted: At Ctrl-C, with the games so far as its `result`. Any other error has them as
            its `partial_result`.

    Examples:
        >>> import nocross
        >>> result = nocross.fairness("random", 18, rules={"n": 3})
        >>> wins, games = result.by_start()
        >>> games.tolist()
        [[2, 2, 2], [2, 2, 2], [2, 2, 2]]
    """
    require_count("games", games, 1, MAX_GAMES)
    require_count("seed", seed, 0)
    require_workers(workers)
    file = GameFile(save, overwrite) if save else None
    agent = as_agent(player)
    name = player_name(player)
    played_under = rules_for(rules, agent)
    require_board(played_under, agent)
    openings = _even_openings(agent, games, played_under)
    jobs = _jobs(openings, games, seed)

    def batches() -> Batches:
        for played in run_jobs(partial(_play_job, player, played_under), jobs, workers):
            if file:
                records = [game.record(played_under, (name, name)) for game in played]
                file.add(*records)
            yield played

    def conclude(played: list[PlayedGame], partial: bool) -> Fairness:
        played_out = tuple(game for game in played if not game.forfeit)
        forfeits = [game.forfeit for game in played if game.forfeit]
        if not played_out:
            raise NocrossError(f"{name} forfeited every game: it {forfeits[0]}")
        return Fairness(
            player=name,
            rules=played_under,
            seed=seed,
            opening_plies=openings.plies,
            match=MatchResult(played_out),
            forfeits=forfeits,
            saved_to=file.path if file else None,
            partial=partial,
        )

    return gathered(batches(), conclude, "Playing", games, on_progress)


class _Job(NamedTuple):
    openings: list[Opening]  # one for each game
    seeds: list[int]  # one for each seat


def _even_openings(agent: Agent, games: int, rules: Rules) -> Openings:
    """Choose openings that give each seat as many random segments, since each is a handicap."""
    openings = Openings.between([agent], games, rules, plies=0)
    if not openings.distinct:
        return openings
    segments_each = max(math.ceil(openings.plies / 2), 1)
    most_each = rules.n // 2 - 1
    return replace(openings, plies=2 * min(segments_each, most_each))


def _jobs(openings: Openings, games: int, seed: int) -> list[_Job]:
    shuffled_points = np.random.default_rng(seed).permutation(openings.rules.points)
    drawn = openings.drawn(seed, starts=shuffled_points.repeat(2).tolist())
    return [
        _Job(openings=list(islice(drawn, size)), seeds=derived_seeds(2, seed, index))
        for index, size in enumerate(job_sizes(games))
    ]


def _play_job(player: Player, rules: Rules, job: _Job) -> list[PlayedGame]:
    name = player_name(player)
    names = (name, name)
    first, second = (as_agent(player, seed) for seed in job.seeds)
    if isinstance(first, UgiAgent):  # it plays one game at a time, and may forfeit it
        starts = [Start(opening, seat=0) for opening in job.openings]
        return list(play_all((first, second), starts, rules, names).games)
    games = [Game.from_moves(opening, rules) for opening in job.openings]
    return finish_games((first, second), games, seats=[0] * len(games), names=names)
