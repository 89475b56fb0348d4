"""`nocross web`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from nocross.support.errors import NocrossError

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
    if out and (host, port) != (None, None):
        raise NocrossError("--out writes the site and serves nothing: drop --host and --port")
    from nocross.support.files import require_writable
    from nocross.web.folder import LEDGER, write_site
    from nocross.web.runtime import PACKAGE
    from nocross.web.server import SiteServer
    from nocross.web.site import make_site

    def announce_fetch() -> None:
        if sys.stderr.isatty():
            print(f"Fetching {PACKAGE} with npm...", file=sys.stderr)

    if out:
        require_writable(out / LEDGER)
    site = make_site(model or (), runtime, announce_fetch)
    if out:
        replaced = write_site(site, out)
        size = f"{len(site)} files, {sum(map(len, site.values())) / 1e6:.1f} MB"
        print(f"Wrote {out}: {size}" + (f"; replaced {len(replaced)} of them" if replaced else ""))
        return
    address = DEFAULT_HOST if host is None else host, DEFAULT_PORT if port is None else port
    with SiteServer(site, *address) as server, suppress(KeyboardInterrupt):
        print(f"Play at {' or '.join(server.urls)} (Ctrl-C stops)", flush=True)
        server.serve_forever()
