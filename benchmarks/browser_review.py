"""The page's review against `nocross.review`, on games of strong players, half of them on 9×9.

    python benchmarks/browser_review.py compare results.jsonl   review each game in both
    python benchmarks/browser_review.py refute results.jsonl    put the better moves to the solver

All budgets are counts, so a busy machine gives the same results. A second run carries on.
"""

import argparse
import json
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import nocross
from nocross import Game, Rules
from nocross.search.proof.prover import Prover
from nocross.study.game_review import usual_nodes
from nocross.study.verdicts import decide
from nocross.support.files import write_text
from nocross.web.site import make_site

sys.path.append(str(Path(__file__).parents[1] / "tests/helpers"))
from headless import chromium, serving

PLAYER = "alphazero:200"
SIDES = (9, 14)
LEAST_MOVES = 20  # a shorter game was decided by its random opening
SEEDS_PER_GAME = 100
REFUTING_BUDGETS = 10
PAGES_REVIEW = """async (position) => {
  const { Engine } = await import("./engine/client.js");
  window.engine ??= new Engine();
  await engine.loaded;
  const { signal } = new AbortController();
  for (;;) {
    const { mistakes, progress } = await engine.review({ position, computers: [] }, signal);
    if (progress === 1) return mistakes;
  }
}"""


def strong_game(rules: Rules, seed: int) -> Game:
    while True:
        played = nocross.match(PLAYER, PLAYER, 1, seed=seed, rules=rules, opening_plies=2)
        if len(played.games[0].moves) >= LEAST_MOVES:
            return Game.from_moves(played.games[0].moves, rules)
        seed += 1


def save(rows: list[dict], results: Path) -> None:
    write_text(results, "".join(json.dumps(row) + "\n" for row in rows))


def compare(rows: list[dict], results: Path, games: int, seed: int) -> None:
    """Add a row for each game that has none yet, with the mistakes that each review names."""
    site = make_site() | {"index.html": b"<!doctype html>"}
    with serving(site) as url, chromium() as browser:
        page = browser.new_page()
        page.goto(url)
        for number in range(len(rows), games):
            rules = Rules(n=SIDES[number % len(SIDES)])
            game = strong_game(rules, seed + SEEDS_PER_GAME * number)
            row = {"rules": asdict(rules), "moves": game.moves}
            by_page = page.evaluate(PAGES_REVIEW, row)
            by_command = [asdict(mistake) for mistake in nocross.review(game).mistakes]
            rows.append(row | {"page": by_page, "command": by_command, "verdicts": {}})
            save(rows, results)


def refute(rows: list[dict], results: Path) -> None:
    """Put each better move to a fresh solver for its game, from the last one back."""
    for row in rows:
        rules = Rules(**row["rules"])
        prover = Prover(rules)
        nodes = REFUTING_BUDGETS * usual_nodes(rules)
        for mistake in sorted(row["page"] + row["command"], key=lambda each: -each["number"]):
            if claim_of(mistake) in row["verdicts"]:
                continue
            moves = [*row["moves"][: mistake["number"]], mistake["better"]]
            found = decide(prover, Game.from_moves(moves, rules), nodes)
            verdict = "open"
            if found:
                verdict = "confirmed" if found.winner == mistake["player"] else "REFUTED"
            row["verdicts"][claim_of(mistake)] = verdict
            save(rows, results)


def claim_of(mistake: dict) -> str:
    return f"move {mistake['number']}, action {mistake['better']}"


def proven(mistakes: list[dict]) -> set[int]:
    return {mistake["number"] for mistake in mistakes if mistake["proven"]}


def named(mistakes: list[dict]) -> list[tuple[int, bool]]:
    return [(mistake["number"], mistake["proven"]) for mistake in mistakes]


def report(rows: list[dict]) -> None:
    tally: Counter[str] = Counter()
    for row in rows:
        page, command = row["page"], row["command"]
        tally["games"] += 1
        tally["games with the same proven mistakes"] += proven(page) == proven(command)
        tally["games with the same mistakes of either kind"] += named(page) == named(command)
        tally["mistakes proven by either"] += len(proven(page) | proven(command))
        tally["mistakes proven by both"] += len(proven(page) & proven(command))
        for side in ("page", "command"):
            for mistake in row[side]:
                kind = "proven" if mistake["proven"] else "estimated"
                verdict = row["verdicts"].get(claim_of(mistake), "not tried")
                tally[f"the {side}'s {kind} better moves: {verdict}"] += 1
    for name, total in sorted(tally.items()):
        print(f"{total:4} {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=("compare", "refute"))
    parser.add_argument("results", type=Path)
    parser.add_argument("--games", type=int, default=40)
    parser.add_argument("--seed", type=int, default=37_000)
    options = parser.parse_args()
    options.results.touch()
    done = [json.loads(line) for line in options.results.read_text().splitlines()]
    if options.step == "compare":
        compare(done, options.results, options.games, options.seed)
    else:
        refute(done, options.results)
    report(done)
