"""Long calls: saying how far they are, and handing over what is done when they are stopped."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

OnProgress = Callable[[str, int, int], None]  # the stage's name, the amount done and its total


def no_progress(stage: str, done: int, total: int) -> None:
    """Report nothing. It is the default of every `on_progress`."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C came during a long call.

    Attributes:
        result: What the call would have returned, as far as it came, and marked `partial`.
    """

    def __init__(self, result: Any) -> None:
        super().__init__("the results so far are in this exception's .result")
        self.result = result


@contextmanager
def handing_over(so_far: Callable[[], object]) -> Iterator[None]:
    """If the block is cut short, attach what `so_far` returns to the exception.

    Ctrl-C becomes `Interrupted`, unless there is nothing to hand over. Any other error gets the
    attribute `partial_result`.
    """
    try:
        yield
    except KeyboardInterrupt:
        if (result := so_far()) is None:
            raise KeyboardInterrupt from None  # and not an inner call's result, of another kind
        raise Interrupted(result) from None
    except Exception as error:
        vars(error)["partial_result"] = so_far()
        raise


def gathered(
    batches: Iterable[Iterable[Item]],
    conclude: Callable[[list[Item], bool], Result],
    stage: str,
    total: int,
    on_progress: OnProgress,
) -> Result:
    """Collect the batches' items, report the progress, and return `conclude(items, partial)`.

    If the work is cut short, the conclusion of the items so far is handed over.
    """
    items: list[Item] = []
    try:
        with handing_over(lambda: conclude(items, True) if items else None):
            on_progress(stage, 0, total)
            for batch in batches:
                items += batch
                on_progress(stage, len(items), total)
    finally:
        if isinstance(batches, Generator):
            batches.close()  # ends its workers, which a kept traceback would leave running
    return conclude(items, False)
