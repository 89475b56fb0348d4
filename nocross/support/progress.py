"""Long calls: saying how far they are, and handing over what is done when they are stopped."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

OnProgress = Callable[[str, int, int], None]  # the stage's name, the amount done and its total


def no_progress(stage: str, done: int, total: int) -> None:
    pass


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a long call. `result` is what the call would have returned, marked partial."""

    def __init__(self, result: Any) -> None:
        super().__init__("the results so far are in this exception's .result")
        self.result = result


@contextmanager
def handing_over(so_far: Callable[[], object]) -> Iterator[None]:
    """If the block is cut short, what it has finished goes along, unless that is None.

    Ctrl-C becomes `Interrupted`, and an error gets it as its `partial_result`.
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
    """What `conclude(items, partial)` makes of the batches' items, or of those before a stop."""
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
