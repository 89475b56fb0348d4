"""ONNX export, its checks, and model cards."""

from nocross.support.errors import require_extra

try:
    from nocross.export.models import export_onnx
    from nocross.export.onnx_export import Exported
except ModuleNotFoundError:
    require_extra("train")
    raise

__all__ = ["Exported", "export_onnx"]
