"""The tour runs from its first cell to its last, draws its pictures, and its model learns."""

import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

TOUR = Path(__file__).parents[1] / "examples" / "tour.ipynb"


def shown(notebook):
    """Return the formats of the outputs of each code cell."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [[sorted(output.get("data", ["printed"])) for output in cell.outputs] for cell in cells]


def test_the_tour(tmp_path):
    notebook = nbformat.read(TOUR, as_version=4)
    as_stored = shown(notebook)
    notebook.cells.append(nbformat.v4.new_code_cell("assert result.win_rate > 0.7, result"))
    inline = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    NotebookClient(notebook, timeout=900).execute(cwd=tmp_path, env=inline)
    assert shown(notebook)[:-1] == as_stored
    formats = [name for outputs in as_stored for output in outputs for name in output]
    assert (formats.count("image/svg+xml"), formats.count("image/png")) == (3, 3)
