"""Model files: a zip with `nocross.json` and the weights in `policy.pth`.

A PPO model is also an SB3 archive. The pickles in its `data` entry are never opened here. Where a
function takes a `name`, that is what its error messages call the file.
"""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import nn

from nocross.encoding.observation import Encoding
from nocross.game.rules import Rules
from nocross.inference.design import LAYERS, Design
from nocross.inference.evaluator import Evaluator
from nocross.inference.onnx_file import MAX_FILE_BYTES
from nocross.networks.draws import OwnDraws
from nocross.networks.network import Network, quickest_evaluator
from nocross.networks.own_network import OwnNetwork
from nocross.networks.two_branch import TwoBranchNetwork
from nocross.support.errors import NocrossError
from nocross.support.files import atomic_path, read_bytes
from nocross.support.formats import Format
from nocross.support.run_layout import BEST_MODEL, FINAL_MODEL, MODEL_DESCRIPTION, checkpoints_in

FORMAT = Format("nocross-model", 2)
DESCRIPTION = MODEL_DESCRIPTION
WEIGHTS = "policy.pth"
MAX_BYTES = 4 * 2**30

_GRAPH_BYTES = 2**24  # the most that a policy's file needs beside its weights
_BYTES_PER_WEIGHT = 4
MAX_WEIGHTS = (MAX_FILE_BYTES - _GRAPH_BYTES) // _BYTES_PER_WEIGHT

_SB3_DATA = "data"
_LEAST_GAMMA_FOR_RESULTS = 0.99

Entries = dict[str, bytes]  # a zip's content by name


@dataclass(frozen=True)
class Model:
    """A network with all that its file says about it."""

    network: Network
    rules: Rules
    value_kind: str  # "result" or "shaped"
    origin: dict[str, Any]  # the run's config, its steps and CPU time so far, and its parents

    @property
    def encoding(self) -> Encoding:
        """The encoding that the network reads, without a user's features."""
        return Encoding(self.network.design.encoding)

    def fields(self) -> dict[str, Any]:
        """Return what a model file and a card say about it."""
        network = {
            "rules": asdict(self.rules),
            "encoding": asdict(self.encoding),
            **self.network.design.fields(),
        }
        return {"network": network, "value_kind": self.value_kind, **self.origin}

    def description(self) -> str:
        """Return the text of its `nocross.json`."""
        return json.dumps(FORMAT.header | self.fields())


def value_kind_of(is_self_play: bool, reward: str, gamma: float) -> str:
    """Return "result" if a value that was learned so estimates the game's result, else "shaped".

    It does only where equals played for the result alone, and that was hardly discounted.
    """
    is_result = is_self_play and reward == "sparse" and gamma >= _LEAST_GAMMA_FOR_RESULTS
    return "result" if is_result else "shaped"


def new_network(design: Design, rules: Rules) -> TwoBranchNetwork:
    """Build one of our networks, with random weights."""
    encoding = Encoding(design.encoding)
    low, high = encoding.bounds(rules)
    space = spaces.Box(low, high, encoding.shape(rules), np.float32)
    return TwoBranchNetwork(space, design=design)


def weight_shapes(design: Design, rules: Rules) -> dict[str, tuple[int, ...]]:
    """Return the shapes of a network's weights, without the memory or the time to build it.

    Raises:
        NocrossError: If its policy would be too large to load.
    """
    if design.kind == LAYERS:
        shapes = design.stack.weight_shapes
    else:
        with torch.device("meta"):
            outline = new_network(design, rules)
        shapes = {name: tuple(weight.shape) for name, weight in outline.named_parameters()}
    count = sum(map(math.prod, shapes.values()))
    if count > MAX_WEIGHTS:
        raise NocrossError(
            f"the network has {count:,} weights, and a policy's file can hold {MAX_WEIGHTS:,}"
        )
    return shapes


def described_model(
    description: str | bytes, weights: Mapping[str, Any], name: object, own: nn.Module | None = None
) -> Model:
    """Build the model that a description tells of, with these weights.

    If the network was a user's, a copy of their module `own` takes the weights.
    """
    try:
        fields = json.loads(description)
        FORMAT.require_readable(fields.pop("format"), fields.pop("version"))
        described = fields.pop("network")
        value_kind = fields.pop("value_kind")
        rules = Rules(**described["rules"])
        encoding = Encoding(**described["encoding"])
        design = Design.from_fields(described, encoding.name)
        network = None if design.own else _network_for(weights, design, rules)
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise NocrossError(f"{name} has an unusable description: {error}") from None
    require_same_maker(name, design.own, own)
    if network is None:
        assert own is not None
        network = OwnNetwork(deepcopy(own), encoding.name, design.features)
    network = with_weights(network, weights, name).eval()
    return Model(network, rules, value_kind, origin=fields)


