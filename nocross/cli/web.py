"""`nocross web`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from nocross.support.errors import NocrossError
from nocross.support.files import require_writable

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8314  # an unusual one, since the page's offline copy stays with its address


def web(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a static site instead of serving it.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(help="An ONNX file, a run folder or a shipped name. Repeat it for several."),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(help=f"Normally {DEFAULT_HOST}. 0.0.0.0 lets a phone on your network in."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help=f"Normally {DEFAULT_PORT}. 0 picks a free one."),
    ] = None,
    runtime: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="If the model needs onnxruntime-web, take it from here, not npm."
        ),
    ] = None,
) -> None:
    """Play in a browser: serve the game, or write it as a static site."""
    if out and (host is not None or port is not None):
        raise NocrossError("--out writes the site and serves nothing: drop --host and --port")
    models = model or []
    if out:
        _write(models, runtime, out)
    else:
        host = DEFAULT_HOST if host is None else host
        port = DEFAULT_PORT if port is None else port
        _serve(models, runtime, host, port)


def _write(models: list[str], runtime: Path | None, folder: Path) -> None:
    from nocross.web.folder import LEDGER, write_site
    from nocross.web.site import make_site

    require_writable(folder / LEDGER)
    site = make_site(models, runtime, _announce_fetch)
    replaced = write_site(site, folder)
    megabytes = sum(len(content) for content in site.values()) / 1e6
    message = f"Wrote {folder}: {len(site)} files, {megabytes:.1f} MB"
    if replaced:
        message += f"; replaced {len(replaced)} of them"
    print(message)


def _serve(models: list[str], runtime: Path | None, host: str, port: int) -> None:
    from nocross.web.server import SiteServer
    from nocross.web.site import make_site

    site = make_site(models, runtime, _announce_fetch)
    with SiteServer(site, host, port) as server, suppress(KeyboardInterrupt):
        print(f"Play at {' or '.join(server.urls)} (Ctrl-C stops)", flush=True)
        server.serve_forever()


def _announce_fetch() -> None:
    from nocross.web.runtime import PACKAGE

    if sys.stderr.isatty():
        print(f"Fetching {PACKAGE} with npm...", file=sys.stderr)
