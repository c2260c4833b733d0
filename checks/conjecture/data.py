"""Measurements made elsewhere, as a table of draws."""

import json
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from checks.conjecture.schema import MODEL_KEYS, MOST_POINTS
from checks.experiment.bracket import Bracket
from checks.experiment.table import Cell, Table
from checks.grid import Grid, describe
from gaugecheck.errors import InputError, unknown
from theory.language.parsing import CONSTANTS
from theory.statement import Relation
from theory.symbols import inputs

Columns = dict[str, NDArray[Any]]


def coordinates(columns: Columns, trending: Sequence[str]) -> list[str]:
    """The default for `by`: the symbols in `as`, or else the columns that are named like model keys and vary."""
    return list(trending) or [key for key in MODEL_KEYS if key in columns and len(np.unique(columns[key])) > 1]


def refuse_pooling(columns: Columns, by: Sequence[str], relations: Sequence[Relation]) -> None:
    """Where `by` was left out, rows must not be pooled over what looks like another coordinate: words, a bound that
    takes few values, a column whose values all have as many rows, or whatever makes the numbers in `draw` repeat."""
    bounds = {name for relation in relations for name in inputs(relation.rhs)}
    outcomes = {
        name for relation in relations if len(names := inputs(relation.lhs) & set(columns)) == 1 for name in names
    }
    _refuse_missing(columns, bounds.union(by, *(inputs(relation.lhs) for relation in relations)))
    codes = _codes(columns, by)
    points = codes.max() + 1
    for name, values in columns.items():
        rows = np.bincount(_codes(columns, [*by, name]))
        designed = name in bounds or (name not in outcomes and not np.ptp(rows))
        coarse = designed and len(rows) <= len(codes) / 10
        if (name == "draw" and len(rows) < len(codes)) or (len(rows) > points and (values.dtype.kind != "f" or coarse)):
            cause = "repeats, so there is another coordinate" if name == "draw" else "looks like a coordinate"
            raise InputError(
                f"column {name} {cause}; list them all in `by`, or write by = {json.dumps(by)} to pool rows"
            )


def _refuse_missing(columns: Columns, needed: Collection[str]) -> None:
    for name, values in columns.items():
        if name in needed and values.dtype.kind == "f" and (missing := np.isnan(values)).any():
            raise InputError(
                f"column {name} has no number in data row {missing.argmax() + 1}; no draw is ever dropped, "
                "so give it a value (inf is one), or delete the row if it is not a draw"
            )


def _codes(columns: Columns, by: Sequence[str]) -> NDArray[np.int64]:
    """A number for each row, which rows share if they agree on these columns."""
    codes = np.zeros(len(next(iter(columns.values()))), dtype=np.int64)
    for name in by:
        if name not in columns:
            raise unknown("column", name, columns)
        levels, level = np.unique(columns[name], return_inverse=True)
        codes = np.unique(codes * len(levels) + level, return_inverse=True)[1]
    return codes


def table(columns: Columns, by: Sequence[str], settings: Collection[str], used: Collection[str]) -> Table:
    """A point for each combination of the `by` columns, and a draw for each row. A point has one of each setting."""
    codes, named = _codes(columns, by), set(used)
    used = {end for name in used for end in (name, f"{name}_low", f"{name}_high")}
    for name in columns:
        if name in CONSTANTS:
            raise InputError(f"{name} is a constant in formulas, so a column cannot have that name")
    _refuse_missing(columns, {*by, *used})
    if codes.max() >= MOST_POINTS:
        raise InputError(f"the rows fall on {codes.max() + 1} points; the limit is {MOST_POINTS}")
    order = np.argsort(codes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    first = np.array([rows[0] for rows in groups])
    fixed = [name for name in columns if name in by or name in settings or name in (*MODEL_KEYS, "dim")]
    for name in fixed:
        if columns[name].dtype.kind == "f" and not np.isfinite(columns[name]).all():
            raise InputError(
                f"column {name} has no finite number in data row {np.isfinite(columns[name]).argmin() + 1}"
            )
        if (changed := columns[name] != columns[name][first][codes]).any():
            point = describe({axis: columns[axis][changed.argmax()] for axis in by}) or "the one point"
            raise InputError(f"column {name} takes several values at {point}; add it to `by`")
    draws = {name: values for name, values in columns.items() if name not in fixed and values.dtype.kind == "f"}
    if words := next((name for name in columns if name in used and name not in fixed and name not in draws), None):
        raise InputError(f"column {words} holds words, not numbers")
    measured = {name: Bracket.exactly(values) for name, values in draws.items() if name != "draw" or name in used}
    for name in (name.removesuffix("_low") for name in draws if name.endswith("_low")):
        if f"{name}_high" in draws and name in named and name not in columns:
            low, high = draws[f"{name}_low"], draws[f"{name}_high"]
            finite = np.isfinite(low) & np.isfinite(high)
            # Single rows may cross, as they do for a `best` measure, whose ends are taken at different parameters.
            excess = np.bincount(codes[finite], low[finite] - high[finite] - 1e-9 * abs(low[finite]))
            if (excess > 0).any() or (low > high)[~finite].any():
                raise InputError(f"{name}_low exceeds {name}_high")
            measured[name] = Bracket(measured.pop(f"{name}_low").low, measured.pop(f"{name}_high").low)
    cells = [
        Cell(np.array([i]), {name: c[rows, None] for name, c in measured.items()}) for i, rows in enumerate(groups)
    ]
    return Table("data", Grid({name: _whole(columns[name][first]) for name in fixed}, tuple(by)), cells)


def _whole(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind != "f":
        return values.astype(str)
    exact = (values == np.round(values)).all() and abs(values).max() < 2**53
    return values.astype(np.int64) if exact else values
