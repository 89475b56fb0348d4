"""Fetching onnxruntime-web's two files with the user's npm, checking them and caching them."""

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
from nocross.support.files import atomic_path, read_bytes, user_cache

PACKAGE = "onnxruntime-web@1.31.1"
_MAX_FILE_BYTES = 2**26
_FETCH_SECONDS = 600
_OFFLINE_ADVICE = "or pass --runtime with a folder that holds the unpacked package"


class RuntimeFile(NamedTuple):
    """One file of the runtime, pinned by its hash.

    Attributes:
        name: Its name in the package's dist folder.
        name_in_site: Its path in a site. That never ends in .mjs, which some hosts do not serve
            as JavaScript.
        sha256: The hash that its content must have.
    """

    name: str
    name_in_site: str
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
    """Return the runtime's files by their names in a site.

    They come from `folder` if one is given, and otherwise from the cache. If the cache lacks them,
    `on_fetch` is called and npm downloads them.
    """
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
    """Return the folder in the user's cache that keeps this version of the runtime."""
    return user_cache() / "nocross" / PACKAGE


def _read_folder(folder: Path) -> dict[str, bytes]:
    """Read and check the files in the package, its dist folder, an unpacked tarball or a site."""
    files = {}
    for file in FILES:
        path = _find(file, folder)
        content = read_bytes(path, _MAX_FILE_BYTES)
        if hashlib.sha256(content).hexdigest() != file.sha256:
            raise NocrossError(f"{path} is not {PACKAGE}'s: it does not have the pinned hash")
        files[file.name_in_site] = content
    return files


def _find(file: RuntimeFile, folder: Path) -> Path:
    for name in (file.name, f"dist/{file.name}", f"package/dist/{file.name}", file.name_in_site):
        if os.path.isfile(folder / name):  # noqa: PTH113 (never raises)
            return folder / name
    raise NocrossError(f"{folder} does not hold {file.name} from {PACKAGE}")


def _fetch() -> dict[str, bytes]:
    """Download the files with npm, since it knows the user's registry, proxy and login."""
    npm = shutil.which("npm")
    if npm is None:
        raise NocrossError(f"fetching {PACKAGE} needs npm: install Node.js, {_OFFLINE_ADVICE}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tarball = _download_tarball(npm, folder)
        _unpack(tarball, folder)
        return _read_folder(folder)


def _download_tarball(npm: str, folder: Path) -> Path:
    options = ["--ignore-scripts", "--no-update-notifier", "--loglevel=error", "--no-color"]
    command = [npm, "pack", PACKAGE, "--pack-destination", str(folder), *options]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_FETCH_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise _not_fetched("it took too long") from None
    except OSError as error:
        raise _not_fetched(str(error.strerror)) from None
    tarball = next(folder.glob("*.tgz"), None)
    if done.returncode or tarball is None:
        first_line, _, _ = done.stderr.strip().partition("\n")
        raise _not_fetched(first_line or "it gave no reason")
    return tarball


def _unpack(tarball: Path, folder: Path) -> None:
    """Write only the runtime's files, so that no name in the tarball can choose a path."""
    try:
        with tarfile.open(tarball) as archive:
            for file in FILES:
                if member := archive.extractfile(f"package/dist/{file.name}"):
                    (folder / file.name).write_bytes(member.read(_MAX_FILE_BYTES))
    except (KeyError, EOFError, OSError, tarfile.TarError):
        raise _not_fetched("the registry sent another package, or a damaged one") from None


def _not_fetched(cause: str) -> NocrossError:
    return NocrossError(
        f"npm could not fetch {PACKAGE} ({cause}): check `npm config get registry`, "
        + _OFFLINE_ADVICE
    )
