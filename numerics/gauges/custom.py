"""Users' own gauges, and the test that they must pass."""

import math
import operator
from collections.abc import Hashable
from functools import lru_cache

import numpy as np

from gaugecheck.errors import InputError
from numerics.gauges.base import EPSILON, FullGauge, Gauge, Origin, Shrinkage, norm
from numerics.problem import Array

_TOLERANCE = 1e-9


class Custom(FullGauge):
    """A user's `value` and `prox`, given copies of their arguments and checked for the form of their results."""

    def __init__(self, gauge: Gauge, N: int) -> None:
        self.gauge, self.name = gauge, type(gauge).__name__
        if missing := [name for name in ("value", "prox") if not callable(getattr(gauge, name, None))]:
            raise InputError(f"a gauge needs value(x) and prox(v, t); {self.name} has no {' or '.join(missing)}")
        self.has_parts = callable(getattr(gauge, "parts", None))
        probe = np.random.default_rng(0).standard_normal(N)
        inside = self.prox(probe, 0.0)
        self.scale = self.value(inside) / norm(probe)
        # An object that is changed after use must not be taken for the gauge that it was.
        self._key = (id(gauge), N, self.scale, hash(self.prox(probe, 0.5 / (self.scale or 1.0)).tobytes()))

    @property
    def key(self) -> Hashable:
        return self._key

    def value(self, x: Array) -> float:
        try:
            return float(self.gauge.value(x.copy()))
        except Exception as error:
            raise self.refusal(f"value raises {type(error).__name__}: {error}", x) from error

    def prox(self, v: Array, t: float) -> Array:
        size = norm(v)
        if size == 0:
            return np.zeros(v.size)
        # The prox of every gauge has limits at both ends, but few are written for t = 0 or t = ∞.
        t = min(max(t, 1e-40 * size), 1e40 * size)
        try:
            with np.errstate(divide="ignore", invalid="ignore"):
                p = np.array(self.gauge.prox(v.copy(), t), dtype=float)
        except Exception as error:
            raise self.refusal(f"prox raises {type(error).__name__}: {error}", v, t) from error
        if p.shape != v.shape:
            raise self.refusal(f"prox returns shape {p.shape} for shape {v.shape}", v, t)
        return p

    def parts(self, x: Array, blur: float = 0.0) -> int:
        """The user's own count if there is one, and otherwise the non-zero entries."""
        if (count := getattr(self.gauge, "parts", None)) is None or not self.has_parts:
            return super().parts(x, blur)
        try:
            return operator.index(count(np.where(np.abs(x) > blur, x, 0.0)))
        except Exception as error:
            raise self.refusal(f"parts must return a whole number; {type(error).__name__}: {error}", x) from error

    def shrinkage(self, v: Array, origin: Origin) -> Shrinkage:
        return _Rounded(self, v, origin)

    def refusal(self, cause: str, v: Array, t: float | None = None) -> InputError:
        entries = ", ".join(f"{entry:.6g}" for entry in v[:8]) + (f", … {v.size} entries" if v.size > 8 else "")
        at = f"x = [{entries}]" if t is None else f"v = [{entries}], t = {t:.6g}"
        return InputError(f"the gauge {self.name} fails at {at}: {' '.join(cause.split())}")


class _Rounded(Shrinkage):
    gauge: Custom

    def value(self, t: float) -> float:
        """Searches for a threshold stop where f(p) = 0, which a user's prox may reach only up to rounding."""
        value = super().value(t)
        return value if value > 16 * EPSILON * self.gauge.scale * norm(self.start) else 0.0


def self_test(gauge: Gauge, N: int) -> FullGauge:
    """The user's gauge with its derived operations, or InputError with an input at which it fails."""
    return _tested(Custom(gauge, N), N)


@lru_cache(maxsize=64)
def _tested(gauge: Custom, N: int) -> Custom:
    """p = prox(v, t) exactly when ⟨v − p, p⟩ = t·f(p) and ⟨v − p, w⟩ ≤ t·f(w) for every w.

    Neither condition uses the prox twice. They are tried on about a hundred inputs, for w among the other outputs and
    along the directions that would lower ½‖x − v‖² + t·f(x) if p were wrong.
    """
    rng = np.random.default_rng(0)
    if (at_zero := gauge.value(np.zeros(N))) != 0:
        raise gauge.refusal(f"f(0) = {at_zero:.6g}, but a gauge is 0 there", np.zeros(N))
    points: list[tuple[Array, float]] = []
    for v in _inputs(rng, N):
        _check_value(gauge, v, points)
        natural = norm(v) / (gauge.scale if 0 < gauge.scale < math.inf else 1.0)
        for t in natural * np.array([1e-3, 0.03, 0.2, 0.6, 1.5, 5, 100]):
            p = gauge.prox(v, t)
            if not np.isfinite(p).all():
                raise gauge.refusal("prox returns an entry that is not finite", v, t)
            value, slack = _check_value(gauge, p, points), _TOLERANCE * (v @ v)
            if not abs((v - p) @ p - t * value) <= slack:
                cause = f"its prox p needs ⟨v−p, p⟩ = t·f(p), but they are {(v - p) @ p:.9g} and {t * value:.9g}"
                raise gauge.refusal(cause, v, t)
            spike = np.where(np.arange(N) == np.abs(v - p).argmax(), v - p, 0.0)
            near = gauge.prox(v, 0.9 * t)
            trials = [v, v - p, spike, near, p + 1e-3 * (v - p), p + 1e-3 * spike, p + 1e-3 * rng.permutation(v)]
            for w, f in [*((w, gauge.value(w)) for w in trials), *points]:
                if (v - p) @ w > t * f + _TOLERANCE * norm(v) * norm(w):
                    cause = f"its prox p needs ⟨v−p, w⟩ ≤ t·f(w), but one w gives {(v - p) @ w:.9g} > {t * f:.9g}"
                    raise gauge.refusal(cause, v, t)
            if norm(p) > 1e-6 * norm(v):
                points = [*points[-7:], (p, value)]
    return gauge


def _inputs(rng: np.random.Generator, N: int) -> list[Array]:
    """Dense, one-signed, sparse, tied and heavy-tailed vectors, at three scales."""
    inputs = []
    for scale in (1.0, 1e-4, 1e4) if N <= 100_000 else (1.0,):
        g = scale * rng.standard_normal((5, N))
        sparse = np.where(rng.permutation(N) <= N // 8, g[2], 0.0)
        inputs += [g[0], np.abs(g[1]), sparse, scale * np.sign(g[3]), g[4] * rng.lognormal(size=N)]
    return inputs


def _check_value(gauge: Custom, x: Array, others: list[tuple[Array, float]]) -> float:
    """f(x), after testing that f is non-negative, homogeneous and subadditive there."""
    value = gauge.value(x)
    if not value >= 0:
        raise gauge.refusal(f"f(x) = {value:.6g}, but a gauge is never negative or NaN", x)
    slack = _TOLERANCE * (gauge.scale if gauge.scale < math.inf else 1.0)
    if not math.isclose(scaled := gauge.value(4 * x), 4 * value, rel_tol=_TOLERANCE, abs_tol=slack * norm(x)):
        raise gauge.refusal(f"f(4x) = {scaled:.9g} but 4·f(x) = {4 * value:.9g}, so f is not homogeneous", x)
    for w, f in others[-2:]:
        if gauge.value(x + w) > (value + f) * (1 + _TOLERANCE) + slack * (norm(x) + norm(w)):
            raise gauge.refusal("f(x + w) > f(x) + f(w) for some w, so f is not convex", x)
    return value
