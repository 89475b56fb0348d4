"""Learn the 14×14 game by self-play in seconds, export the policy and measure it."""

import nocross
from nocross.export import export_onnx
from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, make_vec_env

env = make_vec_env("NoCrossLines-v0", n_envs=256, encoding="compact", endgame_starts=0.95)
settings = {"n_steps": 16, "batch_size": 256, "n_epochs": 1, "gae_lambda": 0.8, "ent_coef": 0.01}
model = SelfPlayPPO(TwoBranchPolicy, env, lambda left: 3e-3 * max(left, 0), seed=0, **settings)
export_onnx(model.learn(135_000), "policy.onnx")
for opponent in ("random", "lookahead:2"):
    print(opponent, nocross.match("policy.onnx", opponent, games=1000, seed=0))
