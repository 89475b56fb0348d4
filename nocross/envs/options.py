"""The keywords that every environment takes, and the spaces that follow from them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from nocross.agents.players import Player
from nocross.encoding.features import Features, with_features
from nocross.encoding.observation import Encoding, Observations
from nocross.encoding.own_functions import GameFunction, require_function
from nocross.game.rules import Rules
from nocross.game.starts import require_start_shares
from nocross.support.errors import NocrossError

RENDER_MODES = ["human", "rgb_array", "ansi"]


class _DictLayout(NamedTuple):
    """How a library wants the observation and the mask in one dict."""

    observation_key: str
    mask_key: str
    mask_type: Any


_DICT_LAYOUTS = {
    "pettingzoo": _DictLayout("observation", "action_mask", np.int8),
    "rllib": _DictLayout("observations", "action_mask", np.float32),
    "tianshou": _DictLayout("obs", "mask", np.bool_),
}


@dataclass(frozen=True)
class EnvOptions:
    """The checked keywords of an env. `NoCrossLinesEnv` explains each."""

    n: int = Rules.n
    m: float = Rules.m
    alpha: float = Rules.alpha
    Emax: float = Rules.Emax
    encoding: str = Encoding.name
    encoding_version: int = Encoding.version
    features: GameFunction | None = None
    reward: str = "shaped"
    reward_fn: GameFunction | None = None
    reward_weights: dict[str, float] | None = None
    reward_terms: bool = True  # whether `info` has them; TorchRL cannot read a dict in `final_info`
    opponent: Player | list[Player | None] | None = None  # a vector env takes one for each env
    seat: int | str | None = None  # 0 when there is an opponent
    random_starts: float = 0.0
    endgame_starts: float = 0.0
    on_illegal: str = "forfeit"
    dict_obs: str | None = None
    render_mode: str | None = None

    def __post_init__(self) -> None:
        choices: dict[str, tuple[Any, ...]] = {
            "seat": (None, 0, 1, "random"),
            "on_illegal": ("forfeit", "raise", "nearest"),
            "dict_obs": (None, *_DICT_LAYOUTS),
            "render_mode": (None, *RENDER_MODES),
        }
        for name, allowed in choices.items():
            value = getattr(self, name)
            if isinstance(value, bool) or value not in allowed:
                raise NocrossError(f"{name} must be one of {allowed}, not {value!r}")
        if not isinstance(self.reward_terms, bool):
            raise NocrossError(f"reward_terms must be True or False, not {self.reward_terms!r}")
        require_function("features", self.features)
        require_function("reward_fn", self.reward_fn)
        require_start_shares(self.random_starts, self.endgame_starts)
        if self.opponent is None and self.seat is not None:
            raise NocrossError("seat needs an opponent: without one you play both seats")

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> Self:
        """Build the options, and answer an unknown keyword with the one that it may stand for."""
        known = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in known:
                raise TypeError(_unknown_option(name, known))
        return cls(**keywords)

    @cached_property
    def rules(self) -> Rules:
        """The game's parameters as one checked value."""
        return Rules(self.n, self.m, self.alpha, self.Emax)

    def with_opponent(self, opponent: Any, seat: int | str | None) -> Self:
        """Return these options with another opponent. A `seat` of None keeps the present one."""
        if seat is None and opponent is not None:
            seat = self.seat
        return replace(self, opponent=opponent, seat=seat)

    @cached_property
    def features_used(self) -> Features | None:
        """What trying the `features` function has shown, or None if there is none."""
        return None if self.features is None else Features.of(self.features, self.rules)

    @cached_property
    def layout(self) -> Encoding:
        """The encoding of the observations, with the user's features if there are any."""
        return with_features(Encoding(self.encoding, self.encoding_version), self.features_used)

    @cached_property
    def actions(self) -> int:
        """The number of actions, which are points or else steps from the pen."""
        return self.layout.actions(self.rules)

    def action_space(self) -> "spaces.Discrete[np.int64]":  # generic from Gymnasium 1.2.2 only
        """Return a new space of one env's actions."""
        return spaces.Discrete(self.actions)

    def observation_space(self) -> spaces.Space[Any]:
        """Return a new space of one env's observations: a Box, or a Dict with the mask too."""
        low, high = self.layout.bounds(self.rules)
        box = spaces.Box(low, high, self.layout.shape(self.rules), np.float32)
        if self.dict_obs is None:
            return box
        wanted = _DICT_LAYOUTS[self.dict_obs]
        mask_box = spaces.Box(0, 1, (self.actions,), wanted.mask_type)
        return spaces.Dict({wanted.observation_key: box, wanted.mask_key: mask_box})

    def packed(self, observations: Observations, masks: NDArray[np.int8]) -> Any:
        """Return what the observation space holds, for one position or for a batch."""
        if self.dict_obs is None:
            return observations
        observation_key, mask_key, mask_type = _DICT_LAYOUTS[self.dict_obs]
        return {observation_key: observations, mask_key: masks.astype(mask_type)}


def reset_options(options: Mapping[str, Any] | None, *known: str) -> Mapping[str, Any]:
    """Return what `reset` was given. An unknown key only warns, since it may be a wrapper's."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise TypeError(f"reset's options must be a dict, not {options!r}")
    for name in options.keys() - known:
        warnings.warn(f"reset ignores the {_unknown_option(name, known)}", stacklevel=3)
    return options


def _unknown_option(name: object, known: Sequence[str]) -> str:
    suggestions = get_close_matches(str(name), known, n=1) or known
    return f"unknown option {name!r}; did you mean {' or '.join(suggestions)}?"