def _network_for(weights: Mapping[str, Any], design: Design, rules: Rules) -> Network:
    """Build it only if the weights are there, since a small file can describe a huge network."""
    for name, shape in weight_shapes(design, rules).items():
        if name not in weights or weights[name].shape != shape:
            raise NocrossError(f"its weights do not fit the network, first at {name}")
    with OwnDraws(0):  # so that loading a model leaves the program's random numbers alone
        return new_network(design, rules)


def require_same_maker(name: object, class_name: object, own: object) -> None:
    """Refuse a user's module `own` for one of our networks, and the lack of one for theirs.

    `class_name` is the class that the stored network had if it was the user's, and otherwise None.
    """
    if class_name is not None and own is None:
        raise NocrossError(
            f"{name} has a network of your own ({class_name}), and no code is ever loaded from a "
            "run or a model: name it again, with --network module:attr or network="
        )
    if class_name is None and own is not None:
        raise NocrossError(f"{name} has one of nocross's networks, so it cannot go with your own")


def with_weights(network: Network, weights: Mapping[str, Any], name: object) -> Network:
    """Load the weights into the network, and return it.

    Weights that it has no use for are ignored, since an SB3 policy holds some under several names.
    """
    try:
        network.load_state_dict({key: weights[key] for key in network.state_dict()})
    except (KeyError, IndexError, RuntimeError, TypeError):
        raise NocrossError(f"{name} has weights that do not fit its network") from None
    if not is_finite(network):
        raise NocrossError(f"{name} has weights that are not finite")
    return network


def is_finite(network: Network) -> bool:
    """Tell whether no weight is NaN or infinite."""
    return all(bool(parameter.isfinite().all()) for parameter in network.parameters())


def model_path(source: Path) -> Path:
    """Return a file's path as it is, or a run folder's best, final or else latest model."""
    if not os.path.isdir(source):  # noqa: PTH112 (Path.is_dir raises for too long a name)
        return source
    for path in (source / BEST_MODEL, source / FINAL_MODEL, *checkpoints_in(source)):
        if path.is_file():
            return path
    raise NocrossError(f"{source} holds no model: is it a run folder?")


def load_model(path: Path, own: nn.Module | None = None) -> Model:
    """Read a model's zip. `own` is the user's module, if the network was theirs."""
    return model_in(read_zip(path), path, own)


def model_in(entries: Entries, name: object, own: nn.Module | None = None) -> Model:
    """Build the model that the entries of a zip hold."""
    if WEIGHTS not in entries and _SB3_DATA not in entries:
        raise NocrossError(f"{name} is not a nocross model: it has no {WEIGHTS}")
    description = entries.get(DESCRIPTION) or _description_from_sb3(entries, name)
    weights = tensors_from(entries.get(WEIGHTS, b""), name)
    return described_model(description, weights, name, own)


def _description_from_sb3(entries: Entries, name: object) -> str:
    """Rebuild the description from the network's spec, which is all that SB3's `save` keeps."""
    try:
        spec = json.loads(entries[_SB3_DATA])["policy_kwargs"]["spec"]
    except (KeyError, TypeError, ValueError, RecursionError):
        raise NocrossError(
            f"{name} is not a nocross model: it has no {DESCRIPTION}. Opening another SB3 zip runs "
            "its code, so if you trust it, load it in Python and call "
            'nocross.export.export_onnx(model, "policy.onnx", env=env)'
        ) from None
    return json.dumps({**FORMAT.header, "network": spec, "value_kind": "shaped"})


def tensors_from(data: bytes, name: object) -> Any:
    """Load tensors in plain containers, and refuse anything that would run code."""
    try:
        return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except Exception:  # torch passes on whatever its readers raise
        raise NocrossError(f"{name} is damaged, or holds more than plain tensors") from None


def tensor_bytes(tensors: Any) -> bytes:
    """Return what `torch.save` would write to a file."""
    buffer = io.BytesIO()
    torch.save(tensors, buffer)
    return buffer.getvalue()


def read_zip(path: Path) -> Entries:
    """Read every entry of a zip file."""
    return unzipped(read_bytes(path, MAX_BYTES), path)


def unzipped(data: bytes, name: object) -> Entries:
    """Return every entry of a zip, each checked against its checksum."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # torch's files are zips too, so the stump of a model can pass for the last of them.
            if min(entry.header_offset for entry in archive.infolist()) != 0:
                raise zipfile.BadZipFile
            if sum(entry.file_size for entry in archive.infolist()) <= MAX_BYTES:
                return {entry: archive.read(entry) for entry in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise NocrossError(f"{name} is cut off, damaged or not a zip file") from None
    raise NocrossError(f"{name} unpacks to more than the limit of {MAX_BYTES // 2**30} GiB")


def write_zip(path: Path, entries: Entries) -> None:
    """Write a zip file, which appears whole or not at all."""
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for entry, data in entries.items():
            archive.writestr(entry, data)


def stored_player(source: Path) -> Evaluator:
    """Return an evaluator of a model's zip, or of a run folder's model."""
    path = model_path(source)
    model = load_model(path)
    evaluator = quickest_evaluator(model.network, model.rules, model.value_kind)
    evaluator.name = str(path)
    return evaluator
