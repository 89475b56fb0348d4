"""The model that `--init` fine-tunes."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from torch import nn

from nocross.agents.shipped import shipped_model
from nocross.export.onnx_export import import_onnx
from nocross.networks.model_file import Model, load_model, model_path
from nocross.networks.own_network import OwnNetwork
from nocross.support.errors import NocrossError
from nocross.train.settings import TrainConfig


def load_parent(source: str, own: nn.Module | None = None) -> Model:
    """`source` is a shipped model's name, an exported policy, a model's zip or a run folder."""
    path = shipped_model(source) or model_path(Path(source).expanduser())
    return import_onnx(path, own) if path.suffix.lower() == ".onnx" else load_model(path, own)


def inherited_settings(parent: Model, algorithm: str) -> dict[str, Any]:
    """The rules, the network and PPO's kind of reward carry over unless they are set."""
    settings = {**asdict(parent.network.spec.rules), **_network_settings(parent)}
    if algorithm == "ppo":
        settings["reward"] = "sparse" if parent.value_kind == "result" else "shaped"
    return settings


def require_same_network(parent: Model, config: TrainConfig) -> None:
    for name, value in _network_settings(parent).items():
        if getattr(config, name) != value:
            raise NocrossError(
                f"{config.init} has {name} = {value!r}, so it cannot be fine-tuned with "
                f"{name} = {getattr(config, name)!r}"
            )


def _network_settings(parent: Model) -> dict[str, Any]:
    spec = parent.network.spec
    if isinstance(parent.network, OwnNetwork):
        return {"encoding": spec.encoding.name, "encoding_version": spec.encoding.version}
    settings = {
        "encoding": spec.encoding.name,
        "encoding_version": spec.encoding.version,
        "width": spec.width,
        "blocks": spec.blocks,
    }
    if spec.encoding.name == "flat":
        settings["dense_head"] = spec.dense_head
    # Only a dense head's weights depend on the size of the board.
    return settings | ({"n": spec.rules.n} if spec.dense_head else {})
