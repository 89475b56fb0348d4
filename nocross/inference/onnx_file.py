"""Reading an ONNX file and its weights, which it may keep in other files.

Every env imports this module, for its opponents' sake. So onnx is imported where it is first used.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nocross.support.errors import NocrossError
from nocross.support.files import read_bytes

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto

MAX_FILE_BYTES = 2**30

# What a policy's graph takes and gives.
OBS = "obs"
ACTION_MASK = "action_mask"
LOGITS = "logits"
VALUES = "values"
INPUTS = [OBS, ACTION_MASK]
OUTPUTS = [LOGITS, VALUES]


def read_model(path: Path) -> bytes:
    """Return the model as the bytes of one self-contained file.

    Its weights may lie in other files of its folder, but not outside that.
    """
    content = read_bytes(path, MAX_FILE_BYTES)
    if b"location" not in content:  # the key by which a tensor names its file
        return content
    import onnx
    from google.protobuf.message import DecodeError, EncodeError

    try:
        model = parse_model(content)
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


def parse_model(content: bytes) -> "ModelProto":
    """Parse the bytes of an ONNX file, without reading any other file."""
    import onnx

    return onnx.load_model_from_string(content)


def metadata_of(model: "ModelProto") -> dict[str, str]:
    """Return the model's metadata by key."""
    return {entry.key: entry.value for entry in model.metadata_props}


def float_tensors(model: "ModelProto") -> dict[str, NDArray[np.float32]]:
    """Return the float32 weights that the model itself holds, by name."""
    from onnx import external_data_helper, numpy_helper

    return {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in model.graph.initializer
        # Some versions of onnx would look for a missing weight in the working folder.
        if tensor.data_type == tensor.FLOAT and not external_data_helper.uses_external_data(tensor)
    }


def store_each_weight(graph: "GraphProto") -> None:
    """Store every weight under its own name.

    torch's legacy exporter stores equal weights once, and makes the others with Identity nodes.
    """
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in list(graph.node):
        if node.op_type == "Identity" and node.input[0] in stored:
            copy = graph.initializer.add()
            copy.CopyFrom(stored[node.input[0]])
            copy.name = node.output[0]
            graph.node.remove(node)
