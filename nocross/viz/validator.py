"""`nocross.viz.view`: a game in the validator's window, or as a picture."""

import os
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from nocross.agents.players import Player, as_agent, player_name, require_board, rules_for
from nocross.arena.match import finish_games
from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.records import selection
from nocross.game.rule_choice import RuleChoice
from nocross.game.sampling import derived_seeds
from nocross.study.adviser import Adviser
from nocross.study.analyse import quick_solution
from nocross.study.check import GameCheck, check_record
from nocross.study.review import review as review_game
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError
from nocross.support.progress import Progress, no_progress
from nocross.viz import pictures, viewer, window
from nocross.viz.ending import MAX_PANELS, draw_ending
from nocross.viz.panels import Dashboard

DEFAULT_PLAYER = "lookahead:4"


def view(
    source: selection.GameSource | None = None,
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
    selection.require_file_to_pick_from(source, number)
    require_count("move", move or 0, 0)
    require_count("last", 1 if last is None else last, 1, MAX_PANELS)
    path = None if save is None else Path(save)
    if path:
        pictures.require_picture_path(path, may_move=not last)
    adviser = None if model is None else Adviser(as_agent(model, seed, threads), player_name(model))
    advisers = [adviser.agent] if adviser else []
    if source is None:
        players = [DEFAULT_PLAYER if player is None else player for player in (first, second)]
        agents = list(map(as_agent, players, derived_seeds(2, seed), (threads, threads)))
        new_rules = rules_for(rules, *agents, *advisers)
        require_board(new_rules, *agents, *advisers)
        figure = _figure(path)
        on_progress("Playing the game", 0, 1)
        game, names = Game(new_rules), (player_name(players[0]), player_name(players[1]))
        finish_games((agents[0], agents[1]), [game], [0], names)
        record = Record.of(game, names)
        on_progress("Playing the game", 1, 1)
    else:
        record = next(selection.chosen_records(source, number, rules, rules_for(None, *advisers)))
        require_board(record.rules, *advisers)
        figure = _figure(path)
    checked = check_record(record)
    index, reviewed = len(selection.position_after(checked.game, move).moves), None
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
        dashboard = Dashboard(figure, checked, adviser, footer=0, wins=forced_wins)
        dashboard.review = reviewed
        if path.suffix.lower() == ".gif":
            steps = range(min(1, index), index + 1)
            pictures.save_animation((_still(dashboard, k, forced_wins) for k in steps), path)
        else:
            pictures.save_picture(_still(dashboard, index, forced_wins), path)
    else:
        start = 0 if move is None else index
        shown = viewer.Viewer(figure, checked, start, adviser, forced_wins, reviewed)
        if autoplay:
            shown.toggle_playing()
        shown.run()
    return replace(checked, steps=[])


def _figure(path: Path | None) -> Figure:
    if figure := pictures.offscreen_figure() if path else window.open_window("nocross view"):
        return figure
    raise NocrossError(
        "there is no display (or no Tk or Qt) for a window: pass --save FILE.png, .svg or .gif"
    )


def _still(dashboard: Dashboard, index: int, forced_wins: bool) -> Figure:
    """The picture of a step, which has no message line to name an illegal move in."""
    steps, illegal = dashboard.checked.steps, dashboard.checked.illegal_move
    dashboard.draw(steps, index)
    if illegal and index == len(steps) - 1:
        dashboard.note(f"Next in the record: {illegal.reason}", True, row=1)
    elif forced_wins and not (game := steps[index].game).is_over:
        dashboard.draw_solution(game, quick_solution(game))
    return dashboard.figure
