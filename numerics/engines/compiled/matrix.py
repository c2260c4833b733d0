"""A matrix in either order of memory, for loops that work on one contiguous column at a time."""

from typing import NamedTuple

import numpy as np

from numerics.engines.compiled.jit import inner
from numerics.engines.compiled.products import locate
from numerics.problem import Array, Indices


class Matrix(NamedTuple):
    """Column j is `columns[places[j]]`, once it has been fetched."""

    stored: Array  # A or Aᵀ, as it lies in memory
    copies: Array  # empty if that is Aᵀ
    columns: Array  # the same as `copies`, or Aᵀ
    places: Indices


def storage(A: Array) -> tuple[Array, Array]:
    """The first two fields of a Matrix. Only the rows of `copies` that come into use take memory."""
    return (A.T, np.empty((0, len(A)))) if A.flags.f_contiguous else (np.ascontiguousarray(A), np.empty(A.T.shape))


@inner
def opened(stored: Array, copies: Array) -> Matrix:
    columns = copies if len(copies) else stored
    places = np.empty(len(columns), np.int64)
    for j in range(len(places)):
        places[j] = -1 if len(copies) else j
    return Matrix(stored, copies, columns, places)


@inner
def fetch(A: Matrix, columns: Indices) -> None:
    if len(A.copies):
        locate(A.stored, np.ones(len(A.places)), columns, A.places, A.copies)


@inner
def correlations(A: Matrix, r: Array) -> Array:
    """Aᵀr."""
    return np.dot(r, A.stored) if len(A.copies) else np.dot(A.stored, r)


@inner
def residual(A: Matrix, y: Array, x: Array) -> Array:
    """y − Ax, where x is zero on every column that has not been fetched."""
    r = y.copy()
    for j in range(len(x)):
        if x[j] != 0:
            subtract(r, x[j], A.columns[A.places[j]])
    return r


@inner
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def subtract(r: Array, factor: float, a: Array) -> None:
    for i in range(len(r)):
        r[i] -= factor * a[i]
