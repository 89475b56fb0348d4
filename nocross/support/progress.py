"""Long calls: saying how far they are, and handing over what is done when they are stopped."""

from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]  # the stage's name, the amount done and its total


def no_progress(stage: str, done: int, total: int) -> None:
    pass


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a long call. `result` is what the call would have returned, marked partial."""

    def __init__(self, result: Any) -> None:
        super().__init__("the results so far are in this exception's .result")
        self.result = result


def gathered(
    batches: Iterable[Iterable[Item]],
    conclude: Callable[[list[Item], bool], Result],
    stage: str,
    total: int,
    on_progress: Progress,
) -> Result:
    """What `conclude(items, partial)` makes of the batches' items, or of those before Ctrl-C."""
    items: list[Item] = []
    try:
        on_progress(stage, 0, total)
        for batch in batches:
            items += batch
            on_progress(stage, len(items), total)
    except KeyboardInterrupt:
        if not items:
            raise
        raise Interrupted(conclude(items, True)) from None
    finally:
        if isinstance(batches, Generator):
            batches.close()  # ends its workers, which a kept traceback would leave running
    return conclude(items, False)
