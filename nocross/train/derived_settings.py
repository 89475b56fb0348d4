"""Working out the settings that the user left out from those that the user gave.

A setting that was left out starts with its usual value, which is the preset's or a parent model's.
Some then have to follow another: whoever lowers `learning_rate` wants `final_learning_rate` lowered
too. All this happens on plain values, before the frozen settings are made. A value that the user
gave is never replaced, and values that cannot go together raise a `ValueError`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from nocross.encoding.rewards import named_weights
from nocross.encoding.rows import BOARDS
from nocross.game.rules import Rules
from nocross.inference.design import new_design
from nocross.study.runs.traits import rounded

_FINE_TUNING_RATE = 0.1  # of the usual learning rate, since a trained model has much to lose
_FINE_TUNING_GATE_GAMES = 400  # the sign test needs them to show that the parent is beaten
_SHARE_OF_A_NAMED_BASELINE = 0.5
_SHARE_OF_A_SIZED_POOL = 0.25
_BLIND_ENCODINGS = ("flat", "relative")  # they do not mark kills and blunders for the network


@dataclass
class _Draft:
    """Settings that are being worked out. `derived_values` explains the fields."""

    values: dict[str, Any]
    given: Collection[str]
    usual: Mapping[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    @property
    def is_fine_tune(self) -> bool:
        return self["init"] is not None

    def set_unless_given(self, name: str, value: Any) -> None:
        if name not in self.given:
            self.values[name] = rounded(value)


def derived_values(
    values: Mapping[str, Any], given: Collection[str], usual: Mapping[str, Any]
) -> dict[str, Any]:
    """Return every setting of a run, with those that were left out adjusted to the others.

    Args:
        values: Every setting, as it was given or else at its usual value, and of its right type.
        given: The names of the settings that the user gave.
        usual: What every setting would be if the user had given none.
    """
    draft = _Draft(dict(values), given, usual)
    _derive_shared(draft)
    if draft["algorithm"] == "ppo":
        _derive_entropy(draft)
        _derive_reward(draft)
        _derive_opponents(draft)
    else:
        _derive_quick_search(draft)
    _require_possible_run(draft)
    return draft.values


def _derive_shared(draft: _Draft) -> None:
    """Adjust the settings that both algorithms have."""
    if draft.is_fine_tune:
        draft.set_unless_given("learning_rate", draft.usual["learning_rate"] * _FINE_TUNING_RATE)
        draft.set_unless_given("gate_games", max(draft["gate_games"], _FINE_TUNING_GATE_GAMES))
    _keep_usual_ratio(draft, "final_learning_rate", to="learning_rate")
    if draft["encoding"] != "flat":
        draft.set_unless_given("dense_head", False)
    if draft["encoding"] not in BOARDS:
        draft.set_unless_given("filters", None)
    _fit_shares(draft, "random_starts", "endgame_starts")


def _derive_entropy(draft: _Draft) -> None:
    _keep_usual_ratio(draft, "final_ent_coef", to="ent_coef")
    if draft.is_fine_tune:
        draft.set_unless_given("ent_coef", draft["final_ent_coef"])


def _derive_reward(draft: _Draft) -> None:
    is_blind = draft["encoding"] in _BLIND_ENCODINGS
    needs_shaping = is_blind and not draft["tactics_coef"] and not draft.is_fine_tune
    has_own_weights = "reward_weights" in draft.given and draft["reward_weights"]
    if needs_shaping or has_own_weights:
        draft.set_unless_given("reward", "shaped")
    if draft["reward"] == "sparse":
        draft.set_unless_given("reward_weights", None)

    # This also refuses an unknown term, and any weights for the sparse reward.
    weights = named_weights(draft["reward"], draft["reward_weights"], both_seats=not is_blind)
    if draft["reward"] == "shaped":
        # Every term is written out, so that a stored run keeps its reward if a default changes.
        draft.values["reward_weights"] = weights


def _derive_opponents(draft: _Draft) -> None:
    if "baseline" in draft.given:
        draft.set_unless_given("baseline_share", _SHARE_OF_A_NAMED_BASELINE)
    if "pool_size" in draft.given and draft["pool_share"] == 0:
        draft.set_unless_given("pool_share", _SHARE_OF_A_SIZED_POOL)
    _fit_shares(draft, "baseline_share", "pool_share")


def _derive_quick_search(draft: _Draft) -> None:
    usual = draft.usual
    in_usual_ratio = usual["quick_simulations"] * draft["simulations"] // usual["simulations"]
    draft.set_unless_given("quick_simulations", in_usual_ratio)


def _keep_usual_ratio(draft: _Draft, name: str, to: str) -> None:
    """Scale one setting by as much as the other differs from its usual value."""
    factor = draft[to] / draft.usual[to]
    draft.set_unless_given(name, draft.usual[name] * factor)


def _fit_shares(draft: _Draft, one: str, other: str) -> None:
    """Shrink whichever of two shares was left out, so that they add up to at most 1."""
    for name, rest in ((one, other), (other, one)):
        left_over = round(1 - draft[rest], 9)
        draft.set_unless_given(name, min(draft[name], left_over))
    if draft[one] + draft[other] > 1 + 1e-9:
        raise ValueError(f"{one} and {other} add up to more than 1")


def _require_possible_run(draft: _Draft) -> None:
    """Refuse values that are each in range, and cannot go together."""
    # The rules and the network's design check their own arguments.
    Rules(draft["n"], draft["m"], draft["alpha"], draft["Emax"])
    new_design(
        draft["encoding"], draft["width"], draft["blocks"], draft["filters"], draft["dense_head"]
    )
    if draft["steps"] is None and draft["minutes"] is None:
        raise ValueError("a run needs steps or minutes")
    if draft["algorithm"] == "ppo":
        if draft["n_envs"] * draft["n_steps"] < 2:
            raise ValueError("n_envs × n_steps must be at least 2")
    elif draft["quick_simulations"] >= draft["simulations"]:
        raise ValueError("quick_simulations must be fewer than simulations")
