"""The browser client's levels, in headless Chromium: their scores and their time a move.

    python benchmarks/browser.py --level master --vs lookahead:4   an agent, or another level
    python benchmarks/browser.py --level master --commit 464132c   that commit's level of the name
    python benchmarks/browser.py --ladder                          each level against the one below

The seed fixes the openings and an agent's choices. The levels' own vary from run to run.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

import nocross
from nocross.web.site import DEFAULT_MODEL, Site, make_site

from against_commit import install
from headless import chromium, serving

LEVELS = ("gentle", "casual", "keen", "instinct", "master")
# The page's own client and worker, timed from the question to the answer.
START_ENGINE = """async () => {
  const { Engine } = await import("./engine/client.js");
  // The first release's engine has to be handed its description.
  const engine = new Engine(await (await fetch("model.json")).json());
  await engine.loaded;
  return engine;
}"""
TIMED_MOVE = """async (engine, [position, level]) => {
  const start = performance.now();
  const move = await engine.move(position, level, new AbortController().signal);
  if (engine.state !== "ready") throw new Error(JSON.stringify(engine.fault ?? engine.failure));
  return [move, (performance.now() - start) / 1000];
}"""
WRITE_SITE = "from nocross.cli.main import main; main(['web', '--out', 'site'])"


class BrowserAgent:
    def __init__(self, page: Page, level: str, name: str) -> None:
        self.engine, self.level, self.name = page.evaluate_handle(START_ENGINE), level, name
        self.seconds: list[float] = []

    def __str__(self) -> str:
        return self.name

    def select_move(self, game: nocross.Game) -> int:
        position = {"rules": asdict(game.rules), "moves": game.moves}
        move, seconds = self.engine.evaluate(TIMED_MOVE, [position, self.level])
        self.seconds.append(seconds)
        return move


def site_of(commit: str) -> Site:
    """As that commit's `nocross web --out` writes it."""
    with tempfile.TemporaryDirectory() as folder:
        install(commit, Path(folder))
        # The working folder is the first place where Python looks for nocross.
        subprocess.run([sys.executable, "-c", WRITE_SITE], cwd=folder, check=True)
        root = Path(folder, "site")
        files = (path for path in root.rglob("*") if path.is_file())
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def report(first: BrowserAgent, second: BrowserAgent | str, games: int, seed: int) -> None:
    result = nocross.match(first, second, games, seed=seed)
    rate, by_seat = result.win_rate, result.summary()["wins_by_seat"]
    elo = f", {400 * math.log10(rate / (1 - rate)):+.0f} Elo" if 0 < rate < 1 else ""
    print(f"{first} against {second}: {result}{elo}; wins by seat {by_seat}")
    for agent in (first, second):
        if isinstance(agent, BrowserAgent):
            times = f"median {np.median(agent.seconds):.3f} s, slowest {max(agent.seconds):.3f} s"
            print(f"  {agent}, {len(agent.seconds):,} moves: {times}", flush=True)


def main(options: argparse.Namespace) -> None:
    ours = make_site(options.model)
    theirs = site_of(options.commit) if options.commit else ours
    with chromium() as browser, ExitStack() as servers:

        def player(name: str, site: Site = ours) -> BrowserAgent | str:
            if name not in LEVELS:
                return name
            page = browser.new_page()
            page.goto(servers.enter_context(serving(site | {"index.html": b"<!doctype html>"})))
            return BrowserAgent(page, name, name if site is ours else f"{options.commit}'s {name}")

        print(f"With {options.model}, in Chromium {browser.version}")
        opponent = options.vs or (options.level if options.commit else "lookahead:4")
        pairs = pairwise(("random", *LEVELS)) if options.ladder else [(opponent, options.level)]
        for other, level in pairs:
            report(player(level), player(other, theirs), options.games, options.seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--level", choices=LEVELS, default="master")
    parser.add_argument("--vs", metavar="SPEC_OR_LEVEL")
    parser.add_argument("--commit", help="take the opposing level from this commit")
    parser.add_argument("--ladder", action="store_true")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    main(parser.parse_args())
