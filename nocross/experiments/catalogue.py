"""The presets and the shipped models, each with its purpose and its rating."""

from typing import Any

from nocross.agents.shipped import NEWEST
from nocross.arena.benchmark import scale_name
from nocross.arena.rungs import RULES
from nocross.support.errors import MissingExtraError

# On the benchmark and without search, as in docs/results.md. A preset's is the mean over seeds.
PRESET_RATINGS = {"quick": 893, "flat": 554, "alphazero": 706}
MODEL_RATINGS = {"ppo": 1164, "alphazero": 770, "ppo-flat": 727}
_MODEL_PURPOSES = {
    "ppo": "The strongest policy without search",
    "alphazero": "The strongest network with search, as in best",
    "ppo-flat": "A policy that sees only the 592 values and the mask",
}


def catalogue() -> list[dict[str, Any]]:
    """Return a row for each preset, and then for each shipped model.

    A rating is None where none was measured. The presets come only with the `train` extra.
    """
    return [*_preset_rows(), *_model_rows()]


def _preset_rows() -> list[dict[str, Any]]:
    try:
        from nocross.train.presets import PRESETS
    except MissingExtraError:
        return []
    return [
        _row("preset", name, preset.purpose, PRESET_RATINGS.get(name))
        for name, preset in PRESETS.items()
    ]


def _model_rows() -> list[dict[str, Any]]:
    return [
        _row("model", name, f"{_MODEL_PURPOSES[name]} ({version})", MODEL_RATINGS.get(name))
        for name, version in NEWEST.items()
    ]


def _row(kind: str, name: str, purpose: str, rating: int | None) -> dict[str, Any]:
    scale = scale_name(RULES)
    return {"kind": kind, "name": name, "purpose": purpose, "rating": rating, "scale": scale}
