"""Reading a model's card, which says where it came from and how strong it is."""

import hashlib
import json
from pathlib import Path
from typing import Any

from nocross.inference.onnx_file import read_model
from nocross.support.errors import NocrossError
from nocross.support.files import read_text
from nocross.support.formats import Format

FORMAT = Format("nocross-card", 2)  # version 1 has no benchmark


def card_path(policy: Path) -> Path:
    return policy.with_suffix(".card.json")


def read_card(policy: Path) -> dict[str, Any]:
    """The card beside `policy`, if it is that very file's."""
    text = read_text(path := card_path(policy), 2**24)
    try:
        card: dict[str, Any] = json.loads(text)
        FORMAT.require_readable(card["format"], card["version"], path)
        is_its_own = card["sha256"] == digest(policy)
        _ = [match["win_rate"] for match in card["strength"].values()]
    except NocrossError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise NocrossError(f"{path} is damaged") from None
    if not is_its_own:
        raise NocrossError(f"{policy} is cut off, or is not the file that its card describes")
    return card


def win_rates(policy: Path) -> dict[str, float]:
    return {name: match["win_rate"] for name, match in read_card(policy)["strength"].items()}


def digest(policy: Path) -> str:
    return hashlib.sha256(read_model(policy)).hexdigest()
