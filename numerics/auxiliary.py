"""Stojnic's auxiliary problems, in which two vectors g and h stand in for a Gaussian matrix.

With G = ‖g‖, each minimises G·√(‖w‖² + σ²) + hᵀw, or a variant, over the errors w with ‖x + w‖₁ ≤ ‖x‖₁. The signal x is
non-negative, and `signed` also imposes x + w ≥ 0. See docs/auxiliary-problems.md.

Every minimiser lies on the curve w(s) = (projection of x − s·h on the feasible set) − x, along which ‖w‖ never falls.
So each problem is a search for one number s, and costs a few dozen passes over h.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from gaugecheck.errors import InputError
from numerics.design import as_vector
from numerics.gauges import L1Family
from numerics.gauges.base import norm
from numerics.gauges.roots import RootFinder
from numerics.geometry import cone_distance
from numerics.problem import Array, Uncertified

__all__ = ["H", "Optimum", "xi", "xi_ov", "xi_up"]


@dataclass(frozen=True)
class Optimum:
    """The value of a problem, its minimiser, and the multipliers that solve its dual."""

    value: float
    w: Array
    nu: float
    lam: Array  # 0 ≤ λ ≤ 2ν; if signed, only 0 ≤ λ
    u: Array  # h + ν − λ, which points against w


def xi_ov(g: ArrayLike, h: ArrayLike, x: ArrayLike, sigma: float = 1.0, *, signed: bool = False) -> Optimum:
    """ξ_ov = min G·√(‖w‖² + σ²) + hᵀw = max σ·√(G² − ‖u‖²) − λᵀx.

    For standard normal g and h, the value and ‖w‖ predict the residual and the error of the constrained Lasso.
    """
    G, sigma, curve = _length(g), _positive("sigma", sigma), _Curve(h, x, signed)
    best = curve.search(lambda s, length: s * G - math.hypot(length, sigma), sigma / G)
    return replace(best, value=best.value + G * math.hypot(norm(best.w), sigma))


def xi_up(g: ArrayLike, h: ArrayLike, x: ArrayLike, sigma: float = 1.0, *, d: float, signed: bool = False) -> Optimum:
    """ξ_up(d) = G·√(d² + σ²) + min {hᵀw : ‖w‖ ≤ d} = max G·√(d² + σ²) − d·‖u‖ − λᵀx. Its least value over d is ξ_ov."""
    G, sigma, d, curve = _length(g), _positive("sigma", sigma), _positive("d", d), _Curve(h, x, signed)
    best = curve.end()
    if norm(best.w) > d:
        best = curve.search(lambda s, length: length - d, d / norm(curve.h))
    return replace(best, value=best.value + G * math.hypot(d, sigma))


def xi(g: ArrayLike, h: ArrayLike, x: ArrayLike, sigma: float = 1.0, *, C: float, signed: bool = False) -> Optimum:
    """ξ = min G·√(‖w‖² + σ²) + hᵀw over ‖w‖ ≤ C, which is ξ_ov if its minimiser is that short, and else ξ_up(C)."""
    cap = C if C == math.inf else _positive("C", C)
    free = xi_ov(g, h, x, sigma, signed=signed)
    return free if norm(free.w) <= cap else xi_up(g, h, x, sigma, d=cap, signed=signed)


def H(h: ArrayLike, x: ArrayLike, *, signed: bool = False) -> float:
    """H = min ‖u‖ with λ = 0 on the support of x: the length of the projection of −h on the descent cone at x.

    It depends on x through the support alone. If H < G, then ‖u‖ of ξ_ov rises to H as the signal grows.
    """
    h, x = _vectors(h, x)
    if not x.any():
        return 0.0
    return cone_distance(-np.concatenate([h[x > 0], h[x == 0]]), int(np.count_nonzero(x)), nonnegative=signed)


class _Curve:
    """The points w(s), each as the optimum of min hᵀw over the errors that are no longer than it."""

    def __init__(self, h: ArrayLike, x: ArrayLike, signed: bool) -> None:
        self.h, self.x = _vectors(h, x)
        self.gauge = L1Family(nonnegative=signed)
        self.origin = self.gauge.origin(self.x)
        self._threshold = RootFinder()

    def at(self, s: float) -> tuple[Array, float]:
        """w(s) and ν. The projection thresholds at s·ν, and ν changes little from one s to the next."""
        shrinkage = self.gauge.shrinkage(-s * self.h, self.origin)
        nu = self._threshold.find(lambda nu: -shrinkage.excess(s * nu) / s)
        return shrinkage.step(s * nu), nu

    def search(self, gap: Callable[[float, float], float], least: float) -> Optimum:
        """The point at which gap(s, ‖w(s)‖) turns positive, which it does not do before s = `least`."""
        s = least * (1 + RootFinder().find(lambda t: gap(least * (1 + t), norm(self.at(least * (1 + t))[0]))))
        w, nu = self.at(s)
        if math.isnan(s + nu):
            raise Uncertified("the auxiliary problem could not be solved; bring h, x and sigma to comparable sizes")
        return self._optimum(w, nu, -w / s)

    def end(self) -> Optimum:
        """The limit as s → ∞: the point nearest to x on the face of the feasible set where hᵀw is least."""
        gain, radius = -self.h if self.gauge.nonnegative else np.abs(self.h), self.origin.value
        nu = max(float(gain.max()), 0.0)
        face = gain == nu
        point = np.where(face, self.x, 0.0)
        if nu > 0:
            signs = -np.sign(self.h[face])
            # The shift changes no projection on the face, and makes that the projection on the whole simplex.
            point[face] = signs * L1Family(nonnegative=True).project(signs * point[face] + 2 * radius, radius)
        return self._optimum(point - self.x, nu, np.zeros_like(point))

    def _optimum(self, w: Array, nu: float, u: Array) -> Optimum:
        lam = np.clip(self.h + nu - u, 0, math.inf if self.gauge.nonnegative else 2 * nu)
        lam[self.x + w > 0] = 0  # exactly, since a large signal would magnify its rounding error
        return Optimum(float(self.h @ w), w, nu, lam, self.h + nu - lam)


def _vectors(h: ArrayLike, x: ArrayLike) -> tuple[Array, Array]:
    h, x = as_vector("h", h), as_vector("x", x)
    if len(h) != len(x) or not len(x):
        raise InputError(f"h and x must have the same positive length, not {len(h)} and {len(x)}")
    if (x < 0).any():
        raise InputError("x must be non-negative; change the sign of x and of h wherever x is negative")
    return h, x


def _length(g: ArrayLike) -> float:
    return _positive("the norm of g", norm(as_vector("g", g)))


def _positive(name: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be positive and finite, not {value:g}")
    return float(value)
