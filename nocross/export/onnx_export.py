"""Writing a model as one ONNX file, and reading its weights back."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import onnx
import torch
from torch import nn

from nocross.export.checks import TOLERANCE, largest_difference, real_inputs, require_contract
from nocross.export.exporters import current_graph, legacy_graph, store_each_weight
from nocross.inference.onnx_policy import DESCRIPTION, OnnxPolicy, policy_metadata
from nocross.networks.model_file import Model, described_model
from nocross.networks.network import evaluating
from nocross.networks.own_network import OwnNetwork
from nocross.support.errors import NocrossError
from nocross.support.files import atomic_path

_TRACED_BATCH = 3


@dataclass(frozen=True)
class Exported:
    path: Path
    opset: int
    difference: float  # the largest between torch's outputs and the file's

    def __fspath__(self) -> str:
        return str(self.path)


def write_onnx(model: Model, path: Path, opset: int | None = None) -> Exported:
    data, difference = checked_onnx(model, opset)
    with atomic_path(path) as partial:
        partial.write_bytes(data)
    return Exported(path, _opset_of(onnx.load_from_string(data)), difference)


def checked_onnx(model: Model, opset: int | None = None) -> tuple[bytes, float]:
    """The file if onnxruntime agrees with torch, and their largest difference."""
    with evaluating(model.network):
        if isinstance(model.network, OwnNetwork):
            require_contract(model.network)
        data = onnx_bytes(model, opset)
        difference = largest_difference(model.network, OnnxPolicy(data, "the exported network"))
    if not difference <= TOLERANCE:
        raise NocrossError(
            f"the network cannot be exported: onnxruntime and torch differ by {difference:.2g}. "
            "Is its forward random, or does it branch on a tensor's values?"
        )
    return data, difference


def onnx_bytes(model: Model, opset: int | None = None) -> bytes:
    """From the first of torch's exporters whose graph runs. Each weight keeps its name."""
    failures = []
    for name, exporter in (("legacy", legacy_graph), ("current", current_graph)):
        try:
            with evaluating(model.network):
                graph = exporter(model.network, real_inputs(model.network, _TRACED_BATCH), opset)
            return _finished(graph, model, opset)
        except Exception as error:  # the exporters pass on whatever their parts raise
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            failures.append(f"torch's {name} exporter: {cause[:300]}")
    raise NocrossError(f"the network cannot be exported to ONNX ({'; '.join(failures)})")


def _finished(graph: onnx.ModelProto, model: Model, opset: int | None) -> bytes:
    spec = model.network.spec
    observations, masks = (part.cpu().numpy() for part in real_inputs(model.network, 2))
    if opset not in (None, _opset_of(graph)):
        raise NocrossError(f"it did not write opset {opset}")
    for output, width in zip(graph.graph.output, (masks.shape[1], 1), strict=True):
        output.type.tensor_type.shape.dim[1].dim_value = width
    for tensor in (*graph.graph.input, *graph.graph.output):
        tensor.type.tensor_type.shape.dim[0].dim_param = "batch"
    metadata = policy_metadata(spec.rules, spec.encoding, model.value_kind)
    onnx.helper.set_model_props(graph, {**metadata, DESCRIPTION: model.description()})
    onnx.checker.check_model(graph)
    data: bytes = graph.SerializeToString()
    # Tracing can fix the batch's size, as `len(obs)` does, so try another.
    OnnxPolicy(data, "its graph")(observations, masks)
    return data


def _opset_of(graph: onnx.ModelProto) -> int:
    return next(int(entry.version) for entry in graph.opset_import if not entry.domain)


def import_onnx(path: Path, own: nn.Module | None = None) -> Model:
    """The torch model behind a file that `write_onnx` wrote."""
    policy = OnnxPolicy(path)
    description = policy.metadata.get(DESCRIPTION)
    if description is None:
        raise NocrossError(f"{path} was not exported by nocross, so its network is unknown")
    graph = onnx.load(path, load_external_data=False).graph
    store_each_weight(graph)
    weights = {
        item.name: torch.tensor(onnx.numpy_helper.to_array(item)) for item in graph.initializer
    }
    if own is None:
        return described_model(description, weights, path)
    # The file lacks what playing does not use, so only its outputs show that it is this network.
    unused = OwnNetwork(own, policy.rules, policy.encoding).state_dict()
    model = described_model(description, unused | weights, path, own)
    require_contract(cast(OwnNetwork, model.network))
    if not largest_difference(model.network, policy) <= TOLERANCE:
        raise NocrossError(f"{path} has weights that do not fit its network")
    return model
