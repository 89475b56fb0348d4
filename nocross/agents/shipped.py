"""The models that come with the package."""

from pathlib import Path

SHIPPED = ("ppo", "ppo-v2", "ppo-flat", "alphazero", "alphazero-v2")

_PACKAGE = Path(__file__).parent.parent


def shipped_model(name: str) -> Path | None:
    """The file of the shipped model with this name, or None for any other name."""
    if name not in SHIPPED:
        return None
    # The wheel carries saved_models/ inside the package; a checkout has it beside the package.
    inside = _PACKAGE / "saved_models"
    return (inside if inside.is_dir() else _PACKAGE.parent / "saved_models") / f"{name}.onnx"
