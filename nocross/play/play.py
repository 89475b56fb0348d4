"""Setting up a person's game, and choosing where it is played."""

import os
import random
from pathlib import Path

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.game.game import Game
from nocross.game.records.selection import GameSource, load_game, require_file_to_pick_from
from nocross.game.rules import RuleChoice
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
    """Play against an agent in a window, or in the terminal where there is no display.

    Args:
        opponent: The agent, as a spec or as any other player. The default is `best`.
        start: A game to go on with, or a file that holds it. The default is an empty board.
        number: Which game of that file to go on with, from 1.
        seat: Your seat: 0, 1 or "random". The default is whoever is to move.
        seed: The seed of the agent and of a random seat.
        rules: The rules of a new game, or of a record that does not state its own.
        threads: How many threads the agent's search may use.
        terminal: Whether to play in the terminal even where there is a display.
        save: A file that is kept up to date with the game.
        overwrite: Whether `save` may replace a file that exists.

    Returns:
        The game as you left it, which may be unfinished.

    Raises:
        NocrossError: If the opponent, the seat or the rules are not valid, the agent cannot play
            on that board, `start` cannot be read, or `save` exists or cannot be written.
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
    duel = Duel(game, agent, player_name(opponent), _persons_seat(seat, game, seed), path)
    try:
        was_in_window = not terminal and _play_in_window(duel)
        if not was_in_window:
            play_in_terminal(duel)
    finally:
        if path and duel.game.moves:
            print(f"Saved {duel.save(path)}")
    return duel.game


def _persons_seat(seat: int | str | None, game: Game, seed: int | None) -> int:
    if seat is None:
        return game.to_move
    if seat == "random":
        return random.Random(seed).randrange(2)
    return int(seat)


def _play_in_window(duel: Duel) -> bool:
    """Play in a window until it closes, or return False where there is no display."""
    from nocross.viz.window import open_window

    figure = open_window("nocross play")
    if figure is None:
        return False
    from nocross.play.window import PlayWindow

    PlayWindow(figure, duel).run()
    return True
