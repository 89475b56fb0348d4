"""The files that commands write."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nocross.support.files import file_identity


@contextmanager
def noting_replacement(path: Path | None) -> Iterator[None]:
    """Say so if the block replaces the file. It goes to standard error, to spare --json."""
    before = path and file_identity(path)
    try:
        yield
    finally:
        if path and before and file_identity(path) != before:
            print(f"Replaced the earlier {path}", file=sys.stderr)
