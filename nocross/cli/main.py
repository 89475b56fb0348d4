"""The `nocross` command."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from nocross import __version__
from nocross.errors import MissingExtraError, NocrossError

# Each is the function of that name in the module of that name.
COMMANDS = "train export play view check plot match rate grade fairness solve"


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"nocross {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """No-cross lines: train, measure, watch and play."""


def main(args: list[str] | None = None, only: Callable[..., None] | None = None) -> None:
    """Run the command line, or just the command `only` for the scripts that are its front doors."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
        callback=None if only else _overview,
    )
    names = [] if only else [name for name in COMMANDS.split() if find_spec(f"nocross.cli.{name}")]
    commands = [getattr(import_module(f"nocross.cli.{name}"), name) for name in names]
    for command in [only] if only else commands:
        app.command()(command)
    try:
        app(args, prog_name=None if only else "nocross")
    except (NocrossError, MissingExtraError) as error:
        print("error:", " ".join(str(error).splitlines()), file=sys.stderr)
        sys.exit(2)
