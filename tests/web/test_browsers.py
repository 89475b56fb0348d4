"""A whole game, a reload and a review in the browsers that are not Chromium."""

import re

import pytest

from nocross import Game, Rules, make_agent
from nocross.game.records import parse_moves
from nocross.web.site import make_site

from browsers import firefox, until, webkit
from headless import serving
from tabs import TEXTS

pytestmark = pytest.mark.slow

RULES = Rules(n=5)
# Null unless a click there would reach the element.
CENTRE = """const element = document.querySelectorAll(arguments[0])[arguments[1]];
if (!element || element.disabled || document.getElementById("shield")) return null;
element.scrollIntoView({ block: "nearest" });
const { x, y, width, height } = element.getBoundingClientRect();
return width > 0 ? [Math.round(x + width / 2), Math.round(y + height / 2)] : null;"""


class Page:
    def __init__(self, send):
        self.send = send

    def run(self, script, *args):
        return self.send("ExecuteScript", script=script, args=args)

    def texts(self, selector):
        return self.run(TEXTS, selector)

    def await_texts(self, selector):
        return until(lambda: self.texts(selector), selector)

    def click(self, selector, index=0):
        x, y = until(lambda: self.run(CENTRE, selector, index), selector)
        steps = [{"type": "pointerMove", "x": x, "y": y}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def game(self, at_least):
        """The game on show, once it has so many moves and the computer has answered."""
        self.await_texts(f"#app:not([data-stage=waiting]) #moves li:nth-child({at_least})")
        return parse_moves(" ".join(self.texts("#moves span")), RULES)


@pytest.mark.parametrize("browser", [firefox, webkit])
def test_a_whole_game_a_reload_and_a_review(browser, tmp_path):
    with serving(make_site()) as url, browser(tmp_path) as send:
        page = Page(send)
        send("Navigate", url=url)
        for button in ("#rules-done", "#open-new", "[name=size][value='5']", "[value=master]"):
            page.click(button)
        page.click("#start")
        game = Game(RULES)
        agent = make_agent("random", 0)
        while not game.is_over:
            assert game.to_move == 0
            expected = [*game.moves, agent.select_move(game)]
            page.click("#board .dot", expected[-1])
            if len(expected) == 2:
                page.game(at_least=2)
                send("Refresh")
            game = page.game(at_least=len(expected))
            assert game.moves[: len(expected)] == expected
        assert page.texts("#headline") == [["You win!", "Master wins"][game.winner]]
        assert (
            page.run("return getComputedStyle(document.querySelector('.drawn')).stroke") != "none"
        )

        send("Navigate", url=f"{url}#n=5&moves=b2d4d1a1c2&v=1")
        page.await_texts("#game-notice")
        page.click("#review")
        page.await_texts("#chart[aria-busy=false]")
        page.await_texts("#moves li:nth-child(4) [aria-current=true]")
        assert page.texts("#board .candidate") == ["win", "win"]
        assert re.fullmatch("Proven mistake: .* c[12] wins.", *page.texts("#detail"))
        assert page.texts(".notice:not(#game-notice)") == []

        send("Back")
        assert page.game(at_least=len(game.moves)).moves == game.moves
