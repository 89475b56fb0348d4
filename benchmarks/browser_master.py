"""Master against the Master of another site, such as an earlier release's `nocross web --out`.

    python benchmarks/browser_master.py OTHER_SITE results.jsonl

Each runs in a Node.js of its own, whose clock counts CPU time, so that both get the same 0.25 s a
move on a busy machine too. `--slowness 5` makes that clock run five times as fast, as a slower
device would. Every pair of games goes to the results, and a second run carries on.
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path

import nocross
from nocross.arena.games import MatchResult, PlayedGame
from nocross.web.folder import write_site
from nocross.web.site import make_site

# It answers each line of input, a position, with a move and the CPU seconds that it took.
MASTER = """
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { chooseMove } from "./engine/choose-move.js";
import { filesOf } from "./engine/download.js";
import { MODELS } from "./engine/models.js";
import { loadNetwork } from "./engine/networks.js";
import { Position } from "./game/position.js";
import { Searcher } from "./search/searcher.js";

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}
const slowness = Number(process.argv[1]);
performance.now = () => 1000 * slowness * cpuSeconds();
const files = Object.fromEntries(filesOf(MODELS).map((name) => [name, readFileSync(name)]));
const network = await loadNetwork(MODELS[0], files);
let searcher;
for await (const line of createInterface({ input: process.stdin })) {
  const { rules, moves } = JSON.parse(line);
  searcher ??= new Searcher(rules, network, Math.random);
  const began = cpuSeconds();
  const move = await chooseMove("master", new Position(rules, moves), searcher);
  console.log(JSON.stringify([move, cpuSeconds() - began]));
}
"""


class Master:
    """A site's strongest level as an agent, which notes the CPU seconds of each move."""

    def __init__(self, site: Path, slowness: float) -> None:
        self.seconds: list[float] = []
        self._node = subprocess.Popen(
            ["node", "--input-type=module", "--eval", MASTER, str(slowness)],
            cwd=site,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def select_move(self, game: nocross.Game) -> int:
        position = {"rules": asdict(game.rules), "moves": game.moves}
        print(json.dumps(position), file=self._node.stdin, flush=True)
        move, seconds = json.loads(self._node.stdout.readline())
        self.seconds.append(seconds)
        return move


def read_pairs(results: Path) -> list[dict]:
    return [json.loads(line) for line in results.read_text().splitlines()]


def play_pairs(ours: Master, other: Master, results: Path, pairs: int, seed: int) -> None:
    for number in range(len(read_pairs(results)), pairs):
        played = nocross.match(ours, other, 2, seed=seed + number, opening_plies=2)
        games = [asdict(game) for game in played.games]
        pair = {"games": games, "ours": ours.seconds, "other": other.seconds}
        with results.open("a") as file:
            print(json.dumps(pair), file=file)
        ours.seconds.clear()
        other.seconds.clear()


def report(pairs: list[dict]) -> None:
    games = []
    for pair in pairs:
        for game in pair["games"]:
            fields = game | {"moves": tuple(game["moves"])}
            games.append(PlayedGame(**fields))
    played = MatchResult(tuple(games))
    print(f"{played}; wins by seat {played.summary()['wins_by_seat']}")
    for side in ("ours", "other"):
        seconds = [each for pair in pairs for each in pair[side]]
        mean = sum(seconds) / len(seconds)
        print(f"  {side}, {len(seconds):,} moves: mean {mean:.3f} CPU s, most {max(seconds):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("other_site", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seed", type=int, default=3700)
    parser.add_argument("--slowness", type=float, default=1)
    options = parser.parse_args()
    options.results.touch()
    with tempfile.TemporaryDirectory() as folder:
        write_site(make_site(), folder)
        ours = Master(Path(folder), options.slowness)
        other = Master(options.other_site, options.slowness)
        play_pairs(ours, other, options.results, options.games // 2, options.seed)
    report(read_pairs(options.results))
