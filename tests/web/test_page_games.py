"""No game is ever lost: not to a link, a new game, another tab, a slip or a full storage."""

import json
from dataclasses import replace
from functools import partial

import pytest

from nocross import Game, Rules
from nocross.game.record import Record

from common import named
from visitor import TRAPPED

EMPTY = "#moves=&v=1"
MINE = "#moves=g7h9j8&v=1"
SHARED = "#moves=c3e4f6&v=1"
# Three taps in one task, so that no delay on a busy machine can make them three separate wishes.
TRIPLE_TAP = """(button) => {
  const { x, y, width, height } = button.getBoundingClientRect();
  for (let tap = 0; tap < 3; tap++) {
    document.elementFromPoint(x + width / 2, y + height / 2).closest("button")?.click();
  }
}"""
# So that two taps are a double tap, however busy the machine.
HOLD_TIMERS = """() => {
  const [start, held] = [setTimeout, []];
  window.setTimeout = (run, delay) => (delay ? void held.push(run) : start(run));
  window.releaseTimers = () => {
    window.setTimeout = start;
    for (const run of held) run();
  };
}"""
LATE_HINT = """async () => {
  const { Engine } = await import("./engine/client.js");
  Engine.prototype.analyse = () => new Promise((resolve) => { window.giveHint = resolve; });
}"""
LATE_MOVE = """async () => {
  const { Engine } = await import("./engine/client.js");
  Engine.prototype.move = () => new Promise((resolve) => { window.giveMove = resolve; });
}"""
NO_STORAGE = """for (const use of ["getItem", "setItem"]) {
  Storage.prototype[use] = () => { throw Error("turned off"); };
}
localStorage.clear();"""


@pytest.fixture
def visit(visit):
    """A click takes half as long as a tap and Confirm."""
    return partial(visit, on_desktop=True)


def unfinished(*last_moves, n=14):
    return [f"Unfinished · {n}×{n} · move {number}" for number in last_moves]


def test_links_files_and_new_games_leave_each_game_to_back_and_to_the_list(visit, site):
    visitor = visit(site, EMPTY)
    page = visitor.page
    visitor.play("g7 h8")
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
    for moves in ("a1 b2 c2 d2 e2", "g7 h9 j8", "c3 e4 f6 h6", "g7 h8"):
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
    visitor.press("#games li:last-child [data-icon=restore]")
    visitor.page.reload()
    visitor.expect_moves("")
    assert visitor.listed_games() == ["Orange wins · 14×14 · move 4"]


def test_a_game_is_deleted_although_the_computer_moved_behind_the_list(visit, site):
    visitor = visit(site, MINE)
    visitor.press("#open-new", "[value=gentle]", "#keep-position")
    visitor.page.evaluate(LATE_MOVE)
    visitor.play("k8")
    visitor.press("#open-games")
    visitor.page.evaluate("(move) => giveMove(move)", *named("k10"))
    visitor.expect_moves("g7 h9 j8 k8 k10")
    visitor.press("[data-icon=delete]", "#games-dialog header button")
    visitor.expect_moves("")
    assert visitor.listed_games() == []


def test_a_game_that_another_tab_has_taken_further_is_not_deleted_and_says_so(visit, site):
    first = visit(site, MINE)
    second = first.new_tab()
    first.press("#open-games", "[data-icon=delete]")
    second.play("k8")
    first.expect_moves("g7 h9 j8 k8")
    first.press("#games-dialog header button")
    first.expect("#game-notice").to_contain_text("was not deleted")
    assert first.listed_games() == unfinished(3)


def test_back_to_my_game_leads_to_one_that_was_played_here(visit, site):
    visitor = visit(site, SHARED)
    second = visitor.new_tab(TRAPPED)
    second.expect("#game-notice").to_be_visible()
    second.expect("#game-notice .action").to_have_count(0)

    visitor.follow(MINE)
    visitor.play("k8")
    visitor.new_tab("#moves=a1b2&v=1").expect_moves("a1 b2")
    last = visitor.new_tab("#moves=n1m2&v=1")
    last.press("#game-notice .action")
    last.expect_moves("g7 h9 j8 k8")


