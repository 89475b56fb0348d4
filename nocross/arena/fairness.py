"""How often player 0 wins when an agent plays itself, over all and from each start point."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.agents.ugi.agent import UgiAgent
from nocross.arena.game_file import GameFile
from nocross.arena.games import (
    Batches,
    MatchResult,
    PlayedGame,
    finish_games,
    play_all,
    wilson_interval,
)
from nocross.arena.jobs import MAX_GAMES, job_slices
from nocross.arena.openings import Opening, Openings
from nocross.game.game import Game
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.game.symmetries import symmetries
from nocross.support.counts import require_count, require_workers
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.support.progress import OnProgress, gathered, no_progress
from nocross.support.workers.launch import run_jobs

# Weak players say little about a game. This one is strong, quick, and plays under any rules.
STRONG_PLAYER = "alphazero:64:t0.3"

Grid = NDArray[Any]  # [n, n], indexed by y and then x
Job = tuple[list[Opening], list[int]]  # and a seed for each seat


@dataclass(frozen=True)
class Fairness:
    """How often player 0 won, over all (`match`) and `by_start()`, and the games' `lengths`."""

    player: str
    rules: Rules
    seed: int
    opening_plies: int
    match: MatchResult  # the games that were played out, seen from player 0
    forfeits: list[str]  # what an engine did in each of the others
    saved_to: Path | None  # where `save=` put the games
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
        """What `nocross fairness --json` prints. Lists go by segments, and by action."""
        wins, played = self.by_start()
        lengths = Counter(self.lengths.tolist())
        shared = ("games", "wins", "win_rate", "interval", "distinct_games")
        return {
            "agent": self.player,
            "rules": asdict(self.rules),
            "seed": self.seed,
            "opening_plies": self.opening_plies,
            **{key: value for key, value in self.match.summary().items() if key in shared},
            "games_by_length": [lengths[length] for length in range(max(lengths) + 1)],
            "wins_by_start": wins.ravel().tolist(),
            "games_by_start": played.ravel().tolist(),
            "forfeits": self.forfeits,
            "partial": self.partial,
        }


def _play_job(player: Player, rules: Rules, job: Job) -> list[PlayedGame]:
    (openings, seeds), name = job, player_name(player)
    first, second = (as_agent(player, seed) for seed in seeds)
    if isinstance(first, UgiAgent):
        starts = [(opening, 0) for opening in openings]
        return list(play_all((first, second), starts, rules, (name, name)).games)
    boards = [Game.from_moves(opening, rules) for opening in openings]
    return finish_games((first, second), boards, [0] * len(boards), (name, name))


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
    """Self-play that goes round the start points in a random order, two games at each.

    A player that might repeat its games gets openings with as many random segments for each seat.
    `workers=None` uses every core. `save` and a stop are as for `match`.
    """
    require_count("games", games, 1, MAX_GAMES)
    require_count("seed", seed, 0)
    require_workers(workers)
    file = GameFile(save, overwrite) if save else None
    agent, name = as_agent(player), player_name(player)
    played_under = rules_for(rules, agent)
    require_board(played_under, agent)
    kind = Openings.between([agent], games, played_under, 0)
    if kind.distinct:  # a random segment is a handicap, so each seat draws as many
        kind = replace(kind, plies=2 * min(max(kind.plies + 1, 2) // 2, played_under.n // 2 - 1))
    starts = np.random.default_rng(seed).permutation(played_under.points).repeat(2).tolist()
    openings = list(islice(kind.drawn(seed, starts), games))
    jobs = [(openings[part], derived_seeds(2, seed, k)) for k, part in enumerate(job_slices(games))]

    def batches() -> Batches:
        for played in run_jobs(partial(_play_job, player, played_under), jobs, workers):
            if file:
                file.add(*(game.record(played_under, (name, name)) for game in played))
            yield played

    def conclude(played: list[PlayedGame], partial: bool) -> Fairness:
        whole = MatchResult(tuple(game for game in played if not game.forfeit))
        if not whole.games:
            raise NocrossError(f"{name} forfeited every game: it {played[0].forfeit}")
        forfeits = [game.forfeit for game in played if game.forfeit]
        saved = file.path if file else None
        return Fairness(name, played_under, seed, kind.plies, whole, forfeits, saved, partial)

    return gathered(batches(), conclude, "Playing", games, on_progress)
