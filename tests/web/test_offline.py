"""The offline copy, on a site under a sub-path that changes meanwhile."""

import shutil

import pytest
from playwright.sync_api import expect

from nocross.agents.shipped import shipped_model
from nocross.web.site import DEFAULT_MODEL, make_site

from browsers import firefox, until
from headless import CACHING, models_of, serving
from tabs import ChromiumTab, DrivenTab
from visitor import without

FOLDER = "games/nocross/"
IS_COPIED = "() => navigator.serviceWorker.controller !== null"
HAS_COPY = "async () => Boolean(await caches.match('files.json?served'))"
COPIED_MODELS = """async () => {
  const [name] = await caches.keys();
  const requests = await (await caches.open(name)).keys();
  return requests.filter(({ url }) => url.includes("/models/")).length;
}"""
OWN_PAGE = b"""<script type="module">
import { loadPlayer } from "./engine/player.js";
document.title = (await loadPlayer()).name;
</script>"""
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


@pytest.fixture
def tab(request, tmp_path_factory):
    if request.param == "chromium":
        with request.getfixturevalue("browser").new_context(locale="en-US") as context:
            yield ChromiumTab(context)
    else:
        with firefox(tmp_path_factory.mktemp("home")) as send:
            yield DrivenTab(send, send("GetWindowHandle"))


@pytest.mark.parametrize("caching", CACHING)
@pytest.mark.parametrize(
    ("tab", "times"),
    [
        pytest.param("chromium", 2, marks=pytest.mark.chromium),
        pytest.param("chromium", 30, marks=pytest.mark.slow),
        pytest.param("firefox", 30, marks=pytest.mark.slow),
    ],
    indirect=["tab"],
)
def test_each_republish_arrives_with_one_reload_however_the_host_caches(
    tab, site_named, caching, times
):
    files = published(site_named("first"))
    with serving(files, caching) as root:
        tab.open(root + FOLDER)
        until(lambda: tab.run(f"return ({IS_COPIED})()"), "the copy")
        tab.reload()
        for name in (f"run-{number}" for number in range(times)):
            site = published(site_named(name))
            files.clear()
            files |= site
            tab.reload()
            assert tab.texts(".player-1 .name") == [name]
            until(lambda: "%" in tab.texts("#chance-0")[0] or tab.notices(), "the model")
            assert tab.notices() == ""


def test_a_page_of_ones_own_in_the_sites_folder_gets_the_new_model(page, site_named):
    files = published(site_named("old") | {"own.html": OWN_PAGE})
    with serving(files, "max-age") as root:
        page.goto(root + FOLDER)
        page.wait_for_function(IS_COPIED)
        page.goto(f"{root}{FOLDER}own.html")
        expect(page).to_have_title("old")
        files.clear()
        files |= published(site_named("new") | {"own.html": OWN_PAGE})
        page.reload()
        expect(page).to_have_title("new")


def test_without_a_service_worker_a_new_version_is_offered_and_arrives(page, site_named):
    page.add_init_script("delete Navigator.prototype.serviceWorker")  # as on plain HTTP
    files = published(site_named("old"))
    with serving(files, "last-modified") as root:
        page.goto(f"{root}{FOLDER}#moves=&v=1")
        expect(page.locator("#chance-0")).to_contain_text("%")
        files.clear()
        files |= published(site_named("new"))
        page.reload()
        page.get_by_role("button", name="Reload").click()
        expect(page.locator(".player-1 .name")).to_have_text("new")
        expect(page.locator("#chance-0")).to_contain_text("%")


def expect_it_works_offline(page, files):
    page.wait_for_function(IS_COPIED)
    until(lambda: page.evaluate(HAS_COPY), "the copy")
    files.clear()
    page.reload()
    expect(page.locator("#chance-0")).to_contain_text("%")


def test_a_host_that_refuses_package_json_works_offline(page, site):
    files = published(without(site, *(name for name in site if name.endswith("package.json"))))
    with serving(files) as root:
        page.goto(root + FOLDER)
        expect_it_works_offline(page, files)


@pytest.mark.parametrize(
    ("late", "notice", "words"),
    [(None, "#engine-notice", "404"), ("icon-512.png", "#update-notice", "not work offline")],
)
def test_a_first_load_that_retry_mends_works_offline(page, site, late, notice, words):
    files = published(without(site, late or models_of(site)[0]["file"]))
    with serving(files) as root:
        page.goto(f"{root}{FOLDER}#moves=&v=1")
        expect(page.locator(notice)).to_contain_text(words)
        page.wait_for_function(IS_COPIED)
        files |= published(site)
        page.click(f"{notice} .action")
        expect(page.locator(notice)).to_have_count(0)
        expect_it_works_offline(page, files)


@pytest.mark.parametrize(("host", "times"), [("adds a comment", 2), ("changes line endings", 1)])
def test_a_republish_arrives_from_a_host_that_edits_files_and_then_works_offline(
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
    old = site_named("old")
    new = site_named("new")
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
