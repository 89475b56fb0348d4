"""The site's files: the client, its models, and the runtime if one of them needs it."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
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
from nocross.support.formats import WRITTEN_BY, __version__
from nocross.support.run_layout import is_run
from nocross.web.constants import SHARED_CONSTANTS
from nocross.web.runtime import runtime_files

Site = dict[str, bytes]  # by path from the site's root, with forward slashes
Model = tuple[dict[str, Any], bytes]  # as static/engine/models.js describes it, and its file

DEFAULT_MODEL = "alphazero"
BROWSER_ENCODINGS = ("flat/1", "planes/1", "compact/1")  # those in static/encoding/observation.js
STATIC = Path(__file__).parent / "static"
_ID_DIGITS = 16


def make_site(
    model: PathLike | Sequence[PathLike] = (),
    runtime: PathLike | None = None,
    on_fetch: Callable[[], None] = lambda: None,
) -> Site:
    """Build a static site on which people play against the given models.

    Args:
        model: One model or a list of them. Each is an ONNX file, a model zip, a run's folder or a
            shipped model's name. The site shows them by name and opens against the first. With
            none, it has the usual levels.
        runtime: A folder that holds onnxruntime-web, which is needed only for a model that the
            client cannot run itself. By default it comes from the cache, or else from npm.
        on_fetch: A function to call before npm starts a download.

    Returns:
        The content of each file, by its path from the site's root.

    Raises:
        NocrossError: A model cannot be read or cannot run in a browser, or the runtime is needed
            and cannot be had.

    Examples:
        >>> from nocross.web.site import make_site
        >>> site = make_site()
        >>> site["index.html"].startswith(b"<!doctype html>")
        True
    """
    given = [model] if isinstance(model, str | os.PathLike) else model
    specs = [os.fspath(each) for each in given] or [DEFAULT_MODEL]
    site = _static_files()
    descriptions = []
    for spec, name in _names(specs).items():
        description, content = prepare_model(spec, name)
        descriptions.append(description)
        site[description["file"]] = content
    needs_runtime = any(description["program"] is None for description in descriptions)
    if needs_runtime:
        site |= runtime_files(None if runtime is None else Path(runtime), on_fetch)
    else:
        del site["runtime/LICENSE.txt"]
    _declare(site, "search/constants.js", "FROM_PYTHON", SHARED_CONSTANTS)
    _declare(site, "records/record.js", "BUILT_BY", __version__)
    about = {"models": descriptions, "hasOwnModels": bool(given)}
    version = fingerprint(b"".join(site.values()) + json.dumps(about).encode())
    _declare(site, "engine/models.js", "SITE", about | {"version": version})
    site["files.json"] = _listing(site, version)
    return site | _module_markers(site)


def _static_files() -> Site:
    """Return the client's own files, without hidden ones that an editor or a system left there."""
    paths = sorted(STATIC.rglob("[!.]*"))
    files = [path for path in paths if path.is_file()]
    return {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in files}


def _listing(site: Site, version: str) -> bytes:
    """Return the list from which static/service-worker.js keeps the offline copy."""
    files = {name: fingerprint(site[name]) for name in site if name != "service-worker.js"}
    return json.dumps({"version": version, **WRITTEN_BY, "files": files}).encode()


def _module_markers(site: Site) -> Site:
    """Return the files that make Node.js take the scripts for modules.

    The top folder gets none, since it may have a user's own. They are no part of the offline copy,
    because no browser needs them and some hosts refuse to serve them.
    """
    scripts = [name for name in site if "/" in name and name.endswith(".js")]
    folders = sorted({name.split("/")[0] for name in scripts})
    return {f"{folder}/package.json": b'{"type": "module"}\n' for folder in folders}


def _names(specs: list[str]) -> dict[str, str]:
    """Name each model by as much of the end of its path as tells it from the others."""
    paths = {spec: _naming_parts(spec) for spec in specs}
    names: dict[str, str] = {}
    for spec, own in paths.items():
        others = set(paths.values()) - {own}
        length = 1
        while any(other[-length:] == own[-length:] for other in others):
            length += 1
        name = "/".join(own[-length:])
        if name in names.values():  # two specs lead to one path
            name = f"{name} {len(names) + 1}"
        names[spec] = name
    return names


def _naming_parts(spec: str) -> tuple[str, ...]:
    """Return the parts of a model's path, which end with a file's stem or a run's folder."""
    if shipped_model(spec.lower()):
        return (spec,)
    path = Path(os.path.abspath(spec.removesuffix(".onnx")))  # noqa: PTH100 (a link keeps its own name)
    if path.name == "policy":
        return path.parent.parts
    return path.parts


def _graph_of(spec: str) -> bytes:
    """Return a model's ONNX graph. A zip, or a run that has no policy yet, is exported first."""
    path = shipped_model(spec.lower()) or Path(os.path.expanduser(spec))  # noqa: PTH111 (never raises)
    if os.path.isdir(path) and not is_run(path):  # noqa: PTH112 (never raises)
        raise NocrossError(f"{spec} has no policy.onnx, and is no run's folder")
    if policy := policy_file(path):
        return read_model(policy)
    require_extra("train")
    from nocross.export.onnx_writing import checked_onnx, stored_model

    return checked_onnx(stored_model(path))[0]


def prepare_model(spec: str, name: str) -> Model:
    """Return a model's description for the client, and the content of its file.

    The description stands apart, since the browser's runtime cannot read ONNX metadata.
    """
    graph = _graph_of(spec)
    policy = OnnxPolicy(graph, spec)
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
        suffix = "bin"
        content = policy.program.weights.astype("<f4").tobytes()
    else:
        program = None
        suffix = "onnx"
        content = graph
        _try_batch(policy)
    identity = fingerprint(os.fsencode(name) + graph)[:_ID_DIGITS]
    description = {
        "id": identity,
        "name": name,
        "file": f"models/{identity}.{suffix}",
        "rules": asdict(policy.rules),
        "encoding": versioned,
        "valueIsResult": policy.value_kind == "result",
        "fixedBatch": policy.fixed_batch,
        "program": program,
    }
    return description, content


def _try_batch(policy: OnnxPolicy) -> None:
    """Run two positions, so that a graph that fails on a batch does so now and not in a search."""
    rules = policy.rules
    observations = np.zeros((2, *policy.encoding.shape(rules)), np.float32)
    masks = np.ones((2, rules.points), bool)
    policy(observations, masks)


def _program_of(policy: OnnxPolicy) -> dict[str, Any]:
    """Return a compiled network's program, as static/engine/compiled-network.js describes it."""
    program = policy.program
    steps = [dict(zip(STEP.names or (), step, strict=True)) for step in program.steps.tolist()]
    return {
        "steps": steps,
        "weights": len(program.weights),
        "workspace": program.memory_size,
        "window": program.window,
        "scores": program.scores,
        "value": program.value,
        "side": policy.window.side,
        "tile": policy.window.tile,
    }


def _declare(site: Site, script: str, name: str, value: object) -> None:
    """Put the declaration of a constant on the first line of one of the site's scripts."""
    declaration = f"const {name} = {json.dumps(value)};\n"
    site[script] = declaration.encode() + site[script]


def fingerprint(content: bytes) -> str:
    """Return the SHA-256 of a file's content in hexadecimal, as the service worker computes it."""
    return hashlib.sha256(content).hexdigest()
