"""Model files: a zip with `nocross.json` and the weights in `policy.pth`.

A PPO model is also an SB3 archive. Its `data` entry holds pickles, and is never read here.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from nocross.networks.network import Network, NetworkSpec
from nocross.support.errors import NocrossError
from nocross.support.files import atomic_path, read_bytes
from nocross.support.formats import Format

FORMAT = Format("nocross-model", 1)
DESCRIPTION = "nocross.json"
WEIGHTS = "policy.pth"
MAX_BYTES = 4 * 2**30

Entries = dict[str, bytes]  # a zip's content by name


@dataclass(frozen=True)
class Model:
    network: Network
    value_kind: str  # "result" or "shaped"
    origin: dict[str, Any]  # the run's config, its steps and CPU time so far, and its parents

    def description(self) -> str:
        head = {**FORMAT.header, "network": asdict(self.network.spec)}
        return json.dumps({**head, "value_kind": self.value_kind, **self.origin}, indent=2)


def described_model(description: str | bytes, weights: Mapping[str, Any], name: object) -> Model:
    try:
        fields = json.loads(description)
        FORMAT.require_readable(fields.pop("format"), fields.pop("version"))
        spec, value_kind = NetworkSpec.from_dict(fields.pop("network")), fields.pop("value_kind")
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise NocrossError(f"{name} has an unusable description: {error}") from None
    return Model(network_with(spec, weights, name), value_kind, fields)


def network_with(spec: NetworkSpec, weights: Mapping[str, Any], name: object) -> Network:
    network = Network(spec)
    try:
        network.load_state_dict({key: weights[key] for key in network.state_dict()})
    except (KeyError, IndexError, RuntimeError, TypeError):
        raise NocrossError(f"{name} has weights that do not fit its network") from None
    if not is_finite(network):
        raise NocrossError(f"{name} has weights that are not finite")
    return network


def is_finite(network: Network) -> bool:
    return all(bool(parameter.isfinite().all()) for parameter in network.parameters())


def load_model(path: Path) -> Model:
    return model_in(read_zip(path), path)


def model_in(entries: Entries, name: object) -> Model:
    for entry in (DESCRIPTION, WEIGHTS):
        if entry not in entries:
            raise NocrossError(f"{name} is not a nocross model: it has no {entry}")
    return described_model(entries[DESCRIPTION], tensors_from(entries[WEIGHTS], name), name)


def tensors_from(data: bytes, name: object) -> Any:
    """Tensors in plain containers. Anything that would run code is refused."""
    try:
        return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except Exception:  # torch passes on whatever its readers raise
        raise NocrossError(f"{name} is damaged, or holds more than plain tensors") from None


def tensor_bytes(tensors: Any) -> bytes:
    buffer = io.BytesIO()
    torch.save(tensors, buffer)
    return buffer.getvalue()


def read_zip(path: Path) -> Entries:
    return unzipped(read_bytes(path, MAX_BYTES), path)


def unzipped(data: bytes, name: object) -> Entries:
    """Every entry, each checked against its checksum."""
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
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for entry, data in entries.items():
            archive.writestr(entry, data)
