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


class Box(NamedTuple):
    left: float
    bottom: float
    width: float
    height: float


@dataclass(frozen=True)
class Layout:
    """The board stands on the left. On the right are the facts, a row of maps, and the charts."""

    width: float
    height: float
    has_controls: bool

    @classmethod
    def of(cls, figure: Figure, has_controls: bool) -> "Layout":
        width, height = figure.get_size_inches()
        return cls(max(width, _LEAST_WIDTH), max(height, _LEAST_HEIGHT), has_controls)

    def place(self, axes: Axes, box: Box) -> None:
        left = box.left / self.width
        width = box.width / self.width
        bottom = box.bottom / self.height
        height = box.height / self.height
        axes.set_position((left, bottom, width, height))

    @property
    def board(self) -> Box:
        top = self.height - _LEGEND - _TITLE
        side = min(top - self._floor - _TICKS, 0.52 * self.width - _BOARD_LABELS)
        return Box(_BOARD_LABELS, top - side, side, side)

    @property
    def facts(self) -> Box:
        left = self.board.left + self.board.width + _BOARD_LABELS
        bottom = self.height - _LEGEND - FACTS_HEIGHT
        return Box(left, bottom, self.width - left - _MARGIN, FACTS_HEIGHT)

    def maps(self, with_chart: bool) -> list[Box]:
        """Two square maps, and a small chart after them if one is wanted."""
        facts = self.facts
        pitch = facts.width * (0.29 if with_chart else 0.5)
        side = min(self._row_height, pitch - _GAP)
        bottom = facts.bottom - _TITLE - side
        lefts = [facts.left + index * pitch + (pitch - side) / 2 for index in range(2)]
        boxes = [Box(left, bottom, side, side) for left in lefts]
        if with_chart:
            used = 2 * pitch + _BOARD_LABELS
            boxes.append(Box(facts.left + used, bottom + _GAP, facts.width - used, side - _GAP))
        return boxes

    def charts(self, count: int) -> list[Box]:
        facts = self.facts
        pitch = facts.width / count
        bottom = self._charts_bottom
        height = self._row_height
        lefts = [facts.left + index * pitch + _TICK_LABELS for index in range(count)]
        return [Box(left, bottom, pitch - _TICK_LABELS, height) for left in lefts]

    @property
    def slider(self) -> Box:
        """As wide as a single chart, so that its knob stands below the chart's marker."""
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
        """Of the maps. The charts get as much."""
        return (self.facts.bottom - self._charts_bottom - 2 * _TITLE - _GAP) / 2
