"""Writing the site into a folder that may hold the user's own files too.

A ledger in the folder lists what was written there. Only a file that still matches it is ever
replaced or removed.
"""

import json
from pathlib import Path

from nocross.support.errors import NocrossError
from nocross.support.files import PathLike, atomic_path, read_text, write_text
from nocross.support.formats import Format
from nocross.web.site import Site, fingerprint

LEDGER = ".nocross-site.json"
FORMAT = Format("nocross-site", 1)
_MAX_LEDGER_BYTES = 2**20

Ledger = dict[str, list[str]]  # the fingerprints that each file may have


def write_site(site: Site, folder: PathLike) -> list[str]:
    """Write a site into a folder, in place of any site that was written there before.

    Args:
        site: The files to write, as `make_site` gives them.
        folder: The folder, which is made if need be. The user's own files in it are left alone.

    Returns:
        The names of the earlier site's files that were replaced.

    Raises:
        NocrossError: A file that nocross did not write is in the way, the folder's ledger is
            damaged, or the folder cannot be written.
    """
    try:
        return _write(site, Path(folder))
    except OSError as error:
        raise NocrossError(f"cannot write {error.filename or folder}: {error.strerror}") from None


def _write(site: Site, folder: Path) -> list[str]:
    ledger = _read_ledger(folder / LEDGER)
    wanted = {name: fingerprint(content) for name, content in site.items()}
    found = {name: _fingerprint_of(folder / name) for name in {*site, *ledger}}
    absent = {name for name in found if found[name] is None}
    as_written = {name for name in found if found[name] in ledger.get(name, [])}
    ours = absent | as_written
    changed = [name for name in site if found[name] != wanted[name]]
    for name in changed:
        if name not in ours:
            raise NocrossError(
                f"{folder / name} is not as nocross wrote it, so nothing was written: "
                "move it away, or choose another folder"
            )
    # Until the end either content is ours, so that a run that was cut short can be repeated.
    either = {name: [*ledger.get(name, []), wanted[name]] for name in changed}
    _write_ledger(folder / LEDGER, ledger | either)
    for name in changed:
        with atomic_path(folder / name) as partial:
            partial.write_bytes(site[name])
    _remove(ours - site.keys(), folder)
    _write_ledger(folder / LEDGER, {name: [wanted[name]] for name in site if name in ours})
    return [name for name in changed if name not in absent]


def _remove(names: set[str], folder: Path) -> None:
    """Remove files that the ledger names, but none that lies outside the folder."""
    for name in names:
        path = folder / name
        if path.resolve().is_relative_to(folder.resolve()):
            path.unlink(missing_ok=True)


def _fingerprint_of(path: Path) -> str | None:
    """Return a file's fingerprint, or None if it is absent. A folder's or link's matches none."""
    if path.is_symlink() or path.is_dir():
        return ""
    try:
        return fingerprint(path.read_bytes())
    except FileNotFoundError:
        return None


def _read_ledger(path: Path) -> Ledger:
    if not path.exists():
        return {}
    try:
        data = json.loads(read_text(path, _MAX_LEDGER_BYTES))
        FORMAT.require_readable(data["format"], data["version"])
        return {name: list(hashes) for name, hashes in data["files"].items()}
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise NocrossError(
            f"{path} is damaged or from a newer nocross: choose another folder"
        ) from None


def _write_ledger(path: Path, files: Ledger) -> None:
    ledger = {**FORMAT.header, "files": files}
    write_text(path, json.dumps(ledger, indent=1) + "\n")
