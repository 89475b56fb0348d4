"""Rules that are given in full, in part or not at all."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

RuleChoice = Rules | Mapping[str, float] | None  # a mapping names some rules, as in {"n": 5}


def given_rules(choice: RuleChoice) -> dict[str, Any]:
    """Return the rules that the choice fixes, by name."""
    if isinstance(choice, Rules):
        return asdict(choice)
    if not isinstance(choice, Mapping | None):
        raise TypeError(f"rules must be a nocross.Rules or a dict, not {choice!r}")
    given = dict(choice or {})
    names = list(asdict(Rules()))
    for name in given:
        if name not in names:
            raise NocrossError(f"there is no rule {name!r}: the rules are {', '.join(names)}")
    return given


def chosen_rules(choice: RuleChoice, usual: Rules = Rules()) -> Rules:
    """Return the chosen rules, with the `usual` ones for those that the choice leaves open."""
    return replace(usual, **given_rules(choice))


def require_as_chosen(choice: RuleChoice, rules: Rules, source: object) -> None:
    """Refuse a choice that contradicts the rules which a game or a file brings with it."""
    for name, value in given_rules(choice).items():
        if value != getattr(rules, name):
            raise NocrossError(
                f"{source} has its own rules ({rules}), not {name}={value:g}: "
                f"leave out --{name.lower()}"
            )
