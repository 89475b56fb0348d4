"""`nocross.sb3`, used as SB3's users would use it."""

import json

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import nocross
from nocross.export import export_onnx
from nocross.sb3 import SelfPlayPPO, TwoBranchExtractor, TwoBranchPolicy, make_vec_env
from nocross.support.errors import NocrossError

from common import STORED

TWO_SEATS, VERSUS = "NoCrossLines-v0", "NoCrossLinesVs-v0"
ENCODINGS = ["flat", "planes", "compact", "relative"]
BRIEF = {"n_steps": 8, "batch_size": 16, "n_epochs": 1}
RELEASED = STORED / "v1"


def small(env_id=TWO_SEATS, **options):
    return make_vec_env(env_id, 4, seed=0, **{"n": 4, "on_illegal": "raise"} | options)


class TrueSigns(BaseCallback):
    """Compares each rollout's signs with what the games themselves say."""

    def _on_rollout_start(self):
        self.movers, self.signs, self.going_on = self.to_move(), [], []

    def to_move(self):
        return np.array([game.to_move for game in self.training_env.get_attr("game")])

    def _on_step(self):
        before, self.movers = self.movers, self.to_move()
        self.signs.append(np.where(before == self.movers, 1, -1))
        self.going_on.append(~self.locals["dones"])
        return True

    def _on_rollout_end(self):
        going_on = np.array(self.going_on)
        self.seen = np.array(self.signs)[going_on]
        assert np.array_equal(self.model.rollout_buffer.signs[going_on], self.seen)


def signs_while_learning(model):
    model.learn(2 * model.n_steps * model.n_envs, watcher := TrueSigns())
    return set(watcher.seen.tolist())


@pytest.mark.parametrize(
    ("encoding", "dict_obs"),
    [*zip(ENCODINGS * 2, [None] * 4 + ["pettingzoo", "rllib", "tianshou", "rllib"], strict=True)],
)
def test_the_policy_needs_only_the_spaces(encoding, dict_obs):
    env = gymnasium.make(VERSUS, n=5, encoding=encoding, dict_obs=dict_obs, on_illegal="raise")
    model = MaskablePPO(TwoBranchPolicy, env, policy_kwargs={"width": 8}, **BRIEF)
    before = model.policy.parameters_to_vector()
    model.learn(8)
    assert (model.policy.parameters_to_vector() != before).mean() > 0.1
    observation, info = env.reset(seed=0, options={"moves": "a1 c2 c4"})
    needs_mask = encoding == "flat" and dict_obs is None
    for _ in range(10):
        action, _ = model.predict(
            observation, action_masks=info["action_mask"] if needs_mask else None
        )
        assert info["action_mask"][action]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_extractor_works_under_a_stock_head(encoding):
    keywords = {
        "features_extractor_class": TwoBranchExtractor,
        "features_extractor_kwargs": {"width": 8},
    }
    model = MaskablePPO(
        "MlpPolicy", small(VERSUS, encoding=encoding), policy_kwargs=keywords, **BRIEF
    )
    extractor = model.learn(32).policy.features_extractor
    assert extractor.features_dim == model.action_space.n + 8
    assert extractor.branches.score.weight.grad.any()


@pytest.mark.parametrize("env_id", [VERSUS, "NoCrossLinesRelative-v0"])
def test_the_batch_steps_like_single_envs(env_id):
    options = {"n": 4, "reward": "shaped", "max_episode_steps": 3}
    ours = make_vec_env(env_id, 3, seed=5, **options)
    theirs = env_util.make_vec_env(lambda: gymnasium.make(env_id, **options), 3, seed=5)
    assert np.array_equal(ours.reset(), theirs.reset())
    rng, endings = np.random.default_rng(0), set()
    for _ in range(40):
        masks = get_action_masks(ours)
        assert np.array_equal(masks, get_action_masks(theirs))
        actions = (rng.random(masks.shape) * (masks + 0.5)).argmax(1)  # a few are illegal
        found, expected = ours.step(actions), theirs.step(actions)
        for infos in (found[3], expected[3]):
            for info in infos:
                if episode := info.get("episode"):
                    info["episode"] = episode["l"], round(float(episode["r"]), 3)
                    endings.add((info["TimeLimit.truncated"], "illegal_move" in info))
                else:
                    info.pop("TimeLimit.truncated", None)
        np.testing.assert_equal(found, expected)
    assert endings == {(False, False), (False, True), (True, False)}


