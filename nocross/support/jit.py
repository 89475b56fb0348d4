"""The decorators for compiled functions, and their on-disk cache.

Numba's own cache lives beside the source, which may be read-only, and misses edits to functions
inlined from other files. Ours lives in the user's cache folder, under a hash of the module and of
every nocross module that it imports.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from nocross.support.user_cache import user_cache

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from nocross([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

# Without numba's runtime a kernel cannot allocate, and pays for no reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inline(function: Function) -> Function:
    """Compile a helper that only other compiled functions may call."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


def kernel(function: Function) -> Function:
    """Compile a function that Python may call. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    folder = _cache_folder(Path(function.__code__.co_filename))
    if folder is not None:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher.enable_caching()
        finally:
            numba.config.CACHE_DIR = previous
        dispatcher.compile = _one_process_at_a_time(dispatcher.compile, folder)
    return cast(Function, dispatcher)


def _one_process_at_a_time(compile_: Callable[[Any], Any], folder: Path) -> Callable[[Any], Any]:
    """Of many workers that start cold, one compiles and the others load its result."""

    def locked(signature: Any) -> Any:
        from filelock import FileLock

        # Numba's lock first, as in nested calls, so that two threads cannot deadlock.
        with numba.core.compiler_lock.global_compiler_lock:
            if folder in _held_folders:
                return compile_(signature)
            with FileLock(folder / "lock"):
                _held_folders.add(folder)
                try:
                    return compile_(signature)
                finally:
                    _held_folders.remove(folder)

    return locked


_held_folders: set[Path] = set()


@cache
def _cache_folder(source: Path) -> Path | None:
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(_imported_sources(source, set())):
        digest.update(path.read_bytes())
    root = _cache_root()
    if root is None:
        return None
    folder = root / f"{source.stem}-{digest.hexdigest()[:16]}"
    folder.mkdir(exist_ok=True)
    return folder


def _imported_sources(source: Path, found: set[Path]) -> set[Path]:
    if source not in found and source.is_file():
        found.add(source)
        for module, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
            base = _PACKAGE.joinpath(*module.split("."))
            for candidate in (base, *(base / name for name in re.findall(r"\w+", names))):
                _imported_sources(candidate.with_suffix(".py"), found)
    return found


@cache
def _cache_root() -> Path | None:
    """The first usable place, or None where every process has to compile for itself."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    candidates = (
        Path(numba.config.CACHE_DIR or user_cache()) / "nocross",
        Path(tempfile.gettempdir()) / f"nocross-cache-{user}",
    )
    for root in candidates:
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=root).close()
        except OSError:
            continue
        # The cache holds machine code, so it must not be somebody else's folder.
        if root.stat().st_uid == user:
            return root
    return None
