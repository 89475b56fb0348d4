"""Reading and running an ONNX policy, and the metadata that describes one."""

import hashlib
import json
import os
import re
import textwrap
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from nocross.encoding.features import Features, features_in, with_features
from nocross.encoding.flat import flat_size
from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.game.rules import MAX_SIDE, Rules
from nocross.inference.design import LAYERS, Design, first_design
from nocross.inference.evaluator import Evaluator, Logits, Values
from nocross.inference.onnx_file import INPUTS, OUTPUTS, float_tensors, model_message, read_model
from nocross.inference.onnx_graph import OPSETS, layered_model
from nocross.inference.program import Tensors
from nocross.support.errors import NocrossError
from nocross.support.formats import Format

FORMAT = Format("nocross-policy", 1)
DESCRIPTION = "model"  # the metadata's key for the network's design and origin
_MAX_FIXED_BATCH = 4096  # every move pays for a whole batch
_LONGEST_CAUSE = 500

# torch wrote the graphs of model format 1. These are the digests of the nodes that it gave the
# network on `compact`, for each number of blocks from 1.
_FIRST_GRAPHS = (
    "35c9db24933505492a8c7ef0822d79cf",
    "558f546934d584f06ede0f2b61055aef",
    "8a384f1e022e912e613195e52ad4f807",
    "ce123548538b4d48cb3adc1c16a4d196",
)


def policy_metadata(rules: Rules, encoding: Encoding, value_kind: str) -> dict[str, str]:
    """`value_kind` is "result" where values estimate the game's result, else "shaped"."""
    metadata = {
        "format": FORMAT.name,
        "format_version": str(FORMAT.version),
        "rules": json.dumps(asdict(rules)),
        "encoding": encoding.name,
        "encoding_version": str(encoding.version),
        "value_kind": value_kind,
    }
    if features := features_in(encoding):
        metadata["features"] = json.dumps(features.fields())
    return metadata


class _File:
    def __init__(self, content: bytes) -> None:
        self.content, self.model = content, model_message().FromString(content)

    @cached_property
    def session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        # Otherwise it would look in the working folder for weights that the bytes lack.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])


# Shared, since a vector env has a searching opponent for each of its rows.
_files: WeakValueDictionary[bytes, _File] = WeakValueDictionary()


