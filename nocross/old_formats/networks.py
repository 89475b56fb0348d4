"""What model files of format 1 meant by their networks.

Such a file gives only a network's size, where today's gives its kind and lists its layers. The
lists here are written out in full, so that they stay the same when today's networks change.
"""

import hashlib
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from nocross.support.errors import require_count

if TYPE_CHECKING:
    from onnx import ModelProto

Fields = dict[str, Any]  # of a network or a layer, as today's files hold them

_WIDTHS = (8, 4096)  # the least and the most
_BLOCKS = (1, 32)
_PLANES_FILTERS = 16
_SCORE_SCALE = 3

# torch wrote the ONNX graphs of format 1. These are the digests of the nodes that it gave the
# network on `compact`, each with that network's number of blocks.
_BLOCKS_BY_DIGEST = {
    "35c9db24933505492a8c7ef0822d79cf": 1,
    "558f546934d584f06ede0f2b61055aef": 2,
    "8a384f1e022e912e613195e52ad4f807": 3,
    "ce123548538b4d48cb3adc1c16a4d196": 4,
}


def upgraded_network(stored: Mapping[str, Any], encoding: str) -> Mapping[str, Any]:
    """Return a stored network's fields in today's terms."""
    if "kind" in stored:
        return stored
    if "own" in stored:
        return {"kind": "own", "version": 1, "own": stored["own"]}
    fields = first_network(encoding, stored["width"], stored["blocks"])
    # The earliest `flat` networks all had a dense head, and their files do not say so.
    if encoding == "flat" and stored.get("dense_head", True):
        fields["kind"] = "dense"
    return fields


def first_network(encoding: str, width: int, blocks: int) -> Fields:
    """Return today's fields for the network of this size that format 1 had on an encoding."""
    require_count("width", width, *_WIDTHS)
    require_count("blocks", blocks, *_BLOCKS)
    fields = {"version": 1, "width": width, "blocks": blocks}
    if encoding == "planes":
        layers = _planes_layers(width, blocks)
        return {"kind": "layers", **fields, "filters": _PLANES_FILTERS, "layers": layers}
    if encoding == "compact":
        layers = _compact_layers(width, blocks)
        return {"kind": "layers", **fields, "filters": 0, "layers": layers}
    return {"kind": encoding, **fields}


def network_of_first_graph(model: "ModelProto", n: int, width: int) -> Fields | None:
    """Return the fields of the network on `compact` that a graph of format 1 computes.

    The result is None for any other graph, and so for one that was edited.
    """
    blocks = _BLOCKS_BY_DIGEST.get(_digest(model, n * n, width))
    return None if blocks is None else first_network("compact", width, blocks)


def _digest(model: "ModelProto", points: int, width: int) -> str:
    """Hash all that the nodes do, but for the two constants that follow the board and the width."""
    marks = {b"points": points, b"end": points + width}
    digest = hashlib.sha256()
    for node in model.graph.node:
        wiring = (node.domain, node.op_type, list(node.input), list(node.output))
        digest.update(repr(wiring).encode())
        for attribute in node.attribute:
            if attribute.name == "allowzero" and attribute.i == 0:
                continue  # a default, which only some opsets spell out
            data = attribute.SerializeToString(deterministic=True)
            for mark, size in marks.items():
                data = data.replace(size.to_bytes(8, "little"), mark)
            digest.update(data)
    return digest.hexdigest()[:32]


def _compact_layers(width: int, blocks: int) -> list[Fields]:
    body = [f"body.{2 * index}" for index in range(blocks + 1)]
    return [
        _dense(body[0], ["moves"], width),
        {"op": "count", "name": "count"},
        *(_dense(name, [before], width) for before, name in pairwise(body)),
        _dense("score", [body[-1]], 1, relu=False, scale=_SCORE_SCALE),
        {"op": "pool", "name": "mean", "rows": body[-1]},
        {"op": "pool", "name": "chosen", "rows": body[-1], "scores": "score"},
        _dense("summary.0", ["mean", "chosen", "count"], 2 * width),
        _dense("summary.2", ["summary.0"], width),
        _dense("value", ["summary.2"], 1, relu=False),
    ]


def _planes_layers(width: int, blocks: int) -> list[Fields]:
    """List the layers in the order of their weights in a stored optimizer."""
    body = ["embed.0", *(f"blocks.{index}.outer" for index in range(blocks))]
    layers = [
        {"op": "convolution", "name": "cnn.1", "side": 15, "tile": 3, "units": _PLANES_FILTERS},
        _dense("cnn.4.0", ["cnn.1"], width),
        _dense(body[0], ["moves"], width),
        {"op": "count", "name": "count", "extra": 1},
        *_learned_pool("first_pool", body[0]),
        *_learned_pool("last_pool", body[-1]),
        _dense("context.0", ["cnn.4.0", "first_pool", "count"], width),
    ]
    for index, (before, outer) in enumerate(pairwise(body)):
        inner = f"blocks.{index}.inner"
        context = f"blocks.{index}.context"
        layers += [
            _dense(inner, [before], width, plus=context),
            _dense(context, ["context.0"], width, relu=False, bias=False),
            _dense(outer, [inner], width, relu=False, plus=before),
        ]
    layers += [
        _dense("score", [body[-1]], 1, relu=False, scale=_SCORE_SCALE),
        _dense("summary.0", ["context.0", "last_pool"], width),
        _dense("value", ["summary.0"], 1, relu=False),
    ]
    return layers


def _learned_pool(name: str, rows: str) -> list[Fields]:
    scores = f"{name}.score"
    return [
        _dense(scores, [rows], 1, relu=False),
        {"op": "pool", "name": name, "rows": rows, "scores": scores, "cap": 8},
    ]


def _dense(name: str, inputs: list[str], units: int, **options: Any) -> Fields:
    return {"op": "dense", "name": name, "inputs": tuple(inputs), "units": units, **options}
