"""SB3 zips of model format 1 name their policy's class by this path, and mean its first layers."""

from typing import Any

from nocross import sb3
from nocross.networks.layout import Layout


class TwoBranchPolicy(sb3.TwoBranchPolicy):
    def __init__(self, observation_space: Any, *others: Any, **keywords: Any) -> None:
        encoding = {"name": Layout.of(observation_space).encoding}
        size = {"width": 64, "blocks": 1, "dense_head": False}
        size = {key: keywords.pop(key, default) for key, default in size.items()}
        keywords["spec"] = keywords.get("spec") or {"encoding": encoding, **size}
        super().__init__(observation_space, *others, **keywords)
