"""The compiled evaluator on a processor with no vector extensions."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
import json
from nocross import Rules, make_agent
from nocross.game.game import stacked
from nocross.game.game import sample_games

agent, games = make_agent("alphazero-v2:300"), sample_games(Rules(), 100)
assert agent.evaluator.is_compiled
logits, values = agent.evaluator.evaluate(stacked(games))
moves = [agent.analyse(game).best for game in games[10::10]]
print(json.dumps([logits.tolist(), values.tolist(), moves]))
"""


def answers(**environment):
    command = [sys.executable, "-c", SCRIPT]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def test_a_generic_processor_gives_the_same_answers():
    logits, values, moves = answers()
    generic = answers(NUMBA_CPU_NAME="generic")
    np.testing.assert_allclose(generic[0], logits, atol=1e-4)
    np.testing.assert_allclose(generic[1], values, atol=1e-5)
    assert generic[2] == moves
