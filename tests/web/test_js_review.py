"""The client's solver and review, against Python's."""

from dataclasses import asdict
from functools import cache

import pytest

import nocross
from nocross import Game, Rules
from nocross.agents.guided import GuidedAgent
from nocross.game.records import parse_moves
from nocross.search.proof.prover import Prover
from nocross.study import verdicts

from common import actions, named, random_positions, vectors
from visitor import case

FIVE = Rules(n=5)
LOST_BEFORE_E11 = (
    "j4 k4 i6 h6 i7 i8 i12 i13 f13 e13 g12 g11 e10 d10 a7 a8 a10 a11 b14 f12 "
    "e11 f11 c10 d12 c12 c11 b9 c13 e12 d11"
)

LOST_IN_AN_ENCLOSURE = (
    "g4 h3 h4 h5 i5 i4 i3 i2 h2 g2 f2 e2 d2 c2 b2 b3 b4 b5 b6 b7 b8 c8 d8 e8 f8 g8 h8 i8 i9 c9 b9 "
    "a9 a4 a1 b1 c1 i1"
)


@cache
def prover_for(rules):
    return Prover(rules, 2**18)


def winning_moves(game, length=None):
    position = Game.from_moves(game.moves[:length], game.rules)
    return nocross.solve(position, prover=prover_for(game.rules)).winning_moves


def played(first, second, games, rules):
    match = nocross.match(first, second, games, rules=rules)
    return [Game.from_moves(game.moves, rules) for game in match.games]


def candidates(finding):
    return [candidate["move"] for candidate in finding["candidates"]]


@pytest.mark.parametrize(
    ("rules", "least_moves"),
    [
        (FIVE, 0),
        (Rules(n=4, m=1.5, alpha=1, Emax=2.9), 0),
        (Rules(n=5, m=1, alpha=0), 0),
        (Rules(n=5, m=2**0.5 - 5e-10, alpha=0.3), 4),
        (Rules(n=6, m=1.6, alpha=0.9), 9),  # two words, and energy that binds
    ],
)
def test_every_move_is_decided_as_by_the_solver_even_with_little_memory(js, rules, least_moves):
    games = [game for game in random_positions(rules, games=3) if len(game.moves) >= least_moves]
    (found,) = js("outcomes", [{"games": list(map(case, games)), "slots": 4096}])
    for game, outcomes in zip(games, found, strict=True):
        assert sorted(outcome["move"] for outcome in outcomes) == game.legal_moves()
        assert sorted(item["move"] for item in outcomes if item["wins"]) == winning_moves(game)


def test_the_winning_first_segments_are_the_known_ones(js):
    rows = vectors("solved")
    games = [Game.from_moves(actions([row["start"]], row["n"]), Rules(row["n"])) for row in rows]
    found = js("outcomes", ({"games": [case(game)], "slots": 4096} for game in games))
    for row, (outcomes,) in zip(rows, found, strict=True):
        winning = sorted(outcome["move"] for outcome in outcomes if outcome["wins"])
        assert winning == sorted(actions(row["winning_first_moves"], row["n"]))


@pytest.mark.slow
def test_on_50_small_games_it_agrees_with_the_solver_and_with_python_on_every_move(js):
    games = played("random", "lookahead:2", 26, FIVE) + played("lookahead:4", "uct:50", 24, FIVE)
    blamed = 0
    for game, report in zip(games, js("review", map(case, games)), strict=True):
        wins = [winning_moves(game, length) for length in range(len(game.moves))]
        thrown = [k for k, move in enumerate(game.moves) if wins[k] and move not in wins[k]]
        python = nocross.review(game)
        assert [finding["winner"] for finding in report["findings"]] == python.winners
        assert [mistake["number"] for mistake in report["mistakes"]] == thrown
        for mistake, expected in zip(report["mistakes"], python.mistakes, strict=True):
            assert mistake | {"better": expected.better} == asdict(expected)
            assert mistake["better"] in wins[mistake["number"]]
        for winning, finding in zip(wins, report["findings"], strict=False):
            assert set(candidates(finding)) <= set(winning)
            assert bool(candidates(finding)) == bool(winning)
        blamed += len(thrown)
    print(f"{blamed} mistakes in {sum(len(game.moves) for game in games)} moves")
    assert blamed > 50


def test_only_moves_that_win_are_suggested_and_they_are_the_same_each_time(js):
    game = parse_moves("b2 d4 d1 a1 c2", FIVE)
    first, second = js("review", [case(game)] * 2)
    assert first == second
    assert sorted(candidates(first["findings"][3])) == named("c1 c2", 5)
    (mistake,) = (mistake for mistake in first["mistakes"] if mistake["number"] == 3)
    assert (mistake["better"], mistake["proven"]) == (candidates(first["findings"][3])[0], True)


