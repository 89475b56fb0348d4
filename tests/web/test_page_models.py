"""Playing a site's own models: on its page, after it is republished, and from outside."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from nocross import Game, make_agent
from nocross.agents.policy import evaluate
from nocross.agents.shipped import shipped_model
from nocross.game.records import parse_moves
from nocross.web.folder import write_site
from nocross.web.site import DEFAULT_MODEL, make_site

from browsers import lacking
from common import named

SMALL_MODEL = Path(__file__).parents[1] / "stored/v1/flat.onnx"  # for 4×4 only
NO_MOVES = """async () => {
  const { Engine } = await import("./engine/client.js");
  Engine.prototype.move = () => new Promise(() => {});
}"""
OWN_PROGRAM = """
import { loadPlayer, modelNames } from "./site/engine/player.js";

const player = await loadPlayer();
const refusal = (...args) => player.move(...args).then(String, ({ message }) => message);
const answers = {
  modelNames,
  bare: await player.move("g7 h9 j8"),
  byActions: await player.move([90, 119, 107]),
  searched: await player.move("b2 d4 d1", { rules: { n: 5 }, simulations: 2000 }),
  illegal: await refusal("g7 h9 g7"),
  misspelt: await refusal("g7", { simulation: 1 }),
  wrong: [
    await refusal(null),
    await refusal(90),
    await refusal([[6, 6]]),
    await refusal("g7", 200),
    await refusal("g7", null),
    await refusal("g7", { rules: 9 }),
    await refusal("g7", { rules: { n: 9n } }),
    await refusal("g7", { simulations: "200" }),
  ],
};
"""

SEARCHES_AT_ONCE = """async () => {
  const { loadPlayer } = await import("./engine/player.js");
  const players = [await loadPlayer(), await loadPlayer()];
  const asks = ["a1 b1", "b2 c3", "a1 b3"].flatMap((moves) => [
    () => players[0].move(moves, { simulations: 50 }),
    () => players[1].move(moves, { simulations: 50 }),
    () => players[1].move(moves),
  ]);
  const atOnce = await Promise.all(asks.map((ask) => ask()));
  const inTurn = [];
  for (const ask of asks) inTurn.push(await ask());
  return [atOnce, inTurn];
}"""


def first_choice(game, model=DEFAULT_MODEL):
    return int(evaluate(make_agent(model).evaluator, [game])[0][0].argmax())


def check(answers):
    move = first_choice(parse_moves("g7 h9 j8"))
    assert answers["modelNames"] == ["my-run", DEFAULT_MODEL]
    assert answers["bare"] == answers["byActions"]
    assert [answers["bare"]["action"]] == named(answers["bare"]["point"]) == [move]
    assert answers["searched"]["point"] in ("c1", "c2")
    assert "g7 is illegal" in answers["illegal"]
    assert "simulation is not an option" in answers["misspelt"]
    causes = ["moves must", "moves must", "[6,6] is neither", "options must", "options must"]
    causes += ["rules must", "n must", 'not "200"']
    for cause, message in zip(causes, answers["wrong"], strict=True):
        assert cause in message


@pytest.fixture(scope="module")
def own_site(tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "my-run"
    run.mkdir()
    shutil.copy(shipped_model(DEFAULT_MODEL), run / "policy.onnx")
    return make_site([run, DEFAULT_MODEL])


def test_it_opens_against_a_runs_bare_policy_with_search_as_a_choice(visit, own_site):
    visitor = visit(own_site, on_desktop=True)
    visitor.expect("#rules-dialog").to_contain_text("playing the computer: my-run")
    visitor.press("#rules-done")
    visitor.expect(".player .name").to_have_text(["You", "my-run"])
    visitor.play("g7")
    game = parse_moves("g7")
    for _ in range(4):
        game.push(first_choice(game))
        visitor.click_point(game.moves[-1])
        game.push(first_choice(game))
        visitor.expect("#moves li").to_have_count(len(game.moves))
        assert visitor.moves() == game.moves
    visitor.press("#open-new", "[name=search][value=master]", "#keep-position")
    visitor.expect(".player-1 .name").to_have_text("my-run + search")


def test_two_models_can_be_watched(visit, own_site):
    visitor = visit(own_site, on_desktop=True)
    visitor.press("#rules-done", "#open-new", "[value=watch]", "#start")
    visitor.expect(".player .name").to_have_text(["my-run", DEFAULT_MODEL])
    visitor.page.locator("#moves li").nth(3).wait_for()
    moves = visitor.moves()
    assert moves[1:4] == [first_choice(Game.from_moves(moves[:k])) for k in (1, 2, 3)]


def test_choosing_the_second_model_to_move_first_swaps_the_two(visit, own_site):
    visitor = visit(own_site, on_desktop=True)
    visitor.press("#rules-done", "#open-new", "[value=watch]", "#start")
    visitor.press("#open-new", f"#opponents label:has-text('{DEFAULT_MODEL}')", "#start")
    visitor.expect(".player .name").to_have_text([DEFAULT_MODEL, "my-run"])


def test_the_notice_of_a_stand_in_stays_while_a_watched_game_goes_on(visit, own_site, default_site):
    files = dict(own_site)
    visitor = visit(files, on_desktop=True)
    visitor.page.evaluate(NO_MOVES)
    visitor.press("#rules-done", "#open-new", "[value=watch]", "#start")
    files.clear()
    files |= default_site
    visitor.page.reload()
    visitor.page.locator("#moves li").nth(2).wait_for()
    assert "my-run is not available" in visitor.page.text_content("#opponent-notice")
    visitor.start("people")
    visitor.expect("#opponent-notice").to_have_count(0)


def test_a_model_that_returns_after_the_plain_site_is_the_opponent_again(
    visit, own_site, default_site
):
    files = dict(own_site)
    visitor = visit(files, on_desktop=True)
    visitor.expect(".player-1 .name").to_have_text("my-run")
    files |= default_site
    plain = visitor.new_tab()
    plain.start("casual")
    plain.play("g7")
    files |= own_site
    visitor.new_tab().expect(".player-1 .name").to_have_text("my-run")


def test_after_a_republish_a_game_keeps_its_players_and_new_game_leads_to_the_model(
    visit, site, runtime
):
    visitor = visit(site, on_desktop=True)
    visitor.press("#rules-done")
    visitor.start("master")
    visitor.play("g7 h9")
    visitor.expect("#moves li").to_have_count(3)
    site.clear()
    site |= make_site(SMALL_MODEL)
    visitor.page.reload()
    visitor.expect("#opponent-notice").to_contain_text("Master is not available for this game")
    visitor.expect("#model-notice").to_contain_text("a new model, flat")
    visitor.click_point(Game.from_moves(visitor.moves()).legal_moves()[0])
    visitor.expect("#moves li").to_have_count(5)

    visitor.press("#open-new", "#start")
    visitor.expect("#board .dot").to_have_count(16)
    visitor.expect(".player-1 .name").to_have_text("flat")
    visitor.play("a1 b1", 4)
    visitor.expect("#moves li").to_have_count(3)
    game = parse_moves("a1 b1", make_agent(SMALL_MODEL).evaluator.rules)
    assert visitor.moves(4)[2] == first_choice(game, SMALL_MODEL)
    visitor.press("#open-games")
    visitor.expect("#games b").to_have_text(["You against flat", "You against Master, then Keen"])


def test_a_page_of_ones_own_asks_for_moves(visit, own_site):
    page = f'<script type="module">{OWN_PROGRAM} window.answers = answers</script>'
    files = {f"site/{name}": content for name, content in own_site.items()}
    visitor = visit(files | {"index.html": page.encode()})
    check(visitor.page.wait_for_function("window.answers").json_value())


def test_searches_at_once_on_onnxruntime_are_all_answered(visit, runtime):
    visitor = visit(make_site("ppo-v2") | {"index.html": b"<!doctype html>"})
    at_once, in_turn = visitor.page.evaluate(SEARCHES_AT_ONCE)
    assert at_once[2::3] == in_turn[2::3]
    for moves, answer in zip(("a1 b1", "b2 c3", "a1 b3"), at_once[::3], strict=True):
        assert answer["action"] in parse_moves(moves).legal_moves()


def test_node_asks_for_moves(own_site, tmp_path):
    node = shutil.which("node") or lacking("there is no Node.js on PATH")
    write_site(own_site, tmp_path / "site")
    (tmp_path / "own.mjs").write_text(f"{OWN_PROGRAM} console.log(JSON.stringify(answers));")
    done = subprocess.run([node, tmp_path / "own.mjs"], capture_output=True, text=True, timeout=120)
    assert done.stderr == ""
    check(json.loads(done.stdout))
