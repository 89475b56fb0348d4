"""The site's files: the client, a model and the runtime."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from nocross.agents.shipped import shipped_model
from nocross.inference.onnx_file import read_model
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.web.runtime import runtime_files

Site = dict[str, bytes]  # by path from the site's root, with forward slashes

DEFAULT_MODEL = "alphazero"
BROWSER_ENCODINGS = ("flat/1", "planes/1")  # those in static/encoding/observation.js
STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".onnx": "application/octet-stream",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    ".wasm": "application/wasm",
}
_SERVICE_WORKER = "service-worker.js"


def make_site(
    model: PathLike = DEFAULT_MODEL,
    runtime: PathLike | None = None,
    on_fetch: Callable[[], None] = lambda: None,
) -> Site:
    """The site for a shipped model's name or an ONNX file.

    onnxruntime-web comes from the folder `runtime`, or else from the cache or from npm, in which
    case `on_fetch` is called first.
    """
    folder = None if runtime is None else Path(runtime)
    return build_site(model_files(os.fspath(model)), runtime_files(folder, on_fetch))


def model_files(model: str = DEFAULT_MODEL) -> Site:
    """For a shipped model's name or a file. The browser's runtime cannot read ONNX metadata."""
    path = Path(os.path.expanduser(model))  # noqa: PTH111 (never raises)
    content = read_model(shipped_model(model.lower()) or path)
    policy = OnnxPolicy(content, model)
    rules, encoding = policy.rules, policy.encoding
    versioned = f"{encoding.name}/{encoding.version}"
    if versioned not in BROWSER_ENCODINGS:
        raise NocrossError(
            f"{model} uses the encoding {versioned}, and the browser has only "
            + " and ".join(BROWSER_ENCODINGS)
        )
    # The search sends batches, so a model that takes none is refused now.
    policy(np.zeros((2, *encoding.shape(rules)), np.float32), np.ones((2, rules.points), bool))
    description = {
        "rules": asdict(rules),
        "encoding": versioned,
        "valueIsResult": policy.value_kind == "result",
    }
    return {"model.onnx": content, "model.json": json.dumps(description).encode()}


def build_site(model: Site, runtime: Site) -> Site:
    client = {
        path.relative_to(STATIC).as_posix(): path.read_bytes()
        for path in sorted(STATIC.rglob("[!.]*"))
        if path.suffix in MEDIA_TYPES
    }
    site = client | model | runtime
    # Any change to the site changes the service worker, which is what makes browsers update.
    version = fingerprint(json.dumps({name: fingerprint(site[name]) for name in site}).encode())
    listing = {"version": version, "files": [name for name in site if name != _SERVICE_WORKER]}
    site[_SERVICE_WORKER] = (
        f"const SITE = {json.dumps(listing)};\n".encode() + site[_SERVICE_WORKER]
    )
    return site


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
