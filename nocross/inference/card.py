"""Reading a model's card, which says where it came from and how strong it is."""

import hashlib
import json
from pathlib import Path
from typing import Any

from nocross.inference.onnx_file import metadata_of, parse_model, read_model
from nocross.inference.onnx_policy import DESCRIPTION
from nocross.support.errors import NocrossError
from nocross.support.files import read_text
from nocross.support.formats import Format

FORMAT = Format("nocross-card", 2)  # version 1 has no benchmark

_MAX_CARD_BYTES = 2**24
_ORIGIN = ("config", "steps", "cpu_seconds", "parents")  # which tell a model from any other


def card_path(policy: Path) -> Path:
    """Return where a policy's card lies, whether it exists or not."""
    return policy.with_suffix(".card.json")


def read_card(policy: Path) -> dict[str, Any]:
    """Return the card beside a policy.

    Raises:
        NocrossError: If the card is missing or damaged, or describes neither this very file nor
            another export of the same model.
    """
    path = card_path(policy)
    text = read_text(path, _MAX_CARD_BYTES)
    try:
        card: dict[str, Any] = json.loads(text)
        FORMAT.require_readable(card["format"], card["version"], path)
        is_its_own = card["sha256"] == digest(policy) or _describes(card, policy)
        _win_rates_in(card)  # fails if they are missing
    except NocrossError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise NocrossError(f"{path} is damaged") from None
    if not is_its_own:
        raise NocrossError(f"{policy} is cut off, or is not the file that its card describes")
    return card


def _describes(card: dict[str, Any], policy: Path) -> bool:
    """Tell whether the file says that it is the card's model, as one for another opset does."""
    content = read_model(policy)
    try:
        metadata = metadata_of(parse_model(content))
        origin = json.loads(metadata[DESCRIPTION])
        return all(origin[key] == card[key] for key in _ORIGIN)
    except Exception:  # it is cut off or another's, and protobuf's errors share no base class
        return False


def win_rates(policy: Path) -> dict[str, float]:
    """Return the policy's win rate against each opponent that its card names."""
    return _win_rates_in(read_card(policy))


def _win_rates_in(card: dict[str, Any]) -> dict[str, float]:
    return {opponent: match["win_rate"] for opponent, match in card["strength"].items()}


def digest(policy: Path) -> str:
    """Return the SHA-256 of a policy, with any weights that it keeps in other files."""
    return hashlib.sha256(read_model(policy)).hexdigest()
