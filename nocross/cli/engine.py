"""`nocross engine`."""

import io
import sys
from typing import Annotated

import typer

from nocross.cli import options


def engine(
    agent: Annotated[
        str | None,
        typer.Argument(help="A player, such as uct:1000. Normally the search of best."),
    ] = None,
    threads: options.Threads = 1,
    seed: options.OptionalSeed = None,
    *,
    rules: options.GivenRules,
) -> None:
    """Speak UGI on standard input and output, for match runners and programs in any language."""
    from nocross.agents.ugi_engine.serve_ugi import serve_ugi

    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # a stray byte must not end the engine
    sys.setswitchinterval(0.001)  # a player written in Python must not hold up the answers
    player = None if agent is None else options.typed_player(agent)
    serve_ugi(player, rules=rules, seed=seed, threads=threads)
