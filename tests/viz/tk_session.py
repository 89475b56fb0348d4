"""A session in real Tk windows, which `test_surroundings.py` runs on a screen of its own.

Each key enters through Tk, so the toolkit's key names, timers and threads all take part.
"""

import faulthandler
import os
import traceback
from pathlib import Path

from matplotlib import pyplot

import nocross
from nocross.play import play
from nocross.viz import view
from nocross.viz.window import Window

from window_events import marks

RULES = nocross.Rules(n=5)
PLAYED = nocross.match("random", "lookahead:2", 6, rules=RULES)
LOSSES = [game.moves for game in PLAYED.games if not game.won]


def validator_keys(viewer):
    """Each step is a key, and what must become true after it."""

    def message():
        return viewer.message.get_text()

    def is_at_deciding_move(loss):
        review = viewer.dashboard.review
        is_reviewed = viewer.checked.moves == LOSSES[loss] and review and not review.partial
        return is_reviewed and viewer.index == review.deciding_move

    yield None, lambda: is_at_deciding_move(0)
    assert viewer.figure.canvas.manager.window.winfo_height() <= 680  # leaves a title bar its room
    for key, loss in (("n", 1), ("p", 0), ("Next", 1), ("Prior", 0)):
        yield key, lambda loss=loss: is_at_deciding_move(loss)
    deciding = viewer.index
    end = len(LOSSES[0])
    yield "l", lambda: "After the better" in message()
    yield None, lambda: viewer.steps[viewer.index].game.winner == (deciding - 1) % 2
    yield "space", lambda: viewer.playing and viewer.index >= deciding
    yield "L", lambda: "After the played" in message()
    yield "r", lambda: viewer.index == deciding and viewer.steps is viewer.checked.steps
    yield "w", lambda: marks(viewer, "forces a win")
    yield "w", lambda: not marks(viewer, "forces a win")
    for key, index in (("End", end), ("Left", end - 1), ("Up", 0), ("Right", 1), ("Down", end)):
        yield key, lambda index=index: viewer.index == index
    yield "Home", lambda: viewer.index == 0
    yield "space", lambda: viewer.index > 0
    yield "space", lambda: not viewer.playing
    yield "End", lambda: viewer.index == end
    yield "m", lambda: viewer.index == viewer.dashboard.review.mistakes[0].number
    yield "s", lambda: Path("game.json").exists()


def play_keys(window):
    yield "h", lambda: window.message.get_text().startswith("Hint:")
    for key in ("u", "Left", "BackSpace", "Control-z"):
        window.choose(0)
        yield key, lambda: not window.duel.game.moves
    for key in ("s", "Control-s"):
        window.say("")
        yield key, lambda: window.message.get_text() == "Saved game-2.json"


def drive(session):
    """Have the next window that opens go through the session's steps, and then press Q."""

    def run(window):
        widget = window.figure.canvas.get_tk_widget()
        steps = session(window)

        def press(key):
            print(key, flush=True)
            widget.focus_force()
            widget.event_generate(f"<{key}>")

        def advance(is_done):
            try:
                if is_done():
                    key, is_done = next(steps, ("q", None))
                    if key:
                        press(key)
                if is_done:
                    widget.after(20, advance, is_done)
            except Exception:  # Tk would only print it
                traceback.print_exc()
                os._exit(1)

        widget.after(20, advance, widget.winfo_viewable)
        usual_run(window)

    Window.run = run


if __name__ == "__main__":
    faulthandler.dump_traceback_later(240, exit=True)
    usual_run = Window.run
    own_figure = pyplot.figure()
    pyplot.show(block=False)
    drive(validator_keys)
    assert view(PLAYED, lost_by="random", model="ppo").moves == LOSSES[0]
    drive(play_keys)
    play("random", rules=RULES)
    assert pyplot.get_fignums() == [own_figure.number]
    print("Both calls returned.")
