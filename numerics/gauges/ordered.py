"""Norms of the sorted magnitudes |x|₍₁₎ ≥ |x|₍₂₎ ≥ …: SLOPE, ℓ∞ and the k-support norm."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import scipy

from numerics.gauges.base import EPSILON, FullGauge, Origin, Shrinkage, norm
from numerics.gauges.face import Face
from numerics.models.signals.unit_parts import SaturatedSignal
from numerics.problem import Array, Indices
from numerics.splitting.atoms import Atom
from numerics.splitting.magnitudes import Entries
from numerics.splitting.system import Image, Layout, height


@dataclass(frozen=True, eq=False)
class Slope(FullGauge):
    """Σ wⱼ·|x|₍ⱼ₎, for weights that do not increase."""

    weights: Array = field()
    ordered = True

    @property
    def key(self) -> Hashable:
        return self.weights.tobytes()

    def value(self, x: Array) -> float:
        return float(self.weights @ -np.sort(-np.abs(x)))

    def prox(self, v: Array, t: float) -> Array:
        return self.shrinkage_of(v).point(t)

    def shrinkage(self, v: Array, origin: Origin) -> Shrinkage:
        return _Pooling(self, v, origin)


class Maximum(Slope):
    """max |xⱼ|, which is SLOPE with weights (1, 0, …, 0)."""

    own_signal = SaturatedSignal()

    def lift(self, layout: Layout, image: Image) -> Atom:
        return layout.leaf(Entries(np.zeros(height(image)), largest=True), image)

    def parts(self, x: Array, blur: float = 0.0) -> int:
        """The entries below the largest magnitude."""
        return int(np.count_nonzero(np.abs(x) < np.abs(x).max() - blur))

    def exact_dimension(self, x: Array) -> float:
        """The cone is an orthant times a subspace."""
        return x.size - int(np.count_nonzero(np.abs(x) == np.abs(x).max())) / 2 if x.any() else 0.0


@dataclass(frozen=True, eq=False)
class KSupport(FullGauge):
    """The norm whose ball is the convex hull of the unit vectors with k non-zero entries."""

    k: int
    symmetric = True

    @property
    def key(self) -> Hashable:
        return self.k

    def value(self, x: Array) -> float:
        return self.of_sorted(-np.sort(-np.abs(x)))

    def of_sorted(self, a: Array) -> float:
        """The largest entries count as they are, and the rest are spread evenly over what is left of k places."""
        heads, level = _spread(a, self.k)
        return math.hypot(norm(a[:heads]), level * math.sqrt(self.k - heads))

    def prox(self, v: Array, t: float) -> Array:
        return self.shrinkage_of(v).point(t)

    def shrinkage(self, v: Array, origin: Origin) -> Shrinkage:
        return _Levelling(self, v, origin)


def _spread(a: Array, k: int) -> tuple[int, float]:
    """The p < k that minimises (a[p] + a[p+1] + …)/(k − p), and that minimum."""
    levels = (a[k - 1 :: -1].cumsum() + a[k:].sum()) / np.arange(1, k + 1)
    best = int(levels.argmin())
    return k - 1 - best, float(levels[best])


class _Sorted(Shrinkage):
    """A prox that keeps signs and the order of magnitudes, so that one sort serves every threshold."""

    def __init__(self, gauge: FullGauge, v: Array, origin: Origin) -> None:
        super().__init__(gauge, v, origin)
        magnitudes = np.abs(self.start)
        self.order = np.argsort(-magnitudes)
        self.sorted = magnitudes[self.order]
        self._shrunk = (math.nan, self.sorted)

    def shrink(self, t: float) -> Array:
        """The sorted magnitudes of p. Trailing zeros may be left off."""
        raise NotImplementedError

    def shrunk(self, t: float) -> Array:
        if t != self._shrunk[0]:
            self._shrunk = (t, self.shrink(t))
        return self._shrunk[1]

    def compute(self, t: float) -> Array:
        head = self.shrunk(t)
        places, p = self.order[: head.size], np.zeros(self.start.size)
        p[places] = np.copysign(head, self.start[places])
        return p

    def moved(self, t: float) -> float:
        head = self.shrunk(t)
        return norm(self.sorted[: head.size] - head) ** 2 + norm(self.sorted[head.size :]) ** 2


class _Pooling(_Sorted):
    """p is the positive part of the decreasing least-squares fit to |v|₍ⱼ₎ − t·wⱼ."""

    gauge: Slope

    def shrink(self, t: float) -> Array:
        target = self.sorted - t * self.gauge.weights
        # The fit is zero past the last positive target.
        positive = np.flatnonzero(target > 0)
        if not positive.size:
            return target[:0]
        fitted = scipy.optimize.isotonic_regression(target[: positive[-1] + 1], increasing=False).x
        return fitted[fitted > 0]

    def value(self, t: float) -> float:
        head = self.shrunk(t)
        return float(self.gauge.weights[: head.size] @ head)

    def face(self, t: float, margin: float) -> Face:
        """A pool can end wherever the running sum of |v − p| meets that of t·w."""
        head, weights = self.shrunk(t), self.gauge.weights
        room = t * weights - self.sorted
        room[: head.size] += head
        room = room.cumsum()
        # Each pool's sum is measured from its own start, lest rounding build up.
        ends = np.zeros(len(room), dtype=bool)
        ends[: head.size] = np.diff(head, append=0.0) != 0
        last_end = np.maximum.accumulate(np.where(ends, np.arange(len(room)), 0))
        room -= np.where(ends[last_end], room[last_end], 0.0)
        return self._pools(np.flatnonzero(room <= margin * t * weights[0]) + 1, t)

    def curvature(self, t: float, B: Array) -> Array:
        factor = self._pools(np.flatnonzero(np.diff(self.shrunk(t), append=0.0)) + 1, t).images(B)
        return factor @ factor.T

    def _pools(self, ends: Indices, t: float) -> Face:
        places = self.order[: ends.max(initial=0)]
        return Face(places, t, np.append(0, ends)[:-1], np.copysign(1.0, self.start[places]))


class _Levelling(_Sorted):
    """v − p is the nearest point whose k largest entries have norm at most t.

    For some floor ≤ ceiling, magnitudes above the ceiling are scaled by floor/ceiling and the others are cut off at the
    floor. The floor fixes the ceiling, and a scalar search finds the floor.
    """

    gauge: KSupport

    def shrink(self, t: float) -> Array:
        a, k = self.sorted, self.gauge.k
        top, following = norm(a[:k]), a[k] if k < a.size else 0.0
        if t >= top:
            return a[:0]
        if t == 0:
            return a

        def overshoot(floor: float) -> float:
            heads, gap = _spread(np.maximum(a - floor, 0), k)
            return floor * math.hypot(norm(a[:heads]) / (floor + gap), math.sqrt(k - heads)) - t

        if t * a[k - 1] >= following * top or overshoot(following) <= 0:
            return a[:k] * (1 - t / top)
        floor = scipy.optimize.brentq(overshoot, 0, min(following, 2 * t), xtol=1e-300, rtol=4 * EPSILON, disp=False)
        gap = _spread(np.maximum(a - floor, 0), k)[1]
        return (a - np.maximum(floor, a * (floor / (floor + gap))))[a > floor]

    def value(self, t: float) -> float:
        return self.gauge.of_sorted(np.concatenate([self.shrunk(t), np.zeros(self.gauge.k)]))

    def curvature(self, t: float, B: Array) -> Array:
        """With the levelled entries merged into one coordinate, v − p is the projection onto an ellipsoid ωᵀDω = t².

        Its derivative is K − KnnᵀK/(nᵀKn), where n = Dω and K = (I + D·f(p)/t)⁻¹.
        """
        head, k = self.shrunk(t), self.gauge.k
        places = self.order[: head.size]
        B = B[:, places] * np.sign(self.start[places])
        if t == 0 or not head.size:
            return B @ B.T
        heads = _spread(head, k)[0] if head.size > k else head.size
        starts = np.arange(min(heads + 1, head.size))
        counts = np.diff(starts, append=head.size)
        merged = np.add.reduceat(B, starts, axis=1) / np.sqrt(counts)
        D = np.where(starts < heads, 1.0, (k - heads) / counts)
        K = 1 / (1 + D * self.value(t) / t)
        n = D * (self.sorted[starts] - head[starts]) * np.sqrt(counts)
        radial = merged @ (K * n)
        return B @ B.T - (merged * K) @ merged.T + np.outer(radial, radial) / (n @ (K * n))
