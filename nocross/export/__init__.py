"""ONNX export, its parity check, and model cards."""
