"""The statistical dimension and the risk as η → 0, for ℓ1 and groups, in arbitrary precision.

These are the closed forms behind `cones` and `prediction`, for sizes such as N = exp(10¹⁰⁰) that no double holds.
Numbers are mpmath's. With n parts off the support and R the magnitude of one part of a normal vector,

    D(t) = s·(size + t²) + n·E(R − t)₊²,    d(t) = s·size + n·E[(R − t)₊·R].

The dimension is min D, less at most about 1. QP with λ/η = t·(1 − d/m)/√(1 − D/m) has the risk m·D/(m − D).
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from mpmath import mp

from numerics.gauges.magnitudes import Magnitudes

_DIGITS = 40  # that a result keeps
_MOST_STEPS = 150


@dataclass(frozen=True)
class SparseCone:
    """The descent cone at a signal with s of its `parts` active, each far above the noise."""

    law: Magnitudes
    parts: Any
    s: Any

    def distance(self, t: Any) -> Any:
        """D(t)."""
        return self.law.distance(self.s, self.parts - self.s, t, _excess(self.law, t)[2])

    def freedom(self, t: Any) -> Any:
        """d(t), the degrees of freedom."""
        _, first, second = _excess(self.law, t)
        return self.s * self.law.size + (self.parts - self.s) * (second + t * first)

    @cached_property
    def t(self) -> Any:
        """The minimiser of D, where n·E(R − t)₊ = s·t. Newton's method on the logarithms of the two sides."""
        if (idle := self.parts - self.s) <= 0:
            return mp.zero
        t = mp.sqrt(2 * mp.log(self.parts / self.s)) + mp.sqrt(self.law.size)
        for _ in range(_MOST_STEPS):
            chance, first, _ = _excess(self.law, t)
            step = mp.log(idle * first / (self.s * t)) / (chance / first + 1 / t)
            t = max(t + step, t / 2)
            if abs(step) * (t + 1 / t) < mp.mpf(10) ** (10 - _DIGITS):
                return t
        raise ArithmeticError("the search for the best threshold did not converge")

    @cached_property
    def dimension(self) -> Any:
        """min D."""
        return self.distance(self.t)

    def threshold(self, m: Any, lam: Any) -> Any:
        """The t at which QP with m > min D rows and the multiplier lam·η works."""

        def gap(t: Any) -> Any:
            return t * (1 - self.freedom(t) / m) / lam - mp.sqrt(max(1 - self.distance(t) / m, 0))

        close = mp.mpf(10) ** (15 - _DIGITS)
        if abs(middle := gap(self.t)) < close:
            return self.t
        ends = [lam, self.t] if middle > 0 else [self.t, lam / (1 - self.dimension / m)]
        gaps = [gap(t) for t in ends]
        for step in range(_MOST_STEPS):
            for t, value in zip(ends, gaps, strict=True):
                if abs(value) < close:
                    return t
            share = gaps[0] / (gaps[0] - gaps[1]) if step % 3 else 0.5  # the secant, kept from stalling
            value = gap(t := ends[0] + share * (ends[1] - ends[0]))
            ends[int(value > 0)], gaps[int(value > 0)] = t, value
        raise ArithmeticError("the search for QP's threshold did not converge")


@lru_cache(maxsize=4096)
def sparse_cone(law: Magnitudes, parts: Any, s: Any) -> SparseCone:
    """The cone, with whatever has been worked out of it before."""
    return SparseCone(law, parts, s)


@lru_cache(maxsize=64)
def _excess(law: Magnitudes, t: Any) -> tuple[Any, Any, Any]:
    """E[(R − t)ʲ; R > t] for j = 0, 1 and 2. The terms cancel to 1 part in t⁴, and t²/2 is an exponent."""
    with mp.workdps(_DIGITS + 6 * int(mp.log10(t + 10))):
        half = mp.mpf(law.size) / 2
        scale = mp.gamma(half) * (1 + law.one_sided)
        a, b, c = (mp.sqrt(2) ** j * mp.gammainc(half + mp.mpf(j) / 2, t * t / 2) / scale for j in range(3))
        return a, b - t * a, c - 2 * t * b + t * t * a
