"""What the text in a cell means."""

import re
from collections.abc import Callable
from math import nan

from gaugecheck.errors import InputError

INTEGER = re.compile(r"\s*[-+−]?\d+\s*")

_SPOILT = {
    "has a thousands separator; save numbers without grouping": r"[-+−]?\d{1,3}([,.'’ \u00a0\u202f]\d{3})+([.,]\d+)?",
    "is complex, but real numbers are needed": r"\(?[-+]?[\d.][-+\d.,eE ]*([ij]|im)\)?",
}
_NAMED = dict.fromkeys(["", "na", "n/a", "#n/a", "<na>", "none", "null", "missing"], nan) | {"true": 1.0, "false": 0.0}
_DECIMAL = r"(?m)^[ \t]*[-+−]?%s\d*[%s]\d+([eE][-+]?\d+)?[ \t]*$"
_NOT_THOUSANDS = r"(?![1-9]\d{0,2}[.,]\d{3}[ \t]*$)"  # 0,125 and 12,5 have one reading, but 1,234 has two


def number(cell: str, decimal: str = ".") -> float | None:
    """The cell's value: NaN if it is missing, 0 or 1 if it is false or true, and None if it is anything else."""
    if (cell := cell.strip().lower()) in _NAMED:
        return _NAMED[cell]
    try:
        # Python would take the label 1_2 for twelve.
        return None if "_" in cell else float(cell.replace(decimal, ".").replace("−", "-"))
    except ValueError:
        return None


def decimal_mark(cells: list[str], delimiter: str, place: Callable[[int], str]) -> str:
    """The one decimal mark of a whole file. Semicolons come from countries where 1.000 is a thousand, so between them
    even a point needs some cell to show that it does not group thousands."""
    text = "\n".join(cells)
    found = {mark: match[0] for mark in ",." if mark in text and (match := re.search(_DECIMAL % ("", mark), text))}
    for mark, example in found.items():
        if (mark == "," or delimiter == ";") and not re.search(_DECIMAL % (_NOT_THOUSANDS, mark), text):
            cause = "has two readings, as decimals or as thousands; save with commas between columns, and no grouping"
        elif len(found) > 1:
            cause = f"has a decimal comma, but {found['.'].strip()!r} has a point; use one mark"
        else:
            return mark
        index = next(index for index, cell in enumerate(cells) if example in cell)
        raise InputError(f"{place(index)}: {example.strip()!r} {cause}")
    return "."


def fault(cell: str) -> str:
    """Why a cell is not a finite real number."""
    if not (cell := cell.strip()):
        return "the cell is empty; give it a number, or delete the line if it is not a row of data"
    shown = repr(cell if len(cell) <= 40 else cell[:40] + "…")
    if number(cell, ",") is not None:
        return f"{shown} is missing or infinite, but every entry must be finite"
    return f"{shown} {spoilt(cell) or 'is not a number'}"


def spoilt(cell: str) -> str | None:
    """What is wrong with a cell that is written as a number, but not as one that can be read."""
    return next((cause for cause, pattern in _SPOILT.items() if re.fullmatch(pattern, cell.strip())), None)
