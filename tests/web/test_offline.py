"""The offline copy in headless Chromium, on a site under a sub-path that changes meanwhile."""

import json

import pytest
from playwright.sync_api import expect

from nocross.web.site import build_site

from headless import serving

FOLDER = "games/nocross/"
# Settles when the newest service worker has taken over, or has been given up.
UPDATE = """async () => {
  const registration = await navigator.serviceWorker.register("service-worker.js");
  const worker = registration.installing ?? (await registration.update()).installing;
  while (worker && !["activated", "redundant"].includes(worker.state)) {
    await new Promise((resolve) => (worker.onstatechange = resolve));
  }
}"""
WEIGHTS = "async () => [...new Uint8Array(await (await fetch('model.bin')).arrayBuffer())]"
BLANK = {"blank.html": b"<!doctype html>"}  # a page that does nothing of its own accord


def published(site):
    return {FOLDER + name: content for name, content in (site | BLANK).items()}


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def test_it_works_offline_with_or_without_the_last_slash(page, site):
    files = published(site)
    with serving(files) as root:
        slashless = root + FOLDER.rstrip("/")
        with page.expect_event("requestfinished", lambda request: request.url == slashless):
            page.goto(root + FOLDER)
        page.evaluate("navigator.serviceWorker.ready.then(() => null)")
    files.clear()  # so that nothing can come from the server, by whatever route
    page.context.set_offline(True)
    for address in (root + FOLDER, slashless):
        page.goto("about:blank")
        page.goto(f"{address}#moves=g7h9j8&v=1")
        expect(page.locator("#moves span")).to_have_text(["g7", "h9", "j8"])
        expect(page.locator("#chance-0")).to_contain_text("%")


def test_the_page_follows_a_changed_site(page, site):
    files = published(site)
    with serving(files) as root:
        page.goto(f"{root}{FOLDER}#moves=g7h9j8&v=1")
        page.wait_for_function("() => navigator.serviceWorker.controller?.state === 'activated'")
        (first_cache,) = page.evaluate("caches.keys()")
        description = json.dumps(json.loads(site["model.json"]) | {"valueIsResult": False})
        model = {"model.bin": site["model.bin"], "model.json": description.encode()}
        files |= published(build_site(model))
        with page.expect_event("load"):  # the page reloads itself
            page.evaluate("navigator.serviceWorker.ready.then((found) => void found.update())")
        expect(page.locator("#moves span")).to_have_text(["g7", "h9", "j8"])
        expect(page.locator("#estimate")).to_be_hidden()
        page.wait_for_function("() => navigator.serviceWorker.controller?.state === 'activated'")
        (cache,) = page.evaluate("caches.keys()")
        assert cache != first_cache


def test_a_visit_during_an_upload_keeps_no_old_or_half_written_file(page):
    old, new = (build_site({"model.bin": bytes([byte] * 4)}) for byte in (1, 2))
    files = published(old | {"model.bin": b"\1"})
    with serving(files) as root:
        page.goto(f"{root}{FOLDER}blank.html")

        def visit(**changes):
            files.update(published(changes))
            page.evaluate(UPDATE)
            return len(page.evaluate("caches.keys()")), page.evaluate(WEIGHTS)

        assert visit() == (0, [1])
        assert visit(**old) == (1, [1] * 4)
        assert visit(**new | {"model.bin": old["model.bin"]}) == (1, [1] * 4)
        assert visit(**{"model.bin": b"\2"}) == (1, [1] * 4)
        assert visit(**new) == (1, [2] * 4)
