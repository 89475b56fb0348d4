"""Reading an ONNX file and its weights, which it may keep in other files."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.support.errors import NocrossError
from nocross.support.files import read_bytes

MAX_FILE_BYTES = 2**30
INPUTS = ["obs", "action_mask"]
OUTPUTS = ["logits", "values"]


def read_model(path: Path) -> bytes:
    """The model as one self-contained file. Its weights may lie in its folder, but not outside."""
    content = read_bytes(path, MAX_FILE_BYTES)
    if b"location" not in content:  # the key by which a tensor names its file
        return content
    import onnx
    from google.protobuf.message import DecodeError, EncodeError

    try:
        model = onnx.load_model_from_string(content)
        onnx.load_external_data_for_model(model, str(path.resolve().parent))
        whole: bytes = model.SerializeToString()
    except DecodeError:
        raise NocrossError(f"{path} cannot be loaded: it is cut off, or not an ONNX file") from None
    except (EncodeError, OSError, RuntimeError, ValueError, onnx.checker.ValidationError) as error:
        raise NocrossError(
            f"{path} keeps its weights in another file, which must lie whole in its folder: {error}"
        ) from None
    if len(whole) > MAX_FILE_BYTES:
        raise NocrossError(
            f"{path} with its weights is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB"
        )
    return whole


def float_tensors(model: Any) -> dict[str, NDArray[np.float32]]:
    """The float32 weights of a self-contained ModelProto, by name."""
    return {
        tensor.name: np.reshape(
            np.frombuffer(tensor.raw_data, "<f4") if tensor.raw_data else tensor.float_data,
            tuple(tensor.dims),
        ).astype(np.float32)
        for tensor in model.graph.initializer
        if tensor.data_type == tensor.FLOAT
    }


def store_each_weight(graph: Any) -> None:
    """torch's legacy exporter stores equal weights once, and gives the others' names to copies."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in list(graph.node):
        if node.op_type == "Identity" and node.input[0] in stored:
            copy = graph.initializer.add()
            copy.CopyFrom(stored[node.input[0]])
            copy.name = node.output[0]
            graph.node.remove(node)


@cache
def model_message() -> Any:
    """onnx's ModelProto without the package, whose import would be a third of a first move."""
    package: Any = find_spec("onnx")
    return run_path(str(Path(package.origin).with_name("onnx_ml_pb2.py")))["ModelProto"]
