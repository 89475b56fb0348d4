"""The `nocross` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from nocross import __version__
from nocross.cli.options import with_omitted_values, with_rule_options
from nocross.support.errors import MissingExtraError, NocrossError

# In the order of --help. Each is the function of that name in the module of that name.
_NAMES = (
    "train compare list export selfplay play web view check plot "
    "match benchmark rate grade fairness solve analyse review engine"
)
COMMANDS = [getattr(import_module(f"nocross.cli.{name}"), name) for name in _NAMES.split()]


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
    if args is None:  # the process is ours, and torch alone has a million objects to search
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
        callback=None if only else _overview,
    )
    for command in [only] if only else COMMANDS:
        app.command()(with_rule_options(command))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name must not cost the result
    try:
        try:
            app(
                with_omitted_values(sys.argv[1:] if args is None else args),
                prog_name=None if only else "nocross",
            )
        finally:
            _flush_output()
    except (NocrossError, MissingExtraError) as error:
        _refuse(str(error))
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        sys.exit(1)
    except OSError as error:
        cause = error.strerror or str(error)
        _refuse(
            f"{error.filename}: {cause}" if error.filename else f"input or output failed: {cause}"
        )


def _flush_output() -> None:
    """Fail here if the output cannot be written, and not once more as Python exits."""
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _refuse(message: str) -> NoReturn:
    print("error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)
