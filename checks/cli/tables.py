"""Predictions and advice for a terminal. Whatever users typed is printed as it is, and never read as markup."""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from checks.advice.given import settings_line
from gaugecheck.escapes import printable


def listing(rows: Iterable[tuple[str, str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    for label, value, remark in rows:
        table.add_row(label, value, Text(remark, "dim"))
    return table


def comparison(headings: Iterable[str], rows: Iterable[Sequence[str]], chosen: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row), style="bold" if row[0] == chosen else None)
    return table


def show(model: Mapping[str, float | str | None], table: Table, lines: Iterable[str]) -> None:
    heading, below = Text(printable(settings_line(model)), "dim"), map(Text, map(printable, lines))
    Console(highlight=False, emoji=False).print(heading, "", table, "", *below, sep="\n")
