"""Pictures of a position, in notebooks and under their backend."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import nbformat
import pytest
from nbclient import NotebookClient

from nocross.game.records import parse_moves
from nocross.render.svg import board_svg


def test_the_svg_shows_the_line_and_the_legal_points_with_row_1_at_the_bottom():
    game = parse_moves("g7 h9 j8")
    picture = ElementTree.fromstring(board_svg(game))
    lines = [
        [line.get(key) for key in ("x1", "y1", "x2", "y2", "stroke")]
        for line in picture.iterfind(".//{*}line")
    ]
    assert lines == [["6", "7", "7", "5", "#0072B2"], ["7", "5", "9", "6", "#E69F00"]]
    rings = picture.iterfind(".//{*}circle[@r='0.13']")
    ringed = [(13 - int(ring.get("cy"))) * 14 + int(ring.get("cx")) for ring in rings]
    assert ringed == game.legal_moves()
    assert game._repr_svg_() == board_svg(game)
    assert "Player 0 to move. Energy: 3.61 and 0.76" in picture.itertext()


@pytest.mark.slow
def test_pictures_need_no_backend():
    code = """
import os
from nocross import Game
from nocross.render.renderer import Renderer

print(Renderer("rgb_array").render(Game()).shape, os.environ["MPLBACKEND"])
"""
    env = os.environ | {"MPLBACKEND": "not_installed"}
    out = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert out == "(560, 560, 3) not_installed\n"


@pytest.mark.slow
def test_human_mode_keeps_one_picture_up_to_date_under_each_cell_of_a_notebook():
    cells = [
        "import gymnasium, nocross\n"
        "env = gymnasium.make('NoCrossLines-v0', render_mode='human')\n"
        "env.reset(); env.step(90); env.step(119);",
        "env.step(107);",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    inline = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    NotebookClient(notebook).execute(env=inline)
    shown = [[out["data"]["image/svg+xml"] for out in cell.outputs] for cell in notebook.cells]
    assert shown == [[board_svg(parse_moves(moves))] for moves in ("g7 h9", "g7 h9 j8")]
