"""What a run takes over from the model that it fine-tunes, or from the stage before it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from nocross.inference.design import DENSE, OWN
from nocross.networks.model_file import Model
from nocross.support.errors import NocrossError
from nocross.train.settings import Settings
from nocross.train.sources import new_settings

_NETWORK = ("encoding", "width", "blocks", "filters", "dense_head")
_REWARD = {"reward", "reward_weights"}
_CARRIED = {*_NETWORK, *_REWARD, "n", "m", "alpha", "Emax"}


def stage_settings(stages: Sequence[Mapping[str, Any]], parent: Model | None) -> list[Settings]:
    """The rules, the network and the reward carry over unless they are set."""
    inherited = {} if parent is None else _settings_of(parent)
    configs: list[Settings] = []
    for given in stages:
        configs.append(config := new_settings(given, inherited))
        # Only a dense head's weights depend on the size of the board.
        for name in inherited.keys() & {*_NETWORK, *["n"] * inherited.get("dense_head", False)}:
            if (value := getattr(config, name)) != inherited[name]:
                raise NocrossError(
                    f"{config.init} has {name} = {inherited[name]!r}, so it cannot be fine-tuned "
                    f"with {name} = {value!r}"
                )
        inherited = config.model_dump(include=_CARRIED)
    return configs


def _settings_of(parent: Model) -> dict[str, Any]:
    design = parent.network.design
    network = {} if design.kind == OWN else {"dense_head": design.kind == DENSE, **design.size}
    reward = {"reward": "sparse" if parent.value_kind == "result" else "shaped"}
    if isinstance(config := parent.origin.get("config"), dict) and config.keys() >= _REWARD:
        reward = {name: config[name] for name in _REWARD}
    return {**asdict(parent.rules), "encoding": design.encoding, **reward, **network}
