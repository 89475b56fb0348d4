"""Finding the compact network in an ONNX file, so that compiled code can run it."""

import json
from operator import index

import numpy as np

from nocross.encoding.observation import Encoding
from nocross.game.game import stacked
from nocross.game.samples import sample_games
from nocross.inference.compiled_network import run_compiled
from nocross.inference.compiled_weights import NO_WEIGHTS, CompiledWeights, compiled_weights
from nocross.inference.evaluator import Evaluator
from nocross.inference.onnx_file import float_tensors
from nocross.support.errors import NocrossError

_CHECKED_POSITIONS = 12
_TOLERANCE = 1e-3


def weights_in(model: bytes, description: str | None, graph: Evaluator) -> CompiledWeights:
    """NO_WEIGHTS unless the file describes that network, and its `graph` computes the same."""
    if description is None or graph.encoding != Encoding("compact"):
        return NO_WEIGHTS
    try:
        network = json.loads(description)["network"]
        if "width" not in network:  # a user's own module
            return NO_WEIGHTS
        tensors = float_tensors(model)
        weights = compiled_weights(tensors, index(network["width"]), index(network["blocks"]))
    except NocrossError as error:
        raise NocrossError(f"{graph.name} cannot be used: {error}") from None
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise NocrossError(f"{graph.name} has an unusable description: {error}") from None
    return weights if _agree(weights, graph) else NO_WEIGHTS


def _agree(weights: CompiledWeights, graph: Evaluator) -> bool:
    """The graph may have been edited since the export, and it has the last word."""
    positions = stacked(sample_games(graph.rules, _CHECKED_POSITIONS))
    observations, masks = graph.encoding.observe(graph.rules, positions)
    logits, values = run_compiled(weights, graph.rules, positions)
    wanted_logits, wanted_values = graph(observations, masks)
    ours, wanted = np.r_[logits[masks], values], np.r_[wanted_logits[masks], wanted_values]
    return np.allclose(ours, wanted, _TOLERANCE, _TOLERANCE)
