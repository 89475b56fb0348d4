"""A model's zip as a player."""

from pathlib import Path

from nocross.inference.evaluator import Evaluator
from nocross.networks.model_file import load_model, model_path
from nocross.networks.network import quickest_evaluator


def stored_player(source: Path) -> Evaluator:
    """Return an evaluator of a model's zip, or of a run folder's model."""
    path = model_path(source)
    model = load_model(path)
    evaluator = quickest_evaluator(model.network, model.rules, model.value_kind)
    evaluator.name = str(path)
    return evaluator
