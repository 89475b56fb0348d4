"""Stable-Baselines3 and sb3-contrib on nocross's envs."""

from nocross.support.plotting import import_matplotlib

import_matplotlib()  # before SB3 does

from nocross.sb3.algorithm import SelfPlayPPO  # noqa: E402
from nocross.sb3.callbacks import UpdateCallback  # noqa: E402
from nocross.sb3.policy import TwoBranchExtractor, TwoBranchPolicy  # noqa: E402
from nocross.sb3.vec_env import make_vec_env  # noqa: E402

__all__ = ["SelfPlayPPO", "TwoBranchExtractor", "TwoBranchPolicy", "UpdateCallback", "make_vec_env"]
