import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from visitor import PHONE, Visitor

from nocross.errors import NocrossError
from nocross.web.runtime import runtime_files
from nocross.web.site import build_site, model_files

from headless import NO_BROWSER, chromium, find_chromium, serving


def lacking(reason):
    """Skip, except in CI, where everything is installed and so a skip would hide a fault."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def npm():
    return shutil.which("npm") or lacking("there is no npm on PATH")


@pytest.fixture(scope="session")
def js():
    """Run a probe of probes.js on each case."""
    node = shutil.which("node") or lacking("there is no Node.js on PATH")

    def run(probe, cases):
        done = subprocess.run(
            [node, Path(__file__).with_name("probes.js"), probe],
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


@pytest.fixture
def site(runtime):
    return build_site(model_files(), runtime)


@pytest.fixture
def visit(browser):
    """Serve a site and open it in a new profile. No script may fail, and no request leave it."""
    visitors = []
    with ExitStack() as stack:

        def visit(site, path="", device=PHONE, **options):
            defaults = {"reduced_motion": "reduce", "service_workers": "block", "locale": "en-US"}
            root = stack.enter_context(serving(site))
            context = stack.enter_context(browser.new_context(**defaults | device | options))
            visitors.append(Visitor(context, root, path))
            return visitors[-1]

        yield visit
    for visitor in visitors:
        assert visitor.crashes == []
        assert [url for url in visitor.requests if visitor.root not in url] == []
