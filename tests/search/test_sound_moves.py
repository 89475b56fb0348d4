import gymnasium
import numpy as np
import pytest

from nocross import Game, Rules, make_agent
from nocross.game.game import compiled, stacked
from nocross.game.short_steps import TIGHT_ROOM
from nocross.search.guided.short_wins import NARROW_REPLIES
from nocross.search.lookahead import forced_within
from nocross.search.sound_moves import sound_moves

from common import random_positions, vectors


def ends_within(game, move, plies):
    """An odd count asks if the move wins, and an even one if it loses."""
    after = Game.from_moves([*game.moves, move], game.rules)
    geo, positions = compiled(after)
    return after.is_over if plies == 1 else forced_within(geo, positions[0], plies - 1)


def sound_in(games, plies):
    return [set(np.flatnonzero(row)) for row in sound_moves(games[0].rules, stacked(games), plies)]


@pytest.mark.parametrize(
    "rules",
    [Rules(), Rules(6, m=1.5), pytest.param(Rules(19, m=4), marks=pytest.mark.slow)],
    ids=str,
)
def test_two_plies_leave_the_kills_or_else_all_but_the_blunders(rules):
    games = [game for game in random_positions(rules, games=5) if game.phase and not game.is_over]
    for game, sound in zip(games, sound_in(games, 2), strict=True):
        legal = set(game.legal_moves())
        kills = {move for move in legal if ends_within(game, move, 1)}
        assert sound == (kills or {m for m in legal if not ends_within(game, m, 2)} or legal)


def test_six_plies_leave_out_a_move_only_for_a_proven_reason():
    games = [g for g in random_positions(Rules(5), games=20) if g.phase == 2 and not g.is_over]
    reasons = []
    for game, shallow, deep in zip(games, sound_in(games, 2), sound_in(games, 6), strict=True):
        assert set() < deep <= shallow
        if deep != shallow:
            wins = all(ends_within(game, move, 5) for move in deep)
            reasons.append(wins)
            assert wins or all(ends_within(game, move, 6) for move in shallow - deep)
    assert 10 < sum(reasons) < len(reasons) - 10


def test_they_find_the_puzzles_wins_in_three():
    puzzles = [puzzle for puzzle in vectors("puzzles") if puzzle["win_in"] == 3]
    games = [Game.from_moves([y * 14 + x for x, y in puzzle["path"]]) for puzzle in puzzles]
    fastest = [{y * 14 + x for x, y in puzzle["fastest_moves"]} for puzzle in puzzles]
    assert sound_in(games, 6) == fastest


def test_every_start_is_sound_and_a_finished_game_has_no_move():
    assert sound_in([Game(), list(random_positions())[-1]], 6) == [set(range(196)), set()]


def test_a_reply_that_the_survey_calls_tight_is_one_that_a_forcing_line_may_take():
    assert NARROW_REPLIES <= TIGHT_ROOM


@pytest.mark.parametrize("rules", [Rules(), Rules(5), Rules(6, m=1.5)], ids=str)
def test_tactics_plays_every_sound_move_and_no_other(rules):
    games = [game for game in random_positions(rules, games=4) if game.phase and not game.is_over]
    agent = make_agent("tactics", seed=0)
    for game, sound in zip(games, sound_in(games, 6), strict=True):
        draws = 60 if len(sound) <= 4 else 5
        played = {agent.select_move(game) for _ in range(draws)}
        assert played == sound if len(sound) <= 4 else played <= sound


def test_tactics_as_an_opponent_repeats_with_the_envs_seed_and_beats_random_moves():
    def winners():
        env = gymnasium.make_vec("NoCrossLinesVs-v0", 32, opponent="tactics", seat=0)
        _, info = env.reset(seed=3)
        rng = np.random.default_rng(0)
        found = []
        for _ in range(40):
            masks = info["action_mask"]
            *_, terminated, _, info = env.step((rng.random(masks.shape) * masks).argmax(1))
            found += info["winner"][terminated].tolist()
        return found

    assert winners() == winners()
    assert np.mean(winners()) > 0.9
