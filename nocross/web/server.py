"""Serving a site from memory, so that no request can name any other file."""

import errno
import ipaddress
import mimetypes
import os
import socket
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from itertools import chain
from socketserver import ThreadingTCPServer
from typing import Any

import psutil

from nocross.support.errors import NocrossError
from nocross.web.site import Site, fingerprint

_TYPES = mimetypes.MimeTypes()  # Python's own table: a system's may have scripts as plain text


class SiteServer(ThreadingTCPServer):
    """An HTTP server for a site, which answers from a call of `serve_forever()` on.

    Args:
        site: The files to serve, as `make_site` gives them.
        host: The address to listen on. "127.0.0.1" serves only this machine, and "0.0.0.0" every
            network that it is on.
        port: The port to listen on, or 0 for any free one.

    Raises:
        NocrossError: The host is empty or is no address of this machine, or the port is in use.
    """

    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # Windows would let two servers share a port
    request_queue_size = 64

    def __init__(self, site: Site, host: str, port: int) -> None:
        self.site = site
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        if not host.strip():  # which a socket takes to mean every network
            raise NocrossError("the host is empty: give an address such as 127.0.0.1")
        try:
            super().__init__((host, port), _Handler)
        except (OSError, TypeError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "that is not an address"
            if getattr(error, "errno", None) == errno.EADDRINUSE:  # which Windows words obscurely
                cause = "it is already in use"
            raise NocrossError(
                f"cannot listen on {host}, port {port}: {cause}; choose another --host or --port"
            ) from None

    @property
    def urls(self) -> list[str]:
        """The addresses to open: this machine's own, and then any that other devices can use."""
        host, port = self.socket.getsockname()[:2]
        return [f"http://{name}:{port}/" for name in hosts_to_open(host)]


def hosts_to_open(bound: str) -> list[str]:
    """Return the names by which a browser reaches a server that is bound to this address."""
    address = ipaddress.ip_address(bound)
    if not address.is_unspecified:
        return [f"[{address}]" if address.version == 6 else str(address)]
    entries = chain.from_iterable(psutil.net_if_addrs().values())
    own = [entry.address for entry in entries if entry.family == socket.AF_INET]
    outside = [name for name in own if not ipaddress.ip_address(name).is_loopback]
    return ["localhost", *(outside or ["THIS-MACHINE'S-ADDRESS"])]


class _Handler(BaseHTTPRequestHandler):
    server: SiteServer
    timeout = 60

    def handle(self) -> None:
        with suppress(ConnectionError):  # a page that is closed in mid-download
            super().handle()

    def do_GET(self) -> None:
        path, _, _query = self.path.partition("?")
        name = path.removeprefix("/") or "index.html"
        content = self.server.site.get(name)
        if content is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        tag = f'"{fingerprint(content)}"'
        is_known = self.headers["If-None-Match"] == tag
        media_type, _ = _TYPES.guess_type(name)
        self.send_response(HTTPStatus.NOT_MODIFIED if is_known else HTTPStatus.OK)
        self.send_header("Content-Type", media_type or "application/octet-stream")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-cache")
        self.send_header("ETag", tag)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        if self.command == "GET" and not is_known:
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Log no request, so that the address stays on the screen."""
