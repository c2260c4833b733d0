"""One linear piece of the path, and the problem that it belongs to."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from numerics.problem import Array

LARGEST_BLUR = 1e6
"""Inflation counts only this far towards calling a coefficient zero, since dropping it must not move A·h visibly."""

POLISHED = 1e-7
"""A larger correction at the end of polishing means that the active columns are too near dependence."""


class Lasso(NamedTuple):
    """Minimise ½‖z − Ah‖² + λ·Σ wⱼ·|uⱼ + hⱼ|, where the columns of A have unit length or are zero."""

    z: Array
    b: Array  # Aᵀz
    energy: float  # ‖z‖²
    u: Array
    start: Array  # Aᵀy, where y = z + Au
    response: float  # ‖y‖²
    w: Array
    visible: Array  # 0 for a zero column, else 1
    nonnegative: bool


class Assessment(NamedTuple):
    """What the optimality test finds. On the segment ‖r‖² = floor + λ²·rate and f(u + h) − f(u) = excess − λ·rate."""

    low: float  # the next kink; 0 at the end of the path
    least: float  # how far below that the test still passes
    high: float  # optimal for every λ from `least` to here; negative if optimal nowhere
    floor: float
    rate: float
    excess: float
    extent: float  # the sum of the magnitudes of the terms of `excess`
    noise: float  # a residual or correlation smaller than this cannot be told from zero
    slope_noise: float  # the same for their slopes in λ
    error: float  # estimated for h[0], from the conditioning of the active columns
    slope_error: float  # and for h[1]
    floor_error: float
    drift: float  # the error in A·h, relative to the size of the data
    inflation: float  # the largest of the segment's
    rough: bool  # too inexact to be used before it is polished


@dataclass
class Segment:
    """While the signs of u + h stay the same, h = h[0] + λ·h[1] and Aᵀ(z − Ah) = c[0] + λ·c[1].

    Kinks are absolute values of λ, not steps from the last one, so that one segment can span a hundred decades.
    """

    signs: Array
    h: Array
    inflation: Array  # the diagonal of the inverse Gram matrix on the active set
    top: float  # the kink at which it began
    pivots: int  # how many of the tableau's pending pivots lead to it
    change: float = inf  # the last correction of polishing, relative to h
    c: Array = field(init=False)
    events: Array = field(init=False)  # the λ at which each column would enter or leave
    found: Assessment = field(init=False)
