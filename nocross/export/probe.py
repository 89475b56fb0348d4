"""Playing a little in a copy of the user's env, to see what its wrappers really do.

An exported policy gets the bare env's observations and masks, and its actions are played as they
are. A wrapper that changes any of those would make the file play otherwise than the model. No list
of known wrappers could tell that, so the probe plays random moves through all of them, and compares
what they show and do with the game inside.

The env may be a Gymnasium env or vector env, an SB3 VecEnv or a PettingZoo env. Of a batch of envs,
all are stepped and the first is watched.
"""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Env
from gymnasium.vector import VectorEnv

from nocross.envs.options import EnvOptions
from nocross.game.game import Game, stacked
from nocross.support.errors import NocrossError

_LEAST_STEPS = 40  # after which it plays on to the end of the game
# These change no play, and a copy of one would open a window or write over the videos.
_SPECTATORS = {"HumanRendering", "RecordVideo", "VecVideoRecorder"}
# The attributes in which SB3 and Gymnasium keep their pipes to envs in other processes.
_PIPES = {"remotes", "parent_pipes"}

Copies = dict[int, Any]  # as `deepcopy` keeps them: each copy by the id of its original


class Probe(NamedTuple):
    """What playing in an env has shown."""

    options: EnvOptions  # of the bare env
    normalizer: Any  # SB3's VecNormalize, or None
    games: list[Game]  # the unfinished positions that it went through
    seen: list[Any]  # what the outermost wrapper showed of each
    pays_results: bool  # whether 1 for a win is all that it paid


def changed_by_wrapper(what: str) -> NocrossError:
    """Return the error for a wrapper that changes the observations, masks or actions."""
    hint = ". Planes of your own go in the env's features=" if what == "observations" else ""
    return NocrossError(
        f"a wrapper changes the env's {what}, which an exported policy gets as they are: do the "
        f"same in a torch module's forward, and export that with the bare env{hint}"
    )


def probed(env: Any) -> Probe:
    """Play in a copy of the env, or in the envs themselves if they are in other processes.

    Raises:
        NocrossError: If it is not one of ours, cannot be played, or has a wrapper that changes the
            masks or the actions.
    """
    nested = [env]  # from the outermost wrapper inwards
    while held := _inside(nested[-1]):
        nested.append(held[0])
    innermost = nested[-1]
    options = _options(innermost)
    normalizer = next(filter(_is_normalizer, nested), None)
    is_remote = not _PIPES.isdisjoint(vars(innermost))
    # These count as their own copies, so the twin shares them with the env.
    shared = {id(part): part for part in (options, options.opponent, options.layout)}
    try:
        return _play(_twin(env, shared, is_remote), options, normalizer)
    except NocrossError:
        raise
    except Exception as error:  # the user's own wrappers
        raise NocrossError(
            f"a copy of the env cannot be played ({type(error).__name__}: {error}): pass env= "
            "without the wrappers that hold an open file, a window or the like"
        ) from error


def _play(env: Any, options: EnvOptions, normalizer: Any) -> Probe:
    """Play random legal moves, and refuse wrappers that change the masks or the actions."""
    encoding = options.layout
    rng = np.random.default_rng(0)
    games = []
    seen = []
    pays_results = True
    obs = _reset(env)
    for step in range(_LEAST_STEPS + options.rules.points):
        every_game = _games(env)
        game = every_game[0]
        _, masks = encoding.encode(every_game)
        lots = 1 + rng.random(masks.shape)
        actions = (masks * lots).argmax(1)  # the legal action with the highest lot
        if not game.is_over:
            games.append(game)
            seen.append(deepcopy(obs))
            shown_mask = _mask(env)
            if shown_mask is not None and not np.array_equal(shown_mask, masks[0]):
                raise changed_by_wrapper("action masks")

        obs, reward, is_done = _step(env, actions)
        results = (0, 1) if is_done else (0,)
        if float(reward) not in results:
            pays_results = False

        if not is_done:
            meant = encoding.points(stacked(every_game), actions)[0]
            new_moves = _games(env)[0].moves[len(game.moves) :]
            if not new_moves or new_moves[0] != meant:
                raise changed_by_wrapper("actions")
            continue
        obs = _reset(env)
        if step >= _LEAST_STEPS:
            break
    return Probe(options, normalizer, games, seen, pays_results)


