"""ONNX export, its parity check, and model cards."""

DEFAULT_OPSET = 17  # here, so that the command can show it without loading torch
