"""Whole games, links and files, in headless Chromium with the shipped model."""

import json
import re

import numpy as np

from nocross import Game, make_agent
from nocross.game.records import load_game

from common import named
from visitor import without, without_models

SUB_PATH = "games/nocross/"


def under_sub_path(site):
    return {SUB_PATH + name: content for name, content in site.items()}


def play_to_the_end(visitor, seat, make_move):
    """Play at random against the page, holding it to the Python rules after every move."""
    agent = make_agent("random", 0)
    game = Game()
    while True:
        visitor.await_turn()
        known = game.moves
        game = Game.from_moves(visitor.moves())
        assert game.moves[: len(known)] == known
        if game.is_over:
            return game
        assert game.to_move == seat
        if game.phase:
            assert visitor.page.locator("#board .legal").count() == len(game.legal_moves())
            energies = visitor.page.locator(".player b").all_text_contents()
            np.testing.assert_allclose(list(map(float, energies)), game.energies, atol=0.0501)
        game.push(agent.select_move(game))
        make_move(game.moves[-1])
        visitor.page.locator("#moves li").nth(len(game.moves) - 1).wait_for(state="attached")


def test_a_whole_game_by_touch_on_a_phone_under_a_sub_path(visit, site, tmp_path):
    visitor = visit(under_sub_path(site), SUB_PATH)
    visitor.press("#rules-done")
    visitor.start("master")
    visitor.await_network()
    game = play_to_the_end(visitor, 0, visitor.tap_and_confirm)
    visitor.expect("#headline").to_have_text(["You win!", "Master wins"][game.winner])
    assert visitor.page.evaluate("document.documentElement.scrollWidth") == 360

    visitor.press("#review")
    visitor.expect("#summary").to_be_visible()
    chart = visitor.page.locator("#chart")
    chart.tap(position={"x": chart.bounding_box()["width"] - 5, "y": 20})
    visitor.expect("#board .candidate.best").not_to_have_count(0)
    visitor.press("#previous")
    visitor.expect("#board .drawn").to_have_count(len(game.moves) - 3)
    visitor.press("#done", "#open-share")
    with visitor.page.expect_download() as download:
        visitor.press("#download")
    download.value.save_as(tmp_path / "game.json")
    assert load_game(tmp_path / "game.json").moves == game.moves
    assert visitor.console_errors == []


def test_a_whole_game_by_mouse_on_a_desktop_and_no_stale_answers(visit, site):
    visitor = visit(site, on_desktop=True)
    visitor.press("#rules-done")
    visitor.start("instinct", seat=1)
    visitor.await_network()
    game = play_to_the_end(visitor, 1, visitor.click_point)
    visitor.expect("#headline").to_have_text(["Instinct wins", "You win!"][game.winner])

    visitor.press("#undo")
    kept = visitor.moves()
    assert kept == game.moves[: -2 if game.winner == 0 else -1]
    # Each interruption comes a task after the move, when the worker has the question.
    interrupt = """async (buttons) => {
      document.getElementById("confirm").click();
      await new Promise((resolve) => setTimeout(resolve, 30));
      for (const button of buttons) document.getElementById(button).click();
    }"""
    for buttons, expected in ((["undo"], [90]), (["open-new", "start"], [])):
        visitor.press("#open-new", "[value=master]", "[name=seat][value='0']", "#start")
        visitor.click_point(90)
        visitor.page.keyboard.press("ArrowUp")
        visitor.page.evaluate(interrupt, buttons)
        visitor.press("#hint")  # which the worker answers after the withdrawn question
        visitor.expect("#detail").to_have_text(re.compile("The hint is"))
        assert visitor.moves() == expected
    visitor.press("#confirm")
    assert len(visitor.moves()) == 1
    assert visitor.console_errors == []


def test_without_the_network_it_says_so_and_plays_on_by_keyboard(visit, site):
    visitor = visit(without_models(site), on_desktop=True)
    keys = visitor.page.keyboard
    visitor.expect("#engine-notice").to_contain_text("could not be loaded")
    for key in ("Escape", "n"):
        keys.press(key)
    visitor.expect("[value=master]").to_be_disabled()
    visitor.press("[value=keen]")
    for key in ("Enter", "ArrowRight", "Enter", *["ArrowUp"] * 4, "Enter"):
        keys.press(key)
    visitor.expect("#detail").to_have_text("h11 is illegal: too far: needs 4.0, has 3.0")
    keys.press("ArrowDown")
    visitor.expect("#headline").to_have_text("h10 costs 3.0 of 3.0")
    keys.press("Enter")
    visitor.expect("#moves li").to_have_count(3)
    assert visitor.moves()[:2] == named("h7 h10")
    visitor.expect("#estimate").to_be_hidden()
    keys.press("u")
    assert visitor.moves() == named("h7")


def test_without_the_worker_two_people_can_play(visit, site):
    visitor = visit(without(site, "engine/worker.js"))
    visitor.expect("#engine-notice").to_contain_text("Two people can still play")
    visitor.press("#rules-done")
    for action in named("g7 h9 j8"):
        visitor.tap_and_confirm(action)
    assert visitor.moves() == named("g7 h9 j8")


def test_links_and_files_open_and_their_text_stays_text(visit, site):
    visitor = visit(without_models(site), "#moves=g7h9j8&v=1")
    page = visitor.page
    markup = "<img src=x>"
    visitor.press("#engine-notice .icon", "#game-notice .icon")
    visitor.tap_and_confirm(*named("k8"))
    visitor.press("#open-share")
    assert page.input_value("#link") == f"{visitor.root}#moves=g7h9j8k8&v=1"
    page.keyboard.press("Escape")

    page.goto(f"{visitor.root}#moves=g7{markup}&v=1")
    visitor.expect("#game-notice").to_contain_text(f"“{markup}” is not a move")
    visitor.press("#game-notice .icon")
    visitor.upload(f"{markup}.txt", b"g7 h9 g7")
    visitor.expect("#game-notice").to_contain_text(f"{markup}.txt could not be opened. Move 2")
    visitor.press("#game-notice .icon")
    assert visitor.moves() == named("g7 h9 j8 k8")

    record = {"rules": {"n": 3}, "path": [[0, 0], [2, 1]], "players": [markup, "{name}"]}
    visitor.upload("game.json", json.dumps(record).encode("utf-16"))
    visitor.expect(".player .name").to_have_text([markup, "{name}"])
    visitor.expect("#board .dot").to_have_count(9)
    visitor.expect("img").to_have_count(1)  # the logo
    page.get_by_text("Back to my game").tap()
    assert visitor.moves() == named("g7 h9 j8 k8")
