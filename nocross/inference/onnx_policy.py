"""Reading and running an ONNX policy, and the metadata that describes one."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from nocross.encoding.flat import flat_size
from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.game.rules import MAX_SIDE, Rules
from nocross.inference.compiled_file import weights_in
from nocross.inference.compiled_weights import CompiledWeights
from nocross.inference.evaluator import Evaluator, Logits, Values
from nocross.inference.onnx_file import read_model
from nocross.support.errors import NocrossError
from nocross.support.formats import Format

FORMAT = Format("nocross-policy", 1)
INPUTS = ["obs", "action_mask"]
OUTPUTS = ["logits", "values"]
DESCRIPTION = "model"  # the metadata's key for the network's kind, size and origin


def policy_metadata(rules: Rules, encoding: Encoding, value_kind: str) -> dict[str, str]:
    """`value_kind` is "result" where values estimate the game's result, else "shaped"."""
    return {
        "format": FORMAT.name,
        "format_version": str(FORMAT.version),
        "rules": json.dumps(asdict(rules)),
        "encoding": encoding.name,
        "encoding_version": str(encoding.version),
        "value_kind": value_kind,
    }


class _Runtime:
    def __init__(self, model: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        # Otherwise it would look in the working folder for weights that the bytes lack.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        self.session = onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"]
        )
        self.model = model
        self.weights: CompiledWeights | None = None


_runtimes: WeakValueDictionary[bytes, _Runtime] = WeakValueDictionary()


def _runtime_for(model: bytes) -> _Runtime:
    """Shared, since a vector env has a searching opponent for each of its rows."""
    return _runtimes.get(model) or _runtimes.setdefault(model, _Runtime(model))


class OnnxPolicy(Evaluator):
    """A policy file, evaluated on one thread."""

    def __init__(self, source: Path | bytes, name: str | None = None) -> None:
        self.name = name or str(source)
        model = source if isinstance(source, bytes) else read_model(source)
        try:
            self._runtime = _runtime_for(model)
        except Exception:  # onnxruntime's errors share no base class
            raise NocrossError(
                f"{self.name} cannot be loaded: it is cut off, or not a self-contained ONNX file"
            ) from None
        session = self._runtime.session
        inputs = {item.name: item for item in session.get_inputs()}
        outputs = {item.name for item in session.get_outputs()}
        if set(inputs) != set(INPUTS) or not outputs.issuperset(OUTPUTS):
            raise NocrossError(
                f"{self.name} is not a nocross policy: it needs the inputs obs and action_mask "
                "and the outputs logits and values"
            )
        self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
        self.rules, self.encoding = self._layout(tuple(inputs["obs"].shape[1:]))
        self.value_kind = self.metadata.get("value_kind", "shaped")
        if self._runtime.weights is None:
            self._runtime.weights = weights_in(model, self.metadata.get(DESCRIPTION), self)
        self.weights = self._runtime.weights

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxPolicy, (self._runtime.model, self.name)

    def _layout(self, shape: tuple[Any, ...]) -> tuple[Rules, Encoding]:
        if self.metadata.get("format") != FORMAT.name:
            for n in range(2, MAX_SIDE + 1):
                if shape == (flat_size(n),):
                    return Rules(n=n), Encoding("flat")
            raise NocrossError(
                f"{self.name} has no nocross metadata, and its obs shape {shape} is not 3*n*n + 4"
            )
        try:
            FORMAT.require_readable(FORMAT.name, int(self.metadata["format_version"]))
            rules = Rules(**json.loads(self.metadata["rules"]))
            encoding = Encoding(self.metadata["encoding"], int(self.metadata["encoding_version"]))
            if shape != encoding.shape(rules):
                raise NocrossError(f"its obs shape {shape} does not fit its encoding")
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise NocrossError(f"{self.name} has unusable metadata: {error}") from None
        return rules, encoding

    def __call__(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]:
        try:
            feed = {"obs": observations, "action_mask": masks}
            logits, values = self._runtime.session.run(OUTPUTS, feed)
            return logits.reshape(masks.shape), values.reshape(len(masks))
        except Exception as error:
            raise NocrossError(f"{self.name} failed to run: {error}") from None
