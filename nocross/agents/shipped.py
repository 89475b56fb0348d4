"""The models that come with the package."""

from pathlib import Path

# A plain name means our best of its kind. The weights under a versioned name never change.
NEWEST = {"ppo": "ppo-v3", "alphazero": "alphazero-v3", "ppo-flat": "ppo-flat-v2"}
VERSIONED = (*NEWEST.values(), "ppo-v2", "alphazero-v2")
SHIPPED = (*NEWEST, *VERSIONED)

_PACKAGE = Path(__file__).parent.parent


def shipped_model(name: str) -> Path | None:
    """The file of the shipped model with this name, or None for any other name."""
    if name not in SHIPPED:
        return None
    # The wheel carries saved_models/ inside the package; a checkout has it beside the package.
    inside = _PACKAGE / "saved_models"
    folder = inside if inside.is_dir() else _PACKAGE.parent / "saved_models"
    return folder / f"{NEWEST.get(name, name)}.onnx"
