"""The presets and the shipped models, each with its purpose and its rating."""

from contextlib import suppress
from typing import Any

from nocross.agents.shipped import SHIPPED
from nocross.arena.benchmark import scale_name
from nocross.arena.rungs import RULES
from nocross.support.errors import MissingExtraError

# On the benchmark and without search, as in docs/results.md. A preset's is the mean over seeds.
PRESET_RATINGS = {"quick": 812, "flat": 355, "alphazero": 706}
MODEL_RATINGS = {"ppo": 921, "ppo-v2": 1054, "ppo-flat": 506, "alphazero": 906, "alphazero-v2": 758}
_MODEL_PURPOSES = {
    "ppo": "A policy that PPO trained from nothing",
    "ppo-v2": "A stronger PPO policy, and a rung of the benchmark",
    "ppo-flat": "A policy that sees only the 592 values and the mask",
    "alphazero": "A network that guides the search on 14×14",
    "alphazero-v2": "The network of best, which guides the search on any board",
}


def catalogue() -> list[dict[str, Any]]:
    """A rating is None where none was measured. The presets come with the `train` extra."""
    rows = [("model", name, _MODEL_PURPOSES[name], MODEL_RATINGS.get(name)) for name in SHIPPED]
    with suppress(MissingExtraError):
        from nocross.train.presets import PRESETS

        rows[:0] = [("preset", k, it.purpose, PRESET_RATINGS.get(k)) for k, it in PRESETS.items()]
    keys = "kind", "name", "purpose", "rating", "scale"
    return [dict(zip(keys, (*row, scale_name(RULES)), strict=True)) for row in rows]
