"""Writing a model as one ONNX file, and reading its weights back."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import onnx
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
from nocross.export.exporters import current_graph, legacy_graph
from nocross.inference.design import LAYERS, OWN
from nocross.inference.onnx_file import float_tensors, parse_model, read_model, store_each_weight
from nocross.inference.onnx_graph import OPSET, layered_model
from nocross.inference.onnx_policy import DESCRIPTION, OnnxPolicy, policy_metadata
from nocross.inference.torch_evaluator import evaluating
from nocross.networks.model_file import Model, described_model, load_model, model_path
from nocross.networks.own_network import OwnNetwork
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike, atomic_path

_TRACED_BATCH = 3
_LONGEST_CAUSE = 300  # characters of an exporter's message

Writer = Callable[[], onnx.ModelProto]


@dataclass(frozen=True)
class Exported:
    """The file that `export_onnx` wrote. It can be passed wherever a path can.

    Attributes:
        path: Where the file lies.
        opset: Its ONNX opset.
        difference: The largest difference found between its outputs and torch's.
    """

    path: Path
    opset: int
    difference: float

    def __fspath__(self) -> str:
        return str(self.path)


def write_onnx(model: Model, path: Path, opset: int | None = None) -> Exported:
    """Write a checked file of the model, which appears whole or not at all."""
    data, difference = checked_onnx(model, opset)
    with atomic_path(path) as unfinished:
        unfinished.write_bytes(data)
    return Exported(path, _opset_of(parse_model(data)), difference)


def checked_onnx(model: Model, opset: int | None = None) -> tuple[bytes, float]:
    """Return the first file on which onnxruntime agrees with torch, and their largest difference.

    Raises:
        NocrossError: If no way of writing it gives such a file. It names each one's failure.
    """
    network = on_cpu(model.network)
    metadata = policy_metadata(model.rules, network.design.layout, model.value_kind)
    failures = []
    with evaluating(network):
        if network.design.kind == OWN:
            require_contract(network, model.rules)
        for name, write in _writers(replace(model, network=network), opset):
            try:
                written = write()
                if opset not in (None, _opset_of(written)):
                    raise NocrossError(f"it did not write opset {opset}")
                for key, value in {**metadata, DESCRIPTION: model.description()}.items():
                    written.metadata_props.add(key=key, value=value)
                data = written.SerializeToString()
                difference = largest_difference(network, OnnxPolicy(data, "its graph"))
            except Exception as error:  # the exporters pass on whatever their parts raise
                failures.append(f"{name}: {_first_line_of_cause(error)}")
                continue
            if difference <= TOLERANCE:
                return data, difference
            failures.append(f"{name}: onnxruntime and torch differ by {difference:.2g}")
    raise NocrossError(f"the network cannot be exported to ONNX ({'; '.join(failures)})")


def _first_line_of_cause(error: Exception) -> str:
    message = str(error.__cause__ or error).strip()
    first_line, _, _ = message.partition("\n")
    return first_line[:_LONGEST_CAUSE]


def _writers(model: Model, opset: int | None) -> Iterator[tuple[str, Writer]]:
    """Yield the ways to write the model's graph, each with its name, the best first."""
    network = model.network
    if network.design.kind == LAYERS:
        stack = network.design.stack
        write = partial(layered_model, stack, network.tensors(), model.rules.n, opset or OPSET)
        yield "its layers", write
        return
    inputs = real_inputs(network, model.rules, _TRACED_BATCH)
    yield "torch's legacy exporter", partial(legacy_graph, network, inputs, opset)
    yield "torch's current exporter", partial(current_graph, network, inputs, opset)


def _opset_of(written: onnx.ModelProto) -> int:
    """Return the version of ONNX's own operators, whose domain has no name."""
    return next(int(entry.version) for entry in written.opset_import if not entry.domain)


def stored_model(source: PathLike, own: nn.Module | None = None) -> Model:
    """Load a shipped model, an exported policy, a model's zip or a run folder's model.

    `own` is the user's module, if the network was theirs.
    """
    path = shipped_model(os.fspath(source)) or model_path(Path(source).expanduser())
    if path.suffix.lower() == ".onnx":
        return import_onnx(path, own)
    return load_model(path, own)


def import_onnx(path: Path, own: nn.Module | None = None) -> Model:
    """Rebuild the torch model from a file that `write_onnx` wrote."""
    content = read_model(path)
    policy = OnnxPolicy(content, str(path))
    description = policy.metadata.get(DESCRIPTION)
    if description is None:
        raise NocrossError(f"{path} was not exported by nocross, so its network is unknown")
    parsed = parse_model(content)
    store_each_weight(parsed.graph)
    weights = {name: torch.tensor(array) for name, array in float_tensors(parsed).items()}
    if own is not None:  # the file lacks what playing does not use
        weights = OwnNetwork(own, policy.encoding.name).state_dict() | weights
    model = described_model(description, weights, path, own)
    if own is not None:
        require_contract(model.network, model.rules)
    if not largest_difference(model.network, policy) <= TOLERANCE:  # a NaN fails too
        raise NocrossError(f"{path} has weights that do not fit its network, or an edited graph")
    return model
