"""A random walk through everything that touches the saved games.

`WALK_STEPS=2000` makes it longer.
"""

import os
import random
from collections import Counter

import pytest

from nocross import Game, Rules
from nocross.game.records import parse_moves

from browsers import until
from headless import serving
from tabs import CLICK_POINT, FILL, MAKE_ROOM, STORED_LINES, ChromiumTab
from visitor import without

RULES = Rules(n=6)
STEPS = int(os.environ.get("WALK_STEPS", "500"))
# How often each is done, and the buttons that it presses.
ACTIONS = {
    "move": (44, None),
    "link": (4, None),
    "back": (5, None),
    "forward": (2, None),
    "reload": (2, None),
    "fill or free": (2, None),
    "other tab": (9, None),
    "undo": (16, ["#undo"]),
    "redo": (6, ["#redo"]),
    "new game": (2, ["#open-new", "[value=people]", "#start"]),
    "join the latest game": (4, ["#open-games", "#games .game"]),
    "delete and restore": (2, ["#open-games", "#games [data-icon=delete]", "[data-icon=restore]"]),
}
PRESS = """for (const selector of arguments[0]) document.querySelector(selector)?.click();
document.querySelector("dialog[open]")?.close();"""
TRAVEL = """const way = arguments[0];
if (way === "back" ? navigation.canGoBack : navigation.canGoForward) return new Promise((done) => {
  addEventListener("popstate", () => done(), { once: true });
  history[way]();
});"""
SHOWN = """return [
  [...document.querySelectorAll("#moves span")].map((each) => each.textContent).join(" "),
  document.getElementById("open-games").ariaLabel === "My games",
]"""


def random_link(rng):
    game = Game(RULES)
    while not game.is_over and rng.random() < 0.8:
        game.push(rng.choice(game.legal_moves()))
    return f"#n=6&moves={''.join(f'{chr(97 + x)}{y + 1}' for x, y in game.path)}&v=1"


def expect_kept(tab, lines, what):
    def are_stored():
        stored = [line.split() for line in tab.run(STORED_LINES)]
        starts = {" ".join(line[:length]) for line in stored for length in range(len(line) + 1)}
        return lines <= starts | {""}

    until(are_stored, what)


@pytest.mark.slow
def test_no_line_that_was_shown_as_kept_is_ever_lost(browser, site):
    rng = random.Random(0)
    kept = set()
    shown = set()
    crashes = []
    is_full = False
    done = Counter()
    with (
        serving(without(site, "service-worker.js")) as root,
        browser.new_context(
            locale="en-US", reduced_motion="reduce", viewport={"width": 320, "height": 480}
        ) as context,
    ):
        context.on("weberror", lambda error: crashes.append(error.error))
        tab = ChromiumTab(context).open(f"{root}#n=6&moves=c3&v=1")
        other = ChromiumTab(context).open(root)
        for step, action in enumerate(
            rng.choices([*ACTIONS], [w for w, _ in ACTIONS.values()], k=STEPS)
        ):
            chance = random.Random(step)  # so that the tabs' timing cannot change later choices
            match action:
                case "move":
                    line = tab.moves()
                    game = parse_moves(line, RULES) if line else Game(RULES)
                    tab.run(CLICK_POINT, chance.choice(game.legal_moves() or [0]))
                case "link":
                    tab.run("location.hash = arguments[0]", random_link(chance))
                case "back" | "forward":
                    tab.run(TRAVEL, action)
                case "reload":
                    tab.reload()
                case "fill or free":
                    is_full = not is_full
                    tab.run(FILL if is_full else MAKE_ROOM)
                case "other tab":
                    tab, other = other, tab
                case _:
                    tab.run(PRESS, ACTIONS[action][1])
            line, is_shown_as_kept = tab.run(SHOWN)
            shown.add(line)
            kept |= {line} if is_shown_as_kept else set()
            done[is_shown_as_kept] += 1
            expect_kept(tab, kept, f"the lines kept by step {step}, {action}")
        tab.run(MAKE_ROOM)
        expect_kept(tab, shown, "the lines that found no room at first")
    assert crashes == []
    assert min(done[True], done[False], len(kept)) > 0.15 * STEPS
