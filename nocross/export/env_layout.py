"""What a model saw in training, read off its env through any wrappers."""

from dataclasses import dataclass
from typing import Any

import gymnasium
from gymnasium import vector, wrappers

from nocross.envs.options import EnvOptions
from nocross.support.errors import NocrossError

_CHANGING = (
    gymnasium.ObservationWrapper,
    gymnasium.ActionWrapper,
    wrappers.FrameStackObservation,
    vector.VectorObservationWrapper,
    vector.VectorActionWrapper,
)
_FLATTENING = (wrappers.FlattenObservation, wrappers.vector.FlattenObservation)


@dataclass(frozen=True)
class EnvLayout:
    options: EnvOptions
    flattened: bool  # by Gymnasium's FlattenObservation
    normalizer: Any  # SB3's VecNormalize, if any

    @property
    def value_kind(self) -> str:
        scaled = self.normalizer is not None and self.normalizer.norm_reward
        return "result" if self.options.reward == "sparse" and not scaled else "shaped"


def layout_of(env: Any) -> EnvLayout:
    """Refuses a wrapper that changes what the file would have to see or play."""
    flattened, normalizer = False, None
    while (inner := _inside(env)) is not None:
        if isinstance(env, _FLATTENING):
            flattened = True
        elif hasattr(type(env), "normalize_obs"):
            normalizer = env
        elif isinstance(env, _CHANGING):
            raise _changed_by(type(env).__name__)
        env = inner
    if "remotes" in getattr(env, "__dict__", ()):  # SB3's envs in other processes
        flattened = env.env_is_wrapped(wrappers.FlattenObservation)[0]
        if env.env_is_wrapped(_CHANGING)[0] and not flattened:
            raise _changed_by("a wrapper")
    return EnvLayout(_options(env), flattened, normalizer)


def _inside(env: Any) -> Any:
    """What a wrapper or a vector of envs holds. `getattr` could be answered from further in."""
    held = getattr(env, "__dict__", {})
    if held.get("envs"):
        return held["envs"][0]
    return next((held[name] for name in ("venv", "env") if name in held), None)


def _options(env: Any) -> EnvOptions:
    options = getattr(env, "options", None)
    # Asking an SB3 worker for what it lacks ends it, hence `has_attr`.
    may_have = not hasattr(env, "has_attr") or env.has_attr("options")
    if options is None and hasattr(env, "get_attr") and may_have:
        options = env.get_attr("options")[0]
    if not isinstance(options, EnvOptions):
        raise NocrossError(f"env must be one of nocross's envs, not {type(env).__name__}")
    return options


def _changed_by(wrapper: str) -> NocrossError:
    return NocrossError(
        f"{wrapper} changes the env's observations or actions, which an exported policy gets as "
        "they are: do the same in a torch module's forward, and export that with the bare env"
    )
