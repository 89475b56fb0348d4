"""Drawing users' text as it stands: no math markup, and a font for each script."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.text import Text

_USUAL_FONT = "DejaVu Sans"  # ships with matplotlib
_LEAST_SIZE = 5


def plain(text: str) -> dict[str, Any]:
    """Properties for a `Text`. A character that no installed font has is drawn as its code."""
    fonts = {char: _font_with(char) for char in text}
    return {
        "text": "".join(char if fonts[char] else f"<U+{ord(char):04X}>" for char in text),
        "fontfamily": list(dict.fromkeys([_USUAL_FONT, *filter(None, fonts.values())])),
        "parse_math": False,
        "usetex": False,
    }


def write_to_fit(label: Text, text: str, size: float, width: float) -> None:
    """Give the label this text, in a smaller `size` if it would be over `width` pixels wide."""
    label.update(plain(text) | {"fontsize": size})
    while size > _LEAST_SIZE and label.get_window_extent().width > width:
        size -= 0.5
        label.set_fontsize(size)


def plain_legend(
    figure: Figure, handles: Sequence[Artist], labels: Sequence[str], **style: Any
) -> None:
    legend = figure.legend(handles, [" "] * len(labels), frameon=False, **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.update(plain(label))


@cache
def _font_with(char: str) -> str | None:
    if char.isascii():
        return _USUAL_FONT
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        # "Last Resort" has a placeholder for every character.
        if font.style == "normal" and font.weight in (400, 500) and "Last Resort" not in font.name
    ]
    for font in sorted(fonts, key=lambda font: (font.name != _USUAL_FONT, font.name)):
        try:
            if font_manager.get_font(font.fname).get_char_index(ord(char)):
                return font.name
        except (OSError, RuntimeError):  # removed or damaged since matplotlib listed it
            continue
    return None