def _inside(env: Any) -> list[Any]:
    """Return what a wrapper or a vector of envs holds, which is nothing for a bare env."""
    own = getattr(env, "__dict__", {})  # a wrapper would pass `getattr` on to what it holds
    return own.get("envs") or [own[name] for name in ("venv", "env") if name in own]


def _options(env: Any) -> EnvOptions:
    options = getattr(env, "options", None)
    # Asking an SB3 worker for what it lacks ends it, hence `has_attr`.
    may_have = not hasattr(env, "has_attr") or env.has_attr("options")
    if options is None and hasattr(env, "get_attr") and may_have:
        options = env.get_attr("options")[0]
    if not isinstance(options, EnvOptions):
        raise NocrossError(f"env must be one of nocross's envs, not {type(env).__name__}")
    return options


def _twin(env: Any, copies: Copies, is_remote: bool) -> Any:
    """Copy an env with its wrappers, but for the spectators and for what cannot be copied."""
    held = _inside(env)
    if not held:
        return _bare_twin(env, copies, is_remote)
    if any(kind.__name__ in _SPECTATORS for kind in type(env).__mro__):
        return copies.setdefault(id(env), _twin(held[0], copies, is_remote))

    twin = object.__new__(type(env))
    copies[id(env)] = twin
    for inner in held:
        _twin(inner, copies, is_remote)  # into `copies`, where `deepcopy` finds it below
    for name, value in vars(env).items():
        try:
            vars(twin)[name] = deepcopy(value, copies)
        except (TypeError, RuntimeError):  # SB3's dict of methods, or a log that must stay as it is
            vars(twin)[name] = value if isinstance(value, dict) else None
    if _is_normalizer(env):
        twin.training = False  # so that it scales as the file will
    return twin


def _bare_twin(env: Any, copies: Copies, is_remote: bool) -> Any:
    if is_remote:
        return copies.setdefault(id(env), env)
    twin: Any = copies.setdefault(id(env), deepcopy(env, copies))
    if getattr(twin, "render_mode", None) == "human":
        twin.render_mode = None
    return twin


def _is_normalizer(env: Any) -> bool:
    return hasattr(type(env), "normalize_obs")


def _is_sb3(env: Any) -> bool:
    return hasattr(env, "env_method")


def _is_pettingzoo(env: Any) -> bool:
    return hasattr(env, "agent_iter")


def _is_batch(env: Any) -> bool:
    return isinstance(env, VectorEnv) or _is_sb3(env)


def _games(env: Any) -> list[Game]:
    """Return the game in each of the envs."""
    bare = env.unwrapped
    if not _is_batch(env):
        return [bare.game]
    return list(bare.get_attr("game") if hasattr(bare, "get_attr") else bare.games)


def _mask(env: Any) -> Any:
    """Return the first env's mask as sb3-contrib asks for it, or None where that cannot ask."""
    if _is_sb3(env):
        return env.env_method("action_masks", indices=[0])[0]
    if isinstance(env, Env):
        return env.get_wrapper_attr("action_masks")()
    return None


def _first(env: Any, outputs: Any) -> Any:
    """Return the first env's share of observations, rewards or flags."""
    if not _is_batch(env):
        return outputs
    if isinstance(outputs, dict):
        return {key: batch[0] for key, batch in outputs.items()}
    return outputs[0]


def _reset(env: Any) -> Any:
    """Start new games, and return the first env's observation."""
    if _is_pettingzoo(env):
        env.reset()
        obs, *_ = env.last()
    elif _is_sb3(env):
        obs = env.reset()
    else:
        obs, *_ = env.reset()
    return _first(env, obs)


def _step(env: Any, actions: Any) -> tuple[Any, float, bool]:
    """Step the envs, and return the first's observation, its reward and whether it has ended."""
    # `endings` are `terminated` and `truncated`, or SB3's one `done`.
    outcome = env.step(actions if _is_batch(env) else actions[0])
    if _is_pettingzoo(env):
        obs, _, *endings, _ = env.last()
        reward = max(env.rewards.values())
    else:
        obs, reward, *endings, _ = outcome
    is_done = any(_first(env, ending) for ending in endings)
    return _first(env, obs), _first(env, reward), is_done
