"""A .jsonl file that takes each game as it ends, so that a crash or a kill loses none."""

import os
from itertools import count
from pathlib import Path

from nocross.game.record import Record
from nocross.game.records import COLLECTION_SUFFIX
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike, atomic_path, file_identity, require_new_file


class GameFile:
    """A file of games that grows. Nothing is written or replaced before the first game.

    A file that someone else has made or changed meanwhile is left alone. All the games then go to
    `NAME-2.jsonl`, or the next free name, and `path` says where they are.
    """

    def __init__(self, path: PathLike, overwrite: bool = False) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() != COLLECTION_SUFFIX:
            raise NocrossError(f"cannot save {path}: the name must end in .jsonl")
        require_new_file(self.path, overwrite)
        self._asked_path = self.path
        self._identity = file_identity(self.path)  # of the one file that may be written to
        self._written = bytearray()  # all the games so far, in case they have to move

    def add(self, *records: Record) -> Path:
        """Write these games after the earlier ones, and return the file that has them all."""
        lines = "".join(record.to_json() + "\n" for record in records).encode()
        is_untouched = file_identity(self.path) == self._identity
        if is_untouched and self._written:
            self._append(lines)
        elif is_untouched and self._identity is not None:  # the file that we may overwrite
            with atomic_path(self.path) as partial:  # the old games stay if this fails
                partial.write_bytes(lines)
        else:  # there is no file yet, or it has become someone else's
            self.path = self._create_under_free_name()
            self._append(self._written + lines)
        self._written += lines
        self._identity = file_identity(self.path)
        return self.path

    def _append(self, lines: bytes | bytearray) -> None:
        size = self.path.stat().st_size
        try:
            with self.path.open("ab") as file:
                file.write(lines)
        except OSError:  # a full disk must not leave half a line
            os.truncate(self.path, size)
            raise

    def _create_under_free_name(self) -> Path:
        asked = self._asked_path
        asked.parent.mkdir(parents=True, exist_ok=True)
        numbers = count(2)
        path = asked
        while True:
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                path = asked.with_stem(f"{asked.stem}-{next(numbers)}")
            else:
                return path
