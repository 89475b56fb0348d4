"""Where the validator's panels go. Text keeps its size, and the panels share what is left."""

from dataclasses import dataclass
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# All in inches. At 100 pixels to the inch, the window fits a screen of 1280×720.
WIDTH = 12.0
HEIGHT = 6.5
FACTS_HEIGHT = 2.05
_LEAST_WIDTH = 9.0  # below which the whole layout shrinks alike
_LEAST_HEIGHT = 5.5
_MARGIN = 0.2
_LEGEND = 0.35
_TITLE = 0.27
_TICKS = 0.27
_TICK_LABELS = 0.45  # left of a chart
_BOARD_LABELS = 0.35
_FOOTER = 0.6  # of a window, for the buttons and the message
_SLIDER = 0.27
_GAP = 0.15

# As shares of a width.
_MOST_BOARD_SHARE = 0.52  # of the figure
_MAP_SHARE = 0.5  # of the right side, for each map
_MAP_SHARE_BESIDE_CHART = 0.29


class Box(NamedTuple):
    """A panel's rectangle, in inches from the figure's lower left corner."""

    left: float
    bottom: float
    width: float
    height: float


@dataclass(frozen=True)
class Layout:
    """The boxes of the validator's panels in a figure of one size.

    The board stands on the left. On the right are the facts, a row of maps, and the charts. With
    `has_controls`, there is space below for a window's slider, message and buttons.
    """

    width: float
    height: float
    has_controls: bool

    @classmethod
    def of(cls, figure: Figure, has_controls: bool) -> "Layout":
        """Return the layout for a figure's present size."""
        width, height = figure.get_size_inches()
        return cls(max(width, _LEAST_WIDTH), max(height, _LEAST_HEIGHT), has_controls)

    def place(self, axes: Axes, box: Box) -> None:
        """Move the axes into a box."""
        left = box.left / self.width
        width = box.width / self.width
        bottom = box.bottom / self.height
        height = box.height / self.height
        axes.set_position((left, bottom, width, height))

    @property
    def board(self) -> Box:
        """The largest square that the left side has space for."""
        top = self.height - _LEGEND - _TITLE
        free_height = top - self._floor - _TICKS
        free_width = _MOST_BOARD_SHARE * self.width - _BOARD_LABELS
        side = min(free_height, free_width)
        return Box(_BOARD_LABELS, top - side, side, side)

    @property
    def facts(self) -> Box:
        """The box of the table and its notes, at the top right."""
        left = self.board.left + self.board.width + _BOARD_LABELS
        bottom = self.height - _LEGEND - FACTS_HEIGHT
        return Box(left, bottom, self.width - left - _MARGIN, FACTS_HEIGHT)

    def maps(self, with_chart: bool) -> list[Box]:
        """Return the boxes of two square maps, and of a small chart after them if it is wanted."""
        facts = self.facts
        pitch = facts.width * (_MAP_SHARE_BESIDE_CHART if with_chart else _MAP_SHARE)
        side = min(self._row_height, pitch - _GAP)
        bottom = facts.bottom - _TITLE - side
        lefts = [facts.left + index * pitch + (pitch - side) / 2 for index in range(2)]
        boxes = [Box(left, bottom, side, side) for left in lefts]
        if with_chart:
            used = 2 * pitch + _BOARD_LABELS
            boxes.append(Box(facts.left + used, bottom + _GAP, facts.width - used, side - _GAP))
        return boxes

    def charts(self, count: int) -> list[Box]:
        """Return the boxes of so many large charts, side by side."""
        facts = self.facts
        pitch = facts.width / count
        bottom = self._charts_bottom
        height = self._row_height
        lefts = [facts.left + index * pitch + _TICK_LABELS for index in range(count)]
        return [Box(left, bottom, pitch - _TICK_LABELS, height) for left in lefts]

    @property
    def slider(self) -> Box:
        """The slider's box. It is as wide as a single chart, so its knob is below the marker."""
        (chart,) = self.charts(1)
        return Box(chart.left, self._floor + 0.03, chart.width, _SLIDER - 0.07)

    @property
    def _floor(self) -> float:
        return _FOOTER if self.has_controls else 0.05

    @property
    def _charts_bottom(self) -> float:
        return self._floor + _TICKS + (_SLIDER if self.has_controls else 0)

    @property
    def _row_height(self) -> float:
        """The height of the row of maps, and also of the row of charts."""
        return (self.facts.bottom - self._charts_bottom - 2 * _TITLE - _GAP) / 2
