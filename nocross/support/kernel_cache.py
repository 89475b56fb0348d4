"""The on-disk cache of compiled code. Trouble with it costs time, and never stops a program.

Numba's own cache lives beside the source, which may be read-only, misses edits to functions inlined
from other files, and runs whatever a damaged file holds. Ours lives in the user's cache folder,
under a hash of the module and of every nocross module that it imports, and has checksums.
"""

import ast
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import numba
import numpy as np

from nocross.support.errors import NocrossError
from nocross.support.files import atomic_path, user_cache

WAIT_SECONDS = 60  # for another process's compilation, before doing it too

_PACKAGE = Path(__file__).parents[1]
_SUPPORT = _PACKAGE / "support"
# The rest of support/ is plain Python, and no part of any kernel.
_COMPILER = {_SUPPORT / f"{name}.py" for name in ("atomic", "jit", "llvm", "numba_internals")}
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache:
    """One compiled function's files. A `variant` names the argument types and the processor."""

    def __init__(self, source: Path, name: str) -> None:
        self._source = source
        self._name = name

    def _path(self, variant: str) -> Path | None:
        root = _cache_root()
        if root is None or not self._source.is_file():
            return None
        key = hashlib.sha256(variant.encode()).hexdigest()[:16]
        return root / _folder_name(self._source) / f"{self._name}-{key}.nbc"

    def read(self, variant: str) -> bytes | None:
        """Return the stored code, or None if it is missing or damaged."""
        with suppress(OSError):
            if path := self._path(variant):
                data = path.read_bytes()
                checksum = data[:_CHECKSUM_BYTES]
                code = data[_CHECKSUM_BYTES:]
                if hashlib.sha256(code).digest() == checksum:
                    return code
        return None

    def write(self, variant: str, code: bytes) -> None:
        """Store the code behind its checksum, if the disk allows it."""
        if path := self._path(variant):
            with suppress(NocrossError, OSError), atomic_path(path) as partial:
                partial.write_bytes(hashlib.sha256(code).digest() + code)

    @contextmanager
    def turn_to_compile(self, variant: str) -> Iterator[None]:
        """Of many workers that start cold, one compiles and the others load its result."""
        with ExitStack() as held:
            # A time-out is an OSError too, as is the answer of a file system without locks.
            with suppress(OSError, NotImplementedError):
                if (path := self._path(variant)) and not path.exists():
                    from filelock import FileLock

                    path.parent.mkdir(parents=True, exist_ok=True)
                    held.enter_context(FileLock(path.with_suffix(".lock"), WAIT_SECONDS))
            yield


@cache
def _folder_name(source: Path) -> str:
    digest = hashlib.sha256(f"{numba.__version__} {np.__version__} {sys.version}".encode())
    for content in sorted(path.read_bytes() for path in imported_sources(source)):
        digest.update(content)
    return f"{source.stem}-{digest.hexdigest()[:16]}"


def imported_sources(source: Path) -> set[Path]:
    """Return the file, and all of the package's whose code or constants may be compiled into it."""
    found = {source}
    unread = [source]
    while unread:
        new = _imports(unread.pop()) - found
        found |= new
        unread += new
    return found


@cache
def _imports(source: Path) -> set[Path]:
    modules: list[str] = []
    for statement in ast.parse(source.read_bytes()).body:
        if isinstance(statement, ast.Import):
            modules += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            modules.append(statement.module)
            # An imported name may be a module too.
            modules += [f"{statement.module}.{alias.name}" for alias in statement.names]
    ours = [module.split(".")[1:] for module in modules if module.startswith("nocross.")]
    paths = {_PACKAGE.joinpath(*parts).with_suffix(".py") for parts in ours}
    return {
        path
        for path in paths
        if (path in _COMPILER or not path.is_relative_to(_SUPPORT)) and path.is_file()
    }


@cache
def _cache_root() -> Path | None:
    """Return the first usable place, or None where every process has to compile for itself."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    places: tuple[Callable[[], Path], ...] = (
        lambda: Path(numba.config.CACHE_DIR or user_cache()) / "nocross",
        lambda: Path(tempfile.gettempdir()) / f"nocross-cache-{user}",
    )
    for place in places:
        with suppress(OSError):
            root = place()
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=root).close()
            # The cache holds machine code, so it must not be somebody else's folder.
            if root.stat().st_uid == user:
                return root
    return None
