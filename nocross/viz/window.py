"""What the windows share: opening one, buttons and keys, clicks on the board, slow work."""

import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import Event, KeyEvent, MouseButton, MouseEvent
from matplotlib.figure import Figure
from matplotlib.widgets import Button

from nocross.support.errors import NocrossError
from nocross.support.plotting import window_figure
from nocross.viz.lettering import plain

WARNING_COLOUR = "#B34700"
Action = Callable[[], None]

_POLL_MILLISECONDS = 40


def open_window(title: str) -> Figure | None:
    """A figure in a window of its own, or None where there is no display."""
    with matplotlib.rc_context({"toolbar": "None"}):
        return window_figure(num=title)


def wait_until_closed() -> None:
    from matplotlib import pyplot

    pyplot.show(block=True)


class Window:
    """A figure with a board to click on, a row of buttons and a line for messages."""

    def __init__(self, figure: Figure, board: Axes, n: int) -> None:
        self.figure, self.board, self._n = figure, board, n
        self.buttons: dict[str, Button] = {}
        self.message = figure.text(0.03, 0.095, "", fontsize=10, va="center")
        self._keys: dict[str, Action] = {"q": self._close}
        self._worker = Worker(self)
        canvas: Any = figure.canvas
        if canvas.manager:  # matplotlib's own keys would zoom, save and go full screen
            canvas.mpl_disconnect(canvas.manager.key_press_handler_id)
        canvas.mpl_connect("key_press_event", self._on_key)
        canvas.mpl_connect("button_press_event", self._on_click)
        canvas.mpl_connect("resize_event", lambda event: self.redraw())  # marks fit the board

    def run(self) -> None:
        """Until the window is closed. The canvas alone would not keep `self` alive."""
        wait_until_closed()

    def redraw(self) -> None:
        raise NotImplementedError

    def choose(self, action: int) -> None:
        """The user has clicked this point."""
        raise NotImplementedError

    def say(self, text: str, warning: bool = False) -> None:
        self.message.update(plain(text) | {"color": WARNING_COLOUR if warning else "black"})
        self.figure.canvas.draw_idle()

    def add_buttons(self, *controls: tuple[str, str, Action]) -> None:
        """Each control is a label, its keys with spaces between them, and what it does."""
        pitch = 0.94 / len(controls)
        for index, (label, keys, action) in enumerate(controls):
            axes = self.figure.add_axes((0.03 + index * pitch, 0.015, pitch - 0.01, 0.05))
            # With one colour, moving the mouse never redraws the figure.
            button = self.buttons[label] = Button(axes, label, color="0.93", hovercolor="0.93")
            button.label.set_fontsize(9)
            button.on_clicked(self._handler(action))
            self._keys |= dict.fromkeys(keys.split(), action)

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
        if 0 <= x < self._n and 0 <= y < self._n:
            self._handler(lambda: self.choose(y * self._n + x))(event)

    def _close(self) -> None:
        from matplotlib import pyplot

        pyplot.close(self.figure)


class Worker:
    """Runs one job at a time off the event loop. Only the newest job's result is delivered."""

    def __init__(self, window: Window) -> None:
        self._window, self._canvas = window, window.figure.canvas
        self._turn = threading.Lock()
        self._newest: queue.SimpleQueue[Action] | None = None
        self._timer = self._canvas.new_timer(_POLL_MILLISECONDS)
        self._timer.add_callback(self._deliver)

    def start(self, job: Callable[[], Any], done: Callable[[Any], None]) -> None:
        mailbox = self._newest = queue.SimpleQueue()

        def work() -> None:
            with self._turn:
                try:
                    if mailbox is self._newest:
                        mailbox.put(partial(done, job()))
                except NocrossError as error:
                    mailbox.put(partial(self._window.say, str(error), warning=True))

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
        if self._newest is None:
            self._timer.stop()
        elif not self._newest.empty():
            mailbox, self._newest = self._newest, None
            mailbox.get()()
