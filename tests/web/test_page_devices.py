"""Short screens, older browsers, the mouse and the keys."""

import io
import math

import pytest
from PIL import Image

from nocross import Game

from common import named
from visitor import TRAPPED, case

GAME = "#moves=g7h9j8&v=1"
SHORT_SCREENS = [(320, 460), (480, 320), (568, 320)]
OUT_OF_REACH = """(elements) => elements.filter((element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const onTop = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
  const isInView = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  return !isInView || !element.contains(onTop);
}).map((element) => element.id)"""
LABEL_PIXELS = """(board) => {
  const label = board.querySelector(".axis");
  return parseFloat(getComputedStyle(label).fontSize) * label.getScreenCTM().a;
}"""

LABELS_IN_VIEW = """(board) => {
  const frame = board.getBoundingClientRect();
  return [...board.querySelectorAll(".axis")].filter((label) => {
    const { left, right, top, bottom } = label.getBoundingClientRect();
    return left > frame.left && right < frame.right && top > frame.top && bottom < frame.bottom;
  }).map((label) => label.textContent);
}"""
TAG_BOX = "document.querySelector('.tag').getBoundingClientRect().toJSON()"


def assert_all_in_reach(visitor):
    parts = visitor.page.locator(":is(#app > header button, #board, #detail, nav button):visible")
    for width, height in SHORT_SCREENS:
        visitor.page.set_viewport_size({"width": width, "height": height})
        assert parts.evaluate_all(OUT_OF_REACH) == [], (width, height)


def test_short_screens_keep_everything_in_reach_even_under_a_notice(visit, site):
    visitor = visit(site, GAME)
    visitor.await_network()
    visitor.follow("#moves=g7g7&v=1")
    assert_all_in_reach(visitor)
    visitor.play("k8")
    assert_all_in_reach(visitor)
    visitor.follow(TRAPPED)
    assert_all_in_reach(visitor)
    visitor.press("#open-moves", "#moves-dialog li >> nth=2")
    visitor.expect("#headline").to_have_text("2. Orange played e1")
    visitor.expect("#moves-dialog").to_be_hidden()
    assert_all_in_reach(visitor)
    visitor.press("#open-new", "summary")
    assert visitor.page.locator("#start").evaluate_all(OUT_OF_REACH) == []


def test_more_rules_opens_clear_of_the_start_button(visit, site):
    visitor = visit(site, GAME)
    visitor.page.set_viewport_size({"width": 320, "height": 568})
    visitor.press("#open-new", "summary")
    visitor.expect("#usual-rules").to_be_in_viewport(ratio=1)
    assert visitor.page.locator(".fields input, #usual-rules").evaluate_all(OUT_OF_REACH) == []


def test_a_sideways_phone_at_twice_the_size_can_be_played_by_finger(visit, site):
    visitor = visit(site, GAME)
    visitor.page.set_viewport_size({"width": 422, "height": 195})
    visitor.press("#game-notice .icon")
    parts = visitor.page.locator(":is(#board, #detail, nav button):visible")
    assert parts.evaluate_all(OUT_OF_REACH) == []
    visitor.play("k8")
    visitor.expect_moves("g7 h9 j8 k8")


def test_a_sideways_phone_at_twice_the_size_shows_why_a_rule_is_refused(visit, site):
    visitor = visit(site, GAME)
    visitor.page.set_viewport_size({"width": 422, "height": 195})
    visitor.press("#open-new", "summary")
    for field in ("#rule-n", "#rule-Emax"):
        visitor.page.fill(field, "0")
        visitor.page.keyboard.press("Enter")
        assert visitor.page.locator(f"#rule-refusal, {field}").evaluate_all(OUT_OF_REACH) == []
        visitor.page.fill(field, "9")


def spacing(visitor):
    return visitor.place(1)[0] - visitor.place(0)[0]


