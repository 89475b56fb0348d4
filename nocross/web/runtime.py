"""onnxruntime-web's two files: fetched once with the user's npm, checked and cached."""

import hashlib
import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nocross.support.errors import NocrossError
from nocross.support.files import atomic_path, read_bytes
from nocross.support.user_cache import user_cache

PACKAGE = "onnxruntime-web@1.31.1"
_MAX_FILE_BYTES = 2**26
_FETCH_SECONDS = 600
_OFFLINE_ADVICE = "or pass --runtime with a folder that holds the unpacked package"


class RuntimeFile(NamedTuple):
    name: str  # in the package's dist folder
    name_in_site: str  # not .mjs, which some hosts do not serve as JavaScript
    sha256: str


FILES = (
    RuntimeFile(
        "ort.wasm.bundle.min.mjs",
        "runtime/onnxruntime.js",
        "51bd7168175767324ab0acfcfc4ca94a096a3826e3ebac9ccc4f195eb865f8dd",
    ),
    RuntimeFile(
        "ort-wasm-simd-threaded.wasm",
        "runtime/onnxruntime.wasm",
        "4b884c203b0fa48d057be3332c65513ff85aa3c5bddd6946acc0fab7ecda001d",
    ),
)


def runtime_files(
    folder: Path | None = None, on_fetch: Callable[[], None] = lambda: None
) -> dict[str, bytes]:
    """By name in the site: from `folder` if there is one, else from the cache or the registry."""
    if folder:
        return _read_folder(folder)
    with suppress(NocrossError, OSError):  # a missing or damaged copy is fetched again
        return _read_folder(cache_folder())
    on_fetch()
    files = _fetch()
    with suppress(NocrossError, OSError):  # a cache that cannot be written only costs time
        for file in FILES:
            with atomic_path(cache_folder() / file.name) as partial:
                partial.write_bytes(files[file.name_in_site])
    return files


def cache_folder() -> Path:
    return user_cache() / "nocross" / PACKAGE


def _read_folder(folder: Path) -> dict[str, bytes]:
    """The folder may be the package, its dist folder, an unpacked tarball or a site."""
    files = {}
    for file in FILES:
        names = (file.name, f"dist/{file.name}", f"package/dist/{file.name}", file.name_in_site)
        path = next((folder / name for name in names if os.path.isfile(folder / name)), None)  # noqa: PTH113 (never raises)
        if path is None:
            raise NocrossError(f"{folder} does not hold {file.name} from {PACKAGE}")
        files[file.name_in_site] = content = read_bytes(path, _MAX_FILE_BYTES)
        if hashlib.sha256(content).hexdigest() != file.sha256:
            raise NocrossError(f"{path} is not {PACKAGE}'s: it does not have the pinned hash")
    return files


def _fetch() -> dict[str, bytes]:
    """npm does the download, since it knows the user's registry, proxy and login."""
    npm = shutil.which("npm")
    if npm is None:
        raise NocrossError(f"fetching {PACKAGE} needs npm: install Node.js, {_OFFLINE_ADVICE}")
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--ignore-scripts", "--no-update-notifier", "--loglevel=error", "--no-color"]
        command = [npm, "pack", PACKAGE, "--pack-destination", scratch, *options]
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, errors="replace", timeout=_FETCH_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _not_fetched(getattr(error, "strerror", "it took too long")) from None
        tarball = next(Path(scratch).glob("*.tgz"), None)
        if done.returncode or tarball is None:
            raise _not_fetched(done.stderr.strip().partition("\n")[0] or "it gave no reason")
        try:
            with tarfile.open(tarball) as archive:
                for file in FILES:
                    if member := archive.extractfile(f"package/dist/{file.name}"):
                        Path(scratch, file.name).write_bytes(member.read(_MAX_FILE_BYTES))
        except (KeyError, EOFError, OSError, tarfile.TarError):
            raise _not_fetched("the registry sent another package, or a damaged one") from None
        return _read_folder(Path(scratch))


def _not_fetched(cause: str) -> NocrossError:
    return NocrossError(
        f"npm could not fetch {PACKAGE} ({cause}): check `npm config get registry`, "
        + _OFFLINE_ADVICE
    )
