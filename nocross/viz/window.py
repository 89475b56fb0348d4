"""What the windows share: opening one, buttons and keys, clicks on the board, slow work."""

import gc
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import Event, KeyEvent, MouseButton, MouseEvent
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory
from matplotlib.widgets import Button

from nocross.support.errors import NocrossError
from nocross.support.plotting import window_figure
from nocross.viz.lettering import write_to_fit

WARNING_COLOUR = "#B34700"
Action = Callable[[], None]
Mailbox = queue.SimpleQueue[Action | None]  # None ends a job
Result = TypeVar("Result")

_POLL_MILLISECONDS = 40
# In inches from the window's bottom, so that a larger window gives its room to the board.
_BUTTON_BOTTOM = 0.06
_BUTTON_HEIGHT = 0.28
_MESSAGE_MIDDLE = 0.47
_MARGIN = 0.015  # at each side, as a share of the window's width


def open_window(title: str) -> Figure | None:
    """A figure in a window of its own, or None where there is no display."""
    gc.collect()  # Tk aborts if a worker's thread happens to collect a window that was closed
    with matplotlib.rc_context({"toolbar": "None"}):
        return window_figure(num=title)


def close_window(figure: Figure) -> None:
    from matplotlib import pyplot

    pyplot.close(figure)


def wait_until_closed(figure: Figure) -> None:
    """Show this window alone. `pyplot.show` would also wait for every figure of the user's."""
    canvas = figure.canvas
    canvas.mpl_connect("close_event", lambda event: canvas.stop_event_loop())
    try:
        figure.show()
        canvas.start_event_loop()
    finally:
        close_window(figure)


class Window:
    """A figure with a board to click on, a row of buttons and a line for messages."""

    def __init__(self, figure: Figure, board: Axes, n: int) -> None:
        self.figure = figure
        self.board = board
        self.n = n
        self.buttons: dict[str, Button] = {}
        self._footer = blended_transform_factory(figure.transFigure, figure.dpi_scale_trans)
        self.message = figure.text(_MARGIN, _MESSAGE_MIDDLE, "", va="center")
        self.message.set_transform(self._footer)
        self._keys: dict[str, Action] = {"q": self._close}
        self._workers: list[Worker] = []
        self._worker = self.new_worker()
        canvas: Any = figure.canvas
        if canvas.manager:  # matplotlib's own keys would zoom, save and go full screen
            canvas.mpl_disconnect(canvas.manager.key_press_handler_id)
        canvas.mpl_connect("key_press_event", self._on_key)
        canvas.mpl_connect("button_press_event", self._on_click)
        canvas.mpl_connect("resize_event", self._on_resize)

    def run(self) -> None:
        """Until the window is closed. The canvas alone would not keep `self` alive."""
        try:
            wait_until_closed(self.figure)
        finally:
            for worker in self._workers:
                worker.cancel()

    def new_worker(self) -> "Worker":
        """One whose work ends with the window."""
        self._workers.append(Worker(self))
        return self._workers[-1]

    def redraw(self) -> None:
        raise NotImplementedError

    def choose(self, action: int) -> None:
        """The user has clicked this point."""
        raise NotImplementedError

    def say(self, text: str, warning: bool = False) -> None:
        room = (1 - 2 * _MARGIN) * self.figure.bbox.width
        write_to_fit(self.message, text, size=10, width=room)
        self.message.set_color(WARNING_COLOUR if warning else "black")
        self.figure.canvas.draw_idle()

    def add_buttons(self, *controls: tuple[str, str, Action]) -> None:
        """Each control is a label, its keys with spaces between them, and what it does."""
        for label, keys, action in controls:
            axes = self.figure.add_axes((0, 0, 1, 1))
            # With one colour, moving the mouse never redraws the figure.
            button = self.buttons[label] = Button(axes, label, color="0.93", hovercolor="0.93")
            button.on_clicked(self._handler(action))
            self._keys |= dict.fromkeys(keys.split(), action)
        self._place_buttons()

    def _place_buttons(self) -> None:
        """Side by side, each as wide as its label needs."""
        height = self.figure.get_figheight()
        needs = {label: len(label) + 3 for label in self.buttons}
        left = _MARGIN
        gap = 0.004
        for label, button in self.buttons.items():
            width = (1 - 2 * _MARGIN) * needs[label] / sum(needs.values()) - gap
            button.ax.set_position((left, _BUTTON_BOTTOM / height, width, _BUTTON_HEIGHT / height))
            write_to_fit(button.label, button.label.get_text(), 8.5, button.ax.bbox.width - 4)
            left += width + gap

    def _on_resize(self, event: Event) -> None:
        self._place_buttons()
        self.redraw()  # so that the marks fit the board

    def _handler(self, action: Action) -> Callable[[Event], None]:
        def handle(event: Event) -> None:
            try:
                action()
            except NocrossError as error:
                self.say(str(error), warning=True)

        return handle

    def _on_key(self, event: KeyEvent) -> None:
        key = "space" if event.key == " " else (event.key or "").lower()
        if key in self._keys:
            self._handler(self._keys[key])(event)

    def _on_click(self, event: MouseEvent) -> None:
        if event.inaxes is not self.board or event.button != MouseButton.LEFT:
            return
        x, y = (round(value or 0.0) for value in (event.xdata, event.ydata))
        if 0 <= x < self.n and 0 <= y < self.n:
            self._handler(lambda: self.choose(y * self.n + x))(event)

    def _close(self) -> None:
        close_window(self.figure)


class Worker:
    """Runs one job at a time off the event loop. Only the newest job's results are delivered."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._canvas = window.figure.canvas
        self._turn = threading.Lock()
        self._newest: Mailbox | None = None
        self._timer = self._canvas.new_timer(_POLL_MILLISECONDS)
        self._timer.add_callback(self._deliver)

    def start(self, job: Callable[[], Result], done: Callable[[Result], None]) -> None:
        def only_result() -> Iterator[Result]:
            yield job()

        self.follow(only_result(), done)

    def follow(self, results: Iterable[Result], take: Callable[[Result], None]) -> None:
        """Deliver each result as it comes. A job that is cancelled ends at its next result."""
        mailbox: Mailbox = queue.SimpleQueue()
        self._newest = mailbox

        def work() -> None:
            with self._turn:
                try:
                    for result in results if mailbox is self._newest else ():
                        if mailbox is not self._newest:
                            break
                        mailbox.put(partial(take, result))
                except NocrossError as error:
                    mailbox.put(partial(self._window.say, str(error), warning=True))
                finally:
                    mailbox.put(None)

        if self._canvas.required_interactive_framework:
            # A daemon, so that closing the window does not wait for a long search.
            threading.Thread(target=work, daemon=True).start()
            self._timer.start()
        else:
            work()
            self._deliver()

    def cancel(self) -> None:
        self._newest = None

    def _deliver(self) -> None:
        while (mailbox := self._newest) and not mailbox.empty():
            if action := mailbox.get():
                action()
            else:
                self._newest = None
        if self._newest is None:
            self._timer.stop()
