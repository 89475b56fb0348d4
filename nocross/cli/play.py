"""`nocross play`."""

import random
from pathlib import Path
from typing import Annotated

import typer

from nocross.cli import options
from nocross.cli.record_options import GameNumber, Overwrite, chosen_records
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

DEFAULT_OPPONENT = "best"
OPPONENT_ON_OTHER_BOARDS = "uct:1000"


def play(
    record: Annotated[Path | None, typer.Argument(help="A saved game to go on with.")] = None,
    game: GameNumber = None,
    vs: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT",
            help=f"Your opponent. Normally {DEFAULT_OPPONENT}, or {OPPONENT_ON_OTHER_BOARDS} "
            "under other rules than the default ones.",
        ),
    ] = None,
    seat: Annotated[
        str | None,
        typer.Option(help="0 (you begin), 1 or random. Normally whoever is to move."),
    ] = None,
    terminal: Annotated[
        bool, typer.Option("--terminal", help="Type the moves even where there is a display.")
    ] = False,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="Keep the game here as it goes.")
    ] = None,
    overwrite: Overwrite = False,
    seed: options.Seed = None,
    n: options.Side = None,
    m: options.Refill = None,
    alpha: options.Keep = None,
    emax: options.Cap = None,
) -> None:
    """Play against an agent: in a window, or in the terminal where there is no display."""
    if seat not in (None, "0", "1", "random"):
        raise NocrossError(f"--seat must be 0, 1 or random, not {seat!r}")
    if game and not record:
        raise NocrossError("--game picks a game from a record: give the file too")
    from nocross.agents.policy import require_same_board
    from nocross.agents.spec import make_agent
    from nocross.game.game import Game
    from nocross.play.duel import Duel
    from nocross.play.terminal import play_in_terminal
    from nocross.play.window import PlayWindow
    from nocross.support.files import require_new_file
    from nocross.viz.window import open_window

    if save:
        require_new_file(save, overwrite)
    named = [make_agent(vs, seed)] if vs is not None else []
    start = Game(options.chosen_rules(n, m, alpha, emax, *named))
    if record:
        given = {"n": n, "m": m, "alpha": alpha, "Emax": emax}
        start = next(chosen_records(record, game or 1, start.rules, **given)).game()
    vs = vs or (DEFAULT_OPPONENT if start.rules == Rules() else OPPONENT_ON_OTHER_BOARDS)
    opponent = named[0] if named else make_agent(vs, seed)
    if hasattr(opponent, "evaluator"):
        require_same_board(opponent.evaluator, start.rules)
    seats = {None: start.to_move, "0": 0, "1": 1, "random": random.Random(seed).randrange(2)}
    duel = Duel(start, opponent, vs, seats[seat], save)
    figure = None if terminal else open_window("nocross play")
    try:
        if figure:
            PlayWindow(figure, duel).run()
        else:
            play_in_terminal(duel)
    finally:
        if save and duel.game.phase:
            print(f"Saved {duel.save(save)}")
