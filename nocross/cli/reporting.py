"""What `rate`, `grade` and `fairness` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

Workers = Annotated[
    int | None,
    typer.Option(min=1, max=1024, help="Processes; normally one a core. The result is the same."),
]


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Plain text, never wrapped or cut: the first column to the left, the others to the right."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    for first, *others in (header, *rows):
        cells = [text.rjust(width) for text, width in zip(others, widths[1:], strict=True)]
        print("  ".join([first + " " * (widths[0] - cell_len(first)), *cells]))


def require_picture_path(path: Path | None) -> None:
    """Refuse a picture that could not be saved before the games, not after them."""
    if path:
        from nocross.support.files import require_new_file
        from nocross.viz.pictures import picture_format

        picture_format(path)
        require_new_file(path, overwrite=True)
