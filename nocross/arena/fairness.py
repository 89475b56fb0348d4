"""How often player 0 wins when an agent plays itself, over all and from each start point."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.arena.jobs import MAX_GAMES, job_sizes
from nocross.arena.match import MatchResult, PlayedGame, finish_games, wilson_interval
from nocross.game.game import Game
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.game.symmetry import symmetries
from nocross.support.counts import require_count, require_workers
from nocross.support.progress import Progress, gathered, no_progress
from nocross.support.workers.launch import run_jobs

Grid = NDArray[Any]  # [n, n], indexed by y and then x


@dataclass(frozen=True)
class Fairness:
    player: str
    rules: Rules
    seed: int
    match: MatchResult  # seen from player 0
    partial: bool = False

    @property
    def title(self) -> str:
        return f"{self.player} against itself ({self.rules})"

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The segments drawn in each game. Player 0 wins those of odd length."""
        return np.array([len(game.moves) - 1 for game in self.match.games])

    def by_start(self, *, pooled: bool = False) -> tuple[Grid, Grid]:
        """Player 0's wins, and the games. `pooled` adds to each start its mirror images."""
        n, games = self.rules.n, self.match.games
        kinds = symmetries(n).min(axis=0) if pooled else np.arange(n * n)
        starts = kinds[[game.moves[0] for game in games]]
        wins, played = (
            np.bincount(chosen, minlength=n * n)[kinds].reshape(n, n)
            for chosen in (starts[[game.won for game in games]], starts)
        )
        return wins, played

    def pooled_shares(self) -> Grid:
        """Player 0's share from each start and its mirror images; NaN where none was played."""
        wins, played = self.by_start(pooled=True)
        return wins / np.where(played > 0, played, np.nan)

    @property
    def pooled_noise(self) -> float:
        """The 95% margin about an even share, at the pooled start with the fewest games."""
        played = self.by_start(pooled=True)[1]
        # Repeated games are worth less, at a single start as over all.
        worth = self.match.effective_games / len(self.match.games)
        return wilson_interval(0.5, worth * played[played > 0].min())[1] - 0.5

    def pooling_note(self) -> str:
        return f"mirror images pooled; 95% margin up to ±{100 * self.pooled_noise:.1f} points"

    def summary(self) -> dict[str, Any]:
        wins, played = self.by_start()
        lengths = Counter(self.lengths.tolist())
        shared = ("games", "wins", "win_rate", "interval", "distinct_games")
        return {
            "agent": self.player,
            "rules": asdict(self.rules),
            "seed": self.seed,
            **{key: value for key, value in self.match.summary().items() if key in shared},
            "games_by_length": [lengths[length] for length in range(max(lengths) + 1)],
            "wins_by_start": wins.ravel().tolist(),
            "games_by_start": played.ravel().tolist(),
            "partial": self.partial,
        }


@dataclass(frozen=True)
class SelfPlayJob:
    player: Player
    rules: Rules
    starts: tuple[int, ...]
    seeds: tuple[int, ...]  # one for each seat


def play_job(job: SelfPlayJob) -> list[PlayedGame]:
    first, second = (as_agent(job.player, seed) for seed in job.seeds)
    boards = [Game.from_moves([start], job.rules) for start in job.starts]
    finish_games((first, second), boards, [0] * len(boards), (player_name(job.player),) * 2)
    return [PlayedGame(tuple(board.moves), 1 - board.to_move, 0) for board in boards]


def fairness(
    player: Player = "random",
    games: int = 2000,
    *,
    seed: int = 0,
    rules: RuleChoice = None,
    workers: int | None = 1,
    on_progress: Progress = no_progress,
) -> Fairness:
    """Self-play that goes round the start points in a random order, two games at each.

    `workers=None` uses every core. Ctrl-C raises `Interrupted`.
    """
    require_count("games", games, 1, MAX_GAMES)
    require_count("seed", seed, 0)
    require_workers(workers)
    agent = as_agent(player)
    rules = rules_for(rules, agent)
    require_board(rules, agent)
    starts = np.resize(np.random.default_rng(seed).permutation(rules.points).repeat(2), games)
    shares = np.split(starts, np.cumsum(job_sizes(games))[:-1])
    jobs = [
        SelfPlayJob(player, rules, tuple(share.tolist()), tuple(derived_seeds(2, seed, index)))
        for index, share in enumerate(shares)
    ]

    def conclude(played: list[PlayedGame], partial: bool) -> Fairness:
        return Fairness(player_name(player), rules, seed, MatchResult(tuple(played)), partial)

    return gathered(run_jobs(play_job, jobs, workers), conclude, "Playing", games, on_progress)
