"""`nocross export`."""

from pathlib import Path
from typing import Annotated

import typer

from nocross.cli.reporting import noting_replacement
from nocross.support.errors import require_extra
from nocross.support.files import unused_path


def export(
    source: Annotated[Path, typer.Argument(help="A run folder (its best model) or a model's zip.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Normally policy.onnx, or a new name if that exists."),
    ] = None,
    opset: Annotated[
        int | None, typer.Option(min=13, max=20, help="The ONNX opset to write; normally 17.")
    ] = None,
    network: Annotated[
        str | None,
        typer.Option(metavar="MODULE:ATTR", help="The network, if the run trained your own."),
    ] = None,
) -> None:
    """Export a trained model as one self-contained ONNX file, checked against torch."""
    require_extra("train")
    from nocross.export import export_onnx
    from nocross.networks.model_file import model_path

    path = model_path(source)
    output = output or unused_path("policy", ".onnx")
    with noting_replacement(output):
        written = export_onnx(path, output, opset=opset, network=network)
    agreement = f"opset {written.opset}, within {written.difference:.1e} of torch"
    print(f"Wrote {output} from {path} ({agreement})")