def test_a_move_in_a_lost_position_is_not_blamed(js, model):
    game = parse_moves("a1 a3 b1 c2 c1 e2 d2 c3 b2 d5 d3 e3 e5", FIVE)
    (report,) = js("review", [case(game)])
    assert [mistake["number"] for mistake in report["mistakes"]] == [3, 4, 5, 8, 9]

    game = parse_moves(LOST_BEFORE_E11)
    (report,) = js("shortReview", [case(game, model=model, simulations=10, nodes=20_000)])
    number = game.moves.index(*named("e11"))
    assert [finding["winner"] for finding in report["findings"][number:]] == [0] * 11
    assert all(mistake["number"] < number for mistake in report["mistakes"])
    assert all(0 < found["chance"] < 1 and candidates(found) for found in report["findings"][:10])
    assert len(report["known"]) > 20  # it filled in as it went


@pytest.mark.slow
def test_a_win_that_only_the_search_of_enclosures_sees_is_named_as_by_python(js, model):
    game = parse_moves(LOST_IN_AN_ENCLOSURE, Rules(n=9))
    (report,) = js("review", [case(game, model=model)])
    mistakes = [(each["number"], each["proven"]) for each in report["mistakes"]]
    assert mistakes == [(each.number, each.proven) for each in nocross.review(game).mistakes]
    assert candidates(report["findings"][26]) == named("g9", 9)


def test_an_early_blunder_is_found_in_bounded_work_with_progress_all_the_way(js, model):
    game = parse_moves("a12 c14 a13 a14 b14")
    nodes = 20_000
    (report,) = js("shortReview", [case(game, model=model, simulations=50, nodes=nodes)])
    assert [mistake["number"] for mistake in report["mistakes"]] == [1]
    # The time goes with the replies, of which this open board has over 1,000 a node.
    assert report["replies"] < 300 * nodes
    assert len(report["progresses"]) > 15
    assert report["progresses"] == sorted(report["progresses"])


@pytest.fixture
def following():
    """The moves of the game under review."""
    return []


@pytest.fixture
def questions(monkeypatch, following):
    """What Python's review asks of its search and its solver, with their answers."""
    asked = []
    analyse = GuidedAgent.analyse
    decide = verdicts.decide

    def noted_analyse(agent, game, limit=None):
        found = analyse(agent, game, limit)
        # The page's search knows no mirror images, so it is given the one that was played.
        played = following[len(game.moves) :][:1]
        moves = [
            {"move": next((p for p in played if p in m.mirrors), m.move), "chance": m.chance}
            for m in found.moves
        ]
        answer = {
            "move": moves[0]["move"],
            "chance": found.chance,
            "winner": found.proof and game.to_move ^ (not found.proof.wins),
            "moves": moves,
        }
        answer["candidates"] = [move | {"proven": False} for move in answer["moves"][:3]]
        asked.append({"question": {"moves": game.moves}, "analysis": answer})
        return found

    def noted_decide(prover, game, nodes):
        began = prover.nodes_searched
        found = decide(prover, game, nodes)
        moves = [] if found is None or found.winning_move is None else [found.winning_move]
        asked.append(
            {
                "question": {"moves": game.moves, "nodes": int(nodes)},
                "decided": found and {"winner": found.winner, "winningMoves": moves},
                "spent": prover.nodes_searched - began,
            }
        )
        return found

    monkeypatch.setattr(GuidedAgent, "analyse", noted_analyse)
    monkeypatch.setattr(verdicts, "decide", noted_decide)
    monkeypatch.setattr("nocross.study.game_review.decide", noted_decide)
    return asked


def test_from_the_same_answers_it_draws_pythons_conclusions(js, questions, following):
    rules = Rules(n=8)
    cases = []
    reviews = []
    for index, game in enumerate(played("random", "lookahead:2", 24, rules)):
        nodes = (10, 300, 3000)[index % 3]
        following[:] = game.moves
        reviews.append(nocross.review(game, simulations=40, nodes=nodes))
        cases.append(case(game, nodes=nodes, questions=questions.copy()))
        questions.clear()
    for review, report in zip(reviews, js("replayedReview", cases), strict=True):
        movers = [0, *(number % 2 for number in range(len(review.game.moves)))]
        findings = list(zip(report["findings"], movers, strict=True))
        assert [abs(mover - f["chance"]) for f, mover in findings] == pytest.approx(review.chances)
        assert [finding["winner"] for finding, _ in findings] == review.winners
        assert report["mistakes"] == list(map(asdict, review.mistakes))
        for mistake in review.mistakes:
            shown = candidates(report["findings"][mistake.number])
            assert (shown[0], mistake.played in shown) == (mistake.better, False)
        for number, (finding, mover) in enumerate(findings[:-1]):
            shown = {each["move"]: each["chance"] for each in finding["candidates"]}
            assert list(shown.values()) == sorted(shown.values(), reverse=True)
            assert max(shown.values(), default=0) <= review.chances[number] + 1e-9
            if (move := review.game.moves[number]) in shown:
                assert shown[move] == pytest.approx(abs(mover - findings[number + 1][0]["chance"]))
    kinds = {(m.proven, m.before == 1) for review in reviews for m in review.mistakes}
    assert kinds == {(True, True), (False, True), (False, False)}
