"""Options that several commands share."""

import glob
import inspect
import os
from collections.abc import Callable, Iterable
from functools import wraps
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from nocross.support.errors import MAX_WORKERS, NocrossError
from nocross.support.files import unused_path
from nocross.support.imports import is_import_name

if TYPE_CHECKING:
    from nocross.agents.players import Player

MAX_SEED = 2**32 - 1

Side = Annotated[int | None, typer.Option("--n", help="Points a side, 2 to 26. Normally 14.")]
Refill = Annotated[float | None, typer.Option("--m", help="Energy gained a turn. Normally 3.")]
Keep = Annotated[
    float | None, typer.Option("--alpha", help="Share of unspent energy kept. Normally 0.8.")
]
Cap = Annotated[float | None, typer.Option("--emax", "--Emax", help="Energy cap. Normally 12.")]
_RULE_OPTIONS = {"n": Side, "m": Refill, "alpha": Keep, "Emax": Cap}
GivenRules = dict[str, float]  # a parameter `rules` of this type stands for the options above

_SEED_OPTION = typer.Option(min=0, max=MAX_SEED, help="The same seed gives the same result.")
Seed = Annotated[int, _SEED_OPTION]
OptionalSeed = Annotated[int | None, _SEED_OPTION]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Ray = Annotated[
    str | None,
    typer.Option(
        metavar="[ADDRESS]", help="Run on Ray: a new local one, or the cluster at ADDRESS."
    ),
]
OpeningPlies = Annotated[
    int, typer.Option(min=0, help="Random segments after each opening's random start point.")
]
Threads = Annotated[
    int, typer.Option(min=1, help="Cores for each model that searches, such as best.")
]
Workers = Annotated[
    int | None,
    typer.Option(
        min=1, max=MAX_WORKERS, help="Processes; normally one a core. The result is the same."
    ),
]
GameFile = Annotated[
    Path | None,
    typer.Argument(metavar="RECORD", help="A game as JSON or typed text, or a .jsonl of games."),
]
_GAME_OPTION = typer.Option("--game", min=1, help="Which game of a .jsonl file, from 1.")
GameNumber = Annotated[int, _GAME_OPTION]
OptionalGameNumber = Annotated[int | None, _GAME_OPTION]
Plot = Annotated[Path | None, typer.Option(help="Save a picture, .png or .svg.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write the figures as a table.")]
Save = Annotated[
    Path | None, typer.Option(metavar="FILE.jsonl", help="Keep each game as it ends, one a line.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Let --save replace a file.")]


def without_none(values: dict[str, Any]) -> dict[str, Any]:
    """Keep the options that were given, so that the library's defaults hold for the others."""
    return {name: value for name, value in values.items() if value is not None}


def with_rule_options(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that typer sees an option for each rule in the place of `rules`.

    The command then gets the rules that were given as one dict.
    """
    signature = inspect.signature(command)
    if "rules" not in signature.parameters:
        return command
    parameters = [item for item in signature.parameters.values() if item.name != "rules"]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _RULE_OPTIONS.items()
    ]

    @wraps(command, assigned=("__name__", "__doc__"))
    def run(**values: Any) -> None:
        rules = {name: values.pop(name) for name in _RULE_OPTIONS}
        command(**values, rules=without_none(rules))

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return run


class CommandWithBareOptions(TyperCommand):
    """A command that gives bare options their values, since typer lets no value be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse the command's arguments, after completing a bare `--ray` and `rate --csv`."""
        args = with_ray_address(args)
        if self.name == "rate":
            args = _with_csv_name(args)
        return super().parse_args(ctx, args)


def _with_csv_name(args: list[str]) -> list[str]:
    """Give a bare `--csv` the name of a file that does not exist yet."""
    completed = []
    for arg, following in zip_longest(args, args[1:]):
        if arg == "--csv" and not _is_value(following):
            completed.append(f"--csv={unused_path('ratings', '.csv')}")
        else:
            completed.append(arg)
    return completed


def with_ray_address(args: list[str]) -> list[str]:
    """Give a bare `--ray` the address of a new local Ray. A player after it is no address."""
    if "--ray" not in args:  # so that parsing seldom loads the engine
        return args
    from nocross.agents.make_agent import looks_like_spec
    from nocross.support.workers.protocol import LOCAL_RAY

    def is_address(text: str) -> bool:
        return _is_value(text) and not looks_like_spec(text) and not is_import_name(text)

    completed = []
    for arg, following in zip_longest(args, args[1:]):
        if arg == "--ray" and not is_address(following):
            completed.append(f"--ray={LOCAL_RAY}")
        else:
            completed.append(arg)
    return completed


def _is_value(following: str | None) -> bool:
    """Say whether an option is followed by something that is not another option."""
    return following is not None and not following.startswith("-")


def refuse_unmatched_patterns(arguments: Iterable[object]) -> None:
    """Refuse a pattern such as `runs/*` that has arrived as typed, since it matches nothing."""
    for argument in arguments:
        if not isinstance(argument, str | Path):
            continue
        text = os.path.expanduser(argument)  # noqa: PTH111 (never raises)
        _, after_drive = os.path.splitdrive(text)
        has_wildcard = "*" in after_drive or "?" in after_drive
        is_spec = ":" in after_drive  # such as an engine's command line
        if not has_wildcard or is_spec or os.path.lexists(text):
            continue
        if not glob.glob(text, recursive=True):  # noqa: PTH207 (the pattern may be absolute)
            raise NocrossError(f"no file or folder matches the pattern {argument}")


def typed_player(text: str) -> "Player":
    """Return the player that was typed: a spec as it is, or the user's own `module:attr`."""
    _note_hidden_folder(text)
    if not is_import_name(text):  # so that parsing seldom loads the engine
        return text
    from nocross.agents.make_agent import looks_like_spec
    from nocross.agents.players import ImportedPlayer

    return text if looks_like_spec(text) else ImportedPlayer(text)


def _note_hidden_folder(text: str) -> None:
    """Point out a run here that has an agent's name, such as `ppo`, since the name comes first."""
    name, _, _ = text.partition(":")
    if not (name.isalpha() and os.path.isdir(name)):  # noqa: PTH112 (never raises)
        return
    from nocross.agents.make_agent import is_agent_name
    from nocross.agents.shipped import note_hidden_run

    if is_agent_name(name):
        note_hidden_run(name)


def player_argument(description: str, metavar: str | None = None) -> Any:
    """Declare an argument whose value arrives as a player."""
    return typer.Argument(parser=typed_player, metavar=metavar, help=description)


def player_option(description: str, *flags: str) -> Any:
    """Declare an option whose value arrives as a player."""
    return typer.Option(*flags, parser=typed_player, metavar="AGENT", help=description)
