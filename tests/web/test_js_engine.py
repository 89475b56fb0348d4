"""The page's end of the worker in headless Chromium: its models, its faults and its retries."""

import json
import threading
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import pytest

from nocross import Game, Rules, make_agent
from nocross.agents.policy import evaluate
from nocross.game.records import parse_moves
from nocross.web.site import make_site

from common import random_positions
from headless import models_of, serving
from visitor import case

TESTS = Path(__file__).parent.parent
BLANK = {"index.html": b"<!doctype html>"}
START = """async () => {
  const { Engine } = await import("./engine/client.js");
  const { MODELS } = await import("./engine/models.js");
  window.engine = new Engine();
  window.computer = (level) => ({ level, model: level === "keen" ? null : MODELS[0] });
  window.matchOf = (position) => ({ position, computers: [] });
  window.never = new AbortController().signal;
}"""
OUTCOME = "async () => (await engine.loaded, [engine.state, engine.fault])"
MOVE = "([game, level]) => engine.move(game, computer(level), never)"
RUN_GRAPH = """async (text) => {
  const { loadNetwork } = await import("./engine/networks.js");
  const { download, filesOf } = await import("./engine/download.js");
  const { MODELS } = await import("./engine/models.js");
  const { Position } = await import("./game/position.js");
  const { signal } = new AbortController();
  const files = {};
  for (const name of filesOf(MODELS)) files[name] = await download(name, signal);
  const network = await loadNetwork(MODELS[0], files);
  const positions = JSON.parse(text).map(({ rules, moves }) => new Position(rules, moves));
  const rows = [];
  while (positions.length > 0) rows.push(...(await network.run(positions.splice(0, 16))));
  return JSON.stringify(rows.map(({ logits, value }) => [...logits, value]));
}"""


class Held(dict):
    """A site one of whose files is asked for, but does not come until it is let go."""

    def __init__(self, site, name):
        super().__init__(site | BLANK)
        self.name = name
        self.asked = threading.Event()
        self.let_go = threading.Event()

    def get(self, name):
        if name == self.name:
            self.asked.set()
            self.let_go.wait(120)
        return super().get(name)


@pytest.fixture(scope="module")
def still_page(browser):
    """Its timers move only when a test says so."""
    with browser.new_context() as context:
        context.clock.install(time=0)
        context.clock.pause_at(3600)
        yield context.new_page()


@pytest.fixture
def open_site(still_page):
    with ExitStack() as servers:

        def open_site(site, script=START):
            site.update(BLANK)
            still_page.goto(servers.enter_context(serving(site)))
            still_page.evaluate(script)
            return still_page

        yield open_site


def plays(page, game, level):
    return page.evaluate(MOVE, [case(game), level]) in game.legal_moves()


def recovers(page):
    assert page.evaluate("engine.retry(), [engine.state, engine.fault]") == ["loading", None]
    return page.evaluate(OUTCOME) == ["ready", None] and plays(page, Game(), "master")


def test_the_default_model_plays_any_rules(open_site, site):
    page = open_site(site)
    assert page.evaluate(OUTCOME) == ["ready", None]
    for rules in (Rules(2), Rules(26, 9, 1, 50), Rules(7, 1, 0, 1)):
        game = parse_moves("a1 b1", rules)
        assert page.evaluate("(game) => engine.offersEstimate(matchOf(game))", case(game))
        assert plays(page, game, "master")
        assert 0 <= page.evaluate("(at) => engine.estimate(matchOf(at), never)", case(game)) <= 1


def test_a_review_goes_on_after_an_interruption_and_ends_the_same(open_site, site):
    review = """async ([{ rules, moves }, pauses]) => {
      const { Review } = await import("./play/review.js");
      const { Position } = await import("./game/position.js");
      engine.retry(); // a new worker, which knows nothing of the game
      await engine.loaded;
      const review = new Review(matchOf(new Position(rules, moves)));
      while (!review.isComplete) {
        const pause = new AbortController();
        await review.analyse(engine, pause.signal, () => pauses && pause.abort());
        await engine.move({ rules, moves: [0] }, computer("instinct"), never);
      }
      return [review.mistakes, review.before(0), review.findings];
    }"""
    page = open_site(site)
    game = parse_moves("a1 a3 b1 c2 c1 e2 d2 c3 b2 d5 d3 e3 e5", Rules(5))
    whole, interrupted = (page.evaluate(review, [case(game), pauses]) for pauses in (False, True))
    assert [mistake["number"] for mistake in whole[0]] == [3, 4, 5, 8, 9]
    assert whole == interrupted


@pytest.mark.parametrize(
    ("spoil", "kind"),
    [
        (None, "missing"),
        (lambda content: content[:-4], "damaged"),
        (lambda content: b"\xff" * len(content), "damaged"),
    ],
)
def test_a_bad_model_names_its_fault_and_leaves_the_other_levels(open_site, site, spoil, kind):
    name = models_of(site)[0]["file"]
    whole = site.pop(name)
    if spoil:
        site[name] = spoil(whole)
    page = open_site(site)
    state, fault = page.evaluate(OUTCOME)
    assert (state, fault["kind"], fault["file"]) == ("noNetwork", kind, name)
    assert spoil or fault["detail"] == "404"
    assert plays(page, parse_moves("g7 h9"), "keen")
    site[name] = whole
    assert recovers(page)


