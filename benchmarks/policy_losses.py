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

import psutil

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SEED = 2036  # never use it for tuning
GAMES = 100
OPPONENT = "lookahead:4"
WINDOWS = 5


def review_games(run: str) -> None:
    import numpy as np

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
    faults = summary.players["mine"].faults
    deciding = faults["deciding_move"].faults
    beliefs, shares, thrown = [], [], 0
    for fault in deciding:
        review = summary.games[fault.game - 1].review
        lost = nocross.Game.from_moves(review.game.moves[: fault.move + 1], played.rules)
        beliefs.append((1 - model.values([lost])[0]) / 2)
        if mistake := review.mistake_at(fault.move):
            lost.pop()
            shares.append(model.advice(lost).shares[[mistake.played, mistake.better]])
            thrown += mistake.proven
    print(f"Of its {len(deciding)} deciding moves, {thrown} throw away a proven win.")
    print("Their depths:", faults["deciding_move"].by_depth)
    print("Quartiles at those moves:")
    for name, values in {
        "reachable points": [fault.reachable for fault in deciding],
        "its probability for the move played": [played for played, _ in shares],
        "its probability for the better move": [better for _, better in shares],
        "the chance that its value gives it afterwards": beliefs,
    }.items():
        print(f"  {name}: {np.percentile(values, [25, 50, 75]).round(3)}")

    plot(summary, save=IMAGES / "losses.png")
    evaluator = model.agent.evaluator
    evaluator.name = "mine"
    example = faults["thrown_win"].examples[0].game
    view(records, example, lost_by="mine", model=evaluator, save=IMAGES / "review.png")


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
