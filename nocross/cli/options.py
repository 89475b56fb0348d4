"""Options that several commands share."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.game.rules import Rules

if TYPE_CHECKING:
    from nocross.agents.protocol import Agent

MAX_SEED = 2**32 - 1

Side = Annotated[int | None, typer.Option("--n", help="Points a side, 2 to 26. Normally 14.")]
Refill = Annotated[float | None, typer.Option("--m", help="Energy gained a turn. Normally 3.")]
Keep = Annotated[
    float | None, typer.Option("--alpha", help="Share of unspent energy kept. Normally 0.8.")
]
Cap = Annotated[float | None, typer.Option("--emax", "--Emax", help="Energy cap. Normally 12.")]
Seed = Annotated[
    int | None, typer.Option(min=0, max=MAX_SEED, help="The same seed gives the same result.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Ray = Annotated[
    str | None,
    typer.Option(
        metavar="[ADDRESS]", help="Run on Ray: a new local one, or the cluster at ADDRESS."
    ),
]
OpeningPlies = Annotated[
    int, typer.Option(min=0, help="Random segments after each opening's random start point.")
]


def with_ray_address(args: list[str]) -> list[str]:
    """Give a bare --ray its value, since typer has no option whose value can be left out."""
    if "--ray" not in args:
        return args
    from nocross.agents.spec import looks_like_spec
    from nocross.support.workers.protocol import LOCAL_RAY

    return [
        f"--ray={LOCAL_RAY}"
        if arg == "--ray" and (following.startswith("-") or looks_like_spec(following))
        else arg
        for arg, following in zip(args, [*args[1:], "-"], strict=True)
    ]


def chosen_rules(
    n: int | None, m: float | None, alpha: float | None, emax: float | None, *agents: "Agent"
) -> Rules:
    """The rules that the options give. Those left out are the first model's, else the defaults."""
    models = [agent.evaluator for agent in agents if hasattr(agent, "evaluator")]
    given: dict[str, object] = {"n": n, "m": m, "alpha": alpha, "Emax": emax}
    changes = {name: value for name, value in given.items() if value is not None}
    return replace(models[0].rules if models else Rules(), **changes)
