"""`nocross.export.export_onnx` with users' models, from every kind of env."""

import threading

import gymnasium
import numpy as np
import onnx
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecMonitor, VecNormalize

from nocross import Game, NoCrossLinesEnv, Rules, make_agent, pettingzoo
from nocross.encoding.observation import Encoding
from nocross.export import export_onnx
from nocross.export.onnx_writing import import_onnx
from nocross.game.game import stacked
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.networks import TwoBranchNetwork
from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, make_vec_env

from own_networks import Changed, PointNetwork

ID = "NoCrossLinesVs-v0"
OPTIONS = {"n": 5, "m": 2, "encoding": "compact"}
SMALL = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0, "device": "cpu"}


def make(**options):
    return gymnasium.make(ID, **OPTIONS | options)


def assert_plays_like(model, env, path):
    """The file's greedy move is the model's best legal action, all through a few games."""
    agent = make_agent(path)
    game_env = env.unwrapped.envs[0].unwrapped
    seen = env.reset()
    moves = set()
    for _ in range(20):
        mask = game_env.action_masks()
        expected = agent.select_move(game_env.game)
        odds = model.policy.get_distribution(model.policy.obs_to_tensor(seen)[0]).distribution.probs
        played = len(game_env.game.moves)
        action = np.where(mask, odds.detach()[0], -1).argmax()
        seen, _, done, _ = env.step([action])
        assert done[0] or game_env.game.moves[played] == expected
        moves.add(expected)
    assert len(moves) > 3


@pytest.mark.parametrize(
    ("algorithm", "policy", "make_env", "normalised"),
    [
        (MaskablePPO, "MlpPolicy", lambda: make(encoding="flat"), False),
        (MaskablePPO, "MultiInputPolicy", lambda: make(dict_obs="tianshou"), True),
        (MaskablePPO, "MlpPolicy", lambda: make(encoding="relative"), False),
        (PPO, "MlpPolicy", lambda: wrappers.FlattenObservation(make()), True),
        (PPO, "MlpPolicy", lambda: wrappers.FlattenObservation(make(dict_obs="rllib")), False),
    ],
    ids=["flat", "dict", "relative", "flattened", "flattened dict"],
)
def test_a_stock_sb3_model_plays_as_it_did(tmp_path, algorithm, policy, make_env, normalised):
    env = VecMonitor(DummyVecEnv([make_env]))
    env = VecNormalize(env) if normalised else env
    model = algorithm(policy, env, **SMALL).learn(16)
    env.training = False
    assert_plays_like(model, env, export_onnx(model, str(tmp_path / "p.onnx")).path)


@pytest.mark.parametrize("encoding", ["flat", "relative"])
def test_a_model_without_masks_keeps_the_nearest_legal_move(tmp_path, encoding):
    env = NoCrossLinesEnv(n=6, encoding=encoding, on_illegal="nearest")
    model = PPO("MlpPolicy", env, **SMALL).learn(16)
    agent = make_agent(export_onnx(model, tmp_path / "p.onnx").path)
    illegal = 0
    for start in range(0, 36, 5):
        observation, info = env.reset(options={"moves": [start]})
        while "winner" not in info:
            expected = agent.select_move(env.game)
            action = model.predict(observation, deterministic=True)[0]
            illegal += not info["action_mask"][action]
            observation, *_, info = env.step(action)
            assert env.game.moves[-1] == expected
    assert illegal > 20


@pytest.mark.parametrize(
    "make_env",
    [
        lambda: NoCrossLinesEnv(**OPTIONS),
        lambda: wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(ID, 2, **OPTIONS)),
        lambda: gymnasium.make_vec(ID, 2, "sync", dict_obs="rllib", **OPTIONS),
        lambda: pettingzoo.env(**OPTIONS),
    ],
    ids=["single", "native vector", "sync vector", "pettingzoo"],
)
def test_a_module_gets_its_envs_rules_and_is_left_as_it_was(tmp_path, make_env):
    module = PointNetwork()
    module.norm.eval()
    policy = OnnxPolicy(export_onnx(module, tmp_path / "p.onnx", env=make_env()).path)
    assert (policy.rules, policy.encoding.name) == (Rules(5, 2), "compact")
    assert (module.training, module.norm.training) == (True, False)


