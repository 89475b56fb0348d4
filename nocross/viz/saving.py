"""Saving from a window or a prompt, without replacing anybody's file."""

from itertools import count
from pathlib import Path

from nocross.game.record import Record
from nocross.game.records import require_new_file, write_records


def unused_path(stem: str, suffix: str) -> Path:
    """The first of `stem`, `stem-2`, `stem-3`... that the working folder does not have."""
    paths = (Path(f"{stem}-{k}{suffix}" if k > 1 else stem + suffix) for k in count(1))
    return next(path for path in paths if not path.exists())


def save_record(record: Record, path: Path | None = None) -> Path:
    """Write the record to a new file, and return its path."""
    path = path or unused_path("game", ".json")
    require_new_file(path)
    write_records(path, [record])
    return path
