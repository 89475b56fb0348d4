"""What is shown as kept is kept, in Chromium, Firefox and WebKit, with really full storage."""

import json
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import pytest

from browsers import firefox, until, webkit
from headless import serving
from tabs import FILL, MAKE_ROOM, STORED_LINES, ChromiumTab, DrivenTab
from visitor import without

STORED = Path(__file__).parents[1] / "stored/web"
LINE = "g7 h9 j8 k8 k10"
MARKED_UNSAVED = "#games .warning:not([hidden])"
SAVE_ALL = """URL.createObjectURL = (blob) => blob.text().then((text) => { window.saved = text });
HTMLAnchorElement.prototype.click = () => {};
document.getElementById("save-all").click();"""
CHOOSE_FILE = """const [picker, files] = [document.getElementById("file"), new DataTransfer()];
files.items.add(new File([arguments[0]], "games.jsonl"));
picker.files = files.files;
picker.dispatchEvent(new Event("change"));"""


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(None, id="chromium", marks=pytest.mark.chromium),
        pytest.param(firefox, marks=pytest.mark.slow),
        pytest.param(webkit, marks=pytest.mark.slow),
    ],
)
def new_tab(request, tmp_path_factory):
    if request.param is None:
        with request.getfixturevalue("browser").new_context(locale="en-US") as context:
            yield partial(ChromiumTab, context)
    else:
        with request.param(tmp_path_factory.mktemp("home")) as send:
            yield partial(DrivenTab, send, send("GetWindowHandle"))


@pytest.fixture
def open_tab(new_tab, site):
    """Opens tabs on one site, whose storage is empty at first."""
    with ExitStack() as stack:
        root = stack.enter_context(serving(without(site, "service-worker.js")))

        def open_tab(moves=None):
            tab = stack.enter_context(closing(new_tab()))
            stack.callback(tab.run, "localStorage.clear()")  # a later server may get this port
            return tab.open(root + ("" if moves is None else link(moves)))

        yield open_tab


def link(moves):
    return f"#moves={moves.replace(' ', '')}&v=1"


def listed(tab, selector="#games b + small"):
    tab.press("#open-games")
    facts = tab.texts(selector)
    tab.press("#games-dialog header button")
    return facts


def store(tab, items):
    tab.run("localStorage.clear(); Object.assign(localStorage, arguments[0])", items)


def test_moves_that_found_no_room_are_marked_outlast_a_reload_and_are_stored_later(open_tab):
    tab = open_tab("")
    tab.play("e5 f6")
    tab.run(FILL)
    tab.play("g6 h4")
    tab.expect_stored("e5 f6")
    for _ in range(2):
        assert tab.moves() == "e5 f6 g6 h4"
        assert "Not saved" in tab.notices()
        assert listed(tab, MARKED_UNSAVED) == ["Not saved"]
        tab.reload()
    tab.run(MAKE_ROOM)
    tab.reload()
    assert (tab.moves(), tab.notices(), listed(tab, MARKED_UNSAVED)) == ("e5 f6 g6 h4", "", [])
    tab.expect_stored("e5 f6 g6 h4")


def test_moves_that_found_no_room_outlast_a_visit_to_the_plain_address(open_tab):
    tab = open_tab("")
    tab.play("e5 f6")
    tab.run(FILL)
    tab.play("g6 h4")
    assert "as long as this tab" in tab.notices()
    root = tab.run("return location.origin")
    tab.go(f"{root}/icon.svg")
    tab.open(root)
    assert (tab.moves(), listed(tab, MARKED_UNSAVED)) == ("e5 f6 g6 h4", ["Not saved"])


def test_a_link_stays_in_the_address_until_its_game_is_stored(open_tab):
    tab = open_tab("e5 f6")
    tab.run(FILL)
    tab.run("location.hash = arguments[0]", link(LINE))
    tab.expect_moves(LINE)
    assert tab.run("return location.hash") == link(LINE)
    assert listed(tab, MARKED_UNSAVED) == ["Not saved"]
    tab.run(MAKE_ROOM)
    tab.expect_stored("e5 f6", LINE)
    assert tab.run("return location.hash") == ""
    assert "Not saved" not in tab.notices()


