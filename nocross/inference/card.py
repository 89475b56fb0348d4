"""Reading a model's card, which says where it came from and how strong it is."""

import hashlib
import json
from pathlib import Path
from typing import Any

from nocross.inference.onnx_file import model_message, read_model
from nocross.inference.onnx_policy import DESCRIPTION
from nocross.support.errors import NocrossError
from nocross.support.files import read_text
from nocross.support.formats import Format

FORMAT = Format("nocross-card", 2)  # version 1 has no benchmark

_ORIGIN = ("config", "steps", "cpu_seconds", "parents")  # which tell a model from any other


def card_path(policy: Path) -> Path:
    return policy.with_suffix(".card.json")


def read_card(policy: Path) -> dict[str, Any]:
    """The card beside `policy`, if it is that very file's, or another export's of the model."""
    path = card_path(policy)
    text = read_text(path, 2**24)
    try:
        card: dict[str, Any] = json.loads(text)
        FORMAT.require_readable(card["format"], card["version"], path)
        is_its_own = card["sha256"] == digest(policy) or _describes(card, policy)
        _ = [match["win_rate"] for match in card["strength"].values()]
    except NocrossError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise NocrossError(f"{path} is damaged") from None
    if not is_its_own:
        raise NocrossError(f"{policy} is cut off, or is not the file that its card describes")
    return card


def _describes(card: dict[str, Any], policy: Path) -> bool:
    """Whether the file says that it is the card's model, as one for another opset does."""
    content = read_model(policy)
    try:
        entries = model_message().FromString(content).metadata_props
        origin = json.loads({entry.key: entry.value for entry in entries}[DESCRIPTION])
        return all(origin[key] == card[key] for key in _ORIGIN)
    except Exception:  # it is cut off or another's, and protobuf's errors share no base class
        return False


def win_rates(policy: Path) -> dict[str, float]:
    return {name: match["win_rate"] for name, match in read_card(policy)["strength"].items()}


def digest(policy: Path) -> str:
    return hashlib.sha256(read_model(policy)).hexdigest()
