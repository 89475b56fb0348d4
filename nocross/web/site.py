"""The site's files: the client, a model, and the runtime if that model needs it."""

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
from nocross.web.constants import SHARED_CONSTANTS
from nocross.web.runtime import runtime_files

Site = dict[str, bytes]  # by path from the site's root, with forward slashes

DEFAULT_MODEL = "alphazero-v2"
BROWSER_ENCODINGS = ("flat/1", "planes/1", "compact/1")  # those in static/encoding/observation.js
STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {
    ".bin": "application/octet-stream",
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".onnx": "application/octet-stream",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    ".wasm": "application/wasm",
}
_SERVICE_WORKER = "service-worker.js"
_CONSTANTS = "search/constants.js"
_GRAPH, _WEIGHTS = "model.onnx", "model.bin"


def make_site(
    model: PathLike = DEFAULT_MODEL,
    runtime: PathLike | None = None,
    on_fetch: Callable[[], None] = lambda: None,
) -> Site:
    """The site for a shipped model's name or an ONNX file.

    The client runs the compact network itself. Any other graph needs onnxruntime-web, which comes
    from the folder `runtime`, or else from the cache or from npm, after a call of `on_fetch`.
    """
    files, folder = model_files(os.fspath(model)), None if runtime is None else Path(runtime)
    return build_site(files, runtime_files(folder, on_fetch) if _GRAPH in files else {})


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
            + ", ".join(BROWSER_ENCODINGS)
        )
    # The search sends batches, so a model that takes none is refused now.
    policy(np.zeros((2, *encoding.shape(rules)), np.float32), np.ones((2, rules.points), bool))
    values, width, blocks = policy.weights
    description = {
        "rules": asdict(rules),
        "encoding": versioned,
        "valueIsResult": policy.value_kind == "result",
        "layers": {"width": width, "blocks": blocks} if width else None,
    }
    network = {_WEIGHTS: values.astype("<f4").tobytes()} if width else {_GRAPH: content}
    return network | {"model.json": json.dumps(description).encode()}


def build_site(model: Site, runtime: Site | None = None) -> Site:
    """The runtime and its licence are left out unless the model is a graph."""
    client = {
        path.relative_to(STATIC).as_posix(): path.read_bytes()
        for path in sorted(STATIC.rglob("[!.]*"))
        if path.suffix in MEDIA_TYPES
    }
    site = {
        name: content
        for name, content in (client | model | (runtime or {})).items()
        if _GRAPH in model or not name.startswith("runtime/")
    }
    site[_CONSTANTS] = _declaration("FROM_PYTHON", SHARED_CONSTANTS) + site[_CONSTANTS]
    # Any change to the site changes the service worker, which is what makes browsers update.
    hashes = {name: fingerprint(content) for name, content in site.items()}
    version = fingerprint(json.dumps(hashes).encode())
    script = site.pop(_SERVICE_WORKER)
    listing = {"version": version, "files": {name: hashes[name] for name in site}}
    return site | {_SERVICE_WORKER: _declaration("SITE", listing) + script}


def _declaration(name: str, value: object) -> bytes:
    return f"const {name} = {json.dumps(value)};\n".encode()


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
