"""Sums of products to about 32 digits. A pair is an array with two rows of doubles, and stands for their sum."""

import numpy as np

from numerics.compiled.jit import fixed_matrix, kernel, matrix
from numerics.problem import Array

_SPLITTER = 2.0**27 + 1  # cuts a double into halves whose products are exact


def pair(values: Array) -> Array:
    return np.stack([values, np.zeros(len(values))])


def add_product(total: Array, factors: Array, rows: Array) -> Array:
    """total + factors·rows, where `rows` is a matrix of doubles and the others are pairs."""
    total = np.array(total, order="C")
    _accumulate(total, np.array(factors, order="C"), np.ascontiguousarray(rows))
    return total


def add_multiple(total: Array, factor: tuple[float, float], term: Array) -> Array:
    """total + factor·term, for pairs."""
    return add_product(total, np.repeat(factor, 2).reshape(2, 2), term)


def inner_product(first: Array, second: Array) -> tuple[float, float]:
    """Of two pairs."""
    high, low = add_product(np.zeros((2, 1)), np.tile(first, 2), second.reshape(-1, 1))[:, 0].tolist()
    return high, low


@kernel(matrix, matrix, fixed_matrix, reorder=False)
def _accumulate(total: Array, factors: Array, rows: Array) -> None:
    """Dekker's product and Knuth's sum each give their own rounding error, which goes to the second row."""
    high, low = total[0], total[1]
    for k in range(len(rows)):
        a, a_rest, row = factors[0, k], factors[1, k], rows[k]
        a_top = _SPLITTER * a - (_SPLITTER * a - a)
        for i in range(len(row)):
            b = row[i]
            b_top, product = _SPLITTER * b - (_SPLITTER * b - b), a * b
            lost = (a_top * b_top - product) + a_top * (b - b_top) + (a - a_top) * b_top + (a - a_top) * (b - b_top)
            rounded = high[i] + product
            taken = rounded - high[i]
            rest = ((high[i] - (rounded - taken)) + (product - taken)) + (low[i] + (lost + a_rest * b))
            high[i] = rounded + rest
            low[i] = rest - (high[i] - rounded)
