"""The plot of a comparison that is judged case by case: on each draw, or at the points that the prover tried."""

import numpy as np

from checks.inference.rules.sides import numbers
from checks.results import Plot, Series
from numerics.problem import Array, Mask
from theory.language.printing import one_line
from theory.statement import Comparison

SCATTERED = 300  # cases shown in a plot


def scatter(comparison: Comparison, left: Array, right: Array, broken: Mask) -> Plot:
    """Each case as a point, the left side against the right; or against the case's number, if the right is constant."""
    constant = len(np.unique(right)) == 1
    x = np.arange(len(left), dtype=float) if constant else right
    curves = [
        Series(label, [*numbers(x[among])], numbers(left[among]), predicted=numbers(right[among]))
        for label, among in (("holds", ~broken), ("fails", broken))
        if among.any()
    ]
    stated = one_line(comparison.rhs)
    x_label, line = (r"\mathrm{case}", stated) if constant else (stated, r"\mathrm{equality}")
    return Plot("scatter", x_label, one_line(comparison.lhs), curves, line)
