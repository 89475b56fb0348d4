"""The `nocross` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, NoReturn

import typer

from nocross.cli.analyse import analyse
from nocross.cli.benchmark import benchmark
from nocross.cli.check import check
from nocross.cli.compare import compare
from nocross.cli.engine import engine
from nocross.cli.export import export
from nocross.cli.fairness import fairness
from nocross.cli.grade import grade
from nocross.cli.list import list
from nocross.cli.match import match
from nocross.cli.options import CommandWithBareOptions, with_rule_options
from nocross.cli.play import play
from nocross.cli.plot import plot
from nocross.cli.rate import rate
from nocross.cli.review import review
from nocross.cli.selfplay import selfplay
from nocross.cli.solve import solve
from nocross.cli.train import train
from nocross.cli.view import view
from nocross.cli.web import web
from nocross.support.errors import MissingExtraError, NocrossError
from nocross.support.formats import __version__

Command = Callable[..., None]

# In the order of --help. The manual's table of commands is read from this too.
COMMANDS = (
    train,
    compare,
    list,
    export,
    selfplay,
    play,
    web,
    view,
    check,
    plot,
    match,
    benchmark,
    rate,
    grade,
    fairness,
    solve,
    analyse,
    review,
    engine,
)

_REFUSED = 2  # the exit status for bad input
_OBJECTS_PER_COLLECTION = 100_000


def main(args: Sequence[str] | None = None, only: Command | None = None) -> None:
    """Run the command line, and exit with its status.

    Args:
        args: The arguments. None takes those of this process.
        only: The one command to run, for a script such as `train/train_ppo.py`.
    """
    if args is None:  # the process is ours
        _collect_garbage_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name must not cost the result
    try:
        _run(args, only)
    except (NocrossError, MissingExtraError) as error:
        _refuse(str(error))
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        sys.exit(1)
    except OSError as error:
        subject = error.filename or "input or output failed"
        _refuse(f"{subject}: {error.strerror or error}")


def _collect_garbage_seldom() -> None:
    """Spare the time of searching torch's million objects, both while running and at the exit."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


def _run(args: Sequence[str] | None, only: Command | None) -> None:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
        callback=None if only else _overview,
    )
    commands: Sequence[Command] = [only] if only else COMMANDS
    for command in commands:
        app.command(cls=CommandWithBareOptions)(with_rule_options(command))
    try:
        # Typer must read the process's arguments itself: only then does it expand `runs\*` on
        # Windows, whose shells leave that to the program.
        app(args, prog_name=None if only else "nocross")
    finally:
        _flush_output()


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


def _flush_output() -> None:
    """Fail here if the output cannot be written, and not once more as Python exits."""
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())
        raise


def _refuse(message: str) -> NoReturn:
    print("error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(_REFUSED)