def test_delete_and_restore_need_no_room_and_deleting_makes_room(open_tab):
    tab = open_tab(LINE)
    tab.press("#open-games", "[data-icon=delete]")
    tab.run(FILL)
    tab.press("[data-icon=restore]", "#games-dialog header button")
    tab.expect_stored(LINE)
    tab.run("location.hash = arguments[0]", link("a1 b2"))
    tab.expect_moves("a1 b2")
    tab.press("#open-games", "#games li:last-child [data-icon=delete]")
    tab.press("#games-dialog header button")
    tab.expect_stored("a1 b2")


def test_a_line_that_is_taken_back_in_one_of_two_tabs_stays(open_tab):
    first = open_tab(LINE)
    second = open_tab()
    first.press("#undo", "#undo", "#undo")
    second.expect_moves("g7 h9")
    first.reload()
    first.press("#redo")
    assert first.moves() == "g7 h9 j8"
    first.press("#undo")
    first.play("f9")
    second.expect_stored(LINE, "g7 h9 f9")
    second.expect_moves(LINE)
    assert listed(first) == ["Unfinished · 14×14 · move 2"]
    first.press("#open-games", "#old-lines .game")
    assert first.moves() == LINE

    second.press("#open-games", ".game[aria-current=true] ~ [data-icon=delete]")
    second.press("#games-dialog header button")
    until(lambda: "deleted in another tab" in first.notices(), "the notice")
    first.press("#game-notice .action")
    second.expect_stored(LINE, "g7 h9 f9")


def test_two_tabs_that_move_while_the_storage_is_full_both_keep_their_moves(open_tab):
    first = open_tab("")
    first.play("g7 h9")
    second = open_tab()
    first.run(FILL)
    until(
        lambda: second.run("return localStorage.length") == first.run("return localStorage.length"),
        "the filler",
    )
    first.play("j8 k8 k10")
    second.play("f9 f10 g11")
    first.run(MAKE_ROOM)
    first.expect_stored(LINE, "g7 h9 f9 f10 g11")
    for tab, moves in ((first, LINE), (second, "g7 h9 f9 f10 g11")):
        tab.reload()
        assert tab.moves() == moves


def test_a_damaged_game_is_named_and_opens_up_to_its_last_good_move(open_tab):
    tab = open_tab(LINE)
    ((key, text),) = tab.run("return Object.entries(localStorage)")
    cut = text[: text.index("[10,7]") + 3]
    illegal = text.replace("[10,7]", "[6,6]")
    for damaged in (cut, text.replace("[10,7]", '"?"'), illegal):
        store(tab, {key: damaged})
        tab.reload()
        assert tab.moves() == "g7 h9 j8"
        assert tab.notices() == (
            "The saved game “Blue against Orange” (14×14) is damaged, and opens up to move 2."
        )
        assert listed(tab, MARKED_UNSAVED) == ["Damaged after this move"]
    tab.play("j6")
    tab.expect_stored("g7 h9 j8 g7 k10", "g7 h9 j8 j6")


def test_a_new_tab_says_so_if_the_last_games_text_is_cut(open_tab):
    tab = open_tab("a1 b2")
    tab.run("location.hash = arguments[0]", link(LINE))
    tab.expect_stored("a1 b2", LINE)
    stored = dict(tab.run("return Object.entries(localStorage)"))
    key = max(stored, key=lambda name: len(stored[name]))
    for share in (0.05, 0.5):
        store(tab, stored | {key: stored[key][: int(share * len(stored[key]))]})
        assert "damaged" in open_tab().notices()


