"""The endless sequence of games that a recipe stands for, played on workers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.inference.evaluator import Evaluator
from nocross.search.self_play.games import play_games
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.study.datasets.shard import SearchedGame
from nocross.support.workers.protocol import Workers

_JOB_GAMES = 16  # which game a number stands for depends on this, so stored datasets do too
_MOST_JOBS = 256  # handed out at once, since their results may have to wait in memory


@dataclass(frozen=True)
class GameSequence:
    network: Evaluator
    rules: Rules
    settings: SelfPlaySettings
    seed: int

    def play_job(self, job: int) -> list[SearchedGame]:
        (seed,) = derived_seeds(1, self.seed, job)
        played = play_games(self.network, self.rules, self.settings, _JOB_GAMES, seed)
        data = played.experience
        games = []
        start = 0
        for index, (moves, winner) in enumerate(zip(played.games, played.winners, strict=True)):
            rows = slice(start, start + len(moves) - data.lengths[start])
            targets = data.lengths[rows].astype(np.int16), data.policies[rows], data.values[rows]
            number = job * _JOB_GAMES + index
            start = rows.stop
            games.append(SearchedGame(number, np.array(moves, np.int16), winner, *targets))
        return games

    def games(self, workers: Workers, first: int, wanted: int) -> Iterator[SearchedGame]:
        """From the number `first` on: at least one game, and as a rule `wanted` or a few more."""
        start = first // _JOB_GAMES
        stop = math.ceil((first + wanted) / _JOB_GAMES)
        for games in workers.map(self.play_job, range(start, stop)[:_MOST_JOBS]):
            yield from (game for game in games if game.number >= first)
