"""An analysis treats mirror images as one move, and says what it cannot tell apart."""

import json

import pytest

import nocross
from nocross import Analysis, Game, Rules
from nocross.search.analysis import AnalysedMove, Proof

from common import named


@pytest.mark.parametrize(("moves", "kinds"), [("", 28), ("a1", 6), ("g7 h9", None)])
def test_mirror_images_are_searched_and_listed_once(moves, kinds):
    game = Game.from_moves(named(moves))
    analysis = nocross.analyse(game, simulations=300)
    listed = [action for move in analysis.moves for action in (move.move, *move.mirrors)]
    assert sorted(listed) == game.legal_moves()
    assert len(analysis.moves) == (kinds or len(listed))
    assert sum(move.visits for move in analysis.moves) >= 299
    assert sum(move.prior for move in analysis.moves) == pytest.approx(1, abs=1e-4)


def test_a_symmetric_position_is_proven_as_the_solver_proves_it():
    game = Game.from_moves([0], Rules(n=4))
    best = nocross.analyse(game, simulations=3000).moves[0]
    assert best.proof.wins
    assert [best.move, *best.mirrors] == nocross.solve(game).winning_moves


def test_moves_are_tied_within_what_their_visits_can_tell():
    def tied(*moves):
        analysed = [
            AnalysedMove(move, visits, 0.1, chance, proof, (move,))
            for move, (visits, chance, proof) in enumerate(moves)
        ]
        return Analysis(tuple(analysed), 0.5, 0, 0).tied

    close = [(300, 0.52, None), (200, 0.49, None), (3, 0.3, None), (0, None, None)]
    assert tied(*close, (5, 0.0, Proof(False, 4))) == (1,)
    assert tied((300_000, 0.52, None), (200_000, 0.49, None), (9, 0.515, None)) == (2,)
    assert tied(*((1, 1.0, Proof(True, plies)) for plies in (3, 3, 5)), (9, 0.99, None)) == (1,)


def test_the_table_marks_the_ties_and_names_the_mirror_images(cli):
    report = json.loads(cli("analyse", "--simulations", 300, "--json").out)
    lines = cli("analyse", "--simulations", 300, "--top", 28).out.splitlines()
    assert sum(line.split()[1] == "=" for line in lines) == len(report["tied"]) > 5
    assert lines[-1].startswith(f"= The search cannot tell {len(report['tied'])} moves from ")
    assert any(line.startswith("a1 ") and line.endswith("(also n1 a14 n14)") for line in lines)
