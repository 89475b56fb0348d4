"""No game is ever lost: not to a link, a new game, another tab, a slip or a full storage."""

import json
from functools import partial
from pathlib import Path

import pytest

from visitor import TRAPPED

STORED = Path(__file__).parents[1] / "stored/web"
EMPTY = "#moves=&v=1"
MINE, SHARED = "#moves=g7h9j8&v=1", "#moves=c3e4f6&v=1"
# Three taps in one task, so that no delay on a busy machine can make them three separate wishes.
TRIPLE_TAP = """(button) => {
  const { x, y, width, height } = button.getBoundingClientRect();
  for (let tap = 0; tap < 3; tap++) {
    document.elementFromPoint(x + width / 2, y + height / 2).closest("button")?.click();
  }
}"""


@pytest.fixture
def visit(visit):
    """A click takes half as long as a tap and Confirm."""
    return partial(visit, on_desktop=True)


def unfinished(*last_moves, n=14):
    return [f"Unfinished · {n}×{n} · move {number}" for number in last_moves]


def store(visitor, items):
    visitor.page.evaluate("(items) => void Object.assign(localStorage, items)", items)


def test_links_files_and_new_games_leave_each_game_to_back_and_to_the_list(visit, site):
    visitor = visit(site, EMPTY)
    page = visitor.page
    visitor.play("g7 h9")
    visitor.follow(SHARED)
    page.reload()
    visitor.play("h6")
    page.reload()
    visitor.expect_moves("c3 e4 f6 h6")
    visitor.follow(MINE)
    visitor.upload("game.txt", b"0 a1\n1 b2\n2 c2\n3 d2\n4 e2\n")
    visitor.expect_moves("a1 b2 c2 d2 e2")
    visitor.start("people")
    visitor.expect_moves("")
    for moves in ("a1 b2 c2 d2 e2", "g7 h9 j8", "c3 e4 f6 h6", "g7 h9"):
        page.go_back()
        visitor.expect_moves(moves)

    visitor.follow(f"{MINE}.")  # which is not stored a second time
    blank = "Unfinished · 14×14 · no moves"
    assert visitor.listed_games() == [*unfinished(2), blank, *unfinished(4, 3, 1)]
    visitor.press("#open-games", ".game:has-text('move 3')")
    page.reload()
    visitor.expect_moves("c3 e4 f6 h6")


def test_a_deleted_game_is_gone_unless_it_is_restored(visit, site):
    visitor = visit(site, TRAPPED)
    visitor.follow(MINE)
    visitor.press("#open-games", *["#games li:not(.deleted) [data-icon=delete] >> nth=0"] * 2)
    visitor.expect_moves("")
    visitor.press("#games li:last-child [data-icon=restore]")
    visitor.page.reload()
    assert visitor.listed_games() == ["Orange wins · 14×14 · move 4"]


def test_two_tabs_overwrite_neither_games_nor_settings(visit, site):
    first = visit(site, MINE)
    second = first.new_tab()
    second.play("k8")
    first.expect_moves("g7 h9 j8 k8")
    first.press("#open-settings", "[value=dark]")
    second.expect("html").to_have_attribute("data-theme", "dark")
    second.press("#open-settings", "[value=hide]")
    second.follow(SHARED)
    for tab, moves in ((first, "g7 h9 j8 k8"), (second, "c3 e4 f6")):
        tab.page.reload()
        tab.expect_moves(moves)
        tab.expect("#settings-form :checked").to_have_count(3)
        chosen = tab.page.locator("#settings-form :checked").all()
        assert [choice.input_value() for choice in chosen] == ["auto", "dark", "hide"]


def test_a_tab_that_missed_moves_keeps_its_own_apart_and_the_computer_answers_once(visit, site):
    first = visit(site, MINE)
    first.press("#open-new", "[value=gentle]", "#keep-position")
    second = first.new_tab()
    second.play("k8")
    first.expect("#moves li").to_have_count(5)
    assert first.moves() == second.moves()
    assert first.listed_games() == unfinished(4)

    # As a frozen tab does, this one hears nothing.
    first.page.add_init_script("addEventListener('storage', (e) => e.stopImmediatePropagation())")
    first.page.reload()
    second.press("#undo", "#undo")
    second.expect_moves("g7")
    first.press("#undo")
    first.expect("#game-notice").to_contain_text("Both are in My games")
    assert first.listed_games() == unfinished(2, 0)


def test_neither_a_triple_tap_nor_undo_takes_a_finished_game_away(visit, site):
    visitor = visit(site, "#moves=f3h1e1e4&v=1")
    visitor.page.mouse.move(*visitor.place(19))  # f2
    visitor.page.locator("#confirm:enabled").evaluate(TRIPLE_TAP)
    visitor.expect("#headline").to_have_text("Orange wins")
    visitor.expect("dialog[open]").to_have_count(0)
    visitor.expect("#again").to_be_enabled()
    visitor.press("#undo")
    assert visitor.listed_games() == [*unfinished(3), "Orange wins · 14×14 · move 4"]


def test_the_game_and_settings_of_version_1_are_taken_over_once(visit, site):
    visitor = visit(site)
    store(visitor, {"nocross:/": (STORED / "v1/saved.json").read_text()})
    visitor = visitor.new_tab()
    visitor.expect(".player .name").to_have_text(["你", "电脑·进阶"])
    visitor.expect("html").to_have_attribute("data-theme", "dark")
    visitor.expect_moves("g7 h9 j8")
    visitor.press("#open-settings", "[value=en]")
    visitor.page.reload()
    visitor.follow((STORED / "v1/link.txt").read_text().strip())
    assert visitor.listed_games() == unfinished(2, n=9) + unfinished(2)


def test_version_2_opens_and_what_cannot_be_read_is_left_alone(visit, site):
    visitor = visit(site)
    unreadable = {"nocross:/": "{", "nocross:/ game new": '{"version": 3}'}
    store(visitor, json.loads((STORED / "v2/storage.json").read_text()) | unreadable)
    visitor.new_tab().expect("#storage-notice").to_contain_text("无法读取")
    visitor = visitor.new_tab()
    visitor.expect_moves("a1 c2")
    visitor.expect(".player .name").to_have_text(["电脑·大师", "你"])
    visitor.press("#open-games")
    visitor.expect("#games b").to_have_text(["电脑·大师 对 你", "徐 对 <b>"])
    visitor.expect("#games .game:disabled").to_have_count(2)
    assert set(unreadable.values()) < set(visitor.page.evaluate("Object.values(localStorage)"))


def test_a_full_storage_says_so_and_back_still_works(visit, site):
    visitor = visit(site, MINE)
    visitor.page.evaluate("Storage.prototype.setItem = () => { throw Error('quota') }; null")
    visitor.play("k8")
    visitor.expect("#storage-notice").to_contain_text("a reload will lose new moves")
    visitor.follow(SHARED)
    visitor.page.go_back()
    visitor.expect_moves("g7 h9 j8 k8")
    visitor.page.reload()
    visitor.expect_moves("g7 h9 j8")
