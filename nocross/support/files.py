"""Reading the text files that people write, and writing files whole or not at all."""

import csv
import io
import os
import re
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from nocross.support.errors import NocrossError

PathLike = str | os.PathLike[str]  # what a public call takes for a path

PARTIAL_SUFFIX = ".partial"
CODE_FENCE = re.compile(r"^ *+```\w*+ *+$", re.MULTILINE)  # left on text copied from Markdown

_MEBIBYTE = 2**20
_PATIENCE_SECONDS = 60
_RETRY_SECONDS = 0.05


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedReader]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise NocrossError(f"cannot read {path}: {error.strerror}") from None


def read_bytes(path: Path, limit: int) -> bytes:
    """Return the file's content, and refuse one that is longer than `limit` bytes."""
    data = io.BytesIO()
    with _opened(path) as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        # In pieces, since `read(limit)` allocates all of the limit however short the file is.
        while max(size, data.tell()) <= limit:
            piece = file.read(_MEBIBYTE)
            if not piece:
                return data.getvalue()
            data.write(piece)
    raise NocrossError(f"{path} is larger than the limit of {limit / _MEBIBYTE:g} MiB")


def read_text(path: Path, limit: int) -> str:
    """Return the file's text with Unix line ends, in whichever usual encoding it was saved."""
    import ftfy  # a tenth of a second, which most commands do not need

    data = read_bytes(path, limit)
    with suppress(UnicodeDecodeError):
        text, _ = ftfy.guess_bytes(data)
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise NocrossError(
        f"{path} is not a text file, or is UTF-16 with no byte-order mark; save it as UTF-8"
    )


def read_lines(path: Path, limit: int) -> Iterator[str]:
    """Yield each line of a file of any length, with its line end. `limit` is for one line."""
    import ftfy

    with _opened(path) as file:
        _, encoding = ftfy.guess_bytes(file.peek(4)[:4])  # a byte-order mark, if there is one
        text = io.TextIOWrapper(file, encoding, errors="replace")
        lines = iter(lambda: text.readline(limit + 1), "")
        for number, line in enumerate(lines, 1):
            if len(line) > limit:
                raise NocrossError(f"line {number} is over the limit of {limit / _MEBIBYTE:g} MiB")
            yield line.lstrip("\ufeff")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the name `path` only if the block succeeds."""
    with _refusing_to_write(path):
        _holds_file(path)
        # The name is cut, so that the longest that the system allows can still be written.
        partial = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            move_file(partial, path)
        finally:
            remove_file(partial)


def move_file(source: Path, target: Path) -> None:
    """Give a file the target's name, and replace any file of that name."""
    _when_let_go(lambda: source.replace(target), target)


def remove_file(path: Path) -> None:
    """Delete the file, if there is one."""
    _when_let_go(lambda: path.unlink(missing_ok=True), path)


def _when_let_go(change: Callable[[], object], path: Path) -> None:
    """Wait out a reader or a virus scanner, since Windows changes no file that one holds open."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            change()
        except PermissionError:
            if os.name != "nt":
                raise
            if time.monotonic() > deadline:
                raise NocrossError(
                    f"cannot change {path}: another program keeps it open, or it is read-only"
                ) from None
            time.sleep(_RETRY_SECONDS)
        else:
            return


def write_text(path: Path, text: str) -> None:
    """Write the text as UTF-8, whole or not at all."""
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write rows with the same keys as a table, under a header of those keys.

    Text that a spreadsheet would run as a formula gets an apostrophe before it.
    """

    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@")) else value

    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        if rows:
            writer.writerow(as_text(key) for key in rows[0])
        for row in rows:
            writer.writerow(as_text(value) for value in row.values())


def require_writable(path: Path) -> bool:
    """Refuse, before the work, a file that could not be written. Return whether it exists."""
    with _refusing_to_write(path):
        replaces = _holds_file(path)
        target = path.parent.resolve() / path.name
        existing = [folder for folder in target.parents if folder.exists()]
        if not existing:
            raise NocrossError(f"cannot write {path}: there is no drive {target.drive}")
        folder = existing[0]
        # A rehearsal, since only the file system knows which names it takes.
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            (Path(scratch) / target.relative_to(folder)).mkdir(parents=True)
    return replaces


def require_new_file(path: Path, overwrite: bool = False) -> None:
    """Refuse, before the work, a file that exists or that could not be written."""
    if require_writable(path) and not overwrite:
        raise NocrossError(f"{path} exists and was left as it is: choose another name")


def _holds_file(path: Path) -> bool:
    """Tell whether a file has this name. Refuse anything else of that name, such as a device."""
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "not an ordinary file"
        raise NocrossError(f"cannot write {path}: it is {kind}")
    return path.exists()


@contextmanager
def _refusing_to_write(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NocrossError(f"cannot write {path}: {error.strerror or error}") from None


def unused_path(stem: str, suffix: str) -> Path:
    """Return the first of `stem`, `stem-2`, `stem-3` and so on that does not exist yet."""
    path = Path(stem + suffix)
    number = 1
    while path.exists():
        number += 1
        path = Path(f"{stem}-{number}{suffix}")
    return path


def file_identity(path: Path) -> tuple[int, int, int] | None:
    """Return what changes when a file is replaced or written to, or None if there is no file."""
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def user_cache() -> Path:
    """Return the user's cache folder. Raise `OSError` if the user has no home folder."""
    try:
        return user_cache_path()
    except RuntimeError as error:
        raise OSError(error) from None
