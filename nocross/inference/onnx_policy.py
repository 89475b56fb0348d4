"""Reading and running an ONNX policy, and the metadata that describes one."""

import json
import os
import re
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

from nocross.encoding.features import Features, features_in, with_features
from nocross.encoding.flat import flat_size
from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.game.rules import MAX_SIDE, Rules
from nocross.inference.design import LAYERS, Design
from nocross.inference.evaluator import Evaluator, Logits, Values
from nocross.inference.onnx_file import (
    ACTION_MASK,
    INPUTS,
    OBS,
    OUTPUTS,
    float_tensors,
    metadata_of,
    parse_model,
    read_model,
)
from nocross.inference.program import Tensors
from nocross.old_formats.networks import network_of_first_graph
from nocross.support.errors import NocrossError
from nocross.support.formats import WRITTEN_BY, Format

if TYPE_CHECKING:
    from onnx import ModelProto

FORMAT = Format("nocross-policy", 1)
DESCRIPTION = "model"  # the metadata's key for the network's design and origin
_MAX_FIXED_BATCH = 4096  # every move pays for a whole batch
_LONGEST_CAUSE = 500  # characters of a library's message
_ONLY_FATAL_LOGS = 4  # as a severity level of onnxruntime


def policy_metadata(rules: Rules, encoding: Encoding, value_kind: str) -> dict[str, str]:
    """Return the metadata that tells a reader of the file what its policy plays and sees.

    `value_kind` is "result" where the values estimate the game's result, and otherwise "shaped".
    """
    metadata = {
        "format": FORMAT.name,
        "format_version": str(FORMAT.version),
        **WRITTEN_BY,
        "rules": json.dumps(asdict(rules)),
        "encoding": encoding.name,
        "encoding_version": str(encoding.version),
        "value_kind": value_kind,
    }
    if features := features_in(encoding):
        metadata["features"] = json.dumps(features.fields())
    return metadata


class _File:
    """An ONNX file's content, with its session on onnxruntime once that is needed."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.model = parse_model(content)
        self._session: Any = None

    def open_session(self) -> Any:
        """Return the session. The first call makes it, and fails if the graph cannot run."""
        if self._session is None:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            options.inter_op_num_threads = 1
            options.log_severity_level = _ONLY_FATAL_LOGS
            # Otherwise it would look in the working folder for weights that the bytes lack.
            options.add_session_config_entry(
                "session.model_external_initializers_file_folder_path", os.devnull
            )
            providers = ["CPUExecutionProvider"]
            self._session = onnxruntime.InferenceSession(self.content, options, providers)
        return self._session


# Shared, since a vector env has a searching opponent for each of its rows.
_files: WeakValueDictionary[bytes, _File] = WeakValueDictionary()


class OnnxPolicy(Evaluator):
    """A policy file, evaluated on one thread.

    It is compiled only if its graph is the very one that its description gives. Any other file runs
    as it is written, on onnxruntime.
    """

    def __init__(self, source: Path | bytes, name: str | None = None) -> None:
        self.name = name or ("the model" if isinstance(source, bytes) else str(source))
        content = source if isinstance(source, bytes) else read_model(source)
        try:
            self._file = _files.get(content) or _files.setdefault(content, _File(content))
            self._read(self._file.model)
            if not self.is_compiled:
                self._file.open_session()  # so that a broken graph is refused now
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

    def _read(self, model: "ModelProto") -> None:
        """Take the rules, the encoding and the batch from the model, and compile it if possible."""
        shape = self._input_shape(model)
        obs_shape = tuple(shape[1:])  # without the batch
        self.metadata: dict[str, str] = metadata_of(model)
        if self.metadata.get("format") == FORMAT.name:
            self.rules, self.encoding = self._stated_layout(obs_shape)
        else:
            self.rules, self.encoding = self._flat_layout(obs_shape)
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

    def _input_shape(self, model: "ModelProto") -> list[int]:
        """Return the shape of `obs`, or refuse a graph without a policy's inputs and outputs."""
        graph = model.graph
        weights = {tensor.name for tensor in graph.initializer}
        inputs = {port.name: port for port in graph.input if port.name not in weights}
        outputs = [port.name for port in graph.output]
        if set(inputs) != set(INPUTS) or not set(outputs) >= set(OUTPUTS):
            self._file.open_session()  # gives the better message for a file that is no model at all
            raise NocrossError(
                f"{self.name} is not a nocross policy: it needs the inputs obs and action_mask "
                f"and the outputs logits and values, and has {[*inputs]} and {outputs}"
            )
        return [size.dim_value for size in inputs[OBS].type.tensor_type.shape.dim]

    def _design(self) -> Design:
        try:
            fields = json.loads(self.metadata[DESCRIPTION])["network"]
            return Design.from_fields(fields, self.encoding.name)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise NocrossError(f"{self.name} has an unusable description: {error}") from None

    def _flat_layout(self, shape: tuple[int, ...]) -> tuple[Rules, Encoding]:
        """Take a file without our metadata to be a `flat` policy, on the board that fits."""
        for n in range(2, MAX_SIDE + 1):
            if shape == (flat_size(n),):
                return Rules(n=n), Encoding("flat")
        raise NocrossError(
            f"{self.name} has no nocross metadata, and its obs shape {shape} is not 3*n*n + 4"
            ": for any encoding but flat, write it with nocross.export.export_onnx"
        )

    def _stated_layout(self, shape: tuple[int, ...]) -> tuple[Rules, Encoding]:
        """Return the rules and the encoding that the metadata states."""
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
        """Run the file's graph on onnxruntime, in batches of the size that it takes."""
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
        feed = {OBS: observations, ACTION_MASK: masks}
        try:
            outputs = self._file.open_session().run(OUTPUTS, feed)
            logits, values = map(np.asarray, outputs)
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
    """Return the error's message on one line, and without onnxruntime's error code."""
    text = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error))
    return textwrap.shorten(text, _LONGEST_CAUSE)


def _computes(model: "ModelProto", design: Design, tensors: Tensors, n: int) -> bool:
    """Tell whether the graph is proven to compute the design's layers."""
    from nocross.inference.onnx_graph import OPSETS, layered_model  # which loads onnx

    for name, shape in design.stack.weight_shapes.items():
        if name not in tensors or tensors[name].shape != shape:
            return False
    # Equal nodes mean the same only with ONNX's own operators, in a version that we know.
    if len(model.opset_import) != 1 or model.functions:
        return False
    (opset,) = model.opset_import
    if opset.domain != "" or opset.version not in OPSETS:
        return False

    if model.graph == layered_model(design.stack, tensors, n).graph:
        return True
    first = network_of_first_graph(model, n, design.size["width"])
    return first is not None and design == Design.from_fields(first, "compact")
