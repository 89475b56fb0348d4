"""Using the page as a person does, and describing games to the client's modules."""

import base64
import re
from copy import copy
from dataclasses import asdict

from playwright.sync_api import expect

from common import named

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
TRAPPED = "#moves=f3h1e1e4f2&v=1"  # Blue has 3.1, and the nearest point in sight costs 3.2
DOT_CENTRE = """(board, action) => {
  const { x, y, width, height } = board.querySelectorAll(".dot")[action].getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}"""

expect.set_options(timeout=30_000)


def case(game, **more):
    return {"rules": asdict(game.rules), "moves": game.moves, **more}


def for_probes(description, weights):
    return description | {"weights": base64.b64encode(weights).decode()}


def without(site, *names):
    return {name: content for name, content in site.items() if name not in names}


def without_models(site):
    return without(site, *(name for name in site if name.startswith("models/")))


class Visitor:
    def __init__(self, context, root, path):
        self.context = context
        self.root = root
        self.page = context.new_page()
        self.crashes = []
        self.console_errors = []
        self.requests = []
        self._listeners = {
            "request": lambda request: self.requests.append(request.url),
            "weberror": lambda error: self.crashes.append(error.error),
            "console": self._log,
        }
        for event, listener in self._listeners.items():
            context.on(event, listener)
        self.tabs = [self.page]
        self.has_touch = self.page.viewport_size == PHONE["viewport"]
        self.page.goto(root + path)

    def new_tab(self, path=""):
        """The same visitor in another tab."""
        other = copy(self)
        other.page = self.context.new_page()
        self.tabs.append(other.page)
        other.page.goto(self.root + path)
        return other

    def close(self):
        self.page.evaluate("localStorage.clear()")  # a later server may get the same port
        for tab in self.tabs:
            tab.close()
        for event, listener in self._listeners.items():
            self.context.remove_listener(event, listener)

    def _log(self, message):
        if message.type == "error":
            self.console_errors.append(message.text)

    def expect(self, selector):
        return expect(self.page.locator(selector))

    def press(self, *selectors):
        for selector in selectors:
            if self.has_touch:
                self.page.tap(selector)
            else:
                self.page.click(selector)

    def start(self, opponent, seat=0):
        self.press("#open-new", f"[value={opponent}]")
        self.press(*([f"[name=seat][value='{seat}']"] if seat else []), "#start")

    def place(self, action):
        """Where the point is on the screen, once a tap there is no part of a double tap."""
        self.expect("#shield").to_have_count(0)
        return self.page.locator("#board").evaluate(DOT_CENTRE, action)

    def tap_and_confirm(self, action):
        x, y = self.place(action)
        self.page.touchscreen.tap(x + 5, y - 6)  # a thumb is never exact
        self.page.touchscreen.tap(*self._confirm_button())

    def _confirm_button(self):
        box = self.page.locator("#confirm:enabled").bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click_point(self, action):
        self.page.mouse.click(*self.place(action))

    def play(self, names, n=14):
        for action in named(names, n):
            (self.tap_and_confirm if self.has_touch else self.click_point)(action)

    def follow(self, link):
        self.page.goto(self.root + link)
        self.expect("#game-notice").to_be_visible()

    def expect_moves(self, names):
        self.expect("#moves span").to_have_text(names.split())

    def listed_games(self):
        """What My games says of each, the latest first."""
        self.press("#open-games")
        facts = self.page.locator("#games b + small").all_text_contents()
        self.page.keyboard.press("Escape")
        return facts

    def await_review(self):
        self.expect("#chart").to_have_attribute("aria-busy", "false", timeout=120_000)

    def moves(self, n=14):
        return named(" ".join(self.page.locator("#moves span").all_text_contents()), n)

    def await_turn(self):
        self.expect("#app").to_have_attribute("data-stage", re.compile("playing|over"))

    def await_network(self):
        self.expect("#chance-0").to_have_text(re.compile(r"^\d+%$"))

    def upload(self, name, content):
        self.press("#open-share")
        self.page.set_input_files(
            "#file", {"name": name, "mimeType": "text/plain", "buffer": content}
        )
