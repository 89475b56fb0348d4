"""Writing a model as one ONNX file, and reading its weights back."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

from nocross.agents.shipped import shipped_model
from nocross.export.checks import (
    TOLERANCE,
    largest_difference,
    on_cpu,
    real_inputs,
    require_contract,
)
from nocross.inference.design import LAYERS, OWN
from nocross.inference.onnx_file import float_tensors, model_message, read_model, store_each_weight
from nocross.inference.onnx_graph import OPSET, layered_model
from nocross.inference.onnx_policy import DESCRIPTION, OnnxPolicy, policy_metadata
from nocross.inference.torch_evaluator import evaluating
from nocross.networks.model_file import Model, described_model, load_model, model_path
from nocross.networks.own_network import OwnNetwork
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike, atomic_path

_TRACED_BATCH = 3


@dataclass(frozen=True)
class Exported:
    """The file that was written, which can stand for its path."""

    path: Path
    opset: int
    difference: float  # the largest between torch's outputs and the file's

    def __fspath__(self) -> str:
        return str(self.path)


def write_onnx(model: Model, path: Path, opset: int | None = None) -> Exported:
    data, difference = checked_onnx(model, opset)
    with atomic_path(path) as unfinished:
        unfinished.write_bytes(data)
    return Exported(path, _opset_of(model_message().FromString(data)), difference)


def checked_onnx(model: Model, opset: int | None = None) -> tuple[bytes, float]:
    """The first graph on which onnxruntime agrees with torch, and their largest difference."""
    network, failures = on_cpu(model.network), []
    metadata = policy_metadata(model.rules, network.design.layout, model.value_kind)
    with evaluating(network):
        if network.design.kind == OWN:
            require_contract(network, model.rules)
        for name, write in _writers(replace(model, network=network), opset):
            try:
                graph = write()
                if opset not in (None, _opset_of(graph)):
                    raise NocrossError(f"it did not write opset {opset}")
                for key, value in {**metadata, DESCRIPTION: model.description()}.items():
                    graph.metadata_props.add(key=key, value=value)
                data = graph.SerializeToString()
                difference = largest_difference(network, OnnxPolicy(data, "its graph"))
                if difference <= TOLERANCE:
                    return data, difference
                failures.append(f"{name}: onnxruntime and torch differ by {difference:.2g}")
            except Exception as error:  # the exporters pass on whatever their parts raise
                cause = str(error.__cause__ or error).strip().partition("\n")[0]
                failures.append(f"{name}: {cause[:300]}")
    raise NocrossError(f"the network cannot be exported to ONNX ({'; '.join(failures)})")


def _writers(model: Model, opset: int | None) -> Iterator[tuple[str, Any]]:
    network, rules = model.network, model.rules
    if network.design.kind == LAYERS:
        parts = network.design.stack, network.tensors(), rules.n, opset or OPSET
        yield "its layers", partial(layered_model, *parts)
        return
    from nocross.export.exporters import current_graph, legacy_graph

    arguments = network, real_inputs(network, rules, _TRACED_BATCH), opset
    yield "torch's legacy exporter", partial(legacy_graph, *arguments)
    yield "torch's current exporter", partial(current_graph, *arguments)


def _opset_of(graph: Any) -> int:
    return next(int(entry.version) for entry in graph.opset_import if not entry.domain)


def stored_model(source: PathLike, own: nn.Module | None = None) -> Model:
    """`source` is a shipped model's name, an exported policy, a model's zip or a run folder."""
    path = shipped_model(os.fspath(source)) or model_path(Path(source).expanduser())
    return import_onnx(path, own) if path.suffix.lower() == ".onnx" else load_model(path, own)


def import_onnx(path: Path, own: nn.Module | None = None) -> Model:
    """The torch model behind a file that `write_onnx` wrote."""
    policy = OnnxPolicy(content := read_model(path), str(path))
    description = policy.metadata.get(DESCRIPTION)
    if description is None:
        raise NocrossError(f"{path} was not exported by nocross, so its network is unknown")
    graph = model_message().FromString(content)
    store_each_weight(graph.graph)
    weights = {name: torch.tensor(array) for name, array in float_tensors(graph).items()}
    if own is not None:  # the file lacks what playing does not use
        weights = OwnNetwork(own, policy.encoding.name).state_dict() | weights
    model = described_model(description, weights, path, own)
    if own is not None:
        require_contract(model.network, model.rules)
    if not largest_difference(model.network, policy) <= TOLERANCE:
        raise NocrossError(f"{path} has weights that do not fit its network, or an edited graph")
    return model
