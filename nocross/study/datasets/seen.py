"""The games that a dataset already has."""

import hashlib
import sqlite3

import numpy as np
from numpy.typing import NDArray

from nocross.game.symmetries import symmetries
from nocross.support.errors import NocrossError


class SeenGames:
    """A set of games, in a temporary database so that memory does not grow with it."""

    def __init__(self, n: int) -> None:
        self._maps = symmetries(n).astype(np.int16)
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE games (digest BLOB PRIMARY KEY) WITHOUT ROWID")

    def add(self, moves: NDArray[np.int16]) -> bool:
        """False if the game is there already, perhaps turned or mirrored."""
        least = min(image.tobytes() for image in self._maps[:, moves])
        digest = hashlib.blake2b(least, digest_size=16).digest()
        try:
            added = self._database.execute("INSERT OR IGNORE INTO games VALUES (?)", [digest])
        except sqlite3.OperationalError as error:
            raise NocrossError(f"cannot write in the temporary folder: {error}") from None
        return added.rowcount == 1

    def close(self) -> None:
        self._database.close()
