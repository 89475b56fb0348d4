"""The endless sequence of games that a recipe stands for, and telling which of them are repeats."""

import hashlib
import math
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.game.symmetries import symmetries
from nocross.inference.evaluator import Evaluator
from nocross.search.self_play.games import play_games
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.study.datasets.shard import SearchedGame
from nocross.support.errors import NocrossError
from nocross.support.workers.protocol import Workers

_GAMES_PER_JOB = 16  # which game a number stands for depends on this, so stored datasets do too
_MOST_JOBS = 256  # handed out at once, since their results may have to wait in memory


@dataclass(frozen=True)
class GameSequence:
    """Games numbered from 0 on, each of which is the same whichever worker plays it."""

    network: Evaluator
    rules: Rules
    settings: SelfPlaySettings
    seed: int

    def games(self, workers: Workers, first: int, wanted: int) -> Iterator[SearchedGame]:
        """Yield games from the number `first` on: at least one, and as a rule `wanted` or more."""
        first_job = first // _GAMES_PER_JOB
        end_job = math.ceil((first + wanted) / _GAMES_PER_JOB)
        jobs = range(first_job, min(end_job, first_job + _MOST_JOBS))
        for games in workers.map(self.play_job, jobs):
            for game in games:
                if game.number >= first:
                    yield game

    def play_job(self, job: int) -> list[SearchedGame]:
        """Play the games of the job with this number, as a worker does."""
        (seed,) = derived_seeds(1, self.seed, job)
        played = play_games(self.network, self.rules, self.settings, _GAMES_PER_JOB, seed)
        experience = played.experience
        games = []
        first_row = 0
        for index, moves in enumerate(played.games):
            # Every move after the random opening has a row.
            opening_plies = experience.lengths[first_row]
            rows = slice(first_row, first_row + len(moves) - opening_plies)
            game = SearchedGame(
                number=job * _GAMES_PER_JOB + index,
                moves=np.array(moves, np.int16),
                winner=played.winners[index],
                plies=experience.lengths[rows].astype(np.int16),
                policies=experience.policies[rows],
                values=experience.values[rows],
            )
            games.append(game)
            first_row = rows.stop
        return games


class SeenGames:
    """A set of games, in a temporary database so that memory does not grow with it."""

    def __init__(self, n: int) -> None:
        self._symmetries = symmetries(n).astype(np.int16)
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE games (digest BLOB PRIMARY KEY) WITHOUT ROWID")

    def add(self, moves: NDArray[np.int16]) -> bool:
        """Add a game, and return False if it was there already, perhaps turned or mirrored."""
        images = self._symmetries[:, moves]
        least_image = min(image.tobytes() for image in images)
        digest = hashlib.blake2b(least_image, digest_size=16).digest()
        try:
            added = self._database.execute("INSERT OR IGNORE INTO games VALUES (?)", [digest])
        except sqlite3.OperationalError as error:
            raise NocrossError(f"cannot write in the temporary folder: {error}") from None
        return added.rowcount == 1

    def close(self) -> None:
        """Delete the database."""
        self._database.close()
