from functools import cache

import pytest

from nocross.arena.critical import generate_positions

graded_positions = cache(generate_positions)


@pytest.fixture(autouse=True)
def without_fixed_costs(monkeypatch):
    """These would take most of a tiny run's time. Shared runs and processes keep them."""
    monkeypatch.setattr("nocross.train.launch.save_curves", lambda folders, output: None)
    monkeypatch.setattr("nocross.train.alphazero.learner.generate_positions", graded_positions)
