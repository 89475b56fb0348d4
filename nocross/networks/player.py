"""A model's zip as a player. `nocross.agents` finds this by name, since it may not import torch."""

from pathlib import Path

from nocross.inference.evaluator import Evaluator
from nocross.networks.model_file import load_model, model_path
from nocross.networks.network import TorchEvaluator


def stored_player(source: Path) -> Evaluator:
    model = load_model(path := model_path(source))
    return TorchEvaluator(model.network, str(path), value_kind=model.value_kind)
