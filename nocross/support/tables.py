"""A result in words and tables, which a command prints and a notebook shows."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple


class Table(NamedTuple):
    """A table whose first column names the rows, and whose other columns hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def html(self) -> str:
        """Return the table as HTML, with all its text escaped."""
        head = _html_row("th", self.header)
        body = "".join(_html_row("td", row) for row in self.rows)
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def html_report(*parts: Table | str) -> str:
    """Return tables and paragraphs as HTML. Whatever a user has named stays text."""
    html = (part.html() if isinstance(part, Table) else f"<p>{escape(part)}</p>" for part in parts)
    # The classes keep a notebook from reading what lies between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(html)}</div>'


def span(interval: tuple[float, float]) -> str:
    """Write an interval of shares in percent, as in "48.0% to 55.5%"."""
    low, high = interval
    return f"{low:.1%} to {high:.1%}"


def _html_row(tag: str, cells: Sequence[str]) -> str:
    html = ""
    for column, cell in enumerate(cells):
        side = "right" if column else "left"
        html += f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
    return f"<tr>{html}</tr>"
