"""The models that come with the package."""

import logging
import multiprocessing
from functools import cache
from pathlib import Path

from nocross.support.run_layout import is_run, runs_in

# A plain name means our best of its kind. The weights under a versioned name never change.
NEWEST = {"ppo": "ppo-v4", "alphazero": "alphazero-v3", "ppo-flat": "ppo-flat-v2"}
VERSIONED = (*NEWEST.values(), "ppo-v3", "ppo-v2", "alphazero-v2")
SHIPPED = (*NEWEST, *VERSIONED)

_PACKAGE = Path(__file__).parent.parent


def shipped_model(name: str) -> Path | None:
    """Return the file of the shipped model with this name, or None for any other name."""
    if name not in SHIPPED:
        return None
    note_hidden_run(name)
    # The wheel carries saved_models/ inside the package; a checkout has it beside the package.
    inside = _PACKAGE / "saved_models"
    folder = inside if inside.is_dir() else _PACKAGE.parent / "saved_models"
    versioned_name = NEWEST.get(name, name)
    return folder / f"{versioned_name}.onnx"


def note_hidden_run(name: str) -> None:
    """Say once that an agent's name was not taken for the user's run or group of that name."""
    is_worker = multiprocessing.current_process().name != "MainProcess"
    folder = Path(name)
    if not is_worker and (is_run(folder) or runs_in(folder)):
        _warn_once(folder.absolute())


@cache
def _warn_once(folder: Path) -> None:
    message = "%s is nocross's own player; write ./%s for your folder"
    logging.getLogger(__name__).warning(message, folder.name, folder.name)
