"""torch's two ONNX exporters, made to write graphs of one kind."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import onnx
import torch
from torch import Tensor, nn

from nocross.inference.onnx_file import INPUTS, OUTPUTS, store_each_weight

_LEGACY_OPSET = 17
_CURRENT_OPSET = 18  # the oldest that this exporter writes
_EXPORTING = threading.Lock()  # both exporters keep their state in globals


def legacy_graph(
    network: nn.Module, inputs: tuple[Tensor, ...], opset: int | None
) -> onnx.ModelProto:
    """Export by TorchScript, which is many times quicker, and alone writes opsets below 18."""
    buffer = io.BytesIO()
    with _EXPORTING, _hushed():
        if any(isinstance(part, torch.jit.ScriptModule) for part in network.modules()):
            network = torch.jit.trace(network, inputs)  # type: ignore[no-untyped-call]
        torch.onnx.export(
            network,
            inputs,
            buffer,  # type: ignore[arg-type]
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_axes={name: {0: "batch"} for name in INPUTS + OUTPUTS},
            opset_version=opset or _LEGACY_OPSET,
            dynamo=False,
            do_constant_folding=False,  # so that the weights keep their names
        )
    model = onnx.load_from_string(buffer.getvalue())
    store_each_weight(model.graph)
    return _with_ports(model, inputs)


def current_graph(
    network: nn.Module, inputs: tuple[Tensor, ...], opset: int | None
) -> onnx.ModelProto:
    """Export by `torch.export`, which can write some modules that TorchScript cannot."""
    with _EXPORTING, _hushed():
        program = torch.onnx.export(
            network,
            inputs,
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(inputs),
            opset_version=opset or _CURRENT_OPSET,
            dynamo=True,
            optimize=False,  # so that the weights keep their names
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    del model.graph.value_info[:]
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this machine
    return _with_ports(model, inputs)


def _with_ports(model: onnx.ModelProto, inputs: tuple[Tensor, ...]) -> onnx.ModelProto:
    """State the shapes that the exporters leave open or name as they like, and check the model."""
    _, masks = inputs
    actions = masks.shape[1]
    for output, width in zip(model.graph.output, (actions, 1), strict=True):
        output.type.tensor_type.shape.dim[1].dim_value = width
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.checker.check_model(model)
    return model


@contextmanager
def _hushed() -> Iterator[None]:
    """Silence the exporters' logs and warnings. The file that they write is checked anyway."""
    disabled = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(disabled)
