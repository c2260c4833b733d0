"""Checked arrays, and a matrix with what is worth computing once for all its draws."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from gaugecheck.errors import InputError
from numerics.problem import Array, Indices

SQUARABLE = 1e140

DEPENDENT = 1e-14
"""Columns of unit length that come this near to dependence count as dependent, since rounding can part them so far."""

SMALL_ARRAY = 10**7  # entries, up to which a sparse matrix or an operator is quicker to solve as an array
LARGEST_ARRAY = 6 * 10**7  # entries, or half a gigabyte, beyond which no solver makes an array of one

_NULL = 1e-13  # a unit vector is null if columns of unit length give it no longer an image
_LSQR_STEPS = 2000  # enough for condition numbers up to about 100


def as_real(name: str, values: Any) -> Array:
    """Doubles from anything array-like, sparse matrices included."""
    if hasattr(values, "toarray"):
        values = values.toarray()
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "biufO":
            return array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a rectangular array of real numbers") from None
    kinds = {"c": "complex", "U": "text", "S": "text"}
    raise InputError(f"{name} must be real, not {kinds.get(array.dtype.kind, f'of type {array.dtype}')}")


def as_finite(name: str, values: Any) -> Array:
    array = as_real(name, values)
    if np.count_nonzero(np.isfinite(array)) < array.size:
        raise InputError(f"{name} contains {'NaN' if np.isnan(array).any() else 'infinity'}")
    return array


def as_vector(name: str, values: Any, length: int | None = None, of: str = "") -> Array:
    """A flat, finite array from a number, a row or a column."""
    array = as_finite(name, values)
    if array.size != max(array.shape, default=1) and array.size:
        raise InputError(f"{name} must be a vector, but has shape {array.shape}")
    if length is not None and array.size != length:
        raise InputError(f"shapes do not match: {name} has {array.size} entries, but A has {length} {of}")
    return array.ravel()


class Design:
    """A real, finite m×N matrix, with what several solves can share. It must not be changed afterwards.

    Args:
        A: An array, a scipy sparse matrix, or a `LinearOperator` with an adjoint. Each stays what it is, which `form`
            names: "array", "sparse" (by columns) or "operator". In each form `A @ x` and `r @ A` are the products.

    >>> Design([[3, 0], [4, 1]]).lengths
    array([5., 1.])
    """

    form = "array"  # by which a solver says whether it takes the matrix

    def __init__(self, A: Any) -> None:
        self.form = "sparse" if hasattr(A, "tocsc") else "operator" if hasattr(A, "matvec") else "array"
        self.A: Any = as_real("A", A) if self.form == "array" else A
        if len(self.A.shape) != 2 or 0 in self.A.shape:
            raise InputError(f"A must be a matrix with at least one row and column, but has shape {self.A.shape}")
        self.shape: tuple[int, int] = (int(self.A.shape[0]), int(self.A.shape[1]))
        self.size = self.shape[0] * self.shape[1]
        # How many columns a solver may take out to factorise, which makes a few copies of them.
        self.most_columns = self.shape[1] if self.form == "array" else LARGEST_ARRAY // (4 * self.shape[0])
        # One pass finds the lengths and, through them, any entry that is not finite.
        with np.errstate(over="ignore"):
            lengths = np.sqrt(self._adopt())
        ordinary = (lengths > 1 / SQUARABLE) & (lengths < SQUARABLE)
        if np.count_nonzero(ordinary) < len(ordinary):
            odd = self.A @ (1.0 - ordinary) if self.form == "operator" else self.A[:, ~ordinary]
            if as_finite("A", odd.data if self.form == "sparse" else odd).any():
                raise InputError(f"A has a column of length beyond {SQUARABLE:g} or below its reciprocal; rescale it")
            lengths[~ordinary] = lengths.max() or 1.0
        self.lengths: Array = lengths  # of the columns, estimated for an operator; a zero column is given a typical one
        self.visible: Array = ordinary.astype(float)  # 0 for a zero column, else 1

    def _adopt(self) -> Array:
        """Store A as the solvers take it, and return the squared lengths of its columns."""
        if self.form == "operator":
            from numerics.design.matrix_free import CheckedOperator  # on demand, since scipy.sparse is slow to load

            self.A = CheckedOperator(self.A)
            return self.A.squared_lengths()
        if self.form == "sparse":
            entries = self.A.tocoo()  # duplicates are summed as doubles, since small integers would overflow
            self.A = scipy.sparse.csc_array((as_real("A", entries.data), (entries.row, entries.col)), self.shape)
            return self.A.power(2).sum(axis=0)
        if not self.A.flags.forc:
            self.A = np.ascontiguousarray(self.A)
        return np.einsum("ij,ij->j", self.A, self.A)

    def columns(self, places: Indices | list[int]) -> Array:
        """Some columns, as an array with m rows. Each costs an operator one product."""
        if self.form != "operator":
            return as_real("A", self.A[:, places])
        block = np.empty((len(places), self.shape[0]))
        for row, j in zip(block, places, strict=True):
            row[:] = self.A @ np.eye(1, self.shape[1], j)[0]
        return block.T

    @cached_property
    def dense(self) -> "Design":
        """The same matrix as an array, of 8mN bytes."""
        return Design(self.columns(np.arange(self.shape[1])) if self.form == "operator" else as_real("A", self.A))

    @cached_property
    def gram(self) -> Array:
        """AᵀA, in mN² operations. It starts on a cache line, which makes vector loads from it faster."""
        N = self.shape[1]
        memory = np.empty(N * N + 8)
        offset = -memory.ctypes.data % 64 // 8
        return np.matmul(self.A.T, self.A, out=memory[offset : offset + N * N].reshape(N, N))

    @cached_property
    def null_vector(self) -> Array | None:
        """A verified unit vector with A·d = 0, or None if A is injective. It is zero if neither can be shown.

        It writes the first dependent column in terms of those before it, so it costs one QR of at most m + 1 columns.
        """
        from scipy.linalg import qr, solve_triangular

        m, N = self.shape
        lengths = self.lengths[: m + 1]
        if self.form != "array" and m * len(lengths) > LARGEST_ARRAY:
            return self._projected_null_vector()
        columns = self.columns(np.arange(len(lengths))) / lengths
        (R,) = qr(columns, mode="r", check_finite=False)
        for j in [*np.flatnonzero(np.abs(R.diagonal()) < 1e-9), *range(m, len(lengths))]:
            d = np.append(solve_triangular(R[:j, :j], -R[:j, j]), 1.0)
            if np.linalg.norm(columns[:, : j + 1] @ d) <= _NULL * np.linalg.norm(d):
                d = np.pad(d / lengths[: j + 1], (0, N - j - 1))
                return d / np.linalg.norm(d)
        return None

    def _projected_null_vector(self) -> Array | None:
        """What LSQR leaves of a standard normal vector once it has removed the part in the row space."""
        linalg = scipy.sparse.linalg
        scaled = linalg.aslinearoperator(self.A) @ linalg.aslinearoperator(scipy.sparse.diags(1 / self.lengths))
        d = np.random.default_rng([self.size, 0]).standard_normal(self.shape[1])
        for _ in range(2):  # the second pass removes the rounding of the first
            d -= linalg.lsqr(scaled, scaled @ d, atol=0, btol=0, conlim=0, iter_lim=_LSQR_STEPS)[0]
        if np.linalg.norm(d) < 1e-9:  # a null direction would have kept its standard normal coefficient
            return None
        verified = np.linalg.norm(scaled @ d) <= _NULL * np.linalg.norm(d)
        return verified * d / self.lengths / np.linalg.norm(d / self.lengths)


def as_design(A: Any) -> Design:
    """The Design itself, with all that it has cached, or a new one. A small sparse matrix is quicker as an array."""
    if hasattr(A, "tocsc") and A.dtype == float and math.prod(A.shape) <= SMALL_ARRAY:
        A = A.toarray()
    return A if isinstance(A, Design) else Design(A)
