"""The offline copy in headless Chromium, on a site under a sub-path that changes meanwhile."""

import shutil

import pytest
from playwright.sync_api import expect

from nocross.agents.shipped import shipped_model
from nocross.web.site import DEFAULT_MODEL, make_site

from headless import models_of, serving

FOLDER = "games/nocross/"
IS_COPIED = "() => navigator.serviceWorker.controller !== null"
COPIED_MODELS = """async () => {
  const [name] = await caches.keys();
  const requests = await (await caches.open(name)).keys();
  return requests.filter(({ url }) => url.includes("/models/")).length;
}"""
HOSTS = {
    "plain": lambda name, content: content,
    "adds a comment": lambda name, content: content + b"<!-- host -->" * (name == "index.html"),
    "changes line endings": lambda name, content: (
        content.replace(b"\n", b"\r\n") if name.endswith((".js", ".css", ".html")) else content
    ),
}


def published(site, host="plain"):
    return {FOLDER + name: HOSTS[host](name, content) for name, content in site.items()}


@pytest.fixture
def page(browser):
    with browser.new_context(reduced_motion="reduce", locale="en-US") as context:
        yield context.new_page()


@pytest.fixture
def site_named(tmp_path):
    """A site whose model has this name."""
    return lambda name: make_site(
        shutil.copy(shipped_model(DEFAULT_MODEL), tmp_path / f"{name}.onnx")
    )


def opponent_after_reload(page):
    page.reload()
    return page.locator(".player-1 .name").text_content()


def test_it_works_offline_with_or_without_the_last_slash(page, site):
    files = published(site)
    with serving(files) as root:
        slashless = root + FOLDER.rstrip("/")
        with page.expect_event("requestfinished", lambda request: request.url == slashless):
            page.goto(root + FOLDER)
        page.wait_for_function(IS_COPIED)
    files.clear()  # so that nothing can come from the server, by whatever route
    page.context.set_offline(True)
    for address in (root + FOLDER, slashless):
        page.goto("about:blank")
        page.goto(f"{address}#moves=g7h9j8&v=1")
        expect(page.locator("#moves span")).to_have_text(["g7", "h9", "j8"])
        expect(page.locator("#chance-0")).to_contain_text("%")


@pytest.mark.parametrize(
    ("host", "times"), [("plain", 30), ("adds a comment", 2), ("changes line endings", 1)]
)
def test_each_republish_arrives_with_one_reload_and_then_works_offline(
    page, site_named, host, times
):
    files = published(site_named("first"), host)
    with serving(files) as root:
        page.goto(root + FOLDER)
        page.wait_for_function(IS_COPIED)
        for name in (f"run-{number}" for number in range(times)):
            files.clear()
            files |= published(site_named(name), host)
            assert opponent_after_reload(page) == name
    files.clear()
    assert opponent_after_reload(page) == name
    expect(page.locator("#chance-0")).to_contain_text("%")
    assert page.evaluate(COPIED_MODELS) <= 2


def test_a_visit_during_an_upload_keeps_the_whole_older_site_and_says_why(page, site_named):
    old, new = site_named("old"), site_named("new")
    weights = models_of(new)[0]["file"]
    files = published(old)
    with serving(files) as root:
        page.goto(root + FOLDER)
        page.wait_for_function(IS_COPIED)
        for late, content in (("engine/models.js", old["engine/models.js"]), (weights, b"cut")):
            files |= published(new | {late: content})
            assert opponent_after_reload(page) == "old"
            expect(page.locator("#update-notice")).to_contain_text(f"{late} has not arrived")
            expect(page.locator("#chance-0")).to_contain_text("%")

        files |= published(new)
        page.keyboard.press("Escape")
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        page.get_by_role("button", name="Reload").click()
        expect(page.locator(".player-1 .name")).to_have_text("new")
