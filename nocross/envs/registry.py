"""The Gymnasium ids. Their entry points are names, so registering them loads no numba."""

import gymnasium


def _register(env_id: str, **defaults: str) -> None:
    gymnasium.register(
        env_id,
        entry_point="nocross.envs.single:NoCrossLinesEnv",
        vector_entry_point="nocross.envs.vector:NoCrossLinesVectorEnv",
        kwargs=defaults,
    )


def register_envs() -> None:
    """Register the env with both seats, and the two with an opponent."""
    _register("NoCrossLines-v0")
    single_agent = {"opponent": "random", "seat": "random", "reward": "sparse"}
    _register("NoCrossLinesVs-v0", **single_agent)
    _register("NoCrossLinesRelative-v0", **single_agent, encoding="relative")
