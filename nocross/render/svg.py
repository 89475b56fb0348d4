"""A position as SVG. One unit is the distance between neighbouring points."""

from collections.abc import Iterator
from itertools import pairwise
from string import ascii_lowercase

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
    width = max(side * cell + 2 * _MARGIN, _LEAST_WIDTH)
    height = side * cell + 2 * _MARGIN
    left = (width - side * cell) / 2
    frame = f'x="{left:g}" y="{_MARGIN}" width="{side * cell:g}" height="{side * cell:g}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" viewBox='
        f'"0 0 {width:g} {height:g}" font-family="sans-serif" font-size="12" text-anchor="middle">',
        f'<rect width="{width:g}" height="{height:g}" rx="8" fill="white"/>',
        _text(f"{status_text(game)}. {energy_text(game)}", width / 2, _MARGIN / 2, "black"),
    ]
    for index in range(n):
        offset = (index + _RIM) * cell
        parts.append(_text(ascii_lowercase[index], left + offset, height - _MARGIN + 12, _GREY))
        parts.append(_text(str(index + 1), left - 12, height - _MARGIN - offset, _GREY))
    parts.append(f'<rect {frame} fill="none" stroke="#bbb"/>')
    # An inner picture cuts the energy circle off at the frame.
    parts.append(f'<svg {frame} viewBox="{-_RIM} {-_RIM} {side:g} {side:g}" stroke-width="0.05">')
    return "".join([*parts, *_position(game), "</svg></svg>"])


def _position(game: Game) -> Iterator[str]:
    n = game.rules.n
    path = [(x, n - 1 - y) for x, y in game.path]  # SVG counts rows from the top
    if path and not game.is_over:
        colour = PLAYER_COLOURS[game.to_move]
        radius = min(game.energies[game.to_move], 2 * n)
        style = f'fill="{colour}" fill-opacity="0.08" stroke="{colour}" stroke-dasharray="0.15"'
        yield _circle(*path[-1], radius, style)
    for action, is_legal in enumerate(game.legal_mask()):
        look = (0.13, 'fill="white" stroke="#444"') if is_legal else (0.05, 'fill="#aaa"')
        yield _circle(action % n, n - 1 - action // n, *look)
    for number, ((x1, y1), (x2, y2)) in enumerate(pairwise(path)):
        style = f'stroke="{PLAYER_COLOURS[number % 2]}" stroke-width="0.08"'
        yield f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" {style}/>'
    for number, (x, y) in enumerate(path):
        yield _vertex(number, x, y)
    if path:
        yield _circle(*path[-1], 0.48, 'fill="none" stroke="black" stroke-width="0.07"')


def _vertex(number: int, x: int, y: int) -> str:
    player = max(number - 1, 0) % 2
    fill, ink = (PLAYER_COLOURS[player], NUMBER_COLOURS[player]) if number else ("white", "black")
    if player == 0:
        shape = _circle(0, 0, 12, f'fill="{fill}" stroke="{PLAYER_COLOURS[0]}" stroke-width="2"')
    else:
        shape = f'<rect x="-11.5" y="-11.5" width="23" height="23" fill="{fill}"/>'
    # Drawn large and scaled down, since browsers may have a least size for text.
    style = f'transform="translate({x} {y}) scale(0.025)" font-size="{16 if number < 100 else 12}"'
    return f"<g {style}>{shape}{_text(str(number), 0, 0, ink)}</g>"


def _circle(x: int, y: int, radius: float, style: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="{radius:g}" {style}/>'


def _text(text: str, x: float, y: float, colour: str) -> str:
    """`text` is never a user's, and so needs no escaping."""
    return f'<text x="{x:g}" y="{y:g}" dy="0.35em" fill="{colour}">{text}</text>'
