"""Sweeps that the experiments of several claims share."""

import math
from typing import Any

from checks.grid import Grid, grid, sizes


def together(first: float, last: float, points: int, **settings: Any) -> Grid:
    """N from 10^first to 10^last, with two more non-zero entries for each decade.

    A sweep of s alone or of N alone cannot tell s·log(N/s) from s + log N. Here their ratio grows like log N.
    """
    return grid(N=sizes(first, last, points), s=lambda at: round(2 * math.log10(at.N)), **settings)
