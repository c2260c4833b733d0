"""Matrices and tables from delimited text."""

import re
from collections import Counter
from contextlib import suppress
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaugecheck.arrays import cells
from gaugecheck.arrays.sheet import BLANK, Spreadsheet, read
from gaugecheck.errors import InputError, unknown

_UNNAMED = re.compile(r"|Unnamed: 0(\.\d+)?")  # the second is an index that pandas has read back and saved again
_PAIR = re.compile(r"\s*[-+]?\d+,\d+(?:[eE][-+]?\d+)?\s*")  # two cells, or one number with a comma in it
_LONG_RISE = 6  # integers in random order rise this long at most once in 720 times
_APART = 10  # integers this many times larger than all others are not entries of the same matrix


def matrix(text: str, name: str | None, as_vector: bool = False) -> NDArray[np.float64]:
    sheet = read(text)
    while sheet.width > 1 and name is None and not sheet.rows[next(reversed(sheet.rows))].strip(BLANK):
        sheet.rows.popitem()  # a spreadsheet's bottom margin
    columns = _columns(sheet, name)
    for j, column in columns.items():
        bad = [cells.number(cell) is None for cell in column] if column.dtype == object else ~np.isfinite(column)
        if np.any(bad):
            raise _fault(sheet, int(np.argmax(bad)), j)
    array = np.column_stack(list(columns.values()))
    if as_vector and sheet.names and min(array.shape) > 1:
        raise InputError(f"is a table; add a column's name, as in ':{sheet.names[-1]}', or save it without a header")
    _refuse_split_numbers(sheet, as_vector)
    _refuse_labels(sheet, array, min(columns))
    return array


def table(text: str, name: str | None) -> dict[str, NDArray[Any]]:
    sheet = read(text)
    names, columns = _names(sheet), _columns(sheet, name)
    for j in columns:
        if not names[j]:
            raise InputError(f"column {j + 1} has no name in the header")
    return {names[j]: columns[_position(names, names[j])] for j in columns}


def _names(sheet: Spreadsheet) -> list[str]:
    if sheet.names is None:
        raise InputError(f"needs a header with a name, not a number, for each column, above line {min(sheet.rows)}")
    return sheet.names


def _position(names: list[str], name: str) -> int:
    if name not in names:
        raise unknown("column", name, filter(None, names))
    if names.count(name) > 1:
        raise InputError(f"{names.count(name)} columns are named {name!r}")
    return names.index(name)


def _columns(sheet: Spreadsheet, name: str | None) -> dict[int, NDArray[Any]]:
    """The column called `name`, or else all but the left margin and row labels under a blank name, by position."""
    wanted = range(sheet.width) if name is None else [_position(_names(sheet), name)]
    if (plain := sheet.plain()) is not None:
        columns = {j: plain[:, j].copy() for j in wanted}
    else:
        decimal = cells.decimal_mark(sheet.cells, sheet.delimiter, sheet.place)
        columns = {j: _column(sheet, j, decimal) for j in wanted}
    for j in wanted[:-1]:
        if sheet.names:
            is_labels = columns[j].dtype == object or not (np.nan_to_num(columns[j]) % 1).any()
            if not (is_labels and _UNNAMED.fullmatch(sheet.names[j])):
                break
        elif plain is not None or len(sheet.rows) == 1 or "".join(sheet.cells[j :: sheet.width]).strip():
            break
        del columns[j]
    return columns


def _column(sheet: Spreadsheet, j: int, decimal: str) -> NDArray[Any]:
    column = sheet.cells[j :: sheet.width]
    if "_" not in "".join(column):
        with suppress(ValueError):  # ordinary numbers take a fraction of the time that `cells.number` does
            dotted = column if decimal == "." else [cell.replace(decimal, ".") for cell in column]
            return np.fromiter(map(float, dotted), np.float64, len(column))
    counts = Counter(column)
    values = {cell: cells.number(cell, decimal) for cell in counts}
    if not (words := [cell for cell, value in values.items() if value is None]):
        return np.array([values[cell] for cell in column], dtype=np.float64)
    numbers = sum(counts[cell] for cell, value in values.items() if value is not None and not isnan(value))
    if numbers >= sum(counts[cell] for cell in words) or all(map(cells.spoilt, words)):
        raise _fault(sheet, column.index(words[0]), j)
    return np.array(list(map(str.strip, column)), dtype=object)  # dtype=str would pad all to the longest