def test_a_game_played_by_post_has_one_row(visit, site):
    visitor = visit(site, "#moves=g7h9&v=1")
    visitor.play("j8")
    later = visitor.new_tab("#moves=g7h9j8k8&v=1")
    later.play("k10")
    later.follow("#moves=g7h9j8k8k10l11&v=1")
    later.expect_moves("g7 h9 j8 k8 k10 l11")
    assert later.listed_games() == unfinished(5)

    later.follow("#moves=g7h9j8k8&v=1")  # an earlier letter, opened again
    later.expect_moves("g7 h9 j8 k8")
    later.press("#redo", "#redo")
    later.expect_moves("g7 h9 j8 k8 k10 l11")
    assert later.listed_games() == unfinished(5)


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
    line = first.moves()
    moves = Game.from_moves(line).legal_moves()
    for tab, move in ((second, moves[0]), (first, moves[-1])):
        tab.click_point(move)
        tab.await_turn()
    first.page.reload()
    first.press("#open-games")
    first.expect("#games .game").to_have_count(2)
    second.page.reload()
    assert [tab.moves()[:6] for tab in (second, first)] == [[*line, moves[0]], [*line, moves[-1]]]


def test_neither_a_triple_tap_nor_undo_takes_a_finished_game_away(visit, site):
    visitor = visit(site, "#moves=f3h1e1e4&v=1")
    visitor.page.mouse.move(*visitor.place(19))  # f2
    visitor.page.locator("#confirm:enabled").evaluate(TRIPLE_TAP)
    visitor.expect("#headline").to_have_text("Orange wins")
    visitor.expect("dialog[open]").to_have_count(0)
    visitor.expect("#again").to_be_enabled()
    visitor.press("#undo")
    visitor.play("f5")
    assert visitor.listed_games() == [*unfinished(4), "Orange wins · 14×14 · move 4"]
    visitor.page.go_back()
    visitor.expect("#headline").to_have_text("Orange wins")


def test_a_double_tap_presses_nothing_that_its_first_half_uncovered(visit, site):
    visitor = visit(site, "#moves=g7h9j8k8&v=1", on_desktop=False)
    page = visitor.page

    def double_tap(selector):
        page.tap(selector, trial=True)
        box = page.locator(selector).bounding_box()
        page.evaluate(HOLD_TIMERS)
        for _ in range(2):
            page.touchscreen.tap(box["x"] + 30, box["y"] + box["height"] / 2)
        page.evaluate("releaseTimers()")

    double_tap("#open-new")
    visitor.press("[value=gentle]")
    page.evaluate("undo.onclick = () => { window.fellThrough = true }; null")
    double_tap("#keep-position")  # over Undo
    visitor.expect("#new-dialog").to_be_hidden()
    visitor.await_turn()
    assert page.evaluate("window.fellThrough") is None
    assert visitor.moves()[:4] == named("g7 h9 j8 k8")


def test_redo_brings_back_a_move_with_the_computers_answer(visit, site):
    visitor = visit(site, MINE)
    visitor.press("#open-new", "[value=gentle]", "#keep-position")
    visitor.expect("#redo").to_be_disabled()
    visitor.play("k8")
    visitor.expect("#moves li").to_have_count(5)
    line = visitor.moves()
    for key, length in zip("uuyy", (3, 1, 3, 5), strict=True):
        visitor.page.keyboard.press(key)
        assert visitor.moves() == line[:length]
    assert visitor.listed_games() == unfinished(4)


@pytest.mark.parametrize(("width", "height"), [(360, 640), (320, 568), (422, 195), (1280, 800)])
def test_taps_on_redo_beyond_the_games_end_press_nothing_else(visit, site, width, height):
    visitor = visit(site, TRAPPED, on_desktop=False)
    page = visitor.page
    page.set_viewport_size({"width": width, "height": height})
    visitor.press("#game-notice .icon", "#undo", "#undo")
    for place in (0.1, 0.9):  # of the button's width
        page.tap("#redo", trial=True)
        box = page.locator("#redo").bounding_box()
        page.evaluate(HOLD_TIMERS)
        for _ in range(3):
            page.touchscreen.tap(box["x"] + place * box["width"], box["y"] + box["height"] / 2)
        page.evaluate("releaseTimers()")
        assert page.text_content("#headline") == "Orange wins"
        buttons = page.locator("#actions button:visible").all()
        assert len({button.bounding_box()["y"] for button in buttons}) == 1
        visitor.press("#undo", "#undo")


