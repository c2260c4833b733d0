"""The ℓ1 family: plain, weighted and non-negative."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from numerics.gauges.base import FullGauge, Origin, Shrinkage, norm
from numerics.problem import Array
from numerics.splitting.atoms import Atom
from numerics.splitting.magnitudes import Entries
from numerics.splitting.system import Image, Layout, height


@dataclass(frozen=True, eq=False)
class L1Family(FullGauge):
    """Σ wⱼ·|xⱼ|, and infinite at a negative entry if `nonnegative`. Without weights it serves any length."""

    weights: Array | None = None
    nonnegative: bool = False
    entrywise = True

    @property
    def group_size(self) -> int:
        return int(self.weights is None)

    @property
    def key(self) -> Hashable:
        return (None if self.weights is None else self.weights.tobytes(), self.nonnegative)

    def value(self, x: Array) -> float:
        if self.nonnegative and (x < 0).any():
            return math.inf
        return float(np.abs(x).sum() if self.weights is None else self.weights @ np.abs(x))

    def prox(self, v: Array, t: float) -> Array:
        return v - self.removed(v, t)

    def removed(self, v: Array, t: float) -> Array:
        """v − prox(v, t)."""
        bound = t if self.weights is None else t * self.weights
        return np.minimum(v if self.nonnegative else np.maximum(v, -bound), bound)

    def shrinkage(self, v: Array, origin: Origin) -> Shrinkage:
        return _Thresholding(self, v, origin)

    def lift(self, layout: Layout, image: Image) -> Atom:
        weights = 1.0 if self.weights is None else self.weights
        return layout.leaf(Entries(np.zeros(height(image)), weights=weights, signed=self.nonnegative), image)

    def rounding(self, u: Array) -> float:
        return 0.0

    def signal_gauge(self, N: int, s: int) -> float:
        return float(s if self.weights is None else self.weights[:s].sum())


class _Thresholding(Shrinkage):
    """Never subtracts u from a number of its size, so steps are exact however large u is."""

    gauge: L1Family

    def step(self, t: float) -> Array:
        removed, on = self.gauge.removed(self.start, t), self.origin.support
        h = self.v - removed
        h[on] = np.where(removed[on] == self.start[on], -self.origin.u[on], h[on])
        return h

    def excess(self, t: float) -> float:
        h, on = self.step(t), self.origin.support
        u, gain = self.origin.u[on], np.abs(h)
        outward = np.sign(u) * h[on]
        gain[on] = np.maximum(outward, -2 * np.abs(u) - outward)
        return float(gain.sum() if self.gauge.weights is None else self.gauge.weights @ gain)

    def moved(self, t: float) -> float:
        return norm(self.gauge.removed(self.start, t)) ** 2

    def curvature(self, t: float, B: Array) -> Array:
        active = B[:, self.point(t) != 0]
        return active @ active.T
