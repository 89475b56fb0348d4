"""`nocross view`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options
from nocross.cli.record_options import GameNumber, chosen_records
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

if TYPE_CHECKING:
    from nocross.agents.protocol import Agent
    from nocross.game.record import Record

DEFAULT_PLAYER = "lookahead:4"
_PLAYER_HELP = f"in a new game: any agent. Normally {DEFAULT_PLAYER}."


def view(
    record: Annotated[
        Path | None, typer.Argument(help="A game as JSON or typed text, or a .jsonl of games.")
    ] = None,
    game: GameNumber = None,
    first: Annotated[str | None, typer.Option(help=f"Player 0 {_PLAYER_HELP}")] = None,
    second: Annotated[str | None, typer.Option(help=f"Player 1 {_PLAYER_HELP}")] = None,
    seed: options.Seed = 0,
    model: Annotated[
        str | None, typer.Option(help="Show this network's policy and value, such as FILE.onnx.")
    ] = None,
    move: Annotated[
        int | None, typer.Option(min=0, help="Show the position after this move.")
    ] = None,
    last: Annotated[
        int | None, typer.Option(min=1, max=12, help="Show this many final moves side by side.")
    ] = None,
    forced_wins: Annotated[
        bool, typer.Option("--forced-wins", help="Mark the wins that a brief search can prove.")
    ] = False,
    autoplay: Annotated[bool, typer.Option("--autoplay", help="Start playing at once.")] = False,
    save: Annotated[
        Path | None, typer.Option(help="Write a .png, .svg or .gif instead of opening a window.")
    ] = None,
    n: options.Side = None,
    m: options.Refill = None,
    alpha: options.Keep = None,
    emax: options.Cap = None,
) -> None:
    """Watch a recorded or a new game, with the env checked against a plain reference."""
    if record and (first or second):
        raise NocrossError("--first and --second play a new game: leave them out to view a record")
    if game and not record:
        raise NocrossError("--game picks a game from a record: give the file too")
    if last and (model or forced_wins or autoplay):
        raise NocrossError("--last cannot be combined with --model, --forced-wins or --autoplay")
    from nocross.agents.policy import require_same_board
    from nocross.agents.spec import make_agent
    from nocross.game.sampling import derived_seeds
    from nocross.study.check import check_record
    from nocross.viz import pictures, viewer, window
    from nocross.viz.ending import draw_ending

    if save:
        pictures.picture_format(save, pictures.STILL_FORMATS if last else pictures.ALL_FORMATS)
    advisers = [make_agent(model)] if model else []
    evaluator = getattr(advisers[0], "evaluator", None) if advisers else None
    if model and evaluator is None:
        raise NocrossError(f"--model needs a network, such as FILE.onnx, and {model} has none")
    specs = (first or DEFAULT_PLAYER, second or DEFAULT_PLAYER)
    agents = [] if record else list(map(make_agent, specs, derived_seeds(2, seed or 0)))
    rules = options.chosen_rules(n, m, alpha, emax, *agents, *advisers)
    given = {"n": n, "m": m, "alpha": alpha, "Emax": emax}
    played = next(chosen_records(record, game or 1, rules, **given)) if record else None
    if evaluator:
        require_same_board(evaluator, played.rules if played else rules)
    if save:
        figure = pictures.offscreen_figure()
    else:
        figure = window.require_window("nocross view", "--save FILE.png, .svg or .gif")
    checked = check_record(played or _new_game(agents, specs, rules))
    final = len(checked.steps) - 1
    if move is not None and move >= final:
        raise NocrossError(f"there is no move {move}: the last legal one is move {final - 1}")
    index = final if move is None else move + 1
    print(checked, file=sys.stdout if checked.ok else sys.stderr)
    if last:
        draw_ending(figure, checked.steps[: index + 1], last, checked.record.players)
        if save:
            pictures.save_picture(figure, save)
        else:
            window.wait_until_closed()
    elif save:
        viewer.save_view(figure, checked, index, evaluator, forced_wins, save)
    else:
        shown = viewer.Viewer(figure, checked, 0 if move is None else index, evaluator, forced_wins)
        if autoplay:
            shown.toggle_playing()
        shown.run()
    if save:
        print(f"Wrote {save}")
    if not checked.ok:
        raise typer.Exit(1)


def _new_game(agents: list["Agent"], specs: tuple[str, str], rules: Rules) -> "Record":
    from rich.console import Console

    from nocross.arena.match import finish_games
    from nocross.game.game import Game
    from nocross.game.record import Record

    game = Game(rules)
    with Console(stderr=True).status("Playing the game"):
        finish_games((agents[0], agents[1]), [game], [0])
    return Record.of(game, specs)
