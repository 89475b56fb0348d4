"""Options that several commands share."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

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

Seed = Annotated[
    int | None, typer.Option(min=0, max=MAX_SEED, help="The same seed gives the same result.")
]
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
GameFile = Annotated[
    Path | None,
    typer.Argument(metavar="RECORD", help="A game as JSON or typed text, or a .jsonl of games."),
]
GameNumber = Annotated[
    int | None, typer.Option("--game", min=1, help="Which game of a .jsonl file, from 1.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Let --save replace a file.")]


def with_rule_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer should see it, with an option for each rule in the place of `rules`."""
    signature = inspect.signature(command)
    parameters = dict(signature.parameters)
    if parameters.pop("rules", None) is None:
        return command
    for name, option in _RULE_OPTIONS.items():
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters[name] = inspect.Parameter(name, kind, default=None, annotation=option)

    @wraps(command, assigned=("__name__", "__doc__"))
    def run(**values: Any) -> None:
        rules = {name: value for name in _RULE_OPTIONS if (value := values.pop(name)) is not None}
        command(**values, rules=rules)

    run.__signature__ = signature.replace(parameters=list(parameters.values()))  # type: ignore[attr-defined]
    return run


def with_omitted_values(args: list[str]) -> list[str]:
    """Give bare options their values, since typer has none whose value can be left out."""
    return _with_csv_name(with_ray_address(args))


def _with_csv_name(args: list[str]) -> list[str]:
    """`rate --csv` writes a file that does not exist yet."""
    if args[:1] != ["rate"]:
        return args
    return [
        f"--csv={unused_path('ratings', '.csv')}"
        if arg == "--csv" and following.startswith("-")
        else arg
        for arg, following in pairwise([*args, "-"])
    ]


def with_ray_address(args: list[str]) -> list[str]:
    if "--ray" not in args:
        return args
    from nocross.agents.make_agent import looks_like_spec
    from nocross.support.workers.protocol import LOCAL_RAY

    def is_address(text: str) -> bool:
        return not (text.startswith("-") or looks_like_spec(text) or is_import_name(text))

    return [
        f"--ray={LOCAL_RAY}" if arg == "--ray" and not is_address(following) else arg
        for arg, following in pairwise([*args, "-"])
    ]


def typed_player(text: str) -> "Player":
    """A spec, or the user's own `module:attr`."""
    name = text.partition(":")[0]
    if name.isalpha() and os.path.isdir(name):  # noqa: PTH112 (never raises)
        from nocross.agents.make_agent import is_agent_name
        from nocross.agents.shipped import note_hidden_run

        if is_agent_name(name):
            note_hidden_run(name)
    if not is_import_name(text):  # so that parsing seldom loads the engine
        return text
    from nocross.agents.make_agent import looks_like_spec
    from nocross.agents.players import ImportedPlayer

    return text if looks_like_spec(text) else ImportedPlayer(text)


def player_argument(description: str, metavar: str | None = None) -> Any:
    """An argument whose value arrives as a player."""
    return typer.Argument(parser=typed_player, metavar=metavar, help=description)


def player_option(description: str, *flags: str) -> Any:
    """An option whose value arrives as a player."""
    return typer.Option(*flags, parser=typed_player, metavar="AGENT", help=description)
