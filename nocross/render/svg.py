"""A position as SVG. One unit is the distance between neighbouring points."""

from collections.abc import Iterator
from itertools import pairwise
from string import ascii_lowercase
from xml.etree.ElementTree import Element, SubElement, tostring

from nocross.game.game import Game
from nocross.render.palette import NUMBER_COLOURS, PLAYER_COLOURS
from nocross.render.text import energy_text, status_text

_RIM = 0.6  # between the outer points and the frame
_MARGIN = 30  # in pixels, for the labels and the caption
_LEAST_WIDTH = 300  # in pixels, for the caption
_GREY = "#555"


def board_svg(game: Game) -> str:
    """The line with its move numbers, the pen, the energy circle and the legal points.

    The picture has its own white ground, so that it reads the same on a light and a dark page.
    """
    n = game.rules.n
    side = n - 1 + 2 * _RIM
    cell = min(48, max(20, 420 // side))  # in pixels
    width, height = max(side * cell + 2 * _MARGIN, _LEAST_WIDTH), side * cell + 2 * _MARGIN
    left = (width - side * cell) / 2
    picture = _shape(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width:g} {height:g}",
        font_family="sans-serif",
        font_size=12,
        text_anchor="middle",
    )
    picture.append(_shape("rect", width=width, height=height, rx=8, fill="white"))
    picture.append(_text(f"{status_text(game)}. {energy_text(game)}", width / 2, _MARGIN / 2))
    for index in range(n):
        offset = (index + _RIM) * cell
        picture.append(_text(ascii_lowercase[index], left + offset, height - _MARGIN + 12, _GREY))
        picture.append(_text(str(index + 1), left - 12, height - _MARGIN - offset, _GREY))
    frame = {"x": left, "y": _MARGIN, "width": side * cell, "height": side * cell}
    picture.append(_shape("rect", **frame, fill="none", stroke="#bbb"))
    # An inner picture cuts the energy circle off at the frame.
    board = _shape("svg", **frame, viewBox=f"{-_RIM} {-_RIM} {side:g} {side:g}")
    SubElement(board, "g", {"stroke-width": "0.05"}).extend(_position(game))
    picture.append(board)
    return tostring(picture, encoding="unicode")


def _position(game: Game) -> Iterator[Element]:
    n = game.rules.n
    path = [(x, n - 1 - y) for x, y in game.path]  # SVG counts rows from the top
    if path and not game.is_over:
        colour, radius = PLAYER_COLOURS[game.to_move], min(game.energies[game.to_move], 2 * n)
        yield _circle(
            *path[-1], radius, fill=colour, fill_opacity=0.08, stroke=colour, stroke_dasharray=0.15
        )
    for action, is_legal in enumerate(game.legal_mask()):
        x, y = action % n, n - 1 - action // n
        if is_legal:
            yield _circle(x, y, 0.13, fill="white", stroke="#444")
        else:
            yield _circle(x, y, 0.05, fill="#aaa")
    for number, ((x1, y1), (x2, y2)) in enumerate(pairwise(path)):
        colour = PLAYER_COLOURS[number % 2]
        yield _shape("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_width=0.08)
    for number, (x, y) in enumerate(path):
        yield _vertex(number, x, y)
    if path:
        yield _circle(*path[-1], 0.48, fill="none", stroke="black", stroke_width=0.07)


def _vertex(number: int, x: int, y: int) -> Element:
    # Drawn large and scaled down, since browsers may have a least size for text.
    vertex = _shape("g", transform=f"translate({x} {y}) scale(0.025)")
    player = max(number - 1, 0) % 2
    fill, ink = (PLAYER_COLOURS[player], NUMBER_COLOURS[player]) if number else ("white", "black")
    if player == 0:
        vertex.append(_circle(0, 0, 12, fill=fill, stroke=PLAYER_COLOURS[0], stroke_width=2))
    else:
        vertex.append(_shape("rect", x=-11.5, y=-11.5, width=23, height=23, fill=fill))
    vertex.append(_text(str(number), 0, 0, ink, font_size=16 if number < 100 else 12))
    return vertex


def _shape(tag: str, **attributes: str | float) -> Element:
    values = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{value:g}"
        for name, value in attributes.items()
    }
    return Element(tag, values)


def _circle(x: float, y: float, radius: float, **style: str | float) -> Element:
    return _shape("circle", cx=x, cy=y, r=radius, **style)


def _text(text: str, x: float, y: float, colour: str = "black", **style: str | float) -> Element:
    element = _shape("text", x=x, y=y, dy="0.35em", fill=colour, **style)
    element.text = text
    return element
