"""The game in OpenSpiel, by OpenSpiel's own tests and bots."""

import pickle

import numpy as np
import pyspiel
import pytest
from open_spiel.python import observation, rl_environment
from open_spiel.python.algorithms import evaluate_bots, mcts, minimax

import nocross
from nocross import Game, Rules
from nocross.openspiel import BotAgent, as_bot, to_game, to_state

from common import actions, vectors

pytestmark = pytest.mark.slow


def mcts_bot(game, seat):
    return pyspiel.MCTSBot(
        game, pyspiel.RandomRolloutEvaluator(1, seat), 1, 300, 100, True, 0, False
    )


@pytest.mark.parametrize(
    "name",
    [
        "nocross",
        "nocross(n=2)",
        "nocross(n=7,m=1.5,alpha=0.25,Emax=4.0,encoding=flat)",
        "nocross(n=26,encoding=compact)",
    ],
)
def test_random_sim_test(name):
    pyspiel.random_sim_test(pyspiel.load_game(name), num_sims=3, serialize=True, verbose=False)


def test_recorded_games_replay():
    for record in vectors("games"):
        rules = Rules(**record["rules"])
        state = to_state(Game(rules))
        for action in actions(record["path"], rules.n):
            assert state.returns() == [0, 0]
            assert state.legal_actions() == to_game(state).legal_moves()
            state.apply_action(action)
        assert state.is_terminal()
        assert state.player_return(record["winner"]) == 1
        assert [step.player for step in state.full_history()[:3]] == [0, 0, 1]


def test_a_state_survives_serialisation_and_a_clone_goes_its_own_way():
    game = Game.from_moves([8, 9, 16], Rules(7, m=1.25, alpha=1 / 3))
    state = to_state(game)
    text = pyspiel.serialize_game_and_state(state.get_game(), state)
    for copy in (pyspiel.deserialize_game_and_state(text)[1], pickle.loads(pickle.dumps(state))):
        assert str(copy) == str(state)
        assert copy.legal_actions() == game.legal_moves()
        assert copy.child(17).history() == [8, 9, 16, 17]
        assert copy.history() == game.moves
    assert to_game(state).rules == game.rules


def test_observations_are_the_envs():
    game = Game.from_moves([90, 119, 107])
    state = to_state(game)
    planes = nocross.encode(game, "planes").transpose(2, 0, 1)
    expected = np.concatenate([planes, np.zeros((1, 14, 14))])
    assert state.get_game().observation_tensor_shape() == list(expected.shape)
    assert np.array_equal(state.observation_tensor(0), expected.ravel())
    assert np.array_equal(to_state(game, "flat").observation_tensor(0), nocross.encode(game))
    observer = observation.make_observation(state.get_game())
    observer.set_from(state, 0)
    assert np.array_equal(observer.dict["observation"], expected)
    assert state.information_state_string(1) == "g7 h9 j8"
    step = rl_environment.Environment("nocross").reset()
    assert len(step.observations["info_state"][0]) == expected.size


@pytest.mark.parametrize("encoding", ["planes", "compact", "flat"])
def test_an_observation_ends_with_the_player_to_move(encoding):
    state = to_state(Game(), encoding)
    mover_values = 1 if encoding == "flat" else 14 * 14
    for action, mover in zip([90, 119, 107, 108], [0, 1, 0, 1], strict=True):
        state.apply_action(action)
        for tensor in (state.observation_tensor(0), state.information_state_tensor(1)):
            assert set(tensor[-mover_values:]) == {mover}


def test_bad_input_is_refused():
    with pytest.raises(nocross.NocrossError, match="n must be"):
        pyspiel.load_game("nocross(n=27)")
    with pytest.raises(nocross.NocrossError, match="points, not the steps"):
        pyspiel.load_game("nocross(encoding=relative)")
    with pytest.raises(TypeError, match="needs a state of"):
        to_game(pyspiel.load_game("tic_tac_toe").new_initial_state())
    state = to_state(Game.from_moves([90]))
    with pytest.raises(nocross.IllegalMoveError, match="too far"):
        state.apply_action(0)
    assert state.history() == [90]


def test_its_alpha_beta_agrees_that_the_first_player_wins_the_puzzle():
    assert minimax.alpha_beta_search(pyspiel.load_game("nocross(n=3)"))[0] == 1


def test_its_mcts_bot_plays_a_match_against_lookahead():
    result = nocross.match(BotAgent(mcts_bot), "lookahead:2", 6)
    assert [Game.from_moves(game.moves).is_over for game in result.games] == [True] * 6
    assert result.wins >= 1


def test_other_bots_of_its_are_agents_too():
    def python_mcts(game, seat):
        return mcts.MCTSBot(game, 1, 10, mcts.RandomRolloutEvaluator())

    for make_bot in (python_mcts, lambda game, seat: pyspiel.make_uniform_random_bot(seat, 0)):
        assert nocross.match(BotAgent(make_bot), "random", 4, rules={"n": 4}).games
    agent = BotAgent(mcts_bot)
    move = agent.select_move(Game(Rules(3)))
    assert pickle.loads(pickle.dumps(agent)).select_move(Game(Rules(3))) == move


def test_our_agents_are_its_bots():
    game = pyspiel.load_game("nocross(n=4)")
    for seed in range(3):
        bots = [as_bot("perfect", seed), pyspiel.make_uniform_random_bot(1, seed)]
        assert pyspiel.evaluate_bots(game.new_initial_state(), bots, seed) == [1, -1]
        rng = np.random.RandomState(seed)
        assert evaluate_bots.evaluate_bots(game.new_initial_state(), bots, rng) == [1, -1]
    policy, move = bots[0].step_with_policy(game.new_initial_state())
    assert dict(policy)[move] == sum(dict(policy).values()) == 1
