"""The client's search and its levels."""

import pytest

import nocross
from nocross import Game, Rules
from nocross.search.proof.zone_search import new_zone_space
from nocross.study.adviser import candidate_labels
from nocross.web.constants import SHARED_CONSTANTS
from nocross.web.site import DEFAULT_MODEL

from common import ENCLOSED_WIN, WIN_BY_ENCLOSING, actions, named, random_positions, vectors
from enclosure_search import enclosed, solved
from hoarding import hoarding_positions
from visitor import case


def after(game, move):
    return Game.from_moves([*game.moves, move], game.rules)


def can_kill(game):
    return any(after(game, move).is_over for move in game.legal_moves())


def perfect_winner(game):
    return game.to_move ^ (nocross.solve(game).verdict == "loss")


def searched(js, games, simulations, model=None):
    given = {"games": list(map(case, games)), "simulations": simulations, "model": model}
    return js("search", [given])[0]


def test_the_constants_are_pythons(js):
    assert js("constants", [None]) == [SHARED_CONSTANTS]


def test_the_search_spends_its_simulations_as_pythons_does(js, model):
    games = [*hoarding_positions(games=1), *random_positions(games=2)]
    games = [game for game in games[::2] if game.moves and not game.is_over]
    policy = nocross.make_agent(DEFAULT_MODEL)
    same = 0
    unproven = 0
    for game, found in zip(games, searched(js, games, 150, model), strict=True):
        analysis = nocross.analyse(game, policy, simulations=150)
        if analysis.proof:
            assert found["winner"] in (None, game.to_move ^ (not analysis.proof.wins))
            continue
        unproven += 1
        visits = {move["move"]: move["visits"] for move in found["moves"]}
        is_close = found["chance"] == pytest.approx(analysis.chance, abs=1e-5)
        if is_close and visits == {move.move: move.visits for move in analysis.moves}:
            same += 1
            assert {move["move"] for move in found["candidates"]} == set(candidate_labels(analysis))
    print(f"the same visits in {same} of {unproven} positions")
    assert same > 0.8 * unproven > 15  # Python's tree has float32, which can break a tie


def test_the_tactics_are_the_same_without_a_network(js, model):
    games = [*random_positions(games=3), *random_positions(Rules(n=8, m=1.5), games=3)]
    games = [case(game) for game in games if not game.is_over]
    (found,) = js("tactics", [{"model": model, "games": games}])
    assert found[::2] == found[1::2]
    assert {proof for proofs in found for proof in proofs.values()} >= {-2, 0, 1, 3, 5}


def test_short_forced_wins_are_proven(js):
    puzzles = [puzzle for puzzle in vectors("puzzles") if puzzle["win_in"] <= 3]
    games = [Game.from_moves(actions(puzzle["path"])) for puzzle in puzzles]
    assert len(games) > 10
    for puzzle, game, verdict in zip(puzzles, games, searched(js, games, 3000), strict=True):
        assert (verdict["winner"], verdict["chance"]) == (game.to_move, 1)
        assert verdict["candidates"][0] == {"move": verdict["move"], "chance": 1, "proven": True}
        assert puzzle["win_in"] > 1 or verdict["move"] in actions(puzzle["fastest_moves"])


def test_proofs_agree_with_the_solver_from_the_empty_board_on(js):
    games = [game for game in random_positions(Rules(n=3), games=8) if not game.is_over]
    for game, verdict in zip(games, searched(js, games, 10**5), strict=True):
        assert verdict["winner"] == perfect_winner(game), game
        assert verdict["winner"] == perfect_winner(after(game, verdict["move"])), game


def test_the_prover_sees_wins_in_enclosures(js, model):
    games = [Game.from_moves(named(line)) for line in (ENCLOSED_WIN, WIN_BY_ENCLOSING)]
    for game, verdict in zip(games, searched(js, games, 4000, model), strict=True):
        assert verdict["winner"] == game.to_move
        assert nocross.solve(after(game, verdict["move"]), nodes=10**6).verdict == "loss"


