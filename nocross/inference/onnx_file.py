"""Reading an ONNX file together with the weights that it keeps in other files."""

from pathlib import Path

from nocross.support.errors import NocrossError
from nocross.support.files import read_bytes

MAX_FILE_BYTES = 2**30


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
