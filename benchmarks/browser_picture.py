"""Takes the README's picture of the browser client: a desktop by day, and a phone by night.

python benchmarks/browser_picture.py
"""

import io
import json
import sys
from pathlib import Path

from PIL import Image, ImageDraw
from playwright.sync_api import Browser

from nocross import Game, Rules
from nocross.game.record import Record
from nocross.game.records import parse_moves
from nocross.web.site import make_site

sys.path.append(str(Path(__file__).parents[1] / "tests/helpers"))
from headless import chromium, serving

PICTURE = Path(__file__).parent.parent / "docs/images/web.png"
MOVES = "g6 g5 e4 d4 d2 d1 e3 f3 g2 h2 h4 i4 k9 k10 l11 m11 l13 k13 g13 f13 g12 g11 h8 h7 g10 f10"
HEIGHT = 680  # in CSS pixels, as is the gap
GAP = 16
SCALE = 1.5


def screenshot(browser: Browser, url: str, moves: list[int], **device: object) -> Image.Image:
    """Return a picture of the game before its last move, with that move being aimed."""
    *played, aimed = moves
    record = Record.of(Game.from_moves(played))
    saved = {"version": 1, "game": json.loads(record.to_json()), "opponent": "master"}
    saved["seat"] = record.game().to_move
    page = browser.new_page(device_scale_factor=SCALE, reduced_motion="reduce", **device)
    page.add_init_script(f"localStorage.setItem('nocross:/', JSON.stringify({json.dumps(saved)}))")
    page.goto(url)
    page.locator("#chance-0", has_text="%").wait_for()
    dot = page.locator("#board .dot").nth(aimed)
    if device.get("has_touch"):
        dot.tap(force=True)
    else:
        dot.hover(force=True)
    return Image.open(io.BytesIO(page.screenshot()))


if __name__ == "__main__":
    moves = parse_moves(MOVES, Rules()).moves
    desktop = {"viewport": {"width": 1060, "height": HEIGHT}}
    phone = {"viewport": {"width": 360, "height": HEIGHT}, "has_touch": True}
    with serving(make_site()) as url, chromium() as browser:
        shots = [
            screenshot(browser, url, moves[:23], color_scheme="light", **desktop),
            screenshot(browser, url, moves[:25], color_scheme="dark", **phone),
        ]
    gap = round(GAP * SCALE)
    picture = Image.new("RGBA", (sum(shot.width for shot in shots) + gap, shots[0].height))
    for shot, left in zip(shots, (0, shots[0].width + gap), strict=True):
        corners = Image.new("L", shot.size)
        ImageDraw.Draw(corners).rounded_rectangle((0, 0, *shot.size), gap, fill=255)
        picture.paste(shot, (left, 0), corners)
    picture.save(PICTURE, optimize=True)
    print(f"Wrote {PICTURE}")
