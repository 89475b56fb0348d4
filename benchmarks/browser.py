"""A level of the browser client, in headless Chromium: its time a move and its score.

python benchmarks/browser.py [--games 100] [--seed 0] [--level master] [--vs lookahead:4]

The seed fixes the openings and the opponent. The search runs against the clock, so games vary.
"""

import argparse
from dataclasses import asdict

import numpy as np
from playwright.sync_api import Page

from nocross import Game, Rules
from nocross.arena.match import play_seeded_match
from nocross.web.runtime import runtime_files
from nocross.web.site import DEFAULT_MODEL, build_site, model_files

from headless import chromium, serving

# The page's own client and worker, timed from the question to the answer.
START_ENGINE = """async () => {
  const { Engine } = await import("./engine/client.js");
  const engine = new Engine(await (await fetch("model.json")).json());
  await engine.loaded;
  if (engine.state !== "ready") throw new Error(engine.failure);
  return engine;
}"""
TIMED_MOVE = """async (engine, [position, level]) => {
  const start = performance.now();
  const move = await engine.move(position, level, new AbortController().signal);
  if (move === null) throw new Error(engine.failure);
  return [move, (performance.now() - start) / 1000];
}"""


class BrowserAgent:
    def __init__(self, page: Page, level: str) -> None:
        self.engine, self.level = page.evaluate_handle(START_ENGINE), level
        self.seconds: list[float] = []

    def select_move(self, game: Game) -> int:
        position = {"rules": asdict(game.rules), "moves": game.moves}
        move, seconds = self.engine.evaluate(TIMED_MOVE, [position, self.level])
        self.seconds.append(seconds)
        return move


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--level", default="master")
    parser.add_argument("--vs", default="lookahead:4")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    site = build_site(model_files(options.model), runtime_files())
    with serving(site | {"index.html": b"<!doctype html>"}) as url, chromium() as browser:
        page = browser.new_page()
        page.goto(url)
        agent = BrowserAgent(page, options.level)
        result = play_seeded_match(agent, options.vs, options.games, Rules(), options.seed)
        print(f"{options.level} with {options.model}, in Chromium {browser.version}")
    summary = result.summary()
    print(f"against {options.vs}: {result}")
    for seat, wins in enumerate(summary["wins_by_seat"]):
        print(f"  as player {seat}: {wins} of {summary['games_by_seat'][seat]}")
    median, most = np.median(agent.seconds), max(agent.seconds)
    print(f"{len(agent.seconds):,} moves: median {median:.3f} s, slowest {most:.3f} s")
