"""The validator in a real window and in a real notebook kernel."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from PIL import Image
from playwright.sync_api import sync_playwright

from common import ROOT

pytestmark = pytest.mark.slow


def installed(name):
    """The program's path. Without it a test is skipped, except in CI, which installs it."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no {name}")
    return path


@pytest.fixture
def display():
    command = [installed("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0"]
    with subprocess.Popen([*command, "1280x720x24"], stdout=subprocess.PIPE) as screen:
        try:
            yield f":{int(screen.stdout.readline())}"
        finally:
            screen.terminate()


def test_every_key_works_and_the_calls_return_beside_a_figure_of_the_users(display, tmp_path):
    paths = os.pathsep.join([str(ROOT), str(ROOT / "tests" / "helpers")])
    environment = os.environ | {"DISPLAY": display, "MPLBACKEND": "TkAgg", "PYTHONPATH": paths}
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("tk_session.py")],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout.endswith("Both calls returned.\n"), done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_notebook_steps_through_the_game(tmp_path):
    cells = [
        "import nocross\nfrom nocross.viz import view\n"
        "game = nocross.Game.from_moves([0, 1, 5, 6, 8], nocross.Rules(n=4))\n"
        "print([mistake.number for mistake in nocross.review(game).mistakes])",
        "view(game, model='ppo', review=True, move=0)",
        "assert view(game, last=2).ok",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    inline = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path, env=inline)
    (printed,), (shown, result), (ending,) = (cell.outputs for cell in notebook.cells)
    assert result.data["text/plain"].startswith("Legal, unfinished: ")
    assert "image/png" in ending.data
    html = shown.data["text/html"]
    frames = json.loads(re.search(r"const game = (.*);", html)[1])["frames"]
    assert (len(set(frames)), shown.data["image/png"]) == (6, frames[1])
    assert Image.open(BytesIO(base64.b64decode(frames[0]))).size == (960, 520)

    chromium = installed(os.environ.get("CHROMIUM", "chromium"))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        page.set_content(html)

        def frame():
            return frames.index(page.locator("img").get_attribute("src").partition(",")[2])

        page.get_by_text("Next (→)").click()
        assert frame() == 2
        first_mistake = next(number for number in json.loads(printed.text) if number)
        keys = {"ArrowLeft": 1, "End": 5, "Home": 0, "m": first_mistake}
        for key, expected in (*keys.items(), ("ArrowRight", first_mistake + 1)):
            page.keyboard.press(key)
            assert frame() == expected
        page.locator("input").fill("4")
        page.get_by_text("Play (Space)").click()
        page.get_by_text("Move 4 of 4").wait_for()
        assert frame() == 5
