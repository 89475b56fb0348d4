"""Setting up a person's game, and choosing where it is played."""

import os
import random
from pathlib import Path

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.game.game import Game
from nocross.game.records.selection import GameSource, load_game, require_file_to_pick_from
from nocross.game.rule_choice import RuleChoice
from nocross.play.duel import Duel
from nocross.play.terminal import play_in_terminal
from nocross.support.errors import NocrossError
from nocross.support.files import require_new_file

DEFAULT_OPPONENT = "best"


def play(
    opponent: Player | None = None,
    start: GameSource | None = None,
    number: int = 1,
    *,
    seat: int | str | None = None,
    seed: int | None = None,
    rules: RuleChoice = None,
    threads: int = 1,
    terminal: bool = False,
    save: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Game:
    """Play in a window, or in the terminal where there is no display. Return the game as left.

    `start` is a game to go on with, or a file that holds it. `seat` is 0, 1 or "random", and
    normally whoever is to move. The file `save` is kept up to date.
    """
    if seat not in (None, 0, 1, "random"):
        raise NocrossError(f"seat must be 0, 1 or random, not {seat!r}")
    require_file_to_pick_from(start, number)
    path = None if save is None else Path(save)
    if path:
        require_new_file(path, overwrite)
    opponent = DEFAULT_OPPONENT if opponent is None else opponent
    agent = as_agent(opponent, seed, threads)
    game = Game(rules_for(rules, agent))
    if start is not None:
        game = load_game(start, rules, number, game.rules)
    require_board(game.rules, agent)
    seats = {None: game.to_move, 0: 0, 1: 1, "random": random.Random(seed).randrange(2)}
    duel = Duel(game, agent, player_name(opponent), seats[seat], path)
    try:
        if terminal or not _play_in_window(duel):
            play_in_terminal(duel)
    finally:
        if path and duel.game.phase:
            print(f"Saved {duel.save(path)}")
    return duel.game


def _play_in_window(duel: Duel) -> bool:
    """False where there is no display."""
    from nocross.viz.window import open_window

    if (figure := open_window("nocross play")) is None:
        return False
    from nocross.play.window import PlayWindow

    PlayWindow(figure, duel).run()
    return True
