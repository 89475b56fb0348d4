"""Firefox and WebKit as Debian packages them, which Playwright cannot drive.

Both take WebDriver's commands: WebKit over HTTP, and Firefox over its own Marionette socket, since
Debian has no geckodriver.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

PATIENCE = 90  # seconds; Firefox starts slowly on a busy machine
HTTP_ROUTES = {
    "Navigate": ("POST", "url"),
    "Refresh": ("POST", "refresh"),
    "Back": ("POST", "back"),
    "ExecuteScript": ("POST", "execute/sync"),
    "PerformActions": ("POST", "actions"),
    "GetWindowHandle": ("GET", "window"),
    "NewWindow": ("POST", "window/new"),
    "SwitchToWindow": ("POST", "window"),
    "CloseWindow": ("DELETE", "window"),
}
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # no name resolves, so whatever is left goes nowhere
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}


def until(look, what):
    """The first true result of `look`."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def lacking(reason):
    """Skip, except in CI, where everything is installed and so a skip would hide a fault."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def installed(*names):
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"no {names[0]}")


@contextmanager
def running(command, home, stdout=subprocess.DEVNULL, **variables):
    """A program with a home of its own, which ends with all its children."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"} | variables
    with subprocess.Popen(command, env=environment, stdout=stdout, process_group=0) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def firefox(home):
    """A function that sends a command, with its parameters as keywords."""
    program = installed("firefox-esr", "firefox")
    preferences = QUIET_FIREFOX | {"marionette.port": 0}
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items())
    (home / "user.js").write_text("\n".join(lines))
    port_file = home / "MarionetteActivePort"
    with running([program, "--headless", "--marionette", "--no-remote", "--profile", home], home):
        port = until(lambda: port_file.exists() and port_file.read_text().strip(), "Firefox")
        with (
            socket.create_connection(("127.0.0.1", int(port)), PATIENCE) as connection,
            connection.makefile("rb") as replies,
        ):

            def receive():
                length = b"".join(iter(lambda: replies.read(1) or b":", b":"))
                return json.loads(replies.read(int(length)))

            def send(command, **parameters):
                message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
                connection.sendall(b"%d:%s" % (len(message), message))
                _, _, error, result = receive()
                assert error is None, error
                return result.get("value", result) if isinstance(result, dict) else result

            receive()  # its greeting
            send("NewSession")
            yield send


@contextmanager
def webkit(home):
    """A function that sends a command, with its parameters as keywords."""
    driver = installed("WebKitWebDriver")
    browser = installed("MiniBrowser", *Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"))
    screen = [installed("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]

    def request(method, path, body):
        connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        connection.request(method, path, json.dumps(body) if method == "POST" else None)
        with connection.getresponse() as response:
            value = json.load(response)["value"]
        connection.close()
        assert response.status == 200, value
        return value

    def new_session():
        options = {"webkitgtk:browserOptions": {"binary": str(browser), "args": ["--automation"]}}
        with suppress(ConnectionRefusedError):
            wanted = {"capabilities": {"alwaysMatch": options}}
            return request("POST", "/session", wanted)["sessionId"]

    with running(screen, home, subprocess.PIPE) as xvfb:
        display = f":{int(xvfb.stdout.readline())}"
        with running(
            [driver, f"--port={port}"],
            home,
            DISPLAY=display,
            NO_AT_BRIDGE="1",
            WEBKIT_DISABLE_COMPOSITING_MODE="1",
        ):
            session = until(new_session, "WebKit")

            def send(command, **body):
                method, path = HTTP_ROUTES[command]
                return request(method, f"/session/{session}/{path}", body)

            yield send