def test_a_cut_line_of_a_backup_costs_only_its_own_game(open_tab):
    tab = open_tab("")
    lines = (STORED / "v3/games.jsonl").read_text().splitlines()
    for number in (0, 1):
        cut = [*lines[:number], lines[number][:120], *lines[number + 1 :]]
        store(tab, {})
        tab.run("document.getElementById('notices').replaceChildren()")
        tab.run(CHOOSE_FILE, "\n".join(cut))
        until(lambda: "Games read back: 3. The rest cannot" in tab.notices(), "the notice")
        assert f"line {number + 1}" in tab.notices()
        assert len(tab.run(STORED_LINES)) == 3


def test_save_all_says_how_many_games_it_left_out(open_tab):
    tab = open_tab(LINE)
    tab.run("localStorage['nocross:/ game 0'] = '{'")
    tab.press("#open-games")
    tab.run(SAVE_ALL)
    assert until(lambda: tab.run("return window.saved"), "the file").count("\n") == 1
    assert tab.texts("#left-out") == ["Games that cannot be read, and so are not in the file: 1."]


def test_all_games_go_to_one_file_and_come_back_once(open_tab):
    tab = open_tab("")
    store(
        tab, json.loads((STORED / "v3/storage.json").read_text()) | {"nocross:/ preferences": "{}"}
    )
    facts = listed(tab, "#games-dialog .game span")
    tab.run(SAVE_ALL)
    saved = until(lambda: tab.run("return window.saved"), "the file")
    for content in (saved, (STORED / "v3/games.jsonl").read_text()):
        store(tab, {})
        for _ in range(2):
            tab.run("document.getElementById('notices').replaceChildren()")
            tab.run(CHOOSE_FILE, content)
            until(lambda: "Games read back: 4" in tab.notices(), "the notice")
            assert listed(tab, "#games-dialog .game span") == facts


def test_the_game_and_settings_of_version_1_are_taken_over_once(open_tab):
    tab = open_tab()
    store(tab, {"nocross:/": (STORED / "v1/saved.json").read_text()})
    tab.run(FILL)
    tab = open_tab()
    assert (tab.moves(), tab.texts(".player .name")) == ("g7 h9 j8", ["你", "电脑·进阶"])
    tab.run(MAKE_ROOM)
    tab.reload()
    assert tab.run("return document.documentElement.dataset.theme") == "dark"
    assert tab.run("return localStorage.getItem('nocross:/')") is None
    tab.run("location.hash = arguments[0]", (STORED / "v1/link.txt").read_text().strip())
    tab.expect_stored("g7 h9 j8", "e5 g6 f8")


def test_version_2_opens_and_what_cannot_be_read_is_named_and_left_alone(open_tab):
    unreadable = {"nocross:/": "{", "nocross:/ game new": '{"version": 4}'}
    store(open_tab(), json.loads((STORED / "v2/storage.json").read_text()) | unreadable)
    tab = open_tab()
    assert (tab.moves(), tab.texts(".player .name")) == ("a1 c2", ["电脑·大师", "你"])
    assert "无法读取" in tab.notices()
    assert listed(tab, "#games b") == ["电脑·大师 对 你", "徐 对 <b>"]
    assert len(listed(tab, "#games .game:disabled")) == 2
    assert set(unreadable.values()) < set(tab.run("return Object.values(localStorage)"))


def test_version_3_opens_with_its_players_its_forfeit_and_what_was_taken_back(open_tab):
    store(open_tab(), json.loads((STORED / "v3/storage.json").read_text()))
    tab = open_tab()
    assert tab.moves() == "g7 h9 f9"
    tab.press("#redo")
    assert tab.moves() == "g7 h9 f9 f10"
    assert listed(tab, "#old-lines b + small") == ["Unfinished · 14×14 · move 4"]
    assert listed(tab, "#games b") == [
        "Blue against Orange",
        "徐 against <b>",
        "You against Gentle",
    ]
    assert listed(tab)[1] == "徐 wins · by forfeit · 5×5 · move 1"
