"""Drawing users' text as it stands: no math markup, and a font for each script."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.text import Text

_USUAL_FONT = "DejaVu Sans"  # ships with matplotlib
_LEAST_SIZE = 5  # in points
_REGULAR_WEIGHTS = (400, 500)


def plain(text: str) -> dict[str, Any]:
    """Return the properties that make a `Text` show this text as it stands.

    A character that no installed font has is drawn as its code.
    """
    fonts = [_USUAL_FONT]
    shown = ""
    for char in text:
        font = _font_with(char)
        shown += char if font else f"<U+{ord(char):04X}>"
        if font and font not in fonts:
            fonts.append(font)
    return {"text": shown, "fontfamily": fonts, "parse_math": False, "usetex": False}


def write_to_fit(label: Text, text: str, size: float, width: float) -> None:
    """Give the label this text, in a smaller `size` if it would be over `width` pixels wide."""
    label.update(plain(text) | {"fontsize": size})
    while size > _LEAST_SIZE and label.get_window_extent().width > width:
        size -= 0.5
        label.set_fontsize(size)


def plain_legend(
    figure: Figure, handles: Sequence[Artist], labels: Sequence[str], **style: Any
) -> None:
    """Add a legend to the figure whose labels are shown as they stand."""
    blanks = [" "] * len(labels)  # matplotlib would read markup in the real labels
    legend = figure.legend(handles, blanks, frameon=False, **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.update(plain(label))


@cache
def _font_with(char: str) -> str | None:
    """Return the name of an installed font that has the character, if there is one."""
    if char.isascii():
        return _USUAL_FONT
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal"
        and font.weight in _REGULAR_WEIGHTS
        and "Last Resort" not in font.name  # which has a placeholder for every character
    ]
    usual_first = sorted(fonts, key=lambda font: (font.name != _USUAL_FONT, font.name))
    for font in usual_first:
        try:
            if font_manager.get_font(font.fname).get_char_index(ord(char)):
                return font.name
        except (OSError, RuntimeError):  # removed or damaged since matplotlib listed it
            continue
    return None
