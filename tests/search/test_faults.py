"""Puts each classic AlphaZero fault into a copy of the package, and expects its test to fail."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]

# The test, the module, some of its code, and the faulty code to put in its place.
FAULTS = [
    (
        "test_root_noise_is_drawn_once_a_move",
        "search/self_play/slots.py",
        "            extend_backdrop(geo, pos, backdrop)\n",
        "            extend_backdrop(geo, pos, backdrop)\n"
        "            started = tree.usage[0].started\n"
        "            _begin_search(geo, slots, index, searcher)\n"
        "            tree.usage[0].started = started\n",
    ),
    (
        "test_no_tree_is_kept_between_games",
        "search/guided/reuse.py",
        "return new_tree(*spare)",
        "return next((subtree(t, ROOT, spare) for t in self._subtrees.values()), new_tree(*spare))",
    ),
    (
        "test_a_reused_tree_gets_a_whole_new_budget",
        "search/guided/search.py",
        "        self._search = np.zeros(1, SEARCH)\n",
        "        self._search = np.zeros(1, SEARCH)\n"
        "        tree.usage['started'] = tree.nodes['visits'][ROOT]\n",
    ),
    (
        "test_priors_are_probabilities",
        "search/guided/expansion.py",
        "max(math.exp((logits[edge.move] - highest) * scale), LEAST_PRIOR)",
        "logits[edge.move] - highest",
    ),
    (
        "test_values_are_backed_up_for_the_right_player",
        "search/guided/puct.py",
        "chance if moves_again else 1 - chance",
        "chance",
    ),
    (
        "test_every_mean_is_seen_from_its_player",
        "search/guided/puct.py",
        "chance if moves_again else 1 - chance",
        "1 - chance",  # wrong only where player 0 acts twice
    ),
    (
        "test_no_plane_gives_away_the_seat",
        "encoding/planes.py",
        "+ PEN] = 1.0",
        "+ PEN] = 1.0 - engine.mover(pos) / 2",
    ),
    (
        "test_the_temperature_schedule_ends_before_most_games_do",
        "search/self_play/settings.py",
        "self.temperature_plies or n",
        "self.temperature_plies or 30",
    ),
    (
        "test_weight_decay_spares_biases_and_normalisation",
        "train/alphazero/learner.py",
        ', "weight_decay": 0.0',
        "",
    ),
    (
        "test_inference_tracks_no_gradients",
        "inference/torch_evaluator.py",
        "    @torch.no_grad()\n",
        "",
    ),
]


@pytest.mark.parametrize(("test", "module", "code", "fault"), FAULTS, ids=[f[0] for f in FAULTS])
def test_the_fault_is_caught(tmp_path, test, module, code, fault):
    for folder in ("nocross", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    path = tmp_path / "nocross" / module
    assert path.read_text().count(code) == 1
    source = path.read_text().replace(code, fault)
    # With gradients tracked, this would raise before the test could look for them.
    source = source.replace(".cpu().numpy()", ".detach().numpy()")
    path.write_text(source)
    files = ["tests/search/test_guided_search.py", "tests/search/test_self_play.py"]
    command = [sys.executable, "-m", "pytest", "-x", "--tb=line", "-k", test, *files]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == pytest.ExitCode.TESTS_FAILED, done.stdout
    assert re.search("[Aa]ssert|IllegalMoveError", done.stdout), done.stdout