class OnnxPolicy(Evaluator):
    """A policy file, evaluated on one thread.

    It is compiled only if its graph is the very one that its description gives.
    """

    def __init__(self, source: Path | bytes, name: str | None = None) -> None:
        self.name = name or ("the model" if isinstance(source, bytes) else str(source))
        content = source if isinstance(source, bytes) else read_model(source)
        try:
            self._file = _files.get(content) or _files.setdefault(content, _File(content))
            self._read(self._file.model)
            _ = self.is_compiled or self._file.session
        except NocrossError:
            raise
        except Exception as error:  # protobuf's and onnxruntime's errors share no base class
            raise NocrossError(
                f"{self.name} cannot be loaded: it is cut off, or not a self-contained ONNX file "
                f"that onnxruntime can run ({_cause(error)})"
            ) from None

    def __reduce__(self) -> tuple[Any, ...]:
        # The encoding holds any features function that has been given.
        return OnnxPolicy, (self._file.content, self.name), {"encoding": self.encoding}

    def _read(self, model: Any) -> None:
        graph = model.graph
        weights = {tensor.name for tensor in graph.initializer}
        inputs = {port.name: port for port in graph.input if port.name not in weights}
        outputs = [port.name for port in graph.output]
        if set(inputs) != set(INPUTS) or not set(outputs) >= set(OUTPUTS):
            _ = self._file.session  # which tells a file that is no model at all
            raise NocrossError(
                f"{self.name} is not a nocross policy: it needs the inputs obs and action_mask "
                f"and the outputs logits and values, and has {[*inputs]} and {outputs}"
            )
        self.metadata: dict[str, str] = {item.key: item.value for item in model.metadata_props}
        shape = tuple(size.dim_value for size in inputs["obs"].type.tensor_type.shape.dim)
        self.rules, self.encoding = self._layout(shape[1:])
        self.fixed_batch: int = max(shape[0], 0)  # 0 where it takes any number of positions
        if self.fixed_batch > _MAX_FIXED_BATCH:
            raise NocrossError(
                f"{self.name} has a fixed batch of {self.fixed_batch:,}, and the limit is "
                f"{_MAX_FIXED_BATCH:,}: export it with a batch of 1, or a dynamic one"
            )
        self.value_kind = self.metadata.get("value_kind", "shaped")
        if DESCRIPTION in self.metadata and (design := self._design()).kind == LAYERS:
            tensors = float_tensors(model)
            if _computes(model, design, tensors, self.rules.n):
                self.compile(design.stack, tensors)

    def _design(self) -> Design:
        try:
            fields = json.loads(self.metadata[DESCRIPTION])["network"]
            return Design.from_fields(fields, self.encoding.name)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise NocrossError(f"{self.name} has an unusable description: {error}") from None

    def _layout(self, shape: tuple[Any, ...]) -> tuple[Rules, Encoding]:
        if self.metadata.get("format") != FORMAT.name:
            for n in range(2, MAX_SIDE + 1):
                if shape == (flat_size(n),):
                    return Rules(n=n), Encoding("flat")
            raise NocrossError(
                f"{self.name} has no nocross metadata, and its obs shape {shape} is not 3*n*n + 4"
                ": for any encoding but flat, write it with nocross.export.export_onnx"
            )
        try:
            FORMAT.require_readable(FORMAT.name, int(self.metadata["format_version"]))
            rules = Rules(**json.loads(self.metadata["rules"]))
            encoding = Encoding(self.metadata["encoding"], int(self.metadata["encoding_version"]))
            if "features" in self.metadata:
                features = Features.from_fields(json.loads(self.metadata["features"]))
                encoding = with_features(encoding, features)
            if shape != encoding.shape(rules):
                raise NocrossError(f"its obs shape {shape} does not fit its encoding")
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise NocrossError(f"{self.name} has unusable metadata: {error}") from None
        return rules, encoding

    def __call__(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]:
        if not self.fixed_batch:
            return self._run(observations, masks)
        logits = np.empty(masks.shape, np.float32)
        values = np.empty(len(masks), np.float32)
        for start in range(0, len(masks), self.fixed_batch):
            # The last position is repeated to fill the last batch.
            rows = np.arange(start, start + self.fixed_batch).clip(max=len(masks) - 1)
            logits[rows], values[rows] = self._run(observations[rows], masks[rows])
        return logits, values

    def _run(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]:
        feed = {"obs": observations, "action_mask": masks}
        try:
            logits, values = map(np.asarray, self._file.session.run(OUTPUTS, feed))
        except Exception as error:  # onnxruntime's errors share no base class
            raise NocrossError(f"{self.name} failed to run: {_cause(error)}") from None
        if logits.size != masks.size or values.size != len(masks):
            raise NocrossError(
                f"{self.name} failed to run: it must give logits {[*masks.shape]} and values "
                f"{[len(masks), 1]}, and gave {[*logits.shape]} and {[*values.shape]}"
            )
        if logits.dtype.kind != "f" or values.dtype.kind != "f":
            raise NocrossError(f"{self.name} failed to run: its outputs must be floating point")
        return logits.reshape(masks.shape), values.reshape(len(masks))


def _cause(error: Exception) -> str:
    """On one line, and without onnxruntime's error code."""
    text = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error))
    return textwrap.shorten(text, _LONGEST_CAUSE)


def _computes(model: Any, design: Design, tensors: Tensors, n: int) -> bool:
    """Whether the graph is proven to be these layers."""
    shapes = design.stack.weight_shapes
    fits = all(name in tensors and tensors[name].shape == shapes[name] for name in shapes)
    opsets = [(entry.domain, entry.version in OPSETS) for entry in model.opset_import]
    if not fits or opsets != [("", True)] or model.functions:
        return False
    if model.graph == layered_model(design.stack, tensors, n).graph:
        return True
    if (digest := _digest(model, n * n, design.size["width"])) not in _FIRST_GRAPHS:
        return False
    return design == first_design("compact", design.size["width"], _FIRST_GRAPHS.index(digest) + 1)


def _digest(model: Any, points: int, width: int) -> str:
    """Of all that the nodes do, but for the two constants that follow the board and the width."""
    digest = hashlib.sha256()
    for node in model.graph.node:
        digest.update(repr((node.domain, node.op_type, [*node.input], [*node.output])).encode())
        for attribute in node.attribute:
            data = attribute.SerializeToString(deterministic=True)
            for mark, size in ((b"points", points), (b"end", points + width)):
                data = data.replace(size.to_bytes(8, "little"), mark)
            digest.update(b"" if (attribute.name, attribute.i) == ("allowzero", 0) else data)
    return digest.hexdigest()[:32]
