"""Running a network on positions."""

import os

# onnxruntime stores a device id and queues events for upload unless this is set before it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
