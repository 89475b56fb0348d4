"""What can still be known about a run of format 1 or 2, whose record had no facts.

Such a record has only the names of the run's parent, its opponents and a user's network. A finished
run's card and final model add a little.
"""

import json
import re
import zipfile
from contextlib import suppress
from pathlib import Path

from nocross.old_formats.run_settings import Values, retired_settings
from nocross.support.files import read_text
from nocross.support.run_layout import FINAL_MODEL, MODEL_DESCRIPTION

_MAX_JSON_BYTES = 2**24
_NEEDS_NO_FILE = re.compile(r"random|tactics|perfect|lookahead:\d+|uct:[\d.]+s?")
_UNREADABLE_ZIP = (OSError, zipfile.BadZipFile, KeyError, TypeError, ValueError, RuntimeError)


def facts_from_settings(content: Values, stages: list[Values], card_file: Path) -> Values:
    """Return the `facts` that format 3 would have stored, as far as they can be known.

    Args:
        content: The JSON of the old `config.json`.
        stages: Each stage's settings, in today's terms.
        card_file: Where the card of the run's policy is, if the run has finished.
    """
    own_name = content.get("own_network")
    device = content.get("device")
    init = stages[0]["init"]
    card = _read_card(card_file)
    return {
        "opponents": [_opponents_of(settings) for settings in stages],
        "own_network": {"name": str(own_name)} if own_name else None,
        "functions": {},
        "weights": card.get("weights"),
        "parent": {"weights": {"name": str(init)}, "group": None} if init else None,
        "devices": [str(device)] if device else [],
        "policy_sha256": card.get("sha256"),
        "retired": retired_settings(content["config"]),
    }


def cpu_seconds_in_final_model(stage: Path) -> float | None:
    """Return a stage's CPU time from its final model, which alone had it before format 3."""
    with (
        suppress(*_UNREADABLE_ZIP),
        zipfile.ZipFile(stage / FINAL_MODEL) as model,
        model.open(MODEL_DESCRIPTION) as file,
    ):
        description = json.loads(file.read(_MAX_JSON_BYTES))
        return float(description["cpu_seconds"])
    return None


def _opponents_of(settings: Values) -> Values:
    opponents = {}
    if settings.get("baseline_share"):
        opponents["baseline"] = _named_opponent(settings["baseline"])
    opponents["strength_opponent"] = _named_opponent(settings["strength_opponent"])
    return opponents


def _named_opponent(stored: str | Values) -> Values:
    """A built-in player is known by its spec. What a file or a user's code held is unknown."""
    if isinstance(stored, dict):
        fingerprint = {"name": stored["own"]}
    else:
        fingerprint = {"name": stored}
        spec = stored.strip().lower()
        if _NEEDS_NO_FILE.fullmatch(spec):
            fingerprint["content"] = spec
    return {"met": [fingerprint], "anywhere": None}


def _read_card(card_file: Path) -> Values:
    with suppress(TypeError, ValueError, RecursionError):
        return dict(json.loads(read_text(card_file, _MAX_JSON_BYTES)))
    return {}
