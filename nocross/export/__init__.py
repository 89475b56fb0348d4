"""ONNX export, its checks, and model cards."""

from nocross.support.errors import require_extra

try:
    from nocross.export.export_onnx import export_onnx
    from nocross.export.onnx_writing import Exported
except ModuleNotFoundError:
    require_extra("train")
    raise

__all__ = ["Exported", "export_onnx"]
