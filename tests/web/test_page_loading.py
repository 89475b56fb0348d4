"""A site that arrives slowly or in part says why, and offers to try again."""

import pytest

from visitor import without, without_models

GAME = "#moves=g7h9j8&v=1"
BACKGROUND = "getComputedStyle(document.body).backgroundColor"
# Time-outs of ten seconds pass at once.
IMPATIENCE = """const later = setTimeout;
window.setTimeout = (run, delay) => later(run, delay === 1e4 && !window.isPatient ? 0 : delay);"""


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (None, ["scripts did not load", "ui/status.js: HTTP 404"]),
        (b"export function stat", ["A script is damaged", "SyntaxError"]),
    ],
)
def test_a_missing_or_damaged_script_is_named_and_retry_keeps_the_link(visit, site, script, said):
    served = without(site, "ui/status.js") | ({"ui/status.js": script} if script else {})
    visitor = visit(served, GAME)
    for words in said:
        visitor.expect("#not-started p:visible").to_contain_text(words)
    assert len(visitor.crashes) == bool(script)
    visitor.crashes.clear()
    served |= site
    visitor.press("#reload")
    visitor.expect_moves("g7 h9 j8")


def test_a_stalled_model_leaves_the_game_playable_and_is_tried_again(visit, site):
    visitor = visit(site, GAME)
    page = visitor.page
    stalled = []
    page.add_init_script(IMPATIENCE)
    page.route("**/models/*", lambda route: stalled.append(route))
    page.reload()
    visitor.expect("#engine-notice").to_contain_text(".bin stopped arriving")
    visitor.play("k8")
    visitor.expect_moves("g7 h9 j8 k8")
    page.evaluate("window.isPatient = true")
    page.unroute("**/models/*")
    visitor.press("#engine-notice .action")
    visitor.await_network()
    visitor.expect("#engine-notice").to_have_count(0)


def test_notices_follow_the_language_and_name_a_missing_style_sheet(visit, site):
    visitor = visit(without(without_models(site), "style/short.css"), "#moves=g7g7&v=1")
    visitor.expect("#engine-notice").to_contain_text("the server answered 404 for models/")
    visitor.press("#open-settings", "[value=zh]")
    visitor.expect("#engine-notice").to_contain_text(".bin 返回了 404")
    visitor.expect("#game-notice").to_contain_text("笔已经在这里")
    visitor.expect("#site-notice").to_contain_text("style/short.css 没有加载成功")


def test_the_theme_is_right_before_any_module_has_run(visit, site):
    served = dict(site)
    visitor = visit(served, GAME)
    page = visitor.page
    light = page.evaluate(BACKGROUND)
    visitor.press("#open-settings", "[value=dark]")
    dark = page.evaluate(BACKGROUND)
    assert dark != light
    served["ui/main.js"] = b""
    page.reload()
    assert page.evaluate(BACKGROUND) == dark
    visitor.expect("#not-started p:visible").to_contain_text("have not all arrived yet")
    page.evaluate("localStorage.clear()")
    page.emulate_media(color_scheme="dark")
    page.reload()
    assert page.evaluate(BACKGROUND) == dark
