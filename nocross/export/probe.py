"""Playing a little in a copy of the user's env, to see what its wrappers really do."""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Env
from gymnasium.vector import VectorEnv

from nocross.envs.options import EnvOptions
from nocross.game.game import Game, stacked
from nocross.support.errors import NocrossError

_LEAST_STEPS = 40
# They change no play, and a copy of one would open a window or write over the videos.
_SPECTATORS = {"HumanRendering", "RecordVideo", "VecVideoRecorder"}


class Probe(NamedTuple):
    options: EnvOptions
    normalizer: Any  # SB3's VecNormalize, if any
    games: list[Game]
    seen: list[Any]  # what the outermost wrapper showed of each
    pays_results: bool  # whether 1 for a win is all that it paid


def changed_by_wrapper(what: str) -> NocrossError:
    hint = ". Planes of your own go in the env's features=" if what == "observations" else ""
    return NocrossError(
        f"a wrapper changes the env's {what}, which an exported policy gets as they are: do the "
        f"same in a torch module's forward, and export that with the bare env{hint}"
    )


def probed(env: Any) -> Probe:
    """Envs in other processes cannot be copied, so those are played in themselves."""
    layers = [env]
    while inner := _inside(layers[-1]):
        layers.append(inner[0])
    options = _options(layers[-1])
    is_remote = bool(vars(layers[-1]).keys() & {"remotes", "parent_pipes"})
    shared = {id(part): part for part in (options, options.opponent, options.layout)}
    normalizer = next((layer for layer in layers if hasattr(type(layer), "normalize_obs")), None)
    try:
        return Probe(options, normalizer, *_played(_twin(env, shared, is_remote), options))
    except NocrossError:
        raise
    except Exception as error:  # the user's own wrappers
        raise NocrossError(
            f"a copy of the env cannot be played ({type(error).__name__}: {error}): pass env= "
            "without the wrappers that hold an open file, a window or the like"
        ) from error


def _played(env: Any, options: EnvOptions) -> tuple[list[Game], list[Any], bool]:
    layout, rng = options.layout, np.random.default_rng(0)
    games, seen, paid, obs = [], [], set(), _reset(env)
    for step in range(_LEAST_STEPS + options.rules.points):
        before = _games(env)
        masks = layout.encode(before)[1]
        actions = (masks * (1 + rng.random(masks.shape))).argmax(1)
        if not before[0].is_over:
            games.append(before[0])
            seen.append(deepcopy(obs))
            if (mask := _mask(env)) is not None and not np.array_equal(mask, masks[0]):
                raise changed_by_wrapper("action masks")
        obs, reward, is_done = _step(env, actions)
        paid.add((is_done, float(reward)))
        point = layout.points(stacked(before), actions)[0]
        if not is_done and _games(env)[0].moves[len(before[0].moves) :][:1] != [point]:
            raise changed_by_wrapper("actions")
        if is_done:
            obs = _reset(env)
            if step >= _LEAST_STEPS:
                break
    return games, seen, paid <= {(False, 0), (True, 1), (True, 0)}


def _inside(env: Any) -> list[Any]:
    """What a wrapper or a vector of envs holds. `getattr` could be answered from further in."""
    held = getattr(env, "__dict__", {})
    return held.get("envs") or [held[name] for name in ("venv", "env") if name in held]


def _options(env: Any) -> EnvOptions:
    options = getattr(env, "options", None)
    # Asking an SB3 worker for what it lacks ends it, hence `has_attr`.
    may_have = not hasattr(env, "has_attr") or env.has_attr("options")
    if options is None and hasattr(env, "get_attr") and may_have:
        options = env.get_attr("options")[0]
    if not isinstance(options, EnvOptions):
        raise NocrossError(f"env must be one of nocross's envs, not {type(env).__name__}")
    return options


def _twin(env: Any, copies: dict[int, Any], is_remote: bool) -> Any:
    if not _inside(env):
        twin = copies.setdefault(id(env), env if is_remote else deepcopy(env, copies))
        if not is_remote and getattr(twin, "render_mode", None) == "human":
            twin.render_mode = None
        return twin
    if _SPECTATORS & {kind.__name__ for kind in type(env).__mro__}:
        return copies.setdefault(id(env), _twin(_inside(env)[0], copies, is_remote))
    twin = copies[id(env)] = object.__new__(type(env))
    for inner in _inside(env):
        _twin(inner, copies, is_remote)
    for name, value in vars(env).items():
        try:
            vars(twin)[name] = deepcopy(value, copies)
        except (TypeError, RuntimeError):  # SB3's dict of methods, or a log that must stay as it is
            vars(twin)[name] = value if isinstance(value, dict) else None
    if hasattr(type(env), "normalize_obs"):
        twin.training = False
    return twin


def _is_batch(env: Any) -> bool:
    return isinstance(env, VectorEnv) or hasattr(env, "env_method")


def _games(env: Any) -> list[Game]:
    bare = env.unwrapped
    if not _is_batch(env):
        return [bare.game]
    return list(bare.get_attr("game") if hasattr(bare, "get_attr") else bare.games)


def _mask(env: Any) -> Any:
    """The first env's, as sb3-contrib asks for it."""
    if hasattr(env, "env_method"):
        return env.env_method("action_masks", indices=[0])[0]
    return env.get_wrapper_attr("action_masks")() if isinstance(env, Env) else None


def _first(env: Any, outputs: Any) -> Any:
    if not _is_batch(env):
        return outputs
    return {k: v[0] for k, v in outputs.items()} if isinstance(outputs, dict) else outputs[0]


def _reset(env: Any) -> Any:
    outcome = env.reset()
    if hasattr(env, "agent_iter"):
        return env.last()[0]
    return _first(env, outcome if hasattr(env, "env_method") else outcome[0])


def _step(env: Any, actions: Any) -> tuple[Any, float, bool]:
    """The first env's observation and reward, and whether its game has ended."""
    outcome = env.step(actions if _is_batch(env) else actions[0])
    if hasattr(env, "agent_iter"):
        outcome = env.last()[0], max(env.rewards.values()), *env.last()[2:]
    obs, reward, *endings = (_first(env, part) for part in outcome[:-1])
    return obs, reward, any(endings)
