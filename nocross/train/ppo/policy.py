"""SB3 zips of model format 1 name their policy's class by this path."""

from typing import Any

from nocross import sb3
from nocross.networks.layout import Layout

_DEFAULT_SIZE = {"width": 64, "blocks": 1, "dense_head": False}


class TwoBranchPolicy(sb3.TwoBranchPolicy):
    """The policy with the layers that such a zip means by its sizes."""

    def __init__(self, observation_space: Any, *others: Any, **keywords: Any) -> None:
        size = {name: keywords.pop(name, default) for name, default in _DEFAULT_SIZE.items()}
        if not keywords.get("spec"):
            encoding = {"name": Layout.of(observation_space).encoding}
            keywords["spec"] = {"encoding": encoding, **size}
        super().__init__(observation_space, *others, **keywords)
