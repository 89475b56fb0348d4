"""`nocross.check_policy`: trying a model's file before anything depends on it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nocross.agents.model_files import SUFFIXES, stored_evaluator
from nocross.agents.policy import evaluate
from nocross.game.game import sample_games
from nocross.game.rules import RuleChoice, Rules, chosen_rules
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike
from nocross.support.formats import WRITTEN_BY
from nocross.support.run_layout import is_run

_POSITIONS = 128
_SINGLE_POSITIONS = 4  # a graph may run on a batch and not on one position, or the reverse
_TORCH_SUFFIXES = (".pt", ".pth")


@dataclass(frozen=True)
class PolicyCheck:
    """The verdict on whether a model's file will play."""

    path: Path  # the file or the run that was tried
    failure: str | None = None  # why it does not play, or None if it does
    rules: Rules | None = None  # the rules that it played under
    encoding: str | None = None  # the name of the observation that it takes
    notes: tuple[str, ...] = ()  # what a file that plays cannot do

    @property
    def ok(self) -> bool:
        """Say whether the file plays."""
        return self.failure is None

    def summary(self) -> dict[str, Any]:
        """Return what `nocross check FILE.onnx --json` prints."""
        return {
            **WRITTEN_BY,
            **asdict(self),
            "path": str(self.path),
            "ok": self.ok,
        }

    def __str__(self) -> str:
        if not self.ok:
            return f"It will not play: {self.failure}"
        verdict = f"{self.path} will play ({self.rules}, the {self.encoding} encoding)."
        return " ".join([verdict, *self.notes])


def is_model_file(path: Path) -> bool:
    """Say whether the path is meant as a model, even if it is of a kind that cannot play."""
    return path.suffix.lower() in (*SUFFIXES, *_TORCH_SUFFIXES) or is_run(path)


def check_policy(path: PathLike, *, rules: RuleChoice = None) -> PolicyCheck:
    """Say whether a model will play, by the test that `rate` puts a folder's files to.

    The model is loaded, and run on the positions of some random games.

    Args:
        path: An ONNX file, a model's zip or a run's folder.
        rules: A `Rules`, or a dict of some. Those left out are the model's own.

    Returns:
        The verdict. A file that fails raises no error, and the result has the cause.

    Raises:
        NocrossError: If `rules` are not valid.

    Examples:
        >>> import nocross
        >>> nocross.check_policy("missing.onnx").ok
        False
    """
    path = Path(path).expanduser()
    chosen_rules(rules)  # this raises here, since bad rules are the caller's fault, not the file's
    try:
        model = stored_evaluator(path)
        tried_under = chosen_rules(rules, model.rules)
        games = sample_games(tried_under, _POSITIONS)
        _, values = evaluate(model, games)
        for game in games[:_SINGLE_POSITIONS]:
            evaluate(model, [game])
    except NocrossError as error:
        return PolicyCheck(path, failure=on_one_line(error))

    notes = []
    if not model.is_compiled:
        notes.append(f"It plays only on {tried_under.n}×{tried_under.n}.")
    if not np.isfinite(values).all():
        notes.append("Its values are not finite, so it cannot guide a search.")
    return PolicyCheck(path, rules=tried_under, encoding=model.encoding.name, notes=tuple(notes))


def on_one_line(error: NocrossError) -> str:
    """Return the error's message without line breaks, as a cell of a table needs it."""
    return " ".join(str(error).split())
