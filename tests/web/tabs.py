"""Tabs that behave alike in Chromium, Firefox and WebKit, for the tests of what is stored.

They press buttons and points from a script, which is many times quicker than a driver's clicks.
"""

from browsers import until
from common import named

IS_READY = 'return !window.isLeft && document.querySelector("#app:not([hidden]) .dot") !== null'
TEXTS = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
CLICK_POINT = """const dot = document.querySelectorAll("#board .dot")[arguments[0]];
const { x, y, width, height } = dot.getBoundingClientRect();
const at = { clientX: x + width / 2, clientY: y + height / 2, isPrimary: true, detail: 1 };
const board = document.getElementById("board");
board.dispatchEvent(new PointerEvent("pointermove", { ...at, pointerType: "mouse" }));
board.dispatchEvent(new MouseEvent("mousedown", at));"""
FILL = """for (let size = 2 ** 22, key = 0; size >= 1; ) {
  try {
    localStorage.setItem(`filler ${key}`, (localStorage[`filler ${key}`] ?? "") + "x".repeat(size));
    key += Number(size > 2 ** 10);
  } catch {
    size /= 2;
  }
}"""
MAKE_ROOM = """for (const key of Object.keys(localStorage)) {
  if (key.startsWith("filler")) localStorage.removeItem(key);
}"""
STORED_LINES = """return Object.keys(localStorage).filter((key) => key.includes(" game "))
  .map((key) => JSON.parse(localStorage[key]).game.path
    .map(([x, y]) => String.fromCharCode(97 + x) + (y + 1)).join(" "))"""


class Tab:
    """A subclass has `run(script, *args)`, `go(url)`, `refresh()` and `close()`."""

    def open(self, url):
        self.go(url)
        until(lambda: self.run(IS_READY), "the page")
        return self

    def reload(self):
        self.run("window.isLeft = true")
        self.refresh()
        until(lambda: self.run(IS_READY), "the reload")

    def texts(self, selector):
        return self.run(TEXTS, selector)

    def press(self, *selectors):
        for selector in selectors:
            self.run("document.querySelector(arguments[0]).click()", selector)

    def play(self, names, n=14):
        for action in named(names, n):
            self.run(CLICK_POINT, action)

    def moves(self):
        return " ".join(self.texts("#moves span"))

    def expect_moves(self, names):
        until(lambda: self.moves() == names, f"the moves {names}")

    def expect_stored(self, *lines):
        until(lambda: sorted(self.run(STORED_LINES)) == sorted(lines), f"{lines} to be stored")

    def notices(self):
        return " ".join(self.texts(".notice p"))


class ChromiumTab(Tab):
    def __init__(self, context):
        self.page = context.new_page()
        self.go = self.page.goto
        self.refresh = self.page.reload
        self.close = self.page.close

    def run(self, script, *args):
        return self.page.evaluate(f"(all) => (function () {{ {script} }})(...all)", args)


class DrivenTab(Tab):
    """`send` is from browsers.py."""

    def __init__(self, send, home):
        self._send = send
        self._home = home
        send("SwitchToWindow", handle=home)
        self._handle = send("NewWindow", type="window")["handle"]

    def send(self, command, **parameters):
        self._send("SwitchToWindow", handle=self._handle)
        return self._send(command, **parameters)

    def run(self, script, *args):
        return self.send("ExecuteScript", script=script, args=args)

    def go(self, url):
        self.send("Navigate", url=url)

    def refresh(self):
        self.send("Refresh")

    def close(self):
        self.send("CloseWindow")
