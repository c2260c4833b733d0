"""A delimited text file as a header and a rectangle of cells.

CleverCSV finds the delimiter. Its guess at a header is not used, because it takes some first rows of numbers for one.
The header is instead the line of words above the first row of numbers, and everything below it is data.
"""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gaugecheck.arrays.cells import INTEGER, number
from gaugecheck.errors import InputError

BLANK = " \t,;|\u00a0"
_SPARE_LINES = 3  # editors and programs leave up to this many empty lines at the end of a file
_COMMENT = re.compile(r"\s*#(?!N/A|DIV/0|[A-Z]+[!?]|\d)")  # not a spreadsheet's error value, nor a label like #1
_NUMERAL = re.compile(r"""[\s"'(\[$€£<>~]*[-+−–]?[.,]?\d|#|\W+$""")  # meant as a number, or as a mark like ? for none


@dataclass(frozen=True)
class Spreadsheet:
    """`rows` holds the text of each row of data, under its line number."""

    names: list[str] | None
    width: int
    delimiter: str
    rows: dict[int, str]

    def plain(self) -> NDArray[np.float64] | None:
        """The rectangle, if it is nothing but ordinary numbers. This spares large files a string for each cell."""
        if self.delimiter != ";":  # there even 1.234 needs a second look
            with suppress(ValueError):
                delimiter = None if self.delimiter == " " else self.delimiter
                array = np.loadtxt(self.rows.values(), delimiter=delimiter, comments=None, ndmin=2)
                return array if array.shape == (len(self.rows), self.width) else None
        return None

    @cached_property
    def cells(self) -> list[str]:
        """Every cell, row by row."""
        cells: list[str] = []
        reader = csv.reader(self.rows.values(), delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            for line, row in zip(self.rows, reader, strict=False):
                if len(row) != self.width:
                    row = row if any(row) else [""] * self.width
                    if len(row) < self.width or len(_trimmed(row)) > self.width:
                        other = "the header" if self.names else f"line {min(self.rows)}"
                        hint = "; if commas stand inside numbers, save with a decimal point" * (self.delimiter == ",")
                        raise InputError(f"line {line} has {len(row)} cells, but {other} has {self.width}{hint}")
                cells += row[: self.width]
        except csv.Error as error:
            line = list(self.rows)[len(cells) // self.width]
            raise InputError(f"line {line} has a stray or unclosed quotation mark ({error})") from error
        return cells

    def place(self, index: int) -> str:
        row, column = divmod(index, self.width)
        name = repr(self.names[column]) if self.names and self.names[column] else column + 1
        return f"line {list(self.rows)[row]}, column {name}"


def read(text: str) -> Spreadsheet:
    lines = _lines(text)
    comments = {i: lines.pop(i) for i in [i for i, line in lines.items() if "#" in line and _COMMENT.match(line)]}
    filled = [i for i, line in lines.items() if line.strip(BLANK)]
    delimiter = _delimiter([lines[i] for i in filled[len(filled) // 2 :][:40]])
    if delimiter == " ":
        lines = {i: line.replace("\t", " ").strip() or line for i, line in lines.items()}
    last = _split(lines[filled[-1]], delimiter) if filled else []
    if not (start := next((i for i in filled if _is_data(_trimmed(_split(lines[i], delimiter)), last)), None)):
        raise InputError("holds no data: no row has a number in it")
    above = {i: lines[i] for i in filled[: filled.index(start)]}
    header, names = _header(above, comments, start, lines[start], delimiter)
    width = len(names or _trimmed(_split(lines[start], delimiter))) or 1
    for i, comment in comments.items():
        row = _split(comment, delimiter) if names and i > header else []
        is_label = len(row) == width > 1 and row[0][1:2].isalpha()
        if is_label or (len(row) - width in (0, 1) and any(number(cell, ",") is not None for cell in row)):
            raise InputError(f"line {i} may be a comment or a row of data; delete the line, or its #")
    end = max(lines) if max(lines) - 1 - filled[-1] > _SPARE_LINES else filled[-1]

    def is_row(i: int) -> bool:
        """A blank line with a row's delimiters is a row of missing values. In a single column it needs none."""
        return i < end if width == 1 else lines[i].count(delimiter) - width in (-1, 0)

    rows = {i: line for i, line in lines.items() if i > header and (line.strip() or is_row(i))}
    return Spreadsheet(names, width, delimiter, rows)


def _lines(text: str) -> dict[int, str]:
    """The lines by number. A quoted cell that spans several is gathered on the first."""
    lines = dict(enumerate((re.sub(r"\r\r\n|\r\n?", "\n", text) if "\r" in text else text).split("\n"), 1))
    if '"' in text:
        odd = [i for i, line in lines.items() if line.count('"') % 2 and not _COMMENT.match(line)]
        for opened, closed in zip(odd[::2], odd[1::2], strict=False):
            lines[opened] = "\n".join([lines[opened], *map(lines.pop, range(opened + 1, closed + 1))])
    return lines


def _delimiter(lines: list[str]) -> str:
    """The delimiter, or a space for columns that runs of white space keep apart, and for a single column."""
    import clevercsv

    # The detector is slow on long input, and a title or the commas inside quoted cells would mislead it.
    lines = [line for line in lines if _NUMERAL.match(line)] or lines or ["0"]
    sample = re.sub(r'"[^"]*"', "0", "\n".join(lines[: 1 + 4000 // len(lines[0])]))[:20_000]
    if (dialect := clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])) is None:
        raise InputError("it is unclear what separates the columns; save it with commas and decimal points")
    return dialect.delimiter or " "


def _is_data(row: list[str], last: list[str]) -> bool:
    """Whether a row has no words, or else has a number and is as wide as the `last`, unlike the title "Run 3"."""
    if row[1:] and row == ["", *map(str, range(len(row) - 1))]:
        return False  # pandas: a blank corner, then the columns' numbers
    numbers = [bool(_NUMERAL.match(cell)) and number(cell, ",") is not None for cell in row]
    no_words = all(_NUMERAL.match(cell) or number(cell) is not None for cell in row)
    return no_words or numbers[0] or (any(numbers) and _fits(row, last))


def _fits(row: list[str], other: list[str]) -> bool:
    """Whether two rows are as wide, given that empty cells at the end of the other may be trailing delimiters."""
    return len(_trimmed(other)) <= len(row) <= len(other) and bool(row)


def _header(
    above: dict[int, str], comments: dict[int, str], start: int, line: str, delimiter: str
) -> tuple[int, list[str] | None]:
    """The line that the data follow, and the names of the columns. The first `line` of data has the number `start`."""
    first = _split(line, delimiter)
    width, rows = len(_trimmed(first)) or 1, {i: _trimmed(_split(above[i], delimiter)) for i in above}
    if not above and (last := max((i for i in comments if i < start), default=None)):
        # numpy.savetxt writes its header as a comment, with whatever delimiter was typed in it.
        for row in (_trimmed(_split(comments[last].lstrip("# "), mark)) for mark in (delimiter, ",", " ")):
            if _fits(row, first) and not _is_data(row, row):
                return last, row
    if fitting := [i for i in above if _fits(rows[i], first)]:
        header = fitting[0]
        for i in (i for i in fitting[1:] if all(number(cell) is None for cell in rows[i] if cell)):
            if header + 1 in above:  # otherwise it is a title, set off by a blank line
                raise InputError(f"lines {header} and {i} both look like a header; put # before the one to skip")
            header = i
        return header, rows[header]
    if not (row := rows.get(start - 1, [])):
        return start - 1, None
    if len(row) == width - 1 and line.startswith('"') and line.count('"') < 2 * width:
        return start - 1, ["", *row]  # R's write.table gives the column of row names no cell in the header
    is_title = (delimiter == " " or sum(map(bool, row)) == 1) and sum(bool(_NUMERAL.match(c)) for c in row) < width
    if is_title and not (len(row) == width - 1 and INTEGER.fullmatch(first[0])):
        return start - 1, [above[start - 1]] if width == 1 else None
    raise InputError(
        f"line {start - 1} has {len(row)} cells, but line {start} has {width}; put # before it if it is a title, "
        "or save with a name for each column, no row names, and a decimal point in numbers"
    )


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(f"the row {line[:40]!r} has a stray quotation mark or an endless cell") from error


def _trimmed(row: list[str]) -> list[str]:
    """The row without the empty cells that trailing delimiters leave."""
    return row[: max((j + 1 for j, cell in enumerate(row) if cell.strip()), default=0)]
