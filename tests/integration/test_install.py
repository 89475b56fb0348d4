"""The package as users get it: installed outside the checkout, from a package or a git URL.

Only nocross itself is installed afresh. Its dependencies are borrowed from this environment.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from nocross.agents.shipped import VERSIONED
from nocross.play.play import DEFAULT_OPPONENT

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return {"wheel": next(folder.glob("*.whl")), "source": next(folder.glob("*.tar.gz"))}


@pytest.fixture(scope="module")
def wheel(packages):
    return packages["wheel"]


def test_both_packages_pass_twines_check(packages):
    report = run(sys.executable, "-m", "twine", "check", "--strict", *packages.values())
    assert report.count("PASSED") == 2


def test_the_wheel_holds_one_package(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"nocross"}
    for model in VERSIONED:
        assert {f"nocross/saved_models/{model}.{end}" for end in ("onnx", "card.json")} < set(names)
    client = (path for path in (ROOT / "nocross/web/static").rglob("*") if path.is_file())
    assert {path.relative_to(ROOT).as_posix() for path in client} < set(names)


def install(target, tmp_path):
    """A new environment's Python, its nocross command and its site-packages."""
    venv.create(tmp_path / "venv")
    python, nocross = tmp_path / "venv/bin/python", tmp_path / "venv/bin/nocross"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", target)
    site = next(tmp_path.glob("venv/lib/*/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return python, nocross, site


def test_a_short_script_trains_its_own_network_and_it_is_played(tmp_path, wheel):
    python, nocross, site = install(wheel, tmp_path)
    script = Path(shutil.copy(ROOT / "examples/own_network.py", tmp_path))
    assert len(script.read_text().splitlines()) <= 30
    assert str(site) in run(python, "-c", "import nocross; print(nocross.__file__)", cwd=tmp_path)
    measured, hint = run(python, script, cwd=tmp_path).splitlines()
    assert float(re.search(r"\(95%: ([\d.]+)%", measured)[1]) > 90, measured
    command = hint.partition("nocross ")[2].split()
    run(nocross, *command, "--model", command[2], "--save", "game.png", cwd=tmp_path)
    assert (tmp_path / "game.png").stat().st_size


@pytest.mark.parametrize("source", ["wheel", "source", "git"])
def test_trains_and_plays_beside_a_users_own_train_py(tmp_path, packages, source):
    target = packages.get(source, f"git+{ROOT.as_uri()}")
    python, nocross, site = install(target, tmp_path)
    home = tmp_path / "project"
    home.mkdir()
    for name in ("train.py", "export.py", "viz.py"):
        (home / name).write_text("raise SystemExit('the wrong module was imported')")

    assert str(site) in run(python, "-c", "import nocross; print(nocross.__file__)", cwd=home)
    run(nocross, "train", "--n", "5", "--steps", "4000", "--out", "run", cwd=home)
    assert "wins" in run(nocross, "match", "run/policy.onnx", "random", cwd=home)
    run(nocross, "export", "run/best_model.zip", "-o", "exported.onnx", cwd=home)
    run(nocross, "view", "--first", "exported.onnx", "--save", "game.png", cwd=home)
    assert (home / "game.png").read_bytes().startswith(b"\x89PNG")
    typed = {"input": "g7\nh8\nquit\n", "env": os.environ | {"DISPLAY": ""}}
    assert DEFAULT_OPPONENT in run(nocross, "play", "--terminal", cwd=home, **typed)
    run(nocross, "web", "--out", "site", cwd=home)
    assert (home / "site/index.html").exists()
    assert sum(path.stat().st_size for path in (home / "site").rglob("*")) <= 1.5e6
    run(nocross, "web", "--out", "site", "--model", "ppo-flat", cwd=home)
    assert 10e6 < sum(path.stat().st_size for path in (home / "site").rglob("*")) < 25e6
    own = [nocross, "web", "--model", "run/policy.onnx", "--runtime", "site", "--port", "0"]
    with subprocess.Popen(own, cwd=home, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[2]
            with build_opener(ProxyHandler({})).open(f"{url}engine/models.js", timeout=60) as file:
                assert b'"rules": {"n": 5,' in file.read()
        finally:
            server.terminate()
    assert not list(site.rglob("*.nbi")), "compiled code was cached in the install folder"
