"""The browser client's levels, in headless Chromium: their scores and their time a move.

    python benchmarks/browser.py --level master --vs lookahead:4   an agent, or another level
    python benchmarks/browser.py --ladder                          each level against the one below

The seed fixes the openings and an agent's choices. The levels' own vary from run to run.
"""

import argparse
import math
import sys
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

import nocross
from nocross.web.site import DEFAULT_MODEL, make_site

sys.path.append(str(Path(__file__).parents[1] / "tests/helpers"))
from headless import chromium, serving

LEVELS = ("gentle", "casual", "keen", "instinct", "master")
# The page's own client and worker, timed from the question to the answer.
START_ENGINE = """async () => {
  const { Engine } = await import("./engine/client.js");
  const engine = new Engine();
  await engine.loaded;
  return engine;
}"""
TIMED_MOVE = """async (engine, [position, level]) => {
  const { LEVELS } = await import("./engine/levels.js");
  const model = LEVELS[level].needsNetwork ? engine.modelsFor(position.rules)[0] : null;
  const start = performance.now();
  const move = await engine.move(position, { level, model }, new AbortController().signal);
  if (engine.state !== "ready") throw new Error(JSON.stringify(engine.fault));
  return [move, (performance.now() - start) / 1000];
}"""


class BrowserAgent:
    """One of the page's levels as an agent, which notes the seconds of each move."""

    def __init__(self, page: Page, level: str) -> None:
        self.engine = page.evaluate_handle(START_ENGINE)
        self.level = level
        self.seconds: list[float] = []

    def __str__(self) -> str:
        return self.level

    def select_move(self, game: nocross.Game) -> int:
        position = {"rules": asdict(game.rules), "moves": game.moves}
        move, seconds = self.engine.evaluate(TIMED_MOVE, [position, self.level])
        self.seconds.append(seconds)
        return move


def report(first: BrowserAgent, second: BrowserAgent | str, games: int, seed: int) -> None:
    result = nocross.match(first, second, games, seed=seed)
    rate = result.win_rate
    by_seat = result.summary()["wins_by_seat"]
    elo = f", {400 * math.log10(rate / (1 - rate)):+.0f} Elo" if 0 < rate < 1 else ""
    print(f"{first} against {second}: {result}{elo}; wins by seat {by_seat}")
    for agent in (first, second):
        if isinstance(agent, BrowserAgent):
            times = f"median {np.median(agent.seconds):.3f} s, slowest {max(agent.seconds):.3f} s"
            print(f"  {agent}, {len(agent.seconds):,} moves: {times}", flush=True)


def main(options: argparse.Namespace) -> None:
    site = make_site(options.model) | {"index.html": b"<!doctype html>"}
    with serving(site) as url, chromium() as browser:

        def player(name: str) -> BrowserAgent | str:
            if name not in LEVELS:
                return name
            page = browser.new_page()
            page.goto(url)
            return BrowserAgent(page, name)

        print(f"With {options.model}, in Chromium {browser.version}")
        pairs = pairwise(("random", *LEVELS)) if options.ladder else [(options.vs, options.level)]
        for other, level in pairs:
            report(player(level), player(other), options.games, options.seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--level", choices=LEVELS, default="master")
    parser.add_argument("--vs", metavar="SPEC_OR_LEVEL", default="lookahead:4")
    parser.add_argument("--ladder", action="store_true")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    main(parser.parse_args())
