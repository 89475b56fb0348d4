"""The site's files: the client, its models, and the runtime if one of them needs it."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from nocross.agents.model_files import policy_file
from nocross.agents.shipped import shipped_model
from nocross.encoding.features import features_in
from nocross.inference.onnx_file import read_model
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.inference.program import STEP
from nocross.support.errors import NocrossError, require_extra
from nocross.support.files import PathLike
from nocross.support.run_layout import is_run
from nocross.web.constants import SHARED_CONSTANTS
from nocross.web.runtime import runtime_files

Site = dict[str, bytes]  # by path from the site's root, with forward slashes
Model = tuple[dict[str, Any], bytes]  # as static/engine/models.js describes it, and its file

DEFAULT_MODEL = "alphazero"
BROWSER_ENCODINGS = ("flat/1", "planes/1", "compact/1")  # those in static/encoding/observation.js
STATIC = Path(__file__).parent / "static"


def make_site(
    model: PathLike | Sequence[PathLike] = (),
    runtime: PathLike | None = None,
    on_fetch: Callable[[], None] = lambda: None,
) -> Site:
    """The site for a model or a list of them: ONNX files, run folders or shipped models' names.

    It opens against the first, by name. With none, it has the usual levels. A model that the
    client cannot run itself needs onnxruntime-web, which comes from the folder `runtime`, or else
    from the cache or from npm, after a call of `on_fetch`.
    """
    given = [model] if isinstance(model, str | os.PathLike) else model
    names = _names([os.fspath(each) for each in given] or [DEFAULT_MODEL])
    models = [prepare_model(spec, name) for spec, name in names.items()]
    site = {
        path.relative_to(STATIC).as_posix(): path.read_bytes()
        for path in sorted(STATIC.rglob("[!.]*"))
        if path.is_file()
    } | {description["file"]: content for description, content in models}
    if all(description["program"] for description, _ in models):
        del site["runtime/LICENSE.txt"]
    else:
        site |= runtime_files(None if runtime is None else Path(runtime), on_fetch)
    _declare(site, "search/constants.js", "FROM_PYTHON", SHARED_CONSTANTS)
    described = {"models": [description for description, _ in models], "hasOwnModels": bool(given)}
    version = fingerprint(b"".join([*site.values(), json.dumps(described).encode()]))
    _declare(site, "engine/models.js", "SITE", described | {"version": version})
    files = {name: fingerprint(site[name]) for name in site if name != "service-worker.js"}
    site["files.json"] = json.dumps({"version": version, "files": files}).encode()
    return site | _module_markers(site)


def _module_markers(site: Site) -> Site:
    """Return the files that make Node.js take the scripts for modules.

    The top folder gets none, since it may have a user's own. They are no part of the offline copy,
    because no browser needs them and some hosts refuse to serve them.
    """
    scripts = [name for name in site if "/" in name and name.endswith(".js")]
    folders = sorted({name.split("/")[0] for name in scripts})
    return {f"{folder}/package.json": b'{"type": "module"}\n' for folder in folders}


def _names(specs: list[str]) -> dict[str, str]:
    """A file's stem or a run's folder, with only as many folders before it as tell it apart."""
    paths = {spec: Path(os.path.abspath(spec.removesuffix(".onnx"))) for spec in specs}  # noqa: PTH100 (a link keeps its own name)
    parts = {spec: (p.parent if p.name == "policy" else p).parts for spec, p in paths.items()}
    parts |= {spec: (spec,) for spec in specs if shipped_model(spec.lower())}
    names: dict[str, str] = {}
    for spec, own in parts.items():
        others = set(parts.values()) - {own}
        size = next(k for k in count(1) if all(other[-k:] != own[-k:] for other in others))
        name = "/".join(own[-size:])
        names[spec] = f"{name} {len(names) + 1}" if name in names.values() else name
    return names


def _graph_of(spec: str) -> bytes:
    """A zip, or a run that has no policy yet, is exported first."""
    path = shipped_model(spec.lower()) or Path(os.path.expanduser(spec))  # noqa: PTH111 (never raises)
    if os.path.isdir(path) and not is_run(path):  # noqa: PTH112 (never raises)
        raise NocrossError(f"{spec} has no policy.onnx, and is no run's folder")
    if policy := policy_file(path):
        return read_model(policy)
    require_extra("train")
    from nocross.export.onnx_writing import checked_onnx, stored_model

    return checked_onnx(stored_model(path))[0]


def prepare_model(spec: str, name: str) -> Model:
    """The description stands apart, since the browser's runtime cannot read ONNX metadata."""
    graph = _graph_of(spec)
    policy = OnnxPolicy(graph, spec)
    rules = policy.rules
    encoding = policy.encoding
    versioned = f"{encoding.name}/{encoding.version}"
    if versioned not in BROWSER_ENCODINGS:
        raise NocrossError(
            f"{spec} uses the encoding {versioned}, and the browser has only "
            + ", ".join(BROWSER_ENCODINGS)
        )
    if features := features_in(encoding):
        raise NocrossError(
            f"{spec} needs the features function {features.name}, which is Python and so cannot "
            "run in a browser"
        )
    if policy.is_compiled:
        program = _program_of(policy)
        content = policy.program.weights.astype("<f4").tobytes()
    else:
        program = None
        content = graph
        # A graph that fails on a batch is refused now, and not in the middle of a search.
        policy(np.zeros((2, *encoding.shape(rules)), np.float32), np.ones((2, rules.points), bool))
    identity = fingerprint(os.fsencode(name) + graph)[:16]
    return {
        "id": identity,
        "name": name,
        "file": f"models/{identity}.{'bin' if program else 'onnx'}",
        "rules": asdict(rules),
        "encoding": versioned,
        "valueIsResult": policy.value_kind == "result",
        "fixedBatch": policy.fixed_batch,
        "program": program,
    }, content


def _program_of(policy: OnnxPolicy) -> dict[str, Any]:
    """As static/engine/compiled-network.js describes it."""
    program = policy.program
    steps = [dict(zip(STEP.names or (), step, strict=True)) for step in program.steps.tolist()]
    described = {"steps": steps, "weights": len(program.weights)}
    return program._asdict() | policy.window._asdict() | described


def _declare(site: Site, script: str, name: str, value: object) -> None:
    site[script] = f"const {name} = {json.dumps(value)};\n".encode() + site[script]


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
