"""`nocross.viz.plot`: the picture of a result, or of training runs."""

import os
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from nocross.arena.fairness import Fairness
from nocross.arena.grade import Grade
from nocross.arena.rate import RoundRobin
from nocross.study.game_review import Review
from nocross.study.review_summary import ReviewSummary
from nocross.viz.charts import draw_lone_review
from nocross.viz.curves import draw_curves
from nocross.viz.fairness import draw_fairness
from nocross.viz.faults import draw_faults
from nocross.viz.grades import draw_grade
from nocross.viz.pictures import offscreen_figure, require_picture_path, save_picture
from nocross.viz.ratings import draw_ratings

Folder = str | os.PathLike[str]


def plot(
    subject: RoundRobin | Fairness | Grade | Review | ReviewSummary | Folder | Sequence[Folder],
    *,
    save: str | os.PathLike[str] | None = None,
    figure: Figure | None = None,
) -> Figure:
    """Draw a result of `rate`, `fairness`, `grade` or `review`, or the curves of runs or groups.

    A group is drawn as the mean of its runs, with a band for the 95% interval over seeds. No
    display is needed, unless `figure` is one of pyplot's.

    Args:
        subject: One of those results, the folder of a run or a group, or a list of such folders.
        save: A .png or .svg file to write the picture to.
        figure: An empty figure to draw on, which is resized to fit. The default is a new one.

    Returns:
        The figure, which a notebook shows as a cell's result.

    Raises:
        NocrossError: If `save` has another ending or cannot be written, if a folder is not a run
            or has logged nothing yet, or if the logs hold more than 40 curves.

    Examples:
        >>> import nocross
        >>> from nocross.viz import plot
        >>> result = nocross.fairness("random", games=200)
        >>> figure = plot(result, save="fairness.png")
    """
    if save is not None:
        require_picture_path(Path(save))
    figure = figure or offscreen_figure()
    if isinstance(subject, RoundRobin):
        draw_ratings(figure, subject)
    elif isinstance(subject, Fairness):
        draw_fairness(figure, subject)
    elif isinstance(subject, Grade):
        draw_grade(figure, subject)
    elif isinstance(subject, Review):
        draw_lone_review(figure, subject)
    elif isinstance(subject, ReviewSummary):
        draw_faults(figure, subject)
    else:
        folders = [subject] if isinstance(subject, str | os.PathLike) else subject
        draw_curves(figure, [Path(folder) for folder in folders])
    if save is not None:
        save_picture(figure, Path(save))
    return figure