def test_damaged_loops_are_named_and_not_taken_for_an_old_browser(open_site, site):
    name = "wasm/loops.wasm"
    whole = site[name]
    site[name] = site[name][:-9]
    page = open_site(site)
    state, fault = page.evaluate(OUTCOME)
    assert (state, fault["kind"], fault["file"]) == ("noNetwork", "damaged", name)
    site[name] = whole
    assert recovers(page)


def test_a_missing_script_of_the_workers_can_be_retried(open_site, site):
    whole = site.pop("search/tree.js")
    page = open_site(site)
    state, fault = page.evaluate(OUTCOME)
    assert (state, fault["kind"]) == ("dead", "script")
    assert page.evaluate(MOVE, [case(Game()), "keen"]) is None
    site["search/tree.js"] = whole
    assert recovers(page)


@pytest.mark.parametrize(
    ("name", "seconds", "state"),
    [
        (None, 10, "noNetwork"),
        ("engine/worker.js", 30, "dead"),
    ],
)
def test_a_stalled_file_is_given_up_and_can_be_retried(open_site, site, name, seconds, state):
    name = name or models_of(site)[0]["file"]
    site = Held(site, name)
    page = open_site(site)
    assert site.asked.wait(120)
    page.clock.run_for(1000 * seconds)
    page.evaluate(OUTCOME)
    fault = {"kind": "stalled", "file": name, "detail": ""}
    assert page.evaluate("[engine.state, engine.fault]") == [state, fault]
    site.let_go.set()
    assert recovers(page)


def test_a_slow_download_goes_on_while_it_moves_and_a_cut_one_says_so(open_site, site):
    trickle = """async () => {
      const { download } = await import("./engine/download.js");
      window.fetch = async (_, { signal }) => {
        const start = (controller) => (window.stream = controller);
        signal.onabort = () => stream.error(signal.reason);
        return new Response(new ReadableStream({ start }));
      };
      window.begin = () => {
        window.outcome = download("slow", new AbortController().signal).then(
          (bytes) => bytes.length, (error) => error.fault.kind);
      };
    }"""
    page = open_site(site, trickle)
    for end, expected in (("stream.close()", 3), ("stream.error()", "unreachable")):
        page.evaluate("begin()")
        for _ in range(3):
            page.clock.run_for(9000)
            page.evaluate("stream.enqueue(new Uint8Array(1))")
        assert page.evaluate(f"{end}, outcome") == expected


def test_without_webassembly_it_says_so_and_the_first_levels_play(open_site, site):
    site["engine/worker.js"] = b"delete self.WebAssembly;\n" + site["engine/worker.js"]
    page = open_site(site)
    state, fault = page.evaluate(OUTCOME)
    assert (state, fault["kind"]) == ("noNetwork", "unsupported")
    assert plays(page, parse_moves("g7 h9"), "keen")


def test_a_graphs_outputs_agree_with_python_on_500_positions(open_site, runtime):
    games = list(islice((g for g in random_positions(games=40) if not g.is_over), 500))
    page = open_site(make_site("ppo-v2"), "null")
    rows = np.array(json.loads(page.evaluate(RUN_GRAPH, json.dumps(list(map(case, games))))))
    logits, values = evaluate(make_agent("ppo-v2").evaluator, games)
    masks = np.array([game.legal_mask() for game in games])
    assert masks.shape == (500, 196)
    assert np.array_equal(rows[:, :-1] > -1e8, masks)
    np.testing.assert_allclose(rows[:, :-1][masks], logits[masks], atol=1e-3)
    np.testing.assert_allclose(rows[:, -1], values, atol=1e-3)


def test_a_graph_with_a_fixed_batch_takes_any_number_of_positions(open_site, runtime, tmp_path):
    source = TESTS / "stored/v1/flat.onnx"
    model = onnx.load(source)
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.shape.dim[0].dim_value = 3
    onnx.save(model, tmp_path / "fixed.onnx")
    evaluator = make_agent(source).evaluator
    games = [game for game in random_positions(evaluator.rules, games=3) if not game.is_over][:7]
    page = open_site(make_site(tmp_path / "fixed.onnx"), "null")
    rows = np.array(json.loads(page.evaluate(RUN_GRAPH, json.dumps(list(map(case, games))))))
    np.testing.assert_allclose(rows[:, -1], evaluate(evaluator, games)[1], atol=1e-3)


def test_a_two_file_model_of_the_original_layout_plays_its_own_board(open_site, runtime, tmp_path):
    model = onnx.load(TESTS / "stored/v1/flat.onnx")
    path = tmp_path / "own.onnx"
    del model.metadata_props[:]  # so that its values are not known to be results
    onnx.save(model, path, save_as_external_data=True, location="own.onnx.data", size_threshold=64)
    assert (tmp_path / "own.onnx.data").stat().st_size
    site = make_site(path)
    name = models_of(site)[0]["file"]
    whole = site[name]
    site[name] = site[name][:1000]
    page = open_site(site)
    fault = page.evaluate(OUTCOME)[1]
    assert (fault["kind"], fault["file"]) == ("damaged", name)
    site[name] = whole
    page.evaluate("engine.retry()")
    assert page.evaluate(OUTCOME) == ["ready", None]
    game = parse_moves("a1 b1", make_agent(path).evaluator.rules)
    assert plays(page, game, "master")
    offers = """(n) => [
      engine.modelsFor({ n }).length > 0, engine.offersEstimate(matchOf({ rules: { n } }))]"""
    assert page.evaluate(offers, game.rules.n) == [True, False]
    assert page.evaluate(offers, game.rules.n + 1) == [False, False]
