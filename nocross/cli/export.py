"""`nocross export`."""

from pathlib import Path
from typing import Annotated

import typer

from nocross.export import DEFAULT_OPSET
from nocross.support.errors import require_extra


def export(
    source: Annotated[Path, typer.Argument(help="A run folder (its best model) or a model's zip.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("policy.onnx"),
    opset: Annotated[
        int, typer.Option(min=13, max=20, help="The ONNX opset to write.")
    ] = DEFAULT_OPSET,
) -> None:
    """Export a trained model as one self-contained ONNX file, checked against torch."""
    require_extra("train")
    from nocross.export.onnx_export import export_onnx
    from nocross.networks.model_file import load_model
    from nocross.train.run_folder import model_path

    path = model_path(source)
    difference = export_onnx(load_model(path), output, opset)
    print(f"Wrote {output} from {path} (opset {opset}, within {difference:.1e} of torch)")