def test_a_dialog_never_speaks_of_a_game_that_has_changed_behind_it(visit, site):
    first = visit(site, MINE)
    first.follow("#moves=f3h1e1&v=1")
    for travel in (first.page.go_back, first.page.go_forward):
        first.press("#open-share")
        travel()
        first.expect("#share-dialog").to_be_hidden()
    second = first.new_tab()
    first.press("#open-share")
    second.play("e4")
    first.expect("#link").to_have_value(f"{first.root}#moves=f3h1e1e4&v=1")
    first.page.keyboard.press("Escape")
    first.press("#open-new", "[value=gentle]")
    first.expect("#keep-position").to_be_visible()
    second.play("f2")
    first.expect("#keep-position").to_be_hidden()
    first.page.dispatch_event("#keep-position", "click")
    first.expect("#headline").to_have_text("Orange wins")


def test_a_late_hint_leaves_the_aim(visit, site):
    visitor = visit(site, MINE)
    visitor.page.evaluate(LATE_HINT)
    visitor.press("#hint")
    visitor.page.mouse.move(*visitor.place(*named("k8")))
    visitor.page.evaluate("giveHint({ move: 108 + 14, winner: null })")
    visitor.expect("#board .halo.suggested").to_have_count(1)
    visitor.expect("#headline").to_contain_text("k8 costs")


def test_a_file_offers_each_game_with_its_forfeit_and_says_which_rules_were_assumed(visit, site):
    visitor = visit(site, EMPTY)
    players = tuple(f"saved_models/a-run-with-a-long-name/seed-{seed}/best.onnx" for seed in (1, 2))
    forfeited = Record(Rules(n=5), ((1, 1), (3, 3)), players, 0, forfeit="no move within 5 s")
    lines = [Record(Rules(), ((number % 14, 0),)).to_json() for number in range(40)]
    visitor.upload("games.jsonl", "\n".join([*lines, forfeited.to_json(), '{"path']).encode())
    visitor.expect("#choose-note").to_contain_text("Only these games of games.jsonl can be read")
    visitor.press("#choices >> text=Show more (11 left)", "#choices >> text=by forfeit")
    visitor.page.reload()
    visitor.expect("#headline").to_have_text("seed-1 wins")
    visitor.expect("#detail").to_have_text("seed-2 forfeited: no move within 5 s")
    visitor.expect("#estimate").to_be_hidden()
    visitor.press("#undo")
    visitor.expect("#headline").to_contain_text("to move")

    alike = tuple(f"{'x' * 99}{seed}{'y' * 99}" for seed in (1, 2))
    visitor.upload("game.json", replace(forfeited, players=alike).to_json().encode())
    visitor.expect("#headline").to_have_text(f"Blue ({'x' * 8}…{'y' * 15}) wins")
    visitor.expect(".player .name").to_have_text(["Blue", "Orange"])

    visitor.upload("game.txt", b"Me vs AI\ng7 h9")
    visitor.expect("#game-notice").to_contain_text("assumed: n = 14, m = 3, alpha = 0.8, Emax = 12")


def test_the_file_of_all_games_is_a_file_of_records(visit, site):
    visitor = visit(site, MINE)
    visitor.follow(TRAPPED)
    visitor.press("#open-games")
    with visitor.page.expect_download() as download:
        visitor.press("#save-all")
    lines = download.value.path().read_text().splitlines()
    games = [Record.from_json(json.loads(line), Rules()).game().moves for line in lines]
    assert games == [named("f3 h1 e1 e4 f2"), named("g7 h9 j8")]


def test_without_storage_a_reload_and_back_still_keep_the_games(visit, site):
    visitor = visit(site, MINE)
    visitor.page.add_init_script(NO_STORAGE)
    visitor.page.reload()
    visitor.follow(MINE)
    visitor.play("k8")
    visitor.expect("#storage-notice").to_contain_text("only until you leave this page")
    visitor.follow(SHARED)
    visitor.page.reload()
    visitor.page.go_back()
    visitor.expect_moves("g7 h9 j8 k8")


def test_the_first_move_asks_for_lasting_storage(visit, site):
    visitor = visit(site, MINE)
    visitor.page.evaluate("window.asked = 0; navigator.storage.persist = () => asked++; null")
    visitor.play("k8 k10")
    assert visitor.page.evaluate("asked") == 1
