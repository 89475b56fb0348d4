"""A folder of policies, such as a contest's submissions or one library's results."""

import os
from pathlib import Path

from nocross.support.run_layout import is_run

_NOTES = (".csv", ".json", ".md", ".txt")  # what nobody hands in as a model


def is_policy_folder(path: Path) -> bool:
    """Return whether the path is a folder of players. A run's folder is only one player."""
    return os.path.isdir(path) and not is_run(path)  # noqa: PTH112 (never raises)


def policies_in(folder: Path) -> dict[str, Path]:
    """Return the ONNX files in a folder and below it, in order, by their paths from there."""
    found = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.suffix.lower() == ".onnx" and not path.is_dir() and not _is_hidden(name):
            found[name.as_posix()] = path
    return found


def strays_in(folder: Path) -> list[Path]:
    """Return the entries that may be meant as models, but neither are nor hold an ONNX file.

    What has a policy's name before its first dot, such as a file of weights, belongs to that one.
    """
    entries_with_policies = [Path(name).parts[0] for name in policies_in(folder)]
    owners = {_before_dot(name) for name in entries_with_policies}
    strays = []
    for entry in sorted(folder.iterdir()):
        is_owned = _before_dot(entry.name) in owners
        is_note = entry.suffix.lower() in _NOTES
        if not (is_owned or is_note or _is_hidden(Path(entry.name))):
            strays.append(entry)
    return strays


def _before_dot(name: str) -> str:
    return name.partition(".")[0]


def _is_hidden(name: Path) -> bool:
    """Return whether the path is one that tools make, such as macOS in an archive."""
    return any(part.startswith(".") or part in ("__MACOSX", "__pycache__") for part in name.parts)
