"""The browser client in headless Chromium, for its benchmark, its picture and its tests."""

import json
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import formatdate

from playwright.sync_api import Browser, sync_playwright

from nocross.web.server import SiteServer, _Handler
from nocross.web.site import Site

NO_BROWSER = "there is no Chromium or Chrome: put one on PATH, or name it in CHROMIUM"
_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
_LONG_AGO = 10**9  # seconds since 1970
_QUIET = ("background-networking", "component-update", "sync", "quic", "gpu")


def find_chromium() -> str | None:
    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else _NAMES
    for name in names:
        if program := shutil.which(name):
            return program
    return None


@contextmanager
def chromium() -> Iterator[Browser]:
    program = find_chromium()
    if program is None:
        raise SystemExit(NO_BROWSER)
    flags = [f"--disable-{feature}" for feature in _QUIET]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        yield browser


def models_of(site: Site) -> list[dict]:
    """Return the models as the site describes them to the client."""
    declaration = site["engine/models.js"].decode().partition("\n")[0]
    return json.loads(declaration.removeprefix("const SITE = ").removesuffix(";"))["models"]


class _FileHost(_Handler):
    """Serves a site under a sub-path too, as file hosts do."""

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if f"{path[1:]}/index.html" in self.server.site:
            self.send_response(301)
            self.send_header("Location", f"{path}/")
            self.send_header("Content-Length", "0")
            self.end_headers()
        else:
            if path != "/" and path.endswith("/"):
                self.path = f"{path}index.html"
            super().do_GET()


class _TenMinuteHost(_FileHost):
    """Lets a browser keep each file for ten minutes without asking, as GitHub Pages does."""

    def send_header(self, keyword: str, value: str) -> None:
        super().send_header(keyword, "max-age=600" if keyword == "Cache-Control" else value)


class _DatingHost(_FileHost):
    """Gives only an old date for each file, from which a browser infers that it may keep it."""

    def send_header(self, keyword: str, value: str) -> None:
        if keyword == "ETag":
            super().send_header("Last-Modified", formatdate(_LONG_AGO, usegmt=True))
        elif keyword != "Cache-Control":
            super().send_header(keyword, value)


CACHING = {"no-cache": _FileHost, "max-age": _TenMinuteHost, "last-modified": _DatingHost}


@contextmanager
def serving(site: Site, caching: str = "no-cache") -> Iterator[str]:
    """Serve a site on loopback, and give its address. Later changes to `site` are served too."""
    with SiteServer(site, "127.0.0.1", 0) as server:
        server.RequestHandlerClass = CACHING[caching]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.urls[0]
        finally:
            server.shutdown()
