"""Matrices, vectors and tables from users' files, named as `file` or `file:variable`.

A file gives the numbers that were saved in it or an InputError. Where it has two readings, neither is chosen.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaugecheck.arrays import binary, source, text
from gaugecheck.errors import InputError, blaming
from gaugecheck.files import local

__all__ = ["SUFFIXES", "is_array_file", "read_matrix", "read_table", "read_vector", "shape_of", "split"]

SUFFIXES = (".npy", ".npz", ".mat", ".mtx", *source.TEXT)
_WITH_VARIABLE = re.compile(rf"(.+(?:{'|'.join(map(re.escape, SUFFIXES))})):(.*)", re.IGNORECASE)


def split(reference: str | Path) -> tuple[Path, str | None]:
    """The file and the variable in `file:variable`. Only a colon that follows a known suffix separates the two."""
    path = Path(reference)
    if path.suffix.lower() not in SUFFIXES and (match := _WITH_VARIABLE.fullmatch(str(reference))):
        return Path(match[1]), match[2].strip() or None
    return path, None


def is_array_file(text: str) -> bool:
    """Whether a setting names an array file, which need not exist."""
    return split(text)[0].suffix.lower() in SUFFIXES


def read_matrix(reference: str | Path, *, keep_sparse: bool = False) -> NDArray[np.float64]:
    """The real, finite matrix in a file. A flat array is one row. With `keep_sparse`, a sparse one comes as saved."""
    with _reading(reference) as (path, variable):
        array = _matrix(path, variable, keep_sparse=keep_sparse)
    _announce(Path(reference).name, "a {} × {} matrix".format(*array.shape))
    return array


def read_vector(reference: str | Path) -> NDArray[np.float64]:
    """The real, finite entries of a row, a column or, row by row, a matrix."""
    with _reading(reference) as (path, variable):
        array = _matrix(path, variable, as_vector=True)
        for side, pairs in (("column", array), ("row", array.T)):
            first = pairs[:, 0]
            if pairs.shape[1] == 2 and len(pairs) > 2 and (first % 1 == 0).all() and (np.diff(first) > 0).all():
                raise InputError(f"the first of its two {side}s looks like an index; save the values alone")
    origin = ", row by row from a {} × {} matrix".format(*array.shape) * (min(array.shape) > 1)
    _announce(Path(reference).name, f"a vector of length {array.size}{origin}")
    return array.ravel()


def read_table(reference: str | Path) -> dict[str, NDArray[Any]]:
    """Columns of one length, by name: float64, with NaN for a missing value and 0 or 1 for a truth value, or text."""
    with _reading(reference) as (path, variable):
        columns = text.table(source.text(path), variable) if source.is_delimited(path) else binary.table(path, variable)
    _announce(Path(reference).name, f"a {len(next(iter(columns.values())))} × {len(columns)} table")
    return columns


def shape_of(reference: str | Path) -> tuple[int, ...]:
    """The shape that was saved, such as (2, 8). A flat array is one row, and a sparse one stays sparse."""
    with _reading(reference) as (path, variable):
        shape = (_matrix if source.is_delimited(path) else binary.single)(path, variable).shape
    return (1,) * (2 - len(shape)) + shape


def _matrix(
    path: Path, variable: str | None, as_vector: bool = False, keep_sparse: bool = False
) -> NDArray[np.float64]:
    if source.is_delimited(path):
        return text.matrix(source.text(path), variable, as_vector)
    return binary.matrix(path, variable, as_vector, keep_sparse)


@cache  # so that it is said once, however often a file is read
def _announce(name: str, what: str) -> None:
    logging.getLogger(__name__).info("Read %s as %s", name, what)


@contextmanager
def _reading(reference: str | Path) -> Iterator[tuple[Path, str | None]]:
    path, variable = split(reference)
    with blaming(reference):
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"is of no known file type; use one of {', '.join(SUFFIXES)}")
        try:
            if not (path := local(path)).is_file():
                raise InputError("is not a file" if path.exists() else "no such file")
            if not path.stat().st_size:
                raise InputError("is empty")
            yield path, variable
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror or error}") from error
        except MemoryError as error:
            raise InputError("is too large for this computer's memory") from error
