"""Sending a window the key and mouse events that a toolkit would."""

from matplotlib.backend_bases import KeyEvent, MouseButton, MouseEvent

from nocross.viz.pictures import offscreen_figure


def lazy_figure():
    """Like a real window's canvas, this one does not paint on every request."""
    figure = offscreen_figure()
    figure.canvas.draw_idle = lambda: None
    return figure


def press(window, *keys):
    canvas = window.figure.canvas
    for key in keys:
        canvas.callbacks.process("key_press_event", KeyEvent("key_press_event", canvas, key))


def click_at(window, pixel):
    canvas = window.figure.canvas
    for name in ("button_press_event", "button_release_event"):
        canvas.callbacks.process(name, MouseEvent(name, canvas, *pixel, MouseButton.LEFT))


def click(window, *names):
    """A little off each named point, as a hand would."""
    window.board.apply_aspect()
    for name in names:
        x = ord(name[0]) - ord("a")
        y = int(name[1:]) - 1
        click_at(window, window.board.transData.transform((x + 0.3, y - 0.3)))


def click_button(window, label):
    click_at(window, window.buttons[label].ax.transAxes.transform((0.5, 0.5)))


def marks(window, kind):
    """The names of the points that carry this kind of mark."""
    lines = [line for line in window.board.lines if line.get_label() == kind]
    return {f"{chr(ord('a') + int(x))}{int(y) + 1}" for line in lines for x, y in line.get_xydata()}


def fire(timer):
    for callback, args, keywords in timer.callbacks:
        callback(*args, **keywords)


def curve(dashboard, name):
    """Player 0's chances as the chart draws them, by the "review" or by the "model"."""
    (line,) = (line for line in dashboard.charts["chance"].lines if line.get_label() == name)
    return line.get_ydata().tolist()


def notes(dashboard):
    return " ".join(text.get_text() for text in dashboard.facts.texts)
