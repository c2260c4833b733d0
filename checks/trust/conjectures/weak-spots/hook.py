"""Exact samplers for the conjectures in this folder."""

from typing import Any

import numpy as np
from scipy.special import ndtri


def maxabs(draw: Any) -> float:
    """The largest magnitude of N standard normal variables, by inversion."""
    return -ndtri(-np.expm1(np.log(draw.rng.random()) / draw.at["N"]) / 2)


def clt(draw: Any) -> float:
    """The size of a standardised sum of N random signs."""
    n = draw.at["N"]
    return abs(2 * draw.rng.binomial(n, 0.5) - n) / n**0.5