def _fault(sheet: Spreadsheet, row: int, column: int) -> InputError:
    index = row * sheet.width + column
    return InputError(f"{sheet.place(index)}: {cells.fault(sheet.cells[index])}")


def _refuse_labels(sheet: Spreadsheet, array: NDArray[np.float64], margin: int) -> None:
    """Integers in the first row or column may say where the entries stand, instead of being entries."""
    advice = "or, if it is data, save the array as .npy or .mat"
    for side, lines, like in (("row", array, "a header"), ("column", array.T, "an index")):
        first = lines[0]
        if len(lines) == 1 or len(array) == 1 or (side == "row" and sheet.names):
            continue
        if not (first % 1).any() and len(set(first)) == len(first):
            bare = np.reshape([bool(cells.INTEGER.fullmatch(c)) for c in sheet.cells], (len(array), -1))[:, margin:]
            quoted = side == "row" and ['"' in sheet.rows[end(sheet.rows)] for end in (min, max)] == [True, False]
            if quoted or _stands_out(lines, bare if side == "row" else bare.T, counts_from=(0, int(side == "column"))):
                shown = ", ".join(f"{value:g}" for value in first[:3]) + ", …" * (len(first) > 3)
                raise InputError(
                    f"the first {side} ({shown}) looks like {like}; "
                    f"remove it (in pandas, {like.split()[1]}=False) {advice}"
                )
    places = array[:, :2]
    is_listing = array.shape[1] == 3 and (array[:, 2] % 1).any() and (places == abs(places.round())).all()
    if is_listing and len(np.unique(places, axis=0)) == len(array) > 2:
        raise InputError(f"looks like the rows, columns and values of a sparse matrix; save it as .mtx {advice}")


def _stands_out(lines: NDArray[np.float64], bare: NDArray[np.bool_], counts_from: tuple[int, int]) -> bool:
    """Whether the first of `lines`, which holds distinct integers, is unlike the rest. `bare` marks 7 but not 7.0."""
    first, rest, steps = lines[0], lines[1:], np.diff(lines[0])
    if len(first) == 1:  # atop a single column, only pandas' header 0 or a count of the entries
        return bool(first[0] in (0, len(rest)) and bare[0, 0] and not bare[1:].any())
    if bare[0].any() and not bare[0].all():  # labels are written alike
        return False
    return bool(
        (bare[0].all() and not bare[1:].all())
        or (len(first) > 2 and ((rest % 1).any() or (first[0] in counts_from and (steps == 1).all())))
        or (len(first) >= _LONG_RISE and (steps > 0).all() and (np.diff(rest[0]) <= 0).any())
        or first.min() > _APART * abs(rest).max() > 0
    )


def _refuse_split_numbers(sheet: Spreadsheet, as_vector: bool) -> None:
    """One column with decimal commas is also two columns of integers. It shows in -0, in 05, or in long decimals."""
    lines = sheet.rows.values()
    if sheet.names or not all(map(_PAIR.fullmatch, lines)):
        return
    whole, decimals = (max(len(cell.strip(" +-").rstrip("0" * j)) for cell in sheet.cells[j::2]) for j in (0, 1))
    if (as_vector and len(lines) > 1) or decimals > whole or any(re.search(r"-0,|,0\d", line) for line in lines):
        raise InputError(
            f"line {min(sheet.rows)}: {next(iter(lines))[:40]!r} may be two numbers or one with a comma in it; "
            "save numbers with a decimal point and no grouping"
        )
