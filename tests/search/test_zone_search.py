"""The enclosure's solver against the general one, with proofs carried from position to position."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocross import Game, Rules, solve
from nocross.game.game import compiled
from nocross.search.lookahead import forced_within
from nocross.search.proof.zone_search import new_zone_space

from common import ENCLOSED_WIN, named
from enclosure_search import enclosed, solved


def require_true(game, plies):
    """Check a result's sign by the solver, and a short one's length by the full-width search."""
    assert solve(game).verdict == ("win" if plies > 0 else "loss"), game
    geo, positions = compiled(game)
    assert plies % 2 == (plies > 0)
    assert abs(plies) > 5 or forced_within(geo, positions[0], abs(plies)), game


@given(
    st.integers(2, 6),
    st.sampled_from([1, 1.3, 2, 3]),
    st.sampled_from([0, 0.5, 0.8, 1]),
    st.sampled_from([1.5, 2.5, 12]),
    st.integers(0, 1000),
)
@pytest.mark.slow
def test_it_agrees_with_the_general_solver_under_any_rules(n, m, alpha, emax, seed):
    rules = Rules(n, m, alpha, emax)
    space = new_zone_space(rules, 256)  # so small that its rings go round
    for game in enclosed(rules, seed, 3, 15)[::-1]:
        require_true(game, solved(game, space)[1])


def test_it_agrees_on_the_full_board_while_the_numbers_run_out():
    space = new_zone_space(Rules(), 4096)
    games = enclosed(Rules(), 0, 150, 20)
    for game in games:
        require_true(game, solved(game, space)[1])
    assert len(games) > 400
    assert space.zones.state["era"] > 3


def test_a_search_that_was_cut_short_goes_on_from_its_proofs():
    game = Game.from_moves(named(ENCLOSED_WIN))
    whole, plies = solved(game, new_zone_space(game.rules, 4096))
    space = new_zone_space(game.rules, 4096)
    assert solved(game, space, whole // 2)[1] == 0
    rest, again = solved(game, space)
    assert plies > 0 < again
    assert rest < 0.8 * whole
    assert solved(game, space) == (1, again)


@pytest.mark.parametrize("n", [5, 6])
@pytest.mark.slow
def test_player_0_wins_from_a_small_boards_middle(n):
    game = Game.from_moves(named("c3", n), Rules(n))
    assert solved(game, new_zone_space(game.rules, 2**17))[1] > 0
