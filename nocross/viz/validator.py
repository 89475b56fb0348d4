"""`nocross.viz.view`: a game in the validator's window, or as a picture."""

import os
from pathlib import Path

from matplotlib.figure import Figure

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.agents.protocol import Agent
from nocross.arena.match import finish_games
from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.game.selection import GameSource, chosen_records, position_after
from nocross.study.adviser import Adviser
from nocross.study.check import GameCheck, check_record
from nocross.study.review import review as review_game
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError
from nocross.support.progress import Progress, no_progress
from nocross.viz import pictures, viewer, window
from nocross.viz.ending import MAX_PANELS, draw_ending

DEFAULT_PLAYER = "lookahead:4"


def view(
    source: GameSource | None = None,
    number: int = 1,
    *,
    first: Player | None = None,
    second: Player | None = None,
    seed: int = 0,
    rules: RuleChoice = None,
    threads: int = 1,
    model: Player | None = None,
    move: int | None = None,
    last: int | None = None,
    forced_wins: bool = False,
    review: bool = False,
    autoplay: bool = False,
    save: str | os.PathLike[str] | None = None,
    on_progress: Progress = no_progress,
) -> GameCheck:
    """Show a game, or game `number` of a file, or else a new game between `first` and `second`.

    It opens a window and returns when that is closed, or with `save` writes a .png, .svg or .gif.
    """
    if source is not None and (first is not None or second is not None):
        raise NocrossError("--first and --second play a new game: leave them out to view a record")
    if last is not None and (model is not None or forced_wins or review or autoplay):
        raise NocrossError("--last cannot go with --model, --forced-wins, --review or --autoplay")
    require_count("move", move or 0, 0)
    require_count("last", 1 if last is None else last, 1, MAX_PANELS)
    path = None if save is None else Path(save)
    if path:
        pictures.require_picture_path(
            path, pictures.STILL_FORMATS if last else pictures.ALL_FORMATS
        )
    adviser = None if model is None else Adviser(as_agent(model, seed, threads), player_name(model))
    advisers = [adviser.agent] if adviser else []
    if source is None:
        players = [DEFAULT_PLAYER if player is None else player for player in (first, second)]
        agents = list(map(as_agent, players, derived_seeds(2, seed), (threads, threads)))
        new_rules = rules_for(rules, *agents, *advisers)
        require_board(new_rules, *agents, *advisers)
        figure = _figure(path)
        on_progress("Playing the game", 0, 1)
        record = _new_game(agents, [player_name(player) for player in players], new_rules)
        on_progress("Playing the game", 1, 1)
    else:
        record = next(chosen_records(source, number, rules, rules_for(None, *advisers)))
        require_board(record.rules, *advisers)
        figure = _figure(path)
    checked = check_record(record)
    index, reviewed = len(position_after(checked.game, move).moves), None
    if review:
        guide = adviser.agent if adviser else None
        reviewed = review_game(checked.game, guide, threads=threads, on_progress=on_progress)
    if last:
        draw_ending(figure, checked.steps[: index + 1], last, record.players)
        if path:
            pictures.save_picture(figure, path)
        else:
            window.wait_until_closed()
    elif path:
        viewer.save_view(figure, checked, index, adviser, forced_wins, path, reviewed)
    else:
        start = 0 if move is None else index
        shown = viewer.Viewer(figure, checked, start, adviser, forced_wins, reviewed)
        if autoplay:
            shown.toggle_playing()
        shown.run()
    return checked.without_steps()


def _figure(path: Path | None) -> Figure:
    if path:
        return pictures.offscreen_figure()
    return window.require_window("nocross view", "--save FILE.png, .svg or .gif")


def _new_game(agents: list[Agent], names: list[str], rules: Rules) -> Record:
    game, players = Game(rules), (names[0], names[1])
    finish_games((agents[0], agents[1]), [game], [0], players)
    return Record.of(game, players)
