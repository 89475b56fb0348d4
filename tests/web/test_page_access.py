"""Every screen, for screen readers, in both languages and themes, and with large text."""

import json
from pathlib import Path

import pytest

from browsers import lacking

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
STORED = Path(__file__).parents[1] / "stored/web"
SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .flatMap(({ id, nodes }) => nodes.map((it) => `${id}: ${it.target} ${it.failureSummary}`))"""
SET = """(preferences) => {
  localStorage["nocross:/ preferences"] = JSON.stringify(preferences);
  dispatchEvent(new Event("storage"));
}"""
# Text that is wider than its button or than a box that clips it, or that leaves the screen.
CUT_OFF = """async () => {
  for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
  const root = document.querySelector("dialog[open]") ?? document.getElementById("app");
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const [range, found] = [document.createRange(), []];
  while (texts.nextNode()) {
    const { data, parentElement: parent } = texts.currentNode;
    if (parent.closest("svg") || !parent.checkVisibility({ opacityProperty: true })) continue;
    range.selectNode(texts.currentNode);
    const text = range.getBoundingClientRect();
    for (let box = parent; box && data.trim(); box = box.parentElement) {
      const { overflowX, overflowY } = getComputedStyle(box);
      const hasEdge = box.matches("button, label, .player, .notice, body");
      if (overflowX === "visible" && !hasEdge) continue;
      const { left, right, bottom } = box.getBoundingClientRect();
      const isBelow = text.bottom > bottom + 3 && (box.matches("button") || overflowY === "hidden");
      if (text.left < left - 1 || text.right > right + 1 || isBelow) found.push(data);
      if (box.matches("dialog")) break;
    }
  }
  return found;
}"""
RECORD = {"rules": {"n": 5}, "path": [[1, 1], [3, 3]], "forfeit": "no move within 5 s"}
RECORD["players"] = ["saved_models/long-run/seed-1/policy.onnx:400", "lookahead:4"]


def screens(visitor):
    """Shows each screen, and yields its name."""
    page = visitor.page

    def press(*selectors):
        for selector in selectors:
            page.dispatch_event(selector, "click")

    def choose(*records):
        content = "\n".join(map(json.dumps, records)).encode()
        file = {"name": "games.jsonl", "mimeType": "text/plain", "buffer": content}
        page.set_input_files("#file", file)

    damaged = {"nocross:/ game 0": '{"played":1798227582256,"path":[[0,0],[1,'}
    games = json.loads((STORED / "v3/storage.json").read_text()) | damaged
    del games["nocross:/ preferences"]
    page.evaluate("(games) => void Object.assign(localStorage, games)", games)
    page.evaluate("Storage.prototype.setItem = () => { throw Error('full') }; null")
    visitor.follow("#moves=g7h9j8&v=1")
    yield "notices"
    press("#game-notice .icon", "#storage-notice .icon", "#hint")
    visitor.expect("#confirm").to_be_enabled()
    yield "playing"
    for name in ("rules", "new", "games", "share", "settings"):
        press(f"#open-{name}")
        page.locator("[open] details").evaluate_all("(all) => all.map((it) => it.open = true)")
        if name == "new":
            page.fill("#rule-alpha", "2")
        yield name
        page.keyboard.press("Escape")
    choose(RECORD, RECORD | {"path": [[1, 1], [1, 1]]})
    visitor.expect("#choose-dialog").to_be_visible()
    yield "choose"
    press("#choices .game >> nth=0", "#game-notice .icon")
    yield "forfeit"
    visitor.follow("#n=5&moves=b2d4d1a1c2&v=1")
    press("#game-notice .icon")
    yield "over"
    press("#review")
    visitor.await_review()
    yield "review"
    press("#open-moves")
    yield "moves"
    page.keyboard.press("Escape")


def test_the_chinese_rules_say_once_that_the_opponent_is_the_computer(visit, site):
    visitor = visit(site)
    visitor.press("#rules-done", "#open-settings", "[value=zh]", "#settings-dialog header button")
    visitor.press("#open-rules")
    visitor.expect("#rules-opponent").to_contain_text("你的对手是电脑\uff1a休闲。")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_axe_finds_nothing_serious_and_no_text_is_cut_off(visit, site, language):
    if not AXE.exists():
        lacking("there is no axe-core: run `npm ci`")
    visitor = visit(site, "#moves=&v=1")
    page = visitor.page
    page.evaluate(AXE.read_text() + "; null")
    devtools = page.context.new_cdp_session(page)
    page.evaluate(SET, {"language": language})
    found = {}
    for screen in screens(visitor):
        for theme in ("dark", "light"):
            page.evaluate(SET, {"language": language, "theme": theme})
            found[screen, theme] = page.evaluate(SERIOUS)
        for width, height, text in ((422, 195, 16), (320, 568, 32), (320, 568, 16)):
            devtools.send("Page.setFontSizes", {"fontSizes": {"standard": text}})
            page.set_viewport_size({"width": width, "height": height})
            found[screen, width, text] = page.evaluate(CUT_OFF)
            if text == 32:
                size = page.evaluate("parseFloat(getComputedStyle(detail).fontSize)")
                assert size >= 26
    assert {where: faults for where, faults in found.items() if faults} == {}