def pinch_to_thrice_the_size(page, x, y):
    touch = page.context.new_cdp_session(page)
    for kind, offsets in (
        ("Start", [-20]),
        ("Start", [-20, 20]),
        ("Move", [-60, 60]),
        ("End", [60]),
        ("Move", [-90]),
        ("End", []),
    ):
        points = [{"x": x + dx, "y": y, "id": int(dx > 0)} for dx in offsets]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


def test_a_pinch_outlasts_moves_and_the_zoomed_board_has_labels(visit, site):
    visitor = visit(site, "#moves=g7h7&v=1")
    visitor.press("#game-notice .icon")
    whole = spacing(visitor)
    label_pixels = visitor.page.locator("#board").evaluate(LABEL_PIXELS)
    pinch_to_thrice_the_size(visitor.page, *visitor.place(*named("h7")))
    for move in ("i7", "j8", "k9", "l9"):  # which leads out of the first view
        visitor.play(move)
        assert spacing(visitor) == pytest.approx(3 * whole, rel=0.02)
        assert set(move) <= set(visitor.page.locator("#board").evaluate(LABELS_IN_VIEW))
    visitor.expect_moves("g7 h7 i7 j8 k9 l9")
    assert visitor.page.locator("#board").evaluate(LABEL_PIXELS) == pytest.approx(
        label_pixels, 0.01
    )
    visitor.follow(TRAPPED)
    visitor.expect("#board > svg").to_have_attribute("viewBox", "0 0 600 600")


def test_the_largest_board_closes_in_on_the_pen_and_a_pinch_leaves_the_aim(visit, site):
    visitor = visit(site, "#n=26&moves=m13n15&v=1")
    page = visitor.page
    page.set_viewport_size({"width": 320, "height": 568})
    visitor.press("#game-notice .icon")
    visitor.play("p15", 26)
    visitor.expect_moves("m13 n15 p15")
    assert spacing(visitor) > 24
    visitor.press("#zoom")
    assert spacing(visitor) < 11

    page.touchscreen.tap(*visitor.place(*named("p16", 26)))
    visitor.expect("#headline").to_contain_text("p16 costs")
    x, y = visitor.place(*named("p13", 26))
    pinch_to_thrice_the_size(page, x, y)
    assert 28 < spacing(visitor) < 33
    assert visitor.place(*named("p13", 26)) == pytest.approx([x, y], abs=2)
    visitor.expect("#headline").to_contain_text("p16 costs")


def distance(box, x, y):
    across = max(box["left"] - x, x - box["right"], 0)
    along = max(box["top"] - y, y - box["bottom"], 0)
    return math.hypot(across, along)


def test_the_label_is_never_under_the_finger_or_the_hand(visit, site):
    visitor = visit(site, "#moves=g13h13&v=1")
    for point in named("h11 h14 f12 h7 a14"):
        x, y = visitor.place(point)
        visitor.page.touchscreen.tap(x, y)
        box = visitor.page.evaluate(TAG_BOX)
        assert distance(box, x, y) > 30, point
        assert box["top"] < y, point
        assert box["top"] > visitor.page.locator("#board").bounding_box()["y"]


def test_after_a_touch_on_an_illegal_point_the_label_stands_by_the_move_that_it_names(visit, site):
    visitor = visit(site, "#moves=g7h7&v=1")
    for touched, snapped in (("h1", "h4"), ("h12", "h10"), ("n7", "k7"), ("h11", "h10")):
        visitor.page.touchscreen.tap(*visitor.place(*named(touched)))
        visitor.expect("#board .tag").to_contain_text(snapped)
        box = visitor.page.evaluate(TAG_BOX)
        from_touched = distance(box, *visitor.place(*named(touched)))
        from_snapped = distance(box, *visitor.place(*named(snapped)))
        assert from_snapped < min(from_touched, 40), touched


