"""Find where a policy loses to lookahead:4, time that, and draw the manual's pictures of it.

python benchmarks/policy_losses.py RUN          review 100 games, and draw losses.png and review.png
python benchmarks/policy_losses.py RUN window   time `view --lost-by` up to its first mistake

The second needs a display. The pictures call the policy "mine".
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

# Each function imports nocross itself, so that a timed window loads only what the command loads.
if TYPE_CHECKING:
    from nocross.study.adviser import Adviser
    from nocross.study.review_summary import ReviewSummary

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SEED = 2036  # never use it for tuning
GAMES = 100
OPPONENT = "lookahead:4"
WINDOWS = 5


def review_games(run: str) -> None:
    """Play and review the games, print the figures, and draw the two pictures."""
    import nocross
    from nocross.cli.reporting import print_report
    from nocross.study.adviser import Adviser
    from nocross.viz import plot, view

    played = nocross.match(run, OPPONENT, GAMES, seed=SEED)
    records = [game.record(played.rules, ("mine", OPPONENT)) for game in played.games]
    nocross.review(records[0].game(), simulations=1, nodes=1)  # so that no compiling is timed
    began = time.process_time()
    summary = nocross.review(records)
    seconds = time.process_time() - began
    print_report(summary.report())
    length = statistics.mean(len(game.moves) for game in played.games)
    print(f"{seconds:.0f} CPU seconds, for games of {length:.0f} moves on average")

    model = Adviser(nocross.make_agent(run), "mine")
    describe_deciding_moves(summary, model)

    plot(summary, save=IMAGES / "losses.png")
    evaluator = model.agent.evaluator
    evaluator.name = "mine"
    clearest = summary.players["mine"].faults["thrown_win"].examples[0]
    view(records, clearest.game, lost_by="mine", model=evaluator, save=IMAGES / "review.png")


def describe_deciding_moves(summary: "ReviewSummary", model: "Adviser") -> None:
    """Print what the policy's network thought at the moves that lost its games."""
    import numpy as np

    import nocross

    deciding = summary.players["mine"].faults["deciding_move"]
    chances_afterwards = []
    played_shares = []
    better_shares = []
    thrown_wins = 0
    for fault in deciding.faults:
        review = summary.games[fault.game - 1].review
        before = nocross.Game.from_moves(review.game.moves[: fault.move], summary.rules)
        after = nocross.Game.from_moves(review.game.moves[: fault.move + 1], summary.rules)
        (opponents_value,) = model.values([after])
        chances_afterwards.append((1 - opponents_value) / 2)
        if mistake := review.mistake_at(fault.move):
            shares = model.advice(before).shares
            played_shares.append(shares[mistake.played])
            better_shares.append(shares[mistake.better])
            if mistake.proven:
                thrown_wins += 1

    print(f"Of its {deciding.count} deciding moves, {thrown_wins} throw away a proven win.")
    print("Their depths:", deciding.by_depth)
    print("Quartiles at those moves:")
    figures = {
        "reachable points": [fault.reachable for fault in deciding.faults],
        "its probability for the move played": played_shares,
        "its probability for the better move": better_shares,
        "the chance that its value gives it afterwards": chances_afterwards,
    }
    for name, values in figures.items():
        print(f"  {name}: {np.percentile(values, [25, 50, 75]).round(3)}")


def open_one_window(run: str, seed: str) -> None:
    """Run the command in this process, and end it once the deciding move is on the screen."""
    from nocross.cli.main import main
    from nocross.viz.viewer import Viewer
    from nocross.viz.window import close_window

    run_window = Viewer.run

    def run_until_shown(viewer: Viewer) -> None:
        def on_draw(event: object) -> None:
            review = viewer.dashboard.review
            if review and viewer.index == review.deciding_move:
                wall = time.time() - psutil.Process().create_time()
                caption = viewer.dashboard.caption
                print(f"{caption}: {wall:.1f} s, {time.process_time():.1f} CPU s", flush=True)
                close_window(viewer.figure)

        viewer.figure.canvas.mpl_connect("draw_event", on_draw)
        run_window(viewer)

    Viewer.run = run_until_shown
    main(["view", "--first", run, "--second", OPPONENT, "--lost-by", run, "--seed", seed])


if __name__ == "__main__":
    match sys.argv[1:]:
        case [run]:
            review_games(run)
        case [run, "window"]:
            for seed in range(SEED, SEED + WINDOWS):
                subprocess.run([sys.executable, __file__, run, "window", str(seed)], check=True)
        case [run, "window", seed]:
            open_one_window(run, seed)
        case _:
            sys.exit(__doc__)
