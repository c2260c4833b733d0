"""Symmetric products on the leading block of a larger buffer, which numpy and scipy would first copy.

Symmetric matrices are row-major with the upper triangle stored, which is Fortran's lower triangle.
"""

from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address

from numerics.compiled.jit import inner, kernel, matrix
from numerics.problem import Array


def _routine(library: str, name: str, arguments: int) -> Any:
    """Linked by name, because a kernel that holds an address cannot be cached. Every argument is a pointer."""
    add_symbol(f"gaugecheck_{name}", get_cython_function_address(f"scipy.linalg.cython_{library}", name))
    return types.ExternalFunction(f"gaugecheck_{name}", types.void(*[types.voidptr] * arguments))


_symm, _syrk, _posv = _routine("blas", "dsymm", 12), _routine("blas", "dsyrk", 10), _routine("lapack", "dposv", 8)
_L, _N, _T = (np.array([ord(letter)], np.uint8) for letter in "LNT")
_ZERO, _ONE = np.zeros(1), np.ones(1)


@inner
def _sizes(rows: Array, buffer: Array) -> tuple[Any, Any, Any]:
    sizes = np.empty(3, np.int32)
    sizes[0], sizes[1], sizes[2] = len(rows), rows.shape[1], len(buffer)
    return sizes.ctypes, sizes[1:].ctypes, sizes[2:].ctypes


@kernel(matrix, matrix)
def times_symmetric(rows: Array, buffer: Array) -> Array:
    """rows·M, where M is the leading block of `buffer`. 2n² operations a row."""
    product, (count, n, stride) = np.empty(rows.shape), _sizes(rows, buffer)
    left = lower = _L.ctypes
    _symm(left, lower, n, count, _ONE.ctypes, buffer.ctypes, stride, rows.ctypes, n, _ZERO.ctypes, product.ctypes, n)
    return product


@inner
def add_squares(buffer: Array, sign: float, rows: Array) -> None:
    """M += sign·rowsᵀ·rows in place. n² operations a row."""
    factor, (count, n, stride) = np.empty(1), _sizes(rows, buffer)
    factor[0] = sign
    _syrk(_L.ctypes, _N.ctypes, n, count, factor.ctypes, rows.ctypes, n, _ONE.ctypes, buffer.ctypes, stride)


@inner
def solve_shifted_gram(rows: Array, shift: float, b: Array) -> bool:
    """b ← (rows·rowsᵀ − shift·I)⁻¹·b. False if that matrix is not positive definite."""
    M, failed = np.empty((len(rows), len(rows))), np.ones(1, np.int32)
    (n, length, _), one = _sizes(rows, M), np.ones(1, np.int32).ctypes
    _syrk(_L.ctypes, _T.ctypes, n, length, _ONE.ctypes, rows.ctypes, length, _ZERO.ctypes, M.ctypes, n)
    for j in range(len(M)):
        M[j, j] -= shift
    _posv(_L.ctypes, n, one, M.ctypes, n, b.ctypes, n, failed.ctypes)
    return failed[0] == 0
