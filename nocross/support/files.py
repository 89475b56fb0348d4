"""Reading the text files that people write, and writing files whole or not at all."""

import codecs
import json
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from nocross.support.errors import NocrossError

PathLike = str | os.PathLike[str]  # what a public call takes for a path

PARTIAL_SUFFIX = ".partial"
CODE_FENCE = re.compile(r"^ *+```\w*+ *+$", re.MULTILINE)  # left on text copied from Markdown

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's content, refused when it is longer than `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise NocrossError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise NocrossError(f"{path} is larger than the limit of {limit / 2**20:g} MiB")
    return data


def read_text(path: Path, limit: int) -> str:
    """The file's text with `\\n` line ends, in whichever usual encoding it was saved."""
    data = read_bytes(path, limit)
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise NocrossError(f"{path} is not a text file; save it as UTF-8")


def _likely_encodings(data: bytes) -> tuple[str, ...]:
    """Game files are too short for the statistical detectors, which misread many of them."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return (encoding,)
    if data.count(0) > len(data) // 8:  # a stray NUL does not make UTF-16
        return ("utf-16-be" if data[::2].count(0) > data[1::2].count(0) else "utf-16-le",)
    return ("utf-8", "cp1252")


def read_log(path: Path) -> list[dict[str, Any]]:
    """A run's log, a JSON object with a `step` a line. A last line that was cut off is left out."""
    lines = read_text(path, 2**30).split("\n") if path.exists() else []
    entries = []
    for number, line in enumerate(lines, 1):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            entry = None
        if isinstance(entry, dict) and isinstance(entry.get("step"), int):
            entries.append(entry)
        elif line.strip() and number < len(lines):
            raise NocrossError(f"{path}, line {number}: not a log entry with a step")
    return entries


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
