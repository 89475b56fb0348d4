"""Reading the text files that people write, and writing files whole or not at all."""

import csv
import io
import os
import re
import secrets
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from nocross.support.errors import NocrossError

PathLike = str | os.PathLike[str]  # what a public call takes for a path

PARTIAL_SUFFIX = ".partial"
CODE_FENCE = re.compile(r"^ *+```\w*+ *+$", re.MULTILINE)  # left on text copied from Markdown


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedReader]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise NocrossError(f"cannot read {path}: {error.strerror}") from None


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's content, refused when it is longer than `limit` bytes."""
    data = io.BytesIO()
    with _opened(path) as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        # In pieces, since `read(limit)` allocates all of the limit however short the file is.
        while max(size, data.tell()) <= limit:
            if not data.write(file.read(2**20)):
                return data.getvalue()
    raise NocrossError(f"{path} is larger than the limit of {limit / 2**20:g} MiB")


def read_text(path: Path, limit: int) -> str:
    """The file's text with `\\n` line ends, in whichever usual encoding it was saved."""
    import ftfy  # a tenth of a second, which most commands do not need

    data = read_bytes(path, limit)
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := ftfy.guess_bytes(data)[0]):
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise NocrossError(
        f"{path} is not a text file, or is UTF-16 with no byte-order mark; save it as UTF-8"
    )


def read_lines(path: Path, limit: int) -> Iterator[str]:
    """Each line of a file of any length, with its line end. `limit` is for one line."""
    import ftfy

    with _opened(path) as file:
        encoding = ftfy.guess_bytes(file.peek(4)[:4])[1]  # a byte-order mark, if there is one
        text = io.TextIOWrapper(file, encoding, errors="replace")
        for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), 1):
            if len(line) > limit:
                raise NocrossError(f"line {number} is over the limit of {limit / 2**20:g} MiB")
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
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@")) else value

    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            map(as_text, row) for row in [*rows[:1], *(r.values() for r in rows)]
        )


def require_writable(path: Path) -> bool:
    """Refuse, before the work, a file that could not be written. True if it will replace one."""
    with _refusing_to_write(path):
        replaces = _holds_file(path)
        target = path.parent.resolve() / path.name
        folder = next(up for up in target.parents if up.exists())
        # A rehearsal, since only the file system knows which names it takes.
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            (Path(scratch) / target.relative_to(folder)).mkdir(parents=True)
    return replaces


def require_new_file(path: Path, overwrite: bool = False) -> None:
    """Refuse, before the work, a file that exists or that could not be written."""
    if require_writable(path) and not overwrite:
        raise NocrossError(f"{path} exists and was left as it is: choose another name")


def _holds_file(path: Path) -> bool:
    """Anything else under that name, such as a device, must not be replaced."""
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
    """The first of `stem`, `stem-2`, `stem-3`... that the working folder does not have."""
    paths = (Path(f"{stem}-{k}{suffix}" if k > 1 else stem + suffix) for k in count(1))
    return next(path for path in paths if not path.exists())


def file_identity(path: Path) -> tuple[int, int, int] | None:
    """What changes when a file is replaced or written to. None where there is no file."""
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
