"""Showing a game as it goes on, in a notebook."""

import sys
from typing import Any

from nocross.game.game import Game
from nocross.render.svg import board_svg
from nocross.render.text import board_text


def in_notebook() -> bool:
    return hasattr(_shell(), "kernel")


class NotebookScreen:
    """One picture under each cell that draws, replaced by every later frame of that cell."""

    def __init__(self) -> None:
        self._picture: Any = None
        self._cell: int | None = None

    def show(self, game: Game) -> None:
        from IPython.display import display

        frame = {"image/svg+xml": board_svg(game), "text/plain": board_text(game)}
        if self._cell == _shell().execution_count:
            self._picture.update(frame, raw=True)
        else:
            self._picture = display(frame, raw=True, display_id=True)
            self._cell = _shell().execution_count


def _shell() -> Any:
    ipython = sys.modules.get("IPython")  # not imported here, since few programs have it
    return ipython and ipython.get_ipython()
