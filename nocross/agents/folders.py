"""A folder of policies, such as a contest's submissions or one library's results."""

import os
from pathlib import Path

from nocross.support.run_layout import is_run

_NOTES = (".csv", ".json", ".md", ".txt")  # what nobody hands in as a model


def is_policy_folder(path: Path) -> bool:
    """A run's folder is one player, and not a folder of them."""
    return os.path.isdir(path) and not is_run(path)  # noqa: PTH112 (never raises)


def policies_in(folder: Path) -> dict[str, Path]:
    """The ONNX files in a folder and below it, in order, by their paths from there."""
    found = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.suffix.lower() == ".onnx" and not path.is_dir() and not _is_hidden(name):
            found[name.as_posix()] = path
    return found


def strays_in(folder: Path) -> list[Path]:
    """The folder's entries that may be meant as models, but neither are nor hold an ONNX file.

    What has a policy's name before its first dot, such as a file of weights, belongs to that one.
    """
    owners = {_before_dot(Path(name).parts[0]) for name in policies_in(folder)}
    return [
        entry
        for entry in sorted(folder.iterdir())
        if _before_dot(entry.name) not in owners
        and entry.suffix.lower() not in _NOTES
        and not _is_hidden(Path(entry.name))
    ]


def _before_dot(name: str) -> str:
    return name.partition(".")[0]


def _is_hidden(name: Path) -> bool:
    """Such as what macOS adds to an archive."""
    return any(part.startswith(".") or part in ("__MACOSX", "__pycache__") for part in name.parts)
