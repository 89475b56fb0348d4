"""Whether `nocross engine` ever loses on time, under a referee that works as cutegames does.

python benchmarks/engine_clock.py [--games 100] [--movetime 100] [--opponent uct:1000]

Both sides are engines. The referee knows no rules: it asks them whose turn it is and who has won.
A move is timed from before `go` is written until `bestmove` is read.
"""

import argparse
import statistics
import sys
import time
from collections import Counter
from subprocess import PIPE, Popen

TIMEOUT_BUFFER_MS = 10  # cutegames' default


class Engine(Popen):
    """A running `nocross engine`, with the times of its moves and its remarks."""

    def __init__(self, *player: str) -> None:
        command = [sys.executable, "-m", "nocross", "engine", *player]
        super().__init__(command, stdin=PIPE, stdout=PIPE, text=True, bufsize=1)
        self.milliseconds: list[float] = []
        self.remarks: Counter[str] = Counter()
        self.ask("ugi", "ugiok")

    def ask(self, lines: str, answer: str) -> str:
        """Send the lines, and return the rest of the next line that begins with `answer`."""
        print(lines, file=self.stdin)
        for line in self.stdout:
            if line.startswith(answer):
                return line.removeprefix(answer).strip()
            if line.startswith("info string"):
                self.remarks[line.strip()] += 1
        sys.exit(f"the engine ended with no {answer}")

    def query(self, moves: list[str], question: str) -> str:
        self.ask("isready", "readyok")
        return self.ask(f"position startpos moves {' '.join(moves)}\nquery {question}", "response")

    def timed_move(self, movetime: int) -> str:
        began = time.perf_counter()
        move = self.ask(f"go movetime {movetime}", "bestmove")
        self.milliseconds.append(1000 * (time.perf_counter() - began))
        return move


def play(first: Engine, second: Engine, movetime: int) -> tuple[Engine, bool]:
    """Play a game, and return the loser and whether it lost on time."""
    for engine in (first, second):
        engine.ask("uginewgame\nisready", "readyok")
    moves: list[str] = []
    while True:
        mover = first if first.query(moves, "p1turn") == "true" else second
        if mover.query(moves, "gameover") == "true":
            return mover, False
        moves.append(mover.timed_move(movetime))
        if int(mover.milliseconds[-1]) > movetime + TIMEOUT_BUFFER_MS:
            return mover, True
        if moves[-1] == "none":
            sys.exit(f"no move after {' '.join(moves[:-1])}: {list(mover.remarks)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--movetime", type=int, default=100, help="in milliseconds")
    parser.add_argument("--opponent", default="uct:1000")
    args = parser.parse_args()
    with Engine() as ours, Engine(args.opponent) as theirs:
        seatings = [(ours, theirs), (theirs, ours)]
        losses: Counter[tuple[Engine, bool]] = Counter()
        for game in range(args.games):
            first, second = seatings[game % 2]
            loser, lost_on_time = play(first, second, args.movetime)
            losses[loser, lost_on_time] += 1
    print("| Engine | Losses on the board | Losses on time | Moves | Median ms | Slowest ms |")
    print("|---|---|---|---|---|---|")
    for name, engine in (("default", ours), (f"`{args.opponent}`", theirs)):
        times = engine.milliseconds
        print(
            f"| {name} | {losses[engine, False]} | {losses[engine, True]} | {len(times):,} "
            f"| {statistics.median(times):.0f} | {max(times):.0f} |"
        )
    for remark, count in (ours.remarks + theirs.remarks).items():
        print(f"{count} times: {remark}")


if __name__ == "__main__":
    main()
