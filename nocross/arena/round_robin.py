"""`nocross.rate`: Elo ratings from a round robin."""

from dataclasses import asdict, dataclass
from typing import Any

from nocross.agents.players import as_agent, require_board, rules_for
from nocross.arena.ladder import (
    JobResult,
    Ladder,
    Players,
    build_ladder,
    entrants,
    plan_round_robin,
    play_job,
)
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import Rules
from nocross.support.counts import require_count, require_workers
from nocross.support.progress import Progress, gathered, no_progress
from nocross.support.workers.launch import run_jobs


@dataclass(frozen=True, repr=False)
class RoundRobin(Ladder):
    games: int  # planned for each pairing
    rules: Rules
    seed: int
    opening_plies: int
    partial: bool = False

    @property
    def title(self) -> str:
        return f"{'Up to ' if self.partial else ''}{self.games:,} games a pairing ({self.rules})"

    def summary(self) -> dict[str, Any]:
        setup = {"rules": asdict(self.rules), "seed": self.seed}
        setup |= {"opening_plies": self.opening_plies}
        return setup | super().summary() | {"partial": self.partial}

    def __repr__(self) -> str:
        elos = ", ".join(f"{name} {rating.elo:z.0f}" for name, rating in self.ratings.items())
        return f"<RoundRobin: {elos}>"


def rate(
    players: Players,
    games: int = 100,
    *,
    seed: int = 0,
    rules: RuleChoice = None,
    opening_plies: int = 0,
    workers: int | None = 1,
    ray: str | None = None,
    on_progress: Progress = no_progress,
) -> RoundRobin:
    """Play `games` games for each pairing, and rate the players with `random` at 0.

    A dict gives the players names of your own. `workers=None` uses every core, with copies of the
    players. Ctrl-C raises `Interrupted`.
    """
    require_count("games", games, 2)
    require_count("opening_plies", opening_plies, 0)
    require_count("seed", seed, 0)
    require_workers(workers)
    named = entrants(players)
    agents = [as_agent(player) for player in named.values()]
    rules = rules_for(rules, *agents)
    require_board(rules, *agents)
    jobs = plan_round_robin(named, games, rules, seed=seed, opening_plies=opening_plies)

    def conclude(results: list[JobResult], partial: bool) -> RoundRobin:
        ladder = build_ladder(results)
        found = ladder.ratings, ladder.seconds_per_move, ladder.matches
        return RoundRobin(*found, games, rules, seed, opening_plies, partial)

    batches = ([result] for result in run_jobs(play_job, jobs, workers, ray))
    return gathered(batches, conclude, "Playing", len(jobs), on_progress)
