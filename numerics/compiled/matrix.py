"""A matrix in either order of memory, for loops that work on one contiguous column at a time."""

from typing import NamedTuple

import numpy as np

from numerics.compiled.jit import inner
from numerics.compiled.products import locate
from numerics.problem import Array, Indices, Mask


class Matrix(NamedTuple):
    """Column j is `columns[places[j]]`, once it has been fetched."""

    stored: Array  # A or Aᵀ, as it lies in memory
    copies: Array  # empty if that is Aᵀ
    columns: Array  # the same as `copies`, or Aᵀ
    places: Indices


def storage(A: Array) -> tuple[Array, Array, Indices]:
    """What `opened` makes a Matrix of. Only the rows of `copies` that come into use take memory."""
    m, N = A.shape
    if A.flags.f_contiguous:
        return A.T, np.empty((0, m)), np.arange(N)
    return np.ascontiguousarray(A), np.empty((N, m)), np.full(N, -1)


@inner
def opened(stored: Array, copies: Array, places: Indices) -> Matrix:
    columns = copies if len(copies) else stored  # from Python 3.12 on, numba cannot type this inside the call
    return Matrix(stored, copies, columns, places)


@inner
def fetch(A: Matrix, columns: Indices) -> None:
    if len(A.copies):
        locate(A.stored, np.ones(len(A.places)), columns, A.places, A.copies)


@inner
def set_correlations(A: Matrix, r: Array, c: Array) -> None:
    """c ← Aᵀr."""
    if len(A.copies):
        np.dot(r, A.stored, c)
    else:
        np.dot(A.stored, r, c)


@inner
def set_residual(A: Matrix, y: Array, x: Array, r: Array) -> None:
    """r ← y − Ax, where x is zero on every column that has not been fetched."""
    for i in range(len(y)):
        r[i] = y[i]
    for j in range(len(x)):
        if x[j] != 0:
            subtract(r, x[j], A.columns[A.places[j]])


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


@inner
def hold_above(scores: Array, level: float, held: Mask) -> Indices:
    """Make `held` the working set of the scores above this level, and return its members."""
    members, count = np.empty(len(scores) + 1, np.int64), 0
    for j in range(len(scores)):
        members[count], held[j] = j, scores[j] > level
        count += held[j]
    return members[:count]