def test_the_page_can_be_installed(visit, site):
    visitor = visit({f"games/{name}": content for name, content in site.items()}, "games/")
    devtools = visitor.page.context.new_cdp_session(visitor.page)
    found = devtools.send("Page.getAppManifest")
    assert found["errors"] == []
    manifest = found["manifest"]
    assert (manifest["startUrl"], manifest["display"]) == (f"{visitor.root}games/", "kStandalone")
    for icon, side in zip(manifest["icons"], (192, 512), strict=True):
        content = visitor.page.request.get(icon["url"]).body()
        assert Image.open(io.BytesIO(content)).size == (side, side)


def test_the_largest_boards_labels_can_be_read_on_the_smallest_screen(visit, site):
    visitor = visit(site, "#n=26&moves=&v=1")
    board = visitor.page.locator("#board")
    visitor.press("#game-notice .icon")
    visitor.expect("#board .axis").to_have_count(52)
    assert board.evaluate(LABEL_PIXELS) > 9.9
    visitor.page.set_viewport_size({"width": 480, "height": 320})
    visitor.expect("#board .axis").to_have_count(26)
    assert board.evaluate(LABEL_PIXELS) > 9.9


def test_the_line_shows_in_a_browser_without_light_dark(visit, site):
    older = {name: text.replace(b"light-dark(", b"unknown(") for name, text in site.items()}
    visitor = visit(older, GAME)
    visitor.expect("#board .drawn.player-0").to_have_css("stroke", "rgb(22, 104, 201)")
    visitor.page.emulate_media(color_scheme="dark")
    visitor.expect("#board .drawn.player-0").to_have_css("stroke", "rgb(95, 178, 255)")


def test_only_a_finger_snaps_to_a_legal_point(js):
    game = Game.from_moves(named("c3 e3"))
    far = {"x": 30, "y": 2.1}
    behind = {"x": 3, "y": 2.4}
    aims = [case(game, means=means, **at) for at in (far, behind) for means in ("touch", "mouse")]
    found = [(aim["target"], aim["obstacle"]["key"]) for aim in js("aim", aims)]
    h3, d4 = named("h3 d4")
    assert found == [(h3, "tooFar"), (None, "tooFar"), (d4, "doublesBack"), (None, "doublesBack")]


def test_a_click_plays_only_the_point_that_it_is_on(visit, site):
    visitor = visit(site, "#moves=c3e3&v=1", on_desktop=True)
    mouse = visitor.page.mouse
    (x, illegal), (_, legal) = map(visitor.place, named("d3 d4"))
    mouse.click(x, illegal + 0.4 * (legal - illegal))
    visitor.expect("#detail").to_contain_text("d3 is illegal")
    visitor.expect_moves("c3 e3")
    mouse.click(x, illegal + 0.6 * (legal - illegal))
    visitor.expect_moves("c3 e3 d4")

    visitor.press("#open-new")
    visitor.page.dblclick("#start", position={"x": 20, "y": 20})  # over the board
    visitor.expect("#new-dialog").to_be_hidden()
    visitor.expect_moves("")


def test_keys_do_what_they_seem_to_and_keep_the_focus(visit, site):
    visitor = visit(site, TRAPPED, on_desktop=True)
    keys = visitor.page.keyboard
    keys.press("ArrowLeft")
    visitor.expect("#headline").to_have_text("Orange wins")

    visitor.press("#undo")
    keys.press("Enter")
    visitor.expect_moves("f3 h1 e1 e4")

    visitor.page.press("#hint", "Enter")
    visitor.expect("#board").to_be_focused()
    visitor.expect("#confirm").to_be_enabled()
    keys.press("Enter")
    visitor.expect("#moves li").to_have_count(5)

    for key in ("n", "Enter"):
        keys.press(key)
    visitor.expect_moves("")
    for key in ("g", "Tab", "Tab", "Enter"):
        keys.press(key)
    visitor.expect("#moves li").to_have_count(5)
