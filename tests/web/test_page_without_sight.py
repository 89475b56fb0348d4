"""Playing by keys, from what a screen reader gets: the accessibility tree and the live regions."""

import re

import pytest

from nocross import Game
from nocross.game.notation import point_name

from browsers import until
from common import named

# A screen reader speaks whatever is added to a live region.
LISTEN = """() => {
  window.heard = [];
  const observer = new MutationObserver((changes) => {
    const added = changes.flatMap(({ addedNodes }) => [...addedNodes]);
    heard.push(...added.map(({ textContent }) => textContent));
  });
  for (const region of document.querySelectorAll("[aria-live], [role=alert]")) {
    observer.observe(region, { childList: true, subtree: true });
  }
}"""
MOVE = r"(\d+)\. (\w+) played ([a-n]\d+)"


class Listener:
    """It presses keys, and never looks at the board or the page's elements."""

    def __init__(self, page):
        self._page = page
        self._devtools = page.context.new_cdp_session(page)
        self._unread = []
        page.evaluate(LISTEN)

    def press(self, *keys):
        for key in keys:
            self._page.keyboard.press(key)

    def hear(self, pattern):
        """The match of the next announcement that fits. Those before it are passed over."""

        def look():
            self._unread += self._page.evaluate("heard.splice(0)")
            while self._unread:
                if found := re.fullmatch(pattern, self._unread.pop(0)):
                    return found
            return None

        return until(look, pattern)

    def read(self):
        """The names in the browser's own accessibility tree."""
        nodes = self._devtools.send("Accessibility.getFullAXTree")["nodes"]
        return [node["name"]["value"] for node in nodes if not node["ignored"] and "name" in node]

    def step_through_legal_points(self, count):
        """It ends at the last one."""
        points = []
        for _ in range(count):
            self.press("l")
            points.append(self.hear(r"([a-n]\d+) costs .*")[1])
        return points


@pytest.fixture
def visit(visit):
    return lambda site, path="": visit(site, path, on_desktop=True)


def test_a_whole_game_is_played_by_ear(visit, site):
    listener = Listener(visit(site).page)
    assert "Whoever cannot move loses." in listener.read()
    listener.press("Enter", "w")
    listener.hear("The line has not been started.")
    listener.press("ArrowUp")
    start = listener.hear(r"Start at (\w+)")[1]
    listener.press("Enter")
    listener.hear(f"You started at {start}")
    game = Game.from_moves(named(start))
    told = [f"You started at {start}"]

    while not game.is_over:
        if game.to_move == 0:
            listener.press("w")
            pen = listener.hear(r"The pen is at (\w+)\. You: (.*) energy\. Casual: (.*) energy\.")
            assert pen[1] == point_name(game.moves[-1], 14)
            energies = [float(pen[2]), float(pen[3])]
            assert energies == pytest.approx(game.energies, abs=0.051)
            points = listener.step_through_legal_points(len(game.legal_moves()))
            assert sorted(named(" ".join(points))) == game.legal_moves()
            listener.press("Enter")
        move = listener.hear(MOVE)
        assert (int(move[1]), move[2]) == (len(game.moves), ["You", "Casual"][game.to_move])
        assert game.to_move == 1 or move[3] == points[-1]
        game.push(*named(move[3]))
        told.append(move[0])

    listener.hear(["You win!", "Casual wins"][game.winner])
    until(lambda: set(told) <= set(listener.read()), "the list of moves")


def test_moves_energies_estimates_and_mistakes_say_whose_they_are(visit, site):
    visitor = visit(site, "#moves=g7h7h9&v=1")
    listener = Listener(visitor.page)
    visitor.await_network()
    blue, orange = visitor.page.locator("#estimate b").all_text_contents()
    names = listener.read()
    assert {"Blue started at g7", "1. Blue played h7", "2. Orange played h9"} <= set(names)
    assert {"Blue: 4.6 energy.", "Orange: 1.0 energy."} <= set(names)
    assert f"Network\u2019s estimate of who wins: Blue {blue}, Orange {orange}." in names
    assert {"4.6", "1.0", blue, orange}.isdisjoint(names)

    listener.press("l", "l", "Shift+L", "Shift+L")
    costs = [float(listener.hear(r"\w+ costs (.*) of 4.6")[1]) for _ in range(4)]
    assert costs == [1, 1, 1, 4.5]
    listener.press("w", "w")
    for _ in range(2):
        listener.hear("The pen is at h9.*")

    visitor.follow("#n=5&moves=b2d4d1a1c2&v=1")
    listener.press("r")
    visitor.await_review()
    assert "3. Blue played a1, a proven mistake" in listener.read()


def test_a_held_enter_presses_once(visit, site):
    visitor = visit(site, "#moves=g7h9j8&v=1")
    keys = visitor.page.keyboard
    for button, result in (("#hint", "#confirm:enabled"), ("#open-new", "#new-dialog")):
        visitor.page.focus(button)
        keys.down("Enter")
        visitor.expect(result).to_be_visible()
        for _ in range(3):
            keys.down("Enter")  # a repeat, since it has not been let go
        keys.up("Enter")
        assert visitor.page.is_visible(result)
        assert visitor.moves() == named("g7 h9 j8")
