"""A position as SVG. One unit is the distance between neighbouring points."""

from collections.abc import Iterator
from itertools import pairwise
from string import ascii_lowercase

from nocross.game.game import Game
from nocross.game.rules import player_of_move
from nocross.render.palette import NUMBER_COLOURS, PLAYER_COLOURS
from nocross.render.text import energy_text, status_text

_RIM = 0.6  # in units, between the outer points and the frame
# These are in pixels.
_MARGIN = 30  # round the frame, for the labels and the caption
_LABEL_GAP = 12  # from the frame to the middle of a label
_LEAST_WIDTH = 300  # for the caption
_USUAL_BOARD = 420  # the frame's side, as far as the two limits on a unit allow
_LEAST_UNIT = 20
_LARGEST_UNIT = 48

_GREY = "#555"
_NAMESPACE = "http://www.w3.org/2000/svg"


def board_svg(game: Game) -> str:
    """Draw the line with its move numbers, the pen, the energy circle and the legal points.

    The picture has its own white ground, so that it reads the same on a light and a dark page.
    A notebook shows it for a `Game` at the end of a cell.

    Args:
        game: Any game, finished or not.

    Returns:
        The text of a whole SVG image.

    Examples:
        >>> import nocross
        >>> from nocross.render.svg import board_svg
        >>> board_svg(nocross.Game.from_moves([90, 119])).startswith("<svg")
        True
    """
    n = game.rules.n
    side_in_units = n - 1 + 2 * _RIM
    unit = min(_LARGEST_UNIT, max(_LEAST_UNIT, _USUAL_BOARD // side_in_units))
    side = side_in_units * unit
    width = max(side + 2 * _MARGIN, _LEAST_WIDTH)
    height = side + 2 * _MARGIN
    left = (width - side) / 2
    size = f'width="{width:g}" height="{height:g}"'
    font = 'font-family="sans-serif" font-size="12" text-anchor="middle"'
    frame = f'x="{left:g}" y="{_MARGIN}" width="{side:g}" height="{side:g}"'
    board_view = f"{-_RIM} {-_RIM} {side_in_units:g} {side_in_units:g}"
    parts = [
        f'<svg xmlns="{_NAMESPACE}" {size} viewBox="0 0 {width:g} {height:g}" {font}>',
        f'<rect {size} rx="8" fill="white"/>',
        _text(f"{status_text(game)}. {energy_text(game)}", width / 2, _MARGIN / 2, "black"),
        *_labels(n, unit, left, bottom=height - _MARGIN),
        f'<rect {frame} fill="none" stroke="#bbb"/>',
        # An inner picture cuts the energy circle off at the frame.
        f'<svg {frame} viewBox="{board_view}" stroke-width="0.05">',
        *_position(game),
        "</svg></svg>",
    ]
    return "".join(parts)


def _labels(n: int, unit: float, left: float, bottom: float) -> Iterator[str]:
    """Yield the columns' letters and the rows' numbers, outside the frame's `left` and `bottom`."""
    for index in range(n):
        offset = (index + _RIM) * unit
        yield _text(ascii_lowercase[index], left + offset, bottom + _LABEL_GAP, _GREY)
        yield _text(str(index + 1), left - _LABEL_GAP, bottom - offset, _GREY)


def _position(game: Game) -> Iterator[str]:
    """Yield the shapes on the board, from back to front."""
    n = game.rules.n
    path = [_place(action, n) for action in game.moves]
    if path and not game.is_over:
        colour = PLAYER_COLOURS[game.to_move]
        radius = min(game.energies[game.to_move], 2 * n)  # a larger one looks the same
        style = f'fill="{colour}" fill-opacity="0.08" stroke="{colour}" stroke-dasharray="0.15"'
        yield _circle(*path[-1], radius, style)
    for action, is_legal in enumerate(game.legal_mask()):
        if is_legal:
            yield _circle(*_place(action, n), 0.13, 'fill="white" stroke="#444"')
        else:
            yield _circle(*_place(action, n), 0.05, 'fill="#aaa"')
    for number, ((x1, y1), (x2, y2)) in enumerate(pairwise(path), 1):
        style = f'stroke="{PLAYER_COLOURS[player_of_move(number)]}" stroke-width="0.08"'
        yield f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" {style}/>'
    for number, (x, y) in enumerate(path):
        yield _vertex(number, x, y)
    if path:
        yield _circle(*path[-1], 0.48, 'fill="none" stroke="black" stroke-width="0.07"')


def _place(action: int, n: int) -> tuple[int, int]:
    """Return where a point lies in the picture, whose rows count from the top."""
    y, x = divmod(action, n)
    return x, n - 1 - y


def _vertex(number: int, x: int, y: int) -> str:
    """Return a move's number on the marker of its player. The start point's is hollow."""
    player = player_of_move(number)
    is_start = number == 0
    fill = "white" if is_start else PLAYER_COLOURS[player]
    ink = "black" if is_start else NUMBER_COLOURS[player]
    if player == 0:
        shape = _circle(0, 0, 12, f'fill="{fill}" stroke="{PLAYER_COLOURS[0]}" stroke-width="2"')
    else:
        shape = f'<rect x="-11.5" y="-11.5" width="23" height="23" fill="{fill}"/>'
    # It is drawn large and scaled down, since browsers may have a least size for text.
    font_size = 16 if number < 100 else 12
    style = f'transform="translate({x} {y}) scale(0.025)" font-size="{font_size}"'
    return f"<g {style}>{shape}{_text(str(number), 0, 0, ink)}</g>"


def _circle(x: int, y: int, radius: float, style: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="{radius:g}" {style}/>'


def _text(text: str, x: float, y: float, colour: str) -> str:
    """Return centred text. It is never a user's, and so needs no escaping."""
    return f'<text x="{x:g}" y="{y:g}" dy="0.35em" fill="{colour}">{text}</text>'
