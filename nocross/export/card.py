"""A model's card: where it came from and how strong it is."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from nocross import __version__
from nocross.arena.match import MatchResult
from nocross.networks.model_file import Model, network_fields
from nocross.support.errors import NocrossError
from nocross.support.files import read_text, write_text
from nocross.support.formats import Format

FORMAT = Format("nocross-card", 1)


def card_path(policy: Path) -> Path:
    return policy.with_suffix(".card.json")


def win_rates(policy: Path) -> dict[str, float]:
    """By opponent, from the card beside `policy`."""
    text = read_text(card_path(policy), 2**24)
    try:
        return {name: match["win_rate"] for name, match in json.loads(text)["strength"].items()}
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise NocrossError(f"{card_path(policy)} is damaged") from None


def write_card(policy: Path, model: Model, strength: Mapping[str, MatchResult], seed: int) -> None:
    """Write the card beside `policy`. `seed` is that of the matches behind `strength`."""
    card = {
        **FORMAT.header,
        "nocross": __version__,
        "sha256": hashlib.sha256(policy.read_bytes()).hexdigest(),
        "network": network_fields(model.network),
        "weights": sum(parameter.numel() for parameter in model.network.parameters()),
        "value_kind": model.value_kind,
        **model.origin,
        "strength_seed": seed,
        "strength": {name: MatchResult.summary(result) for name, result in strength.items()},
    }
    write_text(card_path(policy), json.dumps(card, indent=2) + "\n")