@pytest.mark.parametrize(
    ("policy", "make_env", "signs"),
    [
        ("TwoBranchPolicy", lambda: small(encoding="compact"), {1, -1}),
        ("MlpPolicy", lambda: gymnasium.make(TWO_SEATS, n=2), {1, -1}),
        ("MlpPolicy", lambda: VecNormalize(small()), {1, -1}),
        ("MultiInputPolicy", lambda: small(dict_obs="rllib"), {1, -1}),
        ("MlpPolicy", lambda: small(VERSUS), {1}),
    ],
)
def test_self_play_signs_any_policy_in_any_vec_env(policy, make_env, signs):
    assert signs_while_learning(SelfPlayPPO(policy, make_env(), seed=0, **BRIEF)) == signs


def test_a_game_cut_short_counts_the_other_players_value_against():
    env = small(reward="sparse", max_episode_steps=2)
    model = SelfPlayPPO("MlpPolicy", env, learning_rate=0, gamma=0.5, **BRIEF)
    model.policy.value_net.weight.data.zero_()
    model.policy.value_net.bias.data.fill_(1)
    assert model.learn(32).rollout_buffer.rewards[:, 0].tolist() == [0, -0.5] * 4


@pytest.mark.parametrize("encoding", ["flat", "planes"])
def test_a_released_model_learns_on_with_the_signs(tmp_path, encoding):
    path = RELEASED / f"{encoding}.zip"
    model = SelfPlayPPO.load(path, small(VERSUS, encoding=encoding))
    assert signs_while_learning(model) == {1}
    model.set_env(small(encoding=encoding))
    assert signs_while_learning(model) == {1, -1}
    model.save(tmp_path / "again.zip")
    again = SelfPlayPPO.load(tmp_path / "again.zip")
    assert np.array_equal(again.policy.parameters_to_vector(), model.policy.parameters_to_vector())


@pytest.mark.parametrize("path", sorted(STORED.glob("sb3/*.zip")), ids=lambda path: path.stem)
def test_a_users_stored_zip_gives_its_old_outputs(path):
    stored = json.loads((STORED / "sb3/outputs.json").read_text())
    env = gymnasium.make(TWO_SEATS, n=4, encoding=path.stem.partition("_")[0])
    observation, info = env.reset(options={"moves": stored["moves"]})
    policy, mask = MaskablePPO.load(path).policy, info["action_mask"] > 0
    observation = policy.obs_to_tensor(observation)[0]
    probs = policy.get_distribution(observation, mask).distribution.probs[0]
    found = [*probs[mask].tolist(), policy.predict_values(observation).item()]
    assert found == pytest.approx(stored[path.stem], abs=1e-5)


@pytest.mark.parametrize("wrap", [lambda env: env, lambda env: VecNormalize(env, norm_obs=False)])
def test_self_play_logs_a_win_rate_and_no_sum_of_both_players_rewards(capsys, wrap):
    SelfPlayPPO(TwoBranchPolicy, wrap(small(encoding="compact")), verbose=1, **BRIEF).learn(64)
    said = capsys.readouterr().out
    assert "win_rate_against" in said
    assert "ep_rew_mean" not in said
    SelfPlayPPO(TwoBranchPolicy, small(VERSUS, encoding="compact"), verbose=1, **BRIEF).learn(64)
    assert "ep_rew_mean" in capsys.readouterr().out


def test_normalised_envs_of_both_kinds_go_together_in_an_evaluation():
    theirs = VecNormalize(env_util.make_vec_env(VERSUS, env_kwargs={"n": 4}), training=False)
    judge = MaskableEvalCallback(theirs, eval_freq=8, n_eval_episodes=2, verbose=0)
    env = VecNormalize(small(VERSUS))
    MaskablePPO("MlpPolicy", env, **BRIEF).learn(32, judge)
    assert np.array_equal(theirs.obs_rms.mean, env.obs_rms.mean)


