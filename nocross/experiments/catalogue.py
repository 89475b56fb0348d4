"""The presets and the shipped models, each with its purpose and its rating."""

from contextlib import suppress
from typing import Any

from nocross.agents.shipped import NEWEST
from nocross.arena.benchmark import scale_name
from nocross.arena.rungs import RULES
from nocross.support.errors import MissingExtraError

# On the benchmark and without search, as in docs/results.md. A preset's is the mean over seeds.
PRESET_RATINGS = {"quick": 815, "flat": 554, "alphazero": 706}
MODEL_RATINGS = {"ppo": 1164, "alphazero": 770, "ppo-flat": 727}
_MODEL_PURPOSES = {
    "ppo": "The strongest policy without search",
    "alphazero": "The strongest network with search, as in best",
    "ppo-flat": "A policy that sees only the 592 values and the mask",
}


def catalogue() -> list[dict[str, Any]]:
    """A rating is None where none was measured. The presets come with the `train` extra."""
    rows = [
        ("model", name, f"{_MODEL_PURPOSES[name]} ({version})", MODEL_RATINGS.get(name))
        for name, version in NEWEST.items()
    ]
    with suppress(MissingExtraError):
        from nocross.train.presets import PRESETS

        rows[:0] = [("preset", k, it.purpose, PRESET_RATINGS.get(k)) for k, it in PRESETS.items()]
    keys = "kind", "name", "purpose", "rating", "scale"
    return [dict(zip(keys, (*row, scale_name(RULES)), strict=True)) for row in rows]