@pytest.mark.parametrize(
    ("rules", "zones"),
    [
        (Rules(), 2**15),
        (Rules(n=9), 2**8),  # the rings go round
        (Rules(n=7, m=1.6, alpha=0.9, Emax=2.9), 2**10),
        (Rules(n=5, m=2**0.5 - 5e-10, alpha=0), 2**10),
        (Rules(n=4, m=9, alpha=1, Emax=99), 2**10),
    ],
)
def test_the_search_of_enclosures_visits_the_nodes_that_pythons_does(js, rules, zones):
    games = enclosed(rules, seed=0, games=30, most_points=45)
    space = new_zone_space(rules, zones)
    expected = [list(solved(game, space, allowance=3000)) for game in games]
    given = {"games": list(map(case, games)), "zones": zones, "allowance": 3000}
    assert js("enclosures", [given]) == [expected]
    results = [plies for _, plies in expected]
    assert min(results) < -3
    assert max(results) > 3


def test_values_keep_their_sign_while_player_0_acts_twice(js):
    rules = Rules(n=7)
    starts = [Game(rules), Game.from_moves([16], rules)]
    for verdict in js("batchedSearch", (case(game, favourite=2) for game in starts)):
        assert verdict["move"] == 2
        assert verdict["chance"] > 0.8
        assert max(map(len, verdict["batches"])) == SHARED_CONSTANTS["MOST_LEAVES_PER_BATCH"]
        leaves = [leaf for batch in verdict["batches"] for leaf in batch]
        assert len(set(leaves)) == len(leaves)
        assert verdict["simulations"] == 300


def test_a_tree_is_kept_for_the_games_next_turn_and_used_once(js, model):
    game = Game.from_moves(named("g7 h9 j8"))
    ((first, second, again),) = js("turns", [case(game, model=model, simulations=1500)])
    assert first == again == 1500 < second


def test_every_level_takes_a_kill_and_all_but_the_gentlest_avoid_giving_one(js):
    games = [game for game in random_positions(Rules(n=7), games=6) if not game.is_over]
    levels = ("gentle", "casual", "keen", "instinct")
    chosen = js("moves", ({"level": level, "games": list(map(case, games))} for level in levels))
    for level, moves in zip(levels, chosen, strict=True):
        for game, move in zip(games, moves, strict=True):
            if can_kill(game):
                assert after(game, move).is_over
            elif can_kill(after(game, move)) and level != "gentle":
                assert all(can_kill(after(game, other)) for other in game.legal_moves())


def test_the_first_levels_see_only_so_far(js):
    puzzles = [puzzle for puzzle in vectors("puzzles") if puzzle["win_in"] == 3]
    games = [case(Game.from_moves(actions(puzzle["path"]))) for puzzle in puzzles]
    chosen = js("moves", ({"level": level, "games": games} for level in ("gentle", "casual")))
    gentle, casual = (
        sum(move in actions(p["fastest_moves"]) for move, p in zip(moves, puzzles, strict=True))
        for moves in chosen
    )
    assert gentle < 0.6 * len(puzzles) < 0.8 * len(puzzles) < casual


def test_a_search_without_a_network_has_no_favourite_direction(js):
    game = Game.from_moves(named("g7 h7"))
    moves = [found["move"] for found in searched(js, [game] * 60, 1)]
    assert len(set(moves)) > len(game.legal_moves()) / 2


def test_only_a_result_is_read_as_a_chance(js):
    game = Game.from_moves(named("g7 h9"))
    values = [-7, -0.5, 0.1, 7]

    def chances(is_result):
        return js("chance", (case(game, value=v, logit=0, valueIsResult=is_result) for v in values))

    assert chances(True) == [0, 0.25, 0.55, 1]
    by_playouts = chances(False)
    assert all((chance * SHARED_CONSTANTS["PLAYOUTS"]).is_integer() for chance in by_playouts)
    assert by_playouts[0] > 0 or by_playouts[-1] < 1


def test_outputs_that_are_not_numbers_are_refused(js):
    game = Game.from_moves(named("g7 h9"))
    outputs = [("NaN", 0), (0, "NaN"), (0, "Infinity")]
    errors = js("chance", (case(game, value=v, logit=x, valueIsResult=True) for v, x in outputs))
    assert "a value that is not a number" in errors[0]
    assert all("logits that are not finite" in error for error in errors[1:])