def test_a_runs_model_goes_through_sb3_and_stays_ours(cli, tmp_path, tiny_run):
    model = MaskablePPO.load(tiny_run / "best_model.zip")
    export_onnx(model, tmp_path / "call.onnx", env=NoCrossLinesEnv(n=4, m=2, encoding="planes"))
    assert import_onnx(tmp_path / "call.onnx").rules == Rules(4, 2)
    model.save(tmp_path / "saved.zip")
    outcome = cli("export", tmp_path / "saved.zip", "-o", tmp_path / "call.onnx")
    assert (outcome.code, outcome.err) == (0, f"Replaced the earlier {tmp_path / 'call.onnx'}\n")


def test_the_two_branch_policy_on_the_native_sb3_env_stays_ours(tmp_path):
    model = MaskablePPO(TwoBranchPolicy, VecMonitor(make_vec_env(ID, 2, **OPTIONS)), **SMALL)
    exported = import_onnx(export_onnx(model, tmp_path / "p.onnx").path)
    assert exported.rules == Rules(5, 2)
    torch.testing.assert_close(exported.network.state_dict(), model.policy.network.state_dict())
    with pytest.raises(ValueError, match="with the planes encoding's obs"):
        export_onnx(model, tmp_path / "p.onnx", env=make(encoding="planes"))


def test_the_command_points_to_the_call_for_a_foreign_zip(cli, tmp_path):
    PPO("MlpPolicy", make(), **SMALL).save(tmp_path / "stock.zip")
    assert "nocross.export.export_onnx(model" in cli("export", tmp_path / "stock.zip").error


def test_equal_weights_are_each_stored_under_their_name(tmp_path):
    module = PointNetwork()
    module.value.load_state_dict(module.logit.state_dict())
    graph = onnx.load(export_onnx(module, tmp_path / "p.onnx", env=make())).graph
    names = {f"module.{name}" for name, _ in module.named_parameters()}
    assert names <= {tensor.name for tensor in graph.initializer}


def test_a_users_weights_are_read_back_only_into_the_same_network(tmp_path):
    module = PointNetwork()
    path = export_onnx(module, tmp_path / "p.onnx", env=make()).path
    found = import_onnx(path, PointNetwork()).network.module
    torch.testing.assert_close(found.state_dict(), module.state_dict())
    with pytest.raises(ValueError, match="do not fit"):
        import_onnx(path, Changed(lambda logits, values: (logits, values + 1)))


@pytest.mark.parametrize("wrap", [torch.compile, torch.nn.DataParallel])
@pytest.mark.slow
def test_a_wrapped_network_of_ours_stays_ours(tmp_path, wrap):
    network = TwoBranchNetwork(make().observation_space, width=8)
    assert OnnxPolicy(export_onnx(wrap(network), tmp_path / "p.onnx", env=make()).path).is_compiled


def test_a_changed_network_of_ours_is_exported_as_it_plays(tmp_path):
    network = TwoBranchNetwork(make().observation_space, width=8)
    network.register_forward_hook(lambda _, __, outputs: (outputs[0], outputs[1] * 0 + 7))
    policy = OnnxPolicy(export_onnx(network, tmp_path / "p.onnx", env=make()).path)
    assert policy.evaluate(stacked([Game(Rules(5, 2))]))[1] == [7]


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("how", ["script", "trace"])
def test_a_torchscript_module_is_exported(tmp_path, how):
    module = PointNetwork().eval()
    game = Game.from_moves([7, 8], Rules(5, 2))
    inputs = tuple(map(torch.tensor, Encoding("compact").encode([game, game])))
    scripted = torch.jit.script(module) if how == "script" else torch.jit.trace(module, inputs)
    agent = make_agent(export_onnx(scripted, tmp_path / "p.onnx", env=make()))
    assert agent.select_move(game) == module(*inputs)[0].masked_fill(~inputs[1], -9)[0].argmax()


