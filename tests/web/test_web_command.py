"""`nocross web`: fetching the runtime, writing the site and serving it."""

import http.client
import io
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import onnx
import pytest

from nocross import __version__
from nocross.support.errors import NocrossError
from nocross.web import folder, runtime, server
from nocross.web.site import (
    BROWSER_ENCODINGS,
    STATIC,
    fingerprint,
    make_site,
)

from headless import models_of, serving
from systems import needs_posix

TESTS = Path(__file__).parent.parent
GRAPH = ("--model", "ppo-v2")  # which needs the runtime
SMALL_RUNTIME = {file.name: f"a stand-in for {file.name}".encode() for file in runtime.FILES}


@pytest.fixture
def small_pins(monkeypatch, tmp_path):
    """Pin small files in the real ones' place, with an empty cache."""
    pins = [file._replace(sha256=fingerprint(SMALL_RUNTIME[file.name])) for file in runtime.FILES]
    monkeypatch.setattr(runtime, "FILES", pins)
    monkeypatch.setattr(runtime, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def web(cli, small_pins):
    Path("package/dist").mkdir(parents=True)
    for name, content in SMALL_RUNTIME.items():
        Path("package/dist", name).write_bytes(content)
    return lambda *args: cli("web", "--runtime", "package", *args)


class Registry(BaseHTTPRequestHandler):
    """As much of an npm registry as `npm pack` needs. It serves `server.files`."""

    def do_GET(self):
        name, version = runtime.PACKAGE.split("@")
        manifest = {"name": name, "version": version}
        if self.server.files is None:
            return self.send_error(404)
        if self.path.endswith(".tgz"):
            files = {f"dist/{file}": content for file, content in self.server.files.items()}
            body = tarball(files | {"package.json": json.dumps(manifest).encode()})
        else:
            manifest["dist"] = {"tarball": f"http://{self.headers['Host']}/{name}.tgz"}
            body = json.dumps({"name": name, "versions": {version: manifest}}).encode()
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(body)

    def log_message(self, *args):
        self.server.requests += 1


def tarball(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def registry(npm, small_pins, monkeypatch, tmp_path):
    """A registry on loopback, named in the user's .npmrc."""
    with HTTPServer(("127.0.0.1", 0), Registry) as mock:
        mock.files = dict(SMALL_RUNTIME)
        mock.requests = 0
        settings = {"registry": f"http://127.0.0.1:{mock.server_port}/", "noproxy": "127.0.0.1"}
        settings |= {"cache": tmp_path / "npm", "fetch-retries": 0}
        Path("npmrc").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        for name in [name for name in os.environ if name.lower().startswith("npm_config_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
        threading.Thread(target=mock.serve_forever, args=(0.02,), daemon=True).start()
        yield mock
        mock.shutdown()


def contents(root):
    return {path: path.read_bytes() for path in Path(root).rglob("*") if path.is_file()}


def test_the_runtime_is_fetched_once_and_again_if_the_cache_is_damaged(cli, registry):
    assert cli("web", "--out", "site", *GRAPH).code == 0
    wasm = SMALL_RUNTIME["ort-wasm-simd-threaded.wasm"]
    assert Path("site/runtime/onnxruntime.wasm").read_bytes() == wasm
    assert registry.requests > 0
    registry.requests = 0
    assert (cli("web", "--out", "site", *GRAPH).code, registry.requests) == (0, 0)
    Path("cache/ort-wasm-simd-threaded.wasm").write_bytes(b"cut off")
    assert runtime.runtime_files()["runtime/onnxruntime.wasm"] == wasm


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (dict.fromkeys(SMALL_RUNTIME, b"other"), "does not have the pinned hash"),
        ({}, "another package"),
        (None, "E404.*--runtime"),
    ],
)
def test_a_wrong_download_is_refused_and_not_kept(registry, files, message):
    registry.files = files
    with pytest.raises(NocrossError, match=message):
        runtime.runtime_files()
    assert not Path("cache").exists()


def test_without_npm_the_message_says_what_to_do(cli, small_pins, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "install Node.js, or pass --runtime" in cli("web", "--out", "site", *GRAPH).error


def test_the_default_site_is_small_and_needs_no_npm(cli, small_pins, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert cli("web", "--out", "site").code == 0
    assert sum(map(len, contents("site").values())) < 1e6
    assert not Path("site/runtime").exists()
    assert cli("web", "--out", "site", "--runtime", "site").code == 0


def test_the_runtime_goes_when_the_model_no_longer_needs_it(web):
    assert web("--out", "site", *GRAPH).code == web("--out", "site").code == 0
    assert web("--out", "fresh").code == 0
    site, fresh = ({path.relative_to(top) for path in contents(top)} for top in ("site", "fresh"))
    assert site == fresh


def test_a_runtime_folder_is_checked(cli, web):
    for source in (".", "package/dist", "site"):
        assert cli("web", "--runtime", source, "--out", "site", *GRAPH).code == 0
    assert "does not hold" in cli("web", "--runtime", "nowhere", "--out", "site", *GRAPH).error
    Path("package/dist/ort.wasm.bundle.min.mjs").write_text("another version")
    assert "pinned hash" in web("--out", "site", *GRAPH).error


def test_the_site_describes_its_model(web):
    shaped = onnx.load(TESTS / "stored/v1/flat.onnx")
    del shaped.metadata_props[:]
    onnx.save(shaped, "bare.onnx")
    for options, expected in (
        ([], ("compact/1", True)),
        (GRAPH, ("planes/1", True)),
        (["--model", "bare.onnx"], ("flat/1", False)),
    ):
        assert web("--out", "site", *options).code == 0
        (model,) = models_of({"engine/models.js": Path("site/engine/models.js").read_bytes()})
        assert (model["encoding"], model["valueIsResult"]) == expected
    assert Path("site", model["file"]).read_bytes() == Path("bare.onnx").read_bytes()
    assert "Microsoft" in Path("site/runtime/LICENSE.txt").read_text()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--out", "site", "--model", "missing.onnx"], "cannot read missing.onnx"),
        (["--out", "site", "--model", "notes.txt"], "notes.txt cannot be loaded"),
        (["--out", "site", "--model", "package"], "package has no policy.onnx"),
        (["--out", "notes.txt"], "cannot write notes.txt"),
        (["--out", "site", "--port", "0"], "drop --host and --port"),
        (["--host", ""], "the host is empty"),
    ],
)
def test_bad_options_are_refused(web, args, message):
    Path("notes.txt").write_text("mine")
    assert message in web(*args).error
    assert not Path("site").exists()


def test_an_unwritable_folder_is_refused_before_the_download(cli, registry):
    assert "name too long" in cli("web", "--out", "x" * 300, *GRAPH).error
    assert registry.requests == 0


def test_only_encodings_that_the_client_has_are_taken(web, monkeypatch):
    client = (STATIC / "encoding/observation.js").read_text()
    assert tuple(re.findall(r'"(\w+/\d+)": ', client)) == BROWSER_ENCODINGS
    monkeypatch.setattr("nocross.web.site.BROWSER_ENCODINGS", ("flat/1",))
    refused = web("--out", "site", "--model", TESTS / "stored/v1/planes.onnx")
    assert "uses the encoding planes/1, and the browser has only flat/1" in refused.error


def test_a_model_that_needs_a_features_function_is_refused():
    with pytest.raises(NocrossError, match="needs the features function"):
        make_site(TESTS / "stored/features/planes.onnx")


def test_a_shipped_name_beside_a_run_of_that_name_says_which_was_taken(web, caplog):
    Path("alphazero-v3").mkdir()
    shutil.copy(TESTS / "stored/v1/planes.onnx", "alphazero-v3/policy.onnx")
    done = web("--out", "site", "--model", "alphazero-v3")
    assert "write ./alphazero-v3 for your folder" in done.err + caplog.text


def test_models_are_named_by_as_much_of_their_path_as_tells_them_apart(web):
    given = ["a/seed-1", "b/seed-1/policy.onnx", "b/ppo.onnx", "ppo"]
    for file in ("a/seed-1/policy.onnx", *given[1:3]):
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(TESTS / "stored/v1/flat.onnx", file)
    assert web("--out", "site", *(f"--model={each}" for each in given)).code == 0
    models = models_of({"engine/models.js": Path("site/engine/models.js").read_bytes()})
    assert [model["name"] for model in models] == ["a/seed-1", "b/seed-1", "b/ppo", "ppo"]


def test_the_site_says_which_nocross_wrote_it(default_site, tmp_path):
    assert json.loads(default_site["files.json"])["nocross"] == __version__
    assert default_site["records/record.js"].startswith(
        f'const BUILT_BY = "{__version__}"'.encode()
    )
    folder.write_site({}, tmp_path)
    assert json.loads((tmp_path / folder.LEDGER).read_text())["nocross"] == __version__


def test_a_program_writes_the_same_site(web):
    web("--out", "site")
    assert folder.write_site(make_site(runtime="package"), "site") == []
    web("--out", "site", *GRAPH)
    assert "engine/models.js" in folder.write_site(make_site("ppo-flat", "package"), "site")


def test_out_leaves_other_files_alone_and_can_be_repeated(web):
    Path("site/ui").mkdir(parents=True)
    Path("site/CNAME").write_text("mine")
    assert web("--out", "site", *GRAPH).out.endswith(" MB\n")
    first = contents("site")
    assert web("--out", "site", "--model", TESTS / "stored/v1/planes.onnx").code == 0
    assert Path("site/files.json").read_bytes() != first[Path("site/files.json")]
    assert web("--out", "site", *GRAPH).out.endswith(" MB; replaced 2 of them\n")
    assert contents("site") == first
    assert first[Path("site/CNAME")] == b"mine"


@pytest.mark.parametrize("written_before", [False, True])
def test_out_never_replaces_a_users_file(web, written_before):
    Path("site").mkdir()
    if written_before:
        web("--out", "site")
    Path("site/index.html").write_text("my own page")
    before = contents("site")
    assert "index.html is not as nocross wrote it" in web("--out", "site").error
    assert contents("site") == before


def test_a_users_model_in_the_folder_stays_theirs(web):
    Path("site").mkdir()
    shutil.copy(TESTS / "stored/v1/flat.onnx", "site/model.onnx")
    assert web("--out", "site", "--model", "site/model.onnx").code == 0
    assert web("--out", "site", *GRAPH).code == 0
    assert Path("site/model.onnx").read_bytes() == (TESTS / "stored/v1/flat.onnx").read_bytes()


def test_a_write_that_was_cut_short_can_be_repeated(tmp_path, monkeypatch):
    def fail_on_b(path, write=folder.atomic_path):
        if path.name == "b":
            raise KeyboardInterrupt
        return write(path)

    folder.write_site({"a": b"1", "b": b"1"}, tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(folder, "atomic_path", fail_on_b)
        with pytest.raises(KeyboardInterrupt):
            folder.write_site({"a": b"2", "b": b"2"}, tmp_path)
    folder.write_site({"a": b"3", "b": b"3"}, tmp_path)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() == b"3"


def test_a_version_1_site_is_updated(web):
    Path("site/ui").mkdir(parents=True)
    shutil.copy(TESTS / "stored/web/v1/site-ledger.json", Path("site", folder.LEDGER))
    Path("site/index.html").write_text("old page")
    Path("site/ui/gone.js").write_text("old script")
    assert web("--out", "site").code == 0
    assert "<html" in Path("site/index.html").read_text(encoding="utf-8")
    assert not Path("site/ui/gone.js").exists()
    Path("site", folder.LEDGER).write_text("[]")
    assert "damaged" in web("--out", "site").error


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.headers, response.read()


def test_the_server_serves_the_site_and_nothing_else(web):
    site = make_site("ppo-v2", "package") | make_site()
    Path("notes.txt").write_text("mine")
    with serving(site) as url:
        for name, content in site.items():
            assert get(url, f"/{name}?x=1")[::2] == (200, content)
        _, headers, page = get(url, "/")
        assert (headers.get_content_type(), page) == ("text/html", site["index.html"])
        assert get(url, "/ui/main.js")[1].get_content_type().endswith("/javascript")
        assert get(url, "/", **{"If-None-Match": headers["ETag"]})[::2] == (304, b"")
        for path in (
            "/notes.txt",
            "/../site.py",
            "/%2e%2e/site.py",
            "/ui/",
            f"/{Path.cwd()}/notes.txt",
        ):
            assert get(url, path)[0] == 404
        assert "already in use" in web("--port", urlsplit(url).port).error


@needs_posix("signals for another process")
def test_the_command_prints_its_address_and_stops_at_ctrl_c():
    program = (
        "import signal, nocross.cli.main as cli;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "cli.main(['web', '--port', '0'])"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        try:
            url = process.stdout.readline().split()[2]
            assert url.startswith("http://127.0.0.1:")
            assert get(url, "/files.json")[0] == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "")
        assert process.returncode == 0


def test_a_phone_is_told_the_address_to_open(monkeypatch):
    own = {"127.0.1.1": socket.AF_INET, "192.0.2.7": socket.AF_INET, "::1": socket.AF_INET6}
    entries = [SimpleNamespace(address=address, family=family) for address, family in own.items()]
    monkeypatch.setattr("psutil.net_if_addrs", lambda: {"eth0": entries})
    assert server.hosts_to_open("0.0.0.0") == ["localhost", "192.0.2.7"]
    assert server.hosts_to_open("::1") == ["[::1]"]
