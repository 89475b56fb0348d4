"""Writing a model's card."""

import json
from pathlib import Path

from nocross.arena.benchmark import Benchmark
from nocross.inference.card import FORMAT, card_path, digest
from nocross.networks.model_file import Model
from nocross.study.runs.record import count_weights
from nocross.support.files import write_text


def write_card(policy: Path, model: Model, benchmark: Benchmark) -> None:
    """Write the card beside a policy, from its model and its benchmark."""
    summary = benchmark.summary()
    del summary["player"]  # a path of this machine
    del summary["nocross"]  # the header has it
    card = {
        **FORMAT.header,
        "sha256": digest(policy),
        "weights": count_weights(parameter.shape for parameter in model.network.parameters()),
        **model.fields(),
        "strength": summary.pop("matches"),
        "benchmark": summary,
    }
    write_text(card_path(policy), json.dumps(card, indent=2) + "\n")