@pytest.mark.parametrize(
    ("algorithm", "env_id", "bias", "kind"),
    [
        (SelfPlayPPO, "NoCrossLines-v0", 0, "result"),
        (SelfPlayPPO, "NoCrossLines-v0", 0.8, "shaped"),
        (MaskablePPO, "NoCrossLines-v0", 0, "shaped"),
        (MaskablePPO, ID, 0, "shaped"),
    ],
)
def test_only_self_play_for_the_result_gives_chances(tmp_path, algorithm, env_id, bias, kind):
    model = algorithm(TwoBranchPolicy, make_vec_env(env_id, 2, reward="sparse", **OPTIONS), **SMALL)
    model.policy.value_net[1].bias.data.fill_(bias)
    assert OnnxPolicy(export_onnx(model, tmp_path / "p.onnx").path).value_kind == kind


class Centred(gymnasium.Wrapper):
    def reset(self, **keywords):
        observation, info = self.env.reset(**keywords)
        return 2 * observation - 1, info

    def step(self, action):
        observation, *rest = self.env.step(action)
        return 2 * observation - 1, *rest


class Mirrored(gymnasium.Wrapper):
    def step(self, action):
        return self.env.step(24 - action)


class Contrary(ActorCriticPolicy):
    def get_distribution(self, obs):
        return self.action_dist.proba_distribution(torch.arange(25.0).expand(len(obs), 25))


def not_the_corner(env):
    return env.unwrapped.action_masks() & (np.arange(env.action_space.n) > 0)


class Locked(gymnasium.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.lock = threading.Lock()

    def step(self, action):
        with self.lock:
            return super().step(action)


def test_an_export_shows_and_records_no_games(tmp_path, monkeypatch):
    class RecordVideo(gymnasium.Wrapper):
        """Gymnasium's needs moviepy."""

        def step(self, action):
            pytest.fail("a frame was recorded")

    monkeypatch.setattr(NoCrossLinesEnv, "render", lambda _: pytest.fail("a frame was shown"))
    env = ActionMasker(RecordVideo(make(render_mode="human")), lambda e: e.unwrapped.action_masks())
    assert export_onnx(PointNetwork(), tmp_path / "p.onnx", env=env).path.exists()
    assert env.render_mode == "human"


@pytest.mark.parametrize(
    ("model", "env", "message"),
    [
        (PointNetwork, lambda: None, "pass env="),
        (dict, make, "cannot export a dict"),
        (PointNetwork, lambda: gymnasium.make("CartPole-v1"), "not CartPoleEnv"),
        (PointNetwork, lambda: make(encoding="flat"), "with the flat encoding's obs"),
        (
            PointNetwork,
            lambda: wrappers.NormalizeObservation(make()),
            "changes the env's observations",
        ),
        (
            PointNetwork,
            lambda: wrappers.FlattenObservation(make()),
            "changes the env's observations",
        ),
        (PointNetwork, lambda: Centred(make()), "changes the env's observations"),
        (lambda: PPO("MlpPolicy", Centred(make())), lambda: None, "changes the env's observations"),
        (lambda: MaskablePPO(TwoBranchPolicy, Centred(make())), lambda: None, "observations"),
        (PointNetwork, lambda: Mirrored(make()), "changes the env's actions"),
        (PointNetwork, lambda: ActionMasker(make(), not_the_corner), "action masks"),
        (
            lambda: MaskablePPO("MlpPolicy", ActionMasker(make(), not_the_corner)),
            lambda: None,
            "masks",
        ),
        (PointNetwork, lambda: Locked(make()), "a copy of the env cannot be played"),
        (
            lambda: PPO("MlpPolicy", make()),
            lambda: make(n=6),
            "pass the env that it was trained on",
        ),
        (lambda: PPO("MlpPolicy", VecFrameStack(DummyVecEnv([make]), 2)), lambda: None, "shape"),
        (lambda: PPO(Contrary, make()), make, "does not act through its action_net"),
        (lambda: DQN("MlpPolicy", make(), buffer_size=1), make, "not DQNPolicy"),
    ],
)
def test_what_could_not_play_as_it_did_is_refused(tmp_path, model, env, message):
    with pytest.raises(ValueError, match=message):
        export_onnx(model(), tmp_path / "p.onnx", env=env())
    assert not list(tmp_path.iterdir())
