"""Writing a model as one ONNX file, and reading its weights back."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from nocross.encoding.observation import Masks, Observations
from nocross.export import DEFAULT_OPSET
from nocross.game.game import Game
from nocross.inference.onnx_policy import INPUTS, OUTPUTS, OnnxPolicy, policy_metadata
from nocross.networks.model_file import Model, described_model
from nocross.networks.network import NetworkSpec, TorchEvaluator
from nocross.support.errors import NocrossError
from nocross.support.files import atomic_path

TOLERANCE = 1e-3
_PARITY_POSITIONS = 96
_DESCRIPTION_KEY = "model"


def export_onnx(model: Model, path: Path, opset: int = DEFAULT_OPSET) -> float:
    """Write the file if onnxruntime agrees with torch, and return their largest difference."""
    if path.suffix.lower() != ".onnx":
        raise NocrossError(f"the output's name must end in .onnx, and {path} does not")
    data = onnx_bytes(model, opset)
    difference = _largest_difference(model, OnnxPolicy(data, str(path)))
    if not difference <= TOLERANCE:
        raise NocrossError(
            f"onnxruntime and torch differ by {difference:.2g}; {path} was not written"
        )
    with atomic_path(path) as partial:
        partial.write_bytes(data)
    return difference


def onnx_bytes(model: Model, opset: int = DEFAULT_OPSET) -> bytes:
    spec, buffer = model.network.spec, io.BytesIO()
    device = next(model.network.parameters()).device
    with warnings.catch_warnings(action="ignore"):
        # Only the TorchScript exporter writes a true opset 13.
        torch.onnx.export(
            model.network,
            tuple(torch.as_tensor(part, device=device) for part in _real_positions(spec, 3)),
            buffer,  # type: ignore[arg-type]
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_axes={name: {0: "batch"} for name in INPUTS + OUTPUTS},
            opset_version=opset,
            dynamo=False,
            do_constant_folding=False,  # so that the weights keep their names, for `import_onnx`
        )
    graph = onnx.load_from_string(buffer.getvalue())
    for output, width in zip(graph.graph.output, (spec.rules.points, 1), strict=True):
        output.type.tensor_type.shape.dim[1].dim_value = width
    metadata = policy_metadata(spec.rules, spec.encoding, model.value_kind)
    onnx.helper.set_model_props(graph, {**metadata, _DESCRIPTION_KEY: model.description()})
    onnx.checker.check_model(graph)
    if [entry.version for entry in graph.opset_import] != [opset]:
        raise NocrossError(f"torch did not write opset {opset}")
    data: bytes = graph.SerializeToString()
    return data


def import_onnx(path: Path) -> Model:
    """The torch model behind a file that `export_onnx` wrote."""
    description = OnnxPolicy(path).metadata.get(_DESCRIPTION_KEY)
    if description is None:
        raise NocrossError(f"{path} was not exported by nocross, so its network is unknown")
    graph = onnx.load(path, load_external_data=False).graph
    weights = {
        item.name: torch.tensor(onnx.numpy_helper.to_array(item)) for item in graph.initializer
    }
    for node in graph.node:  # equal tensors are stored once
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    return described_model(description, weights, path)


def _real_positions(spec: NetworkSpec, count: int) -> tuple[Observations, Masks]:
    """Positions of random games, from the empty board to the end."""
    rng = np.random.default_rng(0)
    games = [Game(spec.rules)]
    while len(games) < count:
        moves = games[-1].legal_moves()
        path = [*games[-1].moves, rng.choice(moves)] if moves else []
        games.append(Game.from_moves(path, spec.rules))
    return spec.encoding.encode(games)


def _largest_difference(model: Model, exported: OnnxPolicy) -> float:
    """Over a whole batch, and over each position alone."""
    observations, masks = _real_positions(model.network.spec, _PARITY_POSITIONS)
    expected = TorchEvaluator(model.network)(observations, masks)
    batches = [slice(None), *(slice(row, row + 1) for row in range(len(masks)))]
    differences = [
        np.abs(actual - wanted[rows]).max()
        for rows in batches
        for actual, wanted in zip(exported(observations[rows], masks[rows]), expected, strict=True)
    ]
    return float(np.max(differences))
