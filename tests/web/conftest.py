import json
import shutil
import subprocess
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from urllib.parse import quote

import pytest

from nocross import __version__
from nocross.support.errors import NocrossError
from nocross.web.constants import SHARED_CONSTANTS
from nocross.web.runtime import runtime_files
from nocross.web.site import make_site

from browsers import lacking
from headless import NO_BROWSER, chromium, find_chromium, models_of, serving
from visitor import DESKTOP, PHONE, Visitor, for_probes


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("chromium")


@pytest.fixture
def npm():
    return shutil.which("npm") or lacking("there is no npm on PATH")


@pytest.fixture(scope="session")
def node():
    return shutil.which("node") or lacking("there is no Node.js on PATH")


@pytest.fixture(scope="session")
def js(node):
    """Run a probe of probes.js on each case."""
    declared = {"FROM_PYTHON": SHARED_CONSTANTS, "BUILT_BY": __version__}
    script = quote(f"Object.assign(globalThis, {json.dumps(declared)})")
    as_built = ["--import", f"data:text/javascript,{script}"]

    def run(probe, cases):
        done = subprocess.run(
            [node, *as_built, Path(__file__).with_name("probes.js"), probe],
            input=json.dumps(list(cases), default=int),
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        lacking(NO_BROWSER)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def runtime(browser):
    try:
        return runtime_files()
    except NocrossError as error:
        lacking(str(error))


@pytest.fixture(scope="session")
def default_site():
    return make_site()


@pytest.fixture
def site(default_site):
    return dict(default_site)


@pytest.fixture(scope="session")
def model(default_site):
    """The default model, for the probes."""
    (described,) = models_of(default_site)
    return for_probes(described, default_site[described["file"]])


@pytest.fixture(scope="module")
def profile(browser):
    """Tests share a browser profile, since opening one takes as long as most of them do."""

    @cache
    def profile(on_desktop, service_workers):
        device = DESKTOP if on_desktop else PHONE
        context = browser.new_context(
            reduced_motion="reduce", locale="en-US", service_workers=service_workers, **device
        )
        context.new_page()  # keeps the window open
        return context

    return profile


@pytest.fixture
def visit(profile):
    """Serve a site at a new address and open it. No script may fail, and no request leave it."""
    visitors = []
    with ExitStack() as stack:

        def visit(site, path="", on_desktop=False, service_workers="block"):
            root = stack.enter_context(serving(site))
            visitor = Visitor(profile(on_desktop, service_workers), root, path)
            visitors.append(stack.enter_context(closing(visitor)))
            return visitor

        yield visit
    for visitor in visitors:
        assert visitor.crashes == []
        assert [url for url in visitor.requests if visitor.root not in url] == []
