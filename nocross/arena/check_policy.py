"""`nocross.check_policy`: trying a model's file before anything depends on it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nocross.agents.model_files import SUFFIXES, stored_evaluator
from nocross.agents.policy import evaluate
from nocross.game.rule_choice import RuleChoice, chosen_rules
from nocross.game.rules import Rules
from nocross.game.samples import sample_games
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.support.run_layout import is_run

_POSITIONS = 128
_SINGLE_POSITIONS = 4  # a graph may run on a batch and not on one position, or the reverse
_TORCH_SUFFIXES = (".pt", ".pth")


@dataclass(frozen=True)
class PolicyCheck:
    """`failure` says why the file does not play, and is None if it does.

    `rules` are those that it was tried under. `notes` say what a file that plays cannot do.
    """

    path: Path
    failure: str | None = None
    rules: Rules | None = None
    encoding: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.failure is None

    def summary(self) -> dict[str, Any]:
        """What `nocross check FILE.onnx --json` prints."""
        return {**asdict(self), "path": str(self.path), "ok": self.ok}

    def __str__(self) -> str:
        if not self.ok:
            return f"It will not play: {self.failure}"
        verdict = f"{self.path} will play ({self.rules}, the {self.encoding} encoding)."
        return " ".join([verdict, *self.notes])


def is_model_file(path: Path) -> bool:
    """Whether it is meant as a model, even if it is of a kind that cannot play."""
    return path.suffix.lower() in (*SUFFIXES, *_TORCH_SUFFIXES) or is_run(path)


def check_policy(path: PathLike, *, rules: RuleChoice = None) -> PolicyCheck:
    """Say whether an ONNX file, a model's zip or a run will play, as `rate` asks of a folder's.

    It is loaded, and run on the positions of some random games. Rules that are not given are the
    file's own. A file that fails raises no error: the result has the cause.
    """
    path = Path(path).expanduser()
    chosen_rules(rules)  # bad rules are the caller's fault, and not the file's
    try:
        model = stored_evaluator(path)
        tried_under = chosen_rules(rules, model.rules)
        games = sample_games(tried_under, _POSITIONS)
        values = evaluate(model, games)[1]
        for game in games[:_SINGLE_POSITIONS]:
            evaluate(model, [game])
    except NocrossError as error:
        return PolicyCheck(path, " ".join(str(error).split()))
    notes = []
    if not model.is_compiled:
        notes.append(f"It plays only on {tried_under.n}×{tried_under.n}.")
    if not np.isfinite(values).all():
        notes.append("Its values are not finite, so it cannot guide a search.")
    return PolicyCheck(path, None, tried_under, model.encoding.name, tuple(notes))