def test_maskable_ppo_refuses_to_guess_the_signs():
    model = MaskablePPO.load(RELEASED / "planes.zip", small(encoding="planes"))
    with pytest.raises(NocrossError, match=r"SelfPlayPPO\.load"):
        model.learn(1)


def test_a_model_that_learned_against_an_opponent_goes_on_by_self_play(tmp_path):
    MaskablePPO("MlpPolicy", small(VERSUS), **BRIEF).learn(1).save(tmp_path / "model")
    assert signs_while_learning(SelfPlayPPO.load(tmp_path / "model", small())) == {1, -1}


def test_callbacks_monitors_saving_and_export(tmp_path):
    env = VecMonitor(small(encoding="compact"), str(tmp_path / "monitor.csv"))
    judge = MaskableEvalCallback(small(VERSUS, encoding="compact"), eval_freq=8, verbose=0)
    model = SelfPlayPPO(TwoBranchPolicy, env, policy_kwargs={"width": 16, "blocks": 2}, **BRIEF)
    model.learn(64, [judge, CheckpointCallback(16, tmp_path, "saved")])
    assert -1 <= judge.last_mean_reward <= 1
    _, _, *episodes = (tmp_path / "monitor.csv").read_text().splitlines()
    assert len(episodes) == len(model.ep_info_buffer) > 0

    model = SelfPlayPPO.load(tmp_path / "saved_64_steps.zip", env).learn(32)
    model.policy.save(tmp_path / "policy.pt")
    policy = TwoBranchPolicy.load(tmp_path / "policy.pt")
    game = nocross.Game.from_moves([5, 6], nocross.Rules(n=4))
    observation, _ = policy.obs_to_tensor(nocross.encode(game, "compact"))
    probs, expected = (
        each.get_distribution(observation, game.legal_mask()).distribution.probs[0]
        for each in (policy, model.policy)
    )
    assert torch.equal(probs, expected)
    assert probs.nonzero().ravel().tolist() == game.legal_moves()
    exported = export_onnx(model, tmp_path / "policy.onnx")
    assert nocross.make_agent(exported).select_move(game) == probs.argmax()


def test_self_play_learns_the_full_board(tmp_path):
    env = make_vec_env(TWO_SEATS, 64, encoding="compact", reward="sparse")
    model = SelfPlayPPO(TwoBranchPolicy, env, 3e-3, 16, 128, 1, gae_lambda=0.8, seed=0)
    policy = export_onnx(model.learn(10_000), tmp_path / "policy.onnx")
    assert nocross.match(policy, "lookahead:2", 100, seed=0).win_rate > 0.45  # `random` has 0.11


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: make_vec_env("CartPole-v1"), "not one of nocross's envs"),
        (lambda: make_vec_env(TWO_SEATS, 0), "at least 1"),
        (lambda: SelfPlayPPO(TwoBranchPolicy, VecNormalize(small())).learn(1), "norm_obs=False"),
        (lambda: PPO(TwoBranchPolicy, small()), "needs sb3-contrib's MaskablePPO"),
        (lambda: SelfPlayPPO(TwoBranchPolicy, small(), policy_kwargs={"net_arch": []}), "no net_a"),
        (lambda: small().env_method("reset"), "no reset"),
        (lambda: small().set_attr("n", 5), "cannot set n"),
        (lambda: MaskablePPO(TwoBranchPolicy, "CartPole-v1"), "no nocross encoding"),
        (lambda: SelfPlayPPO("MlpPolicy", "CartPole-v1").learn(1), "needs a nocross env"),
        (lambda: SelfPlayPPO("MlpPolicy", small(), rollout_buffer_class=RolloutBuffer), "no signs"),
        (
            lambda: MaskablePPO(TwoBranchPolicy, small(), policy_kwargs={"width": 1}),
            "width must be",
        ),
    ],
)
def test_misuse_is_named(attempt, cause):
    with pytest.raises(NocrossError, match=cause):
        attempt()
