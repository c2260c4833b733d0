"""A claim's draws as CSV, in the form that a conjecture's `data` key reads."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from checks.experiment.batch import OMISSION
from checks.experiment.table import Table
from checks.report.formats import as_text, csv_lines
from checks.results import Plot

ROWS_AT_ONCE = 50_000  # a few megabytes of text; the whole file can take gigabytes


def csv(tables: Sequence[Table], plots: Sequence[Plot]) -> Iterator[bytes]:
    """A row for each draw and point. A bracketed value has two columns. A proof lists the values it was tried on."""
    parts = [part for table in tables for part in _parts(table, named=len(tables) > 1)]
    if not parts:
        curves = [curve for plot in plots for curve in plot.curves]
        rows = (zip(c.x, c.estimate, c.predicted or [None] * len(c.x), strict=True) for c in curves)
        yield csv_lines(chain([["x", "left", "right"] if curves else []], *rows))
        return
    names = list(dict.fromkeys(name for part in parts for name in part))
    yield csv_lines([map(as_text, names)])
    for part in parts:
        draws, points = part["draw"].shape
        blank, step = np.broadcast_to(np.array(""), (draws, points)), max(ROWS_AT_ONCE // points, 1)
        for first in range(0, draws, step):
            columns = (part.get(name, blank)[first : first + step].ravel() for name in names)
            yield csv_lines(zip(*((1 * c if c.dtype == bool else c).tolist() for c in columns), strict=True))


def _parts(table: Table, named: bool) -> Iterator[dict[str, Any]]:
    """For each cell, the columns of the file as views of shape (draws, points), which take no memory."""
    grid = table.grid
    alike = all(column.low.shape[1] == 1 for cell in table.cells for column in cell.columns.values())
    cells = [cell.rows for cell in table.cells]
    settings = [name for name in grid.values if "." not in name and not (alike and grid.varies(name, cells))]
    bracketed = {name for cell in table.cells for name, column in cell.columns.items() if not column.is_exact}
    omits = OMISSION in table.measured and any(cell.columns[OMISSION].low.any() for cell in table.cells)
    for cell in table.cells:
        rows = cell.rows[:1] if alike else cell.rows
        part: dict[str, Any] = {"experiment": np.array(table.name, dtype=object)} if named else {}
        for name in settings:
            part[name] = np.array([as_text(value) for value in grid.values[name][rows].tolist()], dtype=object)
        part["draw"] = np.arange(cell.draws)[:, None]
        for name, column in ((name, column) for name, column in cell.columns.items() if name != OMISSION or omits):
            part |= (
                {f"{name}_low": column.low, f"{name}_high": column.high} if name in bracketed else {name: column.low}
            )
        yield {name: np.broadcast_to(values, (cell.draws, len(rows))) for name, values in part.items()}
