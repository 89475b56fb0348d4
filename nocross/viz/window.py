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
_BUTTON_GAP = 0.004  # likewise
_BUTTON_PADDING = 3  # in characters


def open_window(title: str) -> Figure | None:
    """Return a figure in a window of its own, or None where there is no display."""
    gc.collect()  # Tk aborts if a worker's thread happens to collect a window that was closed
    with matplotlib.rc_context({"toolbar": "None"}):
        return window_figure(num=title)


def close_window(figure: Figure) -> None:
    """Close a figure's window, and make pyplot forget it."""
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
        """Show the window until it is closed. The canvas alone would not keep `self` alive."""
        try:
            wait_until_closed(self.figure)
        finally:
            for worker in self._workers:
                worker.cancel()

    def new_worker(self) -> "Worker":
        """Return a worker whose job is cancelled when the window closes."""
        worker = Worker(self)
        self._workers.append(worker)
        return worker

    def redraw(self) -> None:
        """Draw the board and all else that follows the game. A subclass provides it."""
        raise NotImplementedError

    def choose(self, action: int) -> None:
        """Act on a click at the point of this action. A subclass provides it."""
        raise NotImplementedError

    def say(self, text: str, warning: bool = False) -> None:
        """Put a text on the message line, and have the window painted."""
        free_width = (1 - 2 * _MARGIN) * self.figure.bbox.width
        write_to_fit(self.message, text, size=10, width=free_width)
        self.message.set_color(WARNING_COLOUR if warning else "black")
        self.figure.canvas.draw_idle()

    def add_buttons(self, *controls: tuple[str, str, Action]) -> None:
        """Add a button for each control: a label, its keys with spaces between, and its action."""
        for label, keys, action in controls:
            axes = self.figure.add_axes((0, 0, 1, 1))
            # With one colour, moving the mouse never redraws the figure.
            button = Button(axes, label, color="0.93", hovercolor="0.93")
            button.on_clicked(self._handler(action))
            self.buttons[label] = button
            self._keys |= dict.fromkeys(keys.split(), action)
        self._place_buttons()

    def _place_buttons(self) -> None:
        """Put the buttons side by side, each as wide as its label needs."""
        height = self.figure.get_figheight()
        needs = {label: len(label) + _BUTTON_PADDING for label in self.buttons}
        left = _MARGIN
        for label, button in self.buttons.items():
            width = (1 - 2 * _MARGIN) * needs[label] / sum(needs.values()) - _BUTTON_GAP
            button.ax.set_position((left, _BUTTON_BOTTOM / height, width, _BUTTON_HEIGHT / height))
            text = button.label.get_text()  # which may have changed, as Play's does
            write_to_fit(button.label, text, size=8.5, width=button.ax.bbox.width - 4)
            left += width + _BUTTON_GAP

    def _on_resize(self, event: Event) -> None:
        self._place_buttons()
        self.redraw()  # so that the marks fit the board

    def _handler(self, action: Action) -> Callable[[Event], None]:
        """Wrap an action as a handler of events, which shows a NocrossError as a message."""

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
        x = round(event.xdata or 0.0)
        y = round(event.ydata or 0.0)
        if 0 <= x < self.n and 0 <= y < self.n:
            self._handler(lambda: self.choose(y * self.n + x))(event)

    def _close(self) -> None:
        close_window(self.figure)


class Worker:
    """A runner of slow jobs, one at a time, off the window's event loop.

    Only the event loop may draw. So a job runs on a thread and posts what is to be done with its
    results to a mailbox of its own, which a timer on the event loop empties. Starting a job cancels
    the one before, whose mailbox is then never read. Without an event loop, a job runs at once.
    """

    def __init__(self, window: Window) -> None:
        self._window = window
        self._canvas = window.figure.canvas
        self._turn = threading.Lock()
        self._newest: Mailbox | None = None
        self._timer = self._canvas.new_timer(_POLL_MILLISECONDS)
        self._timer.add_callback(self._deliver)

    def start(self, job: Callable[[], Result], done: Callable[[Result], None]) -> None:
        """Run a job, and hand its result to `done` on the event loop."""

        def only_result() -> Iterator[Result]:
            yield job()

        self.follow(only_result(), done)

    def follow(self, results: Iterable[Result], take: Callable[[Result], None]) -> None:
        """Hand each result to `take` as it comes. A cancelled job ends at its next result."""
        mailbox: Mailbox = queue.SimpleQueue()
        self._newest = mailbox

        def work() -> None:
            with self._turn:
                try:
                    if mailbox is not self._newest:  # cancelled while it waited for its turn
                        return
                    for result in results:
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
        """Drop the results of the job that is running, if there is one."""
        self._newest = None

    def _deliver(self) -> None:
        """Run what the newest job has posted. That may itself start or cancel a job."""
        while self._newest is not None and not self._newest.empty():
            action = self._newest.get()
            if action is None:
                self._newest = None
            else:
                action()
        if self._newest is None:
            self._timer.stop()
