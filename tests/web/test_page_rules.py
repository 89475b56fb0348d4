"""Choosing the rules, and what the page says about them."""

from visitor import TRAPPED


def shared_link(visitor):
    visitor.press("#open-share")
    link = visitor.page.input_value("#link")
    visitor.page.keyboard.press("Escape")
    return link.removeprefix(visitor.root)


def test_a_rematch_keeps_the_rules_and_each_of_them_can_be_set(visit, site):
    link = "#n=6&m=2&alpha=1&Emax=4&moves=&v=1"
    visitor = visit(site, link)
    page = visitor.page
    visitor.press("#open-new")
    visitor.expect("#rule-m").to_be_hidden()
    visitor.expect("#unusual-rules").to_have_text("m = 2, alpha = 1, Emax = 4")
    visitor.press("#start")
    assert shared_link(visitor) == link

    visitor.play("a1", 6)
    visitor.press("#open-new", "summary")
    visitor.expect("#keep-position").to_be_visible()
    for name, value, refusal in (("alpha", "80", "(0–1), not 80"), ("n", "", "n must be")):
        page.fill(f"#rule-{name}", value)
        visitor.press("#start")
        visitor.expect("#rule-refusal").to_contain_text(refusal)
        visitor.expect(f"#rule-{name}").to_be_focused()
    visitor.press("#usual-rules", "[name=size][value='9']")
    page.fill("#rule-m", "1.5")
    visitor.expect("#keep-position").to_be_hidden()
    visitor.press("#start")
    assert shared_link(visitor) == "#n=9&m=1.5&moves=&v=1"


def test_a_rule_may_have_a_decimal_comma_and_selecting_it_keeps_the_dialog(visit, site):
    visitor = visit(site, "#moves=&v=1", on_desktop=True)
    page = visitor.page
    visitor.press("#open-new", "summary")
    page.locator("#rule-m").clear()
    page.locator("#rule-m").press_sequentially("2,5")
    page.hover("#rule-m")
    page.mouse.down()
    page.mouse.move(5, 5)
    page.mouse.up()
    page.fill("#rule-Emax", "1,000")
    visitor.expect("#rule-refusal").to_contain_text('not "1,000"')
    page.fill("#rule-Emax", "\uff19")
    visitor.press("#start")
    assert shared_link(visitor) == "#m=2.5&Emax=9&moves=&v=1"
    visitor.press("#open-new")
    page.mouse.click(5, 5)
    visitor.expect("#new-dialog").to_be_hidden()


def test_the_end_says_who_cannot_move_and_why(visit, site):
    visitor = visit(site, TRAPPED)
    visitor.expect("#detail").to_have_text(
        "Blue cannot move: the line blocks every free point in reach. "
        "e5 is open, but costs 3.2, and Blue has 3.1."
    )
    visitor.expect("#board :is(.reach, .out-of-reach)").to_have_count(2)
    visitor.follow("#moves=b2d4b6b3c4&v=1")
    visitor.expect("#detail").to_contain_text("the line blocks every free point in reach. a1 is")
    visitor.follow("#n=2&moves=a1b1b2a2&v=1")
    visitor.expect("#detail").to_contain_text("Orange cannot move: the line shuts the pen off")


def test_the_first_screen_names_the_computer_and_the_pen_in_both_languages(visit, site):
    visitor = visit(site)
    fits = "(dialog) => dialog.open && dialog.scrollHeight <= dialog.clientHeight"
    for words in (
        ["share one pen", "keep 80%", "then press Confirm", "playing the computer"],
        ["一支笔", "再点“确认”", "对手是电脑"],
    ):
        for word in words:
            visitor.expect("#rules-dialog").to_contain_text(word)
        assert visitor.page.locator("#rules-dialog").evaluate(fits)
        visitor.press("#rules-done")
        visitor.expect("#detail").to_contain_text(words[-1])
        visitor.press("#open-settings", "[value=zh]", "#settings-dialog .icon", "#open-rules")


def test_a_hint_in_a_lost_position_says_in_chinese_who_loses(visit, site):
    visitor = visit(site, "#n=2&moves=a1b1&v=1")
    visitor.press("#open-settings", "[value=zh]", "#settings-dialog .icon", "#hint")
    visitor.expect("#detail").to_contain_text("你怎么走都会输")
