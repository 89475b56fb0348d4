"""What the page shows of a review. Whether the review is right is tested apart from the page."""

import re

THROWN = "#n=5&moves=b2d4d1a1c2&v=1"
SEESAW = "#n=5&moves=a1a3b1c2c1e2d2c3b2d5d3e3e5&v=1"
# Stands in for the analysis: it reports nothing until told to, and then a guess of each kind.
STAGED_REVIEW = """async () => {
  const { Engine } = await import("./engine/client.js");
  const finding = { chance: 0.3, winner: null, candidates: [{ move: 0, chance: 0.999 }] };
  const mistakes = [{}, { before: 1 }, { after: 0 }].map((known, index) => (
    { number: index + 1, player: index % 2, better: 0, proven: false,
      before: 0.7, after: 0.3, ...known }));
  const report = { findings: Array(6).fill(finding), mistakes, progress: 0.4 };
  const reports = [new Promise((resolve) => { window.fillIn = () => resolve(report); })];
  Engine.prototype.review = () => reports.pop() ?? new Promise(() => {});
}"""
MARKED_POINTS = """(marks) => {
  const place = (circle) => `${circle.getAttribute("cx")} ${circle.getAttribute("cy")}`;
  const dots = [...document.querySelectorAll("#board .dot")].map(place);
  return marks.map((mark) => dots.indexOf(place(mark)));
}"""


def test_a_proven_mistake_shows_the_winning_moves_and_can_be_played_again(visit, site):
    visitor = visit(site, THROWN, on_desktop=True)
    visitor.press("#review")
    visitor.await_review()
    visitor.press("#moves li >> nth=3")
    visitor.expect("#detail").to_have_text(re.compile("Proven mistake: Blue .* c[12] wins"))
    visitor.expect("#moves .proven[class~=mistake]").to_contain_text(["a1"])
    visitor.expect("#board .candidate").to_have_text(["win", "win"])
    marked = visitor.page.locator("#board .candidate circle").evaluate_all(MARKED_POINTS)
    assert sorted(marked) == [2, 7]  # c1 and c2

    visitor.page.keyboard.press("ArrowRight")
    visitor.page.keyboard.press("m")
    visitor.expect("#detail").to_contain_text("Proven mistake")
    visitor.press("#moves li >> nth=3", "#play-from-here")
    visitor.play("c1", 5)
    visitor.expect_moves("b2 d4 d1 c1")
    assert visitor.listed_games() == ["Unfinished · 5×5 · move 3", "Orange wins · 5×5 · move 4"]
    visitor.page.go_back()
    visitor.expect_moves("b2 d4 d1 a1 c2")


def test_a_review_fills_in_as_it_goes_and_calls_estimates_estimates(visit, site):
    visitor = visit(site, THROWN, on_desktop=True)
    visitor.page.evaluate(STAGED_REVIEW)
    visitor.press("#review")
    visitor.expect("#detail").to_contain_text("has not reached this move")
    visitor.expect("#summary").to_have_text("Looking for the deciding mistake…")
    visitor.page.evaluate("fillIn()")
    visitor.expect("#chart").to_have_text("Analysing… 40%")
    visitor.expect(":is(#chart, #moves) .mistake.estimated").to_have_count(6)
    visitor.expect("#board .candidate").to_have_text("99%")
    for detail in (
        "Blue chose a proven loss, and a1 gave about 70%",
        "Orange kept about 30%, and a1 is proven to win",
        "Blue kept about 30%, and a1 gave about 70%",
    ):
        visitor.expect("#detail").to_have_text(f"Estimated mistake: {detail}.")
        visitor.press("#previous")


def test_it_opens_on_the_deciding_mistake_and_keeps_its_place(visit, site):
    visitor = visit(site, SEESAW)
    visitor.press("#review")
    summary = "Move 9, d5, decided it. Mistakes: Blue 3, Orange 2."
    visitor.expect("#summary").to_have_text(summary)
    visitor.expect("#headline").to_have_text("9. Blue played d5")
    visitor.page.reload()
    visitor.expect("#headline").to_have_text("9. Blue played d5")
    visitor.await_review()
    for shown in ("3. Blue played c2", "4. Orange played c1"):
        visitor.press("#next-mistake")
        visitor.expect("#headline").to_have_text(shown)
    visitor.page.reload()
    visitor.expect("#headline").to_have_text(shown)
    for _ in range(2):
        visitor.press("#play-from-here")
        visitor.expect_moves("a1 a3 b1 c2")
        visitor.page.go_back()
        visitor.expect("#headline").to_have_text(shown)
    assert len(visitor.listed_games()) == 2
    visitor.press("#done")
    visitor.page.reload()
    visitor.expect("#headline").to_have_text("Orange wins")


def test_play_from_here_never_lets_the_computer_repeat_its_win(visit, site):
    visitor = visit(site, "#n=5&moves=b2d4d1a1&v=1")
    visitor.press("#open-new", "[value=casual]", "#keep-position")
    visitor.expect("#headline").to_have_text("Casual wins")
    visitor.press("#review")
    visitor.expect("#headline").to_have_text("3. You played a1")
    visitor.press("#next", "#play-from-here")
    visitor.expect_moves("b2 d4 d1")
    visitor.expect("#headline").to_have_text("Your move")


def test_an_early_blunder_on_an_open_board_is_found_and_the_better_move_leads(visit, site):
    visitor = visit(site, "#moves=a12c14a13a14b14&v=1", on_desktop=True)
    visitor.press("#review")
    visitor.await_review()
    visitor.expect("#summary").to_contain_text("Move 1, c14, decided it.")
    (better,) = re.findall(r"gave about (\d+%)", visitor.page.text_content("#detail"))
    visitor.expect("#board .candidate.best").to_have_text(better)
    assert max(visitor.page.locator("#board .candidate").all_text_contents()) == better
