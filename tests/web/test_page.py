"""The page in headless Chromium, with the real runtime and the shipped model."""

import json
import re
from itertools import islice
from pathlib import Path

import numpy as np
import onnx

from nocross import Game, make_agent
from nocross.agents.policy import evaluate
from nocross.game.records import load_game
from nocross.web.site import DEFAULT_MODEL, build_site, model_files

from support import named, random_positions
from visitor import case

TESTS = Path(__file__).parent.parent
SUB_PATH = "games/nocross/"
RUN_NETWORK = """async (text) => {
  const { Network } = await import("./engine/network.js");
  const { Position } = await import("./game/position.js");
  const { encode } = await import("./encoding/observation.js");
  const network = await Network.load(await (await fetch("model.json")).json());
  const positions = JSON.parse(text).map(({ rules, moves }) => new Position(rules, moves));
  const rows = [];
  while (positions.length > 0) {
    const batch = positions.splice(0, 8);
    for (const [row, { logits, value }] of (await network.run(batch)).entries()) {
      const { masks } = encode("flat/1", [batch[row]]);
      rows.push({ mask: [...masks], logits: [...logits], value });
    }
  }
  return JSON.stringify(rows);
}"""


def without(site, *names):
    return {name: content for name, content in site.items() if name not in names}


def under_sub_path(site):
    return {SUB_PATH + name: content for name, content in site.items()}


def play_to_the_end(visitor, seat, make_move):
    """Play at random against the page, holding it to the Python rules after every move."""
    agent, game = make_agent("random", 0), Game()
    while True:
        visitor.await_turn()
        known, game = game.moves, Game.from_moves(visitor.moves())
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
    assert sum(map(len, site.values())) < 25e6
    visitor = visit(under_sub_path(site), SUB_PATH)
    visitor.press("#rules-done")
    visitor.start("master")
    visitor.await_network()
    game = play_to_the_end(visitor, 0, visitor.tap_and_confirm)
    visitor.expect("#headline").to_have_text(["You win!", "Master wins"][game.winner])
    assert visitor.page.evaluate("document.documentElement.scrollWidth") == 360

    visitor.press("#review", "#previous")
    visitor.expect("#detail").to_have_text(re.compile("can force a win|turning point"))
    visitor.expect("#board .drawn").to_have_count(len(game.moves) - 2)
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


def test_masks_and_logits_agree_with_python_on_500_positions(visit, site):
    games = list(islice((g for g in random_positions(games=40) if not g.is_over), 500))
    page = visit(site | {"index.html": b"<!doctype html>"}).page
    rows = json.loads(page.evaluate(RUN_NETWORK, json.dumps(list(map(case, games)))))
    logits, values = evaluate(make_agent(DEFAULT_MODEL).evaluator, games)
    masks = np.array([row["mask"] for row in rows], bool)
    assert masks.shape == (500, 196)
    assert np.array_equal(masks, [game.legal_mask() for game in games])
    difference = np.abs(np.array([row["logits"] for row in rows]) - logits)[masks].max()
    print(f"largest difference in logits: {difference:.1e}")
    assert difference < 1e-3
    np.testing.assert_allclose([row["value"] for row in rows], values, atol=1e-3)


def test_a_users_flat_model_plays_its_own_board_and_shows_no_estimate(visit, runtime, tmp_path):
    model = onnx.load(TESTS / "stored/v1/flat.onnx")
    del model.metadata_props[:]  # so that its values are not known to be results
    onnx.save(model, tmp_path / "own.onnx")
    rules = make_agent(tmp_path / "own.onnx").evaluator.rules
    visitor = visit(build_site(model_files(str(tmp_path / "own.onnx")), runtime))
    visitor.press("#rules-done")
    visitor.start("master", seat=1)
    visitor.expect("#moves li").to_have_count(2)
    assert Game.from_moves(visitor.moves(rules.n), rules).to_move == 1
    visitor.expect("#board .dot").to_have_count(rules.points)
    visitor.expect(".player-0 .name").to_have_text("Master")
    visitor.expect("#estimate").to_be_hidden()
    assert visitor.console_errors == []


def test_it_works_offline_and_follows_a_changed_site(visit, site):
    site = under_sub_path(site)
    visitor = visit(site, f"{SUB_PATH}#moves=g7h9j8&v=1", service_workers="allow")
    page = visitor.page
    page.evaluate("navigator.serviceWorker.ready.then(() => null)")
    (first_cache,) = page.evaluate("caches.keys()")
    site.clear()  # so that nothing can come from the server, by whatever route
    visitor.context.set_offline(True)
    page.reload()
    visitor.await_network()
    assert visitor.moves() == named("g7 h9 j8")

    site |= under_sub_path(build_site(model_files(), runtime={}))
    visitor.context.set_offline(False)
    with page.expect_event("load"):  # the page reloads itself
        page.evaluate("navigator.serviceWorker.ready.then((found) => void found.update())")
    visitor.expect("#moves span").to_have_text(["g7", "h9", "j8"])
    visitor.expect("#engine-notice").to_be_visible()  # so the old runtime is gone
    page.evaluate("navigator.serviceWorker.ready.then(() => null)")
    (cache,) = page.evaluate("caches.keys()")
    assert cache != first_cache


def test_without_the_runtime_it_says_so_and_plays_on_by_keyboard(visit, site):
    visitor = visit(without(site, "runtime/onnxruntime.wasm"), on_desktop=True)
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
    visitor = visit(without(site, "model.json"), "#moves=g7h9j8&v=1")
    page, markup = visitor.page, "<img src=x>"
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


def test_a_version_1_visit_is_restored_and_the_rules_fit_in_both_languages(visit, site):
    visitor = visit(without(site, "model.json"))
    page = visitor.page
    fits = "(dialog) => dialog.open && dialog.scrollHeight <= dialog.clientHeight"
    background = "getComputedStyle(document.body).backgroundColor"
    visitor.expect("#rule-list").to_contain_text("keep 80% of yours and gain 3")
    assert page.locator("#rules-dialog").evaluate(fits)
    light = page.evaluate(background)

    saved = (TESTS / "web/stored/v1/saved.json").read_text()
    page.evaluate("(text) => localStorage.setItem('nocross:/', text)", saved)
    page.reload()
    visitor.expect(".player .name").to_have_text(["你", "进阶"])
    assert visitor.moves() == named("g7 h9 j8")
    assert page.evaluate(background) != light
    visitor.press("#engine-notice .icon", "#open-rules")
    assert page.locator("#rules-dialog").evaluate(fits)

    visitor.press("#rules-done", "#open-settings", "[value=en]", "[value=light]")
    page.reload()
    visitor.expect("#headline").to_have_text("Your move")
    assert page.evaluate(background) == light
