"""Total variation in one dimension."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from numerics.engines.compiled.jit import as_written
from numerics.gauges.base import FINEST, FullGauge, Origin, Shrinkage
from numerics.gauges.face import Face
from numerics.models.signals.unit_parts import PiecewiseSignal
from numerics.problem import Array, Mask
from numerics.splitting.atoms import Atom, Derivative, Path
from numerics.splitting.system import Image, Layout, height

_REREADS = 8  # passes over the data, after which the quick scan has met a trend


class TotalVariation(FullGauge):
    """Σ |xⱼ₊₁ − xⱼ|, a seminorm."""

    own_signal = PiecewiseSignal()

    @property
    def key(self) -> Hashable:
        return None

    def value(self, x: Array) -> float:
        return float(np.abs(x[1:] - x[:-1]).sum())

    def prox(self, v: Array, t: float) -> Array:
        return _taut_string(np.ascontiguousarray(v, dtype=float), float(t), np.empty(len(v)))

    def shrinkage(self, v: Array, origin: Origin) -> Shrinkage:
        return _Fusing(self, v, origin)

    def lift(self, layout: Layout, image: Image) -> Atom:
        return layout.leaf(Chains(np.zeros(height(image)), height(image)), image)

    def parts(self, x: Array, blur: float = 0.0) -> int:
        """The jumps, other than those of a few units in the last place."""
        return super().parts(np.diff(x), max(blur, FINEST * np.abs(x).max()))


class _Fusing(Shrinkage):
    def face(self, t: float, margin: float) -> Face:
        """A run can end wherever the string touches a wall."""
        p = self.point(t)
        return _runs((p[1:] != p[:-1]) | (np.abs((p - self.start).cumsum()[:-1]) >= (1 - margin) * t), t)

    def curvature(self, t: float, B: Array) -> Array:
        factor = _runs(np.diff(self.point(t)) != 0, t).images(B)
        return factor @ factor.T


def _runs(jumps: Mask, t: float) -> Face:
    return Face(np.arange(len(jumps) + 1), t, np.append(0, np.flatnonzero(jumps) + 1))


@dataclass(frozen=True, eq=False)
class Chains(Atom):
    """For the splitting solver, the sum of the variations of consecutive chains of `length` entries.

    Its prox passes news along a whole chain in one step, which the prox of ℓ1 on the differences does not.
    """

    length: int
    blur: float = 0.0

    @cached_property
    def jumps(self) -> Array:
        jumps = np.diff(self.u.reshape(-1, self.length))
        return np.where(np.abs(jumps) > 2 * self.blur, jumps, 0.0)

    @cached_property
    def level(self) -> float:
        return float(np.abs(self.jumps).sum())

    def at(self, u: Array, blur: float = 0.0) -> Self:
        return replace(self, u=u, blur=blur)

    def parts(self, blur: float) -> int:
        return int(np.count_nonzero(np.abs(self.jumps) > blur))

    def path(self, V: Array) -> Path:
        V = np.ascontiguousarray(V)
        last: dict[bytes, tuple[Array, Array, Array]] = {}

        def solved(t: Array) -> tuple[Array, Array, Array]:
            if (key := t.tobytes()) not in last:
                last.clear()
                last[key] = np.empty(V.shape), np.empty((2, len(V))), np.empty(V.shape)
                _fuse(V, self.jumps, np.array(t), *last[key])
            return last[key]

        def derivative(t: Array) -> Derivative:
            """The prox averages over runs, each of which moves with t at the rate that `_fuse` found."""
            ends = solved(t)[2][0]
            runs = np.append(0, np.isfinite(ends[:-1]).cumsum())
            sizes = np.bincount(runs)[runs]
            return Derivative([np.eye(len(runs)) - (runs[:, None] == runs) / sizes], [], ends[np.isfinite(ends)][runs])

        return Path(lambda t: solved(t)[0], lambda t: (solved(t)[1][0], solved(t)[1][1]), derivative)


@as_written
def _fuse(V: Array, jumps: Array, thresholds: Array, removed: Array, totals: Array, ends: Array) -> None:
    """For each row: what the prox removes; the excess and its slope; and at the end of each run its rate, else NaN.

    A jump of the origin that no step can close is cut down, which changes no step and keeps out its rounding.
    """
    n = jumps.shape[1] + 1
    start, p = np.empty(n), np.empty(n)
    totals[:], ends[:] = 0.0, np.nan
    for row in range(len(V)):
        for chain in range(len(jumps)):
            v, u, t = V[row, chain * n : (chain + 1) * n], jumps[chain], thresholds[row]
            level, reach, size = 0.0, 2 * (v.max() - v.min()) + 8 * t + 1e-300, abs(v[0])
            start[0] = v[0]
            for j in range(1, n):
                level += min(max(u[j - 1], -reach), reach)
                start[j] = level + v[j]
                size += abs(start[j])
            _taut_string(start, min(t, 4 * size), p)
            first, entering = 0, 0.0
            for j in range(n):
                gap = p[j + 1] - p[j] if j < n - 1 else 0.0
                if j < n - 1:
                    totals[0, row] += abs(gap) - min(abs(u[j]), reach)
                if gap != 0 or j == n - 1:
                    # What a run loses sums to the pull at its two ends exactly, however small t is.
                    rate, mean = (entering - np.sign(gap)) / (j + 1 - first), 0.0
                    for i in range(first, j + 1):
                        mean += (start[i] - start[first]) / (j + 1 - first)
                    for i in range(first, j + 1):
                        removed[row, chain * n + i] = start[i] - start[first] - mean + rate * t
                    ends[row, chain * n + j] = rate
                    totals[1, row] += rate * rate * (j + 1 - first)
                    first, entering = j + 1, np.sign(gap)


@as_written
def _taut_string(v: Array, t: float, p: Array) -> Array:
    """Fill p with the prox, whose running sum is the shortest path that stays within t of the running sum of v.

    From the last knot, narrow the range of slopes that clear both walls. When it closes, the string bends where the
    binding wall touched it. Sums are taken from the segment's first entry, so a large common level costs no accuracy.
    On noisy data this reads each entry a few times. On a smooth trend it would take quadratic time, so `_chains` takes
    over, which is linear but three times slower.
    """
    n, first, offset, reads = len(v), 0, 0.0, 0
    while first < n:
        if reads > _REREADS * n:
            _chains(v[first:], t, offset, p[first:])
            break
        base, total = v[first], 0.0
        low, high, low_at, high_at = -np.inf, np.inf, first, first
        rises = False
        for j in range(first, n):
            total += v[j] - base
            wall = t if j < n - 1 else 0.0
            share = 1.0 / (j - first + 1)
            below, above = (total - (offset + wall)) * share, (total - (offset - wall)) * share
            rises = below > high
            if rises or above < low:
                break
            if below >= low:
                low, low_at = below, j
            if above <= high:
                high, high_at = above, j
        reads += j + 1 - first
        last, level, offset = (high_at, high, t) if rises else (low_at, low, -t)
        for j in range(first, last + 1):
            p[j] = base + level
        first = last + 1
    return p


@as_written
def _chains(v: Array, t: float, offset: float, p: Array) -> None:
    """The same string in linear time, from a knot that lies `offset` above the running sum.

    Keep the shortest paths from the last knot to the current point of the lower wall and of the upper wall, each as a
    chain of straight pieces. Where their first pieces cross, the string bends, and the shorter piece is final. A piece
    is made once, and merged or removed once. Its rise is measured against its own first entry of v.
    """
    n = len(v)
    starts, rises = np.empty((2, n + 1), np.int64), np.empty((2, n))  # of the pieces of the lower and the upper chain
    heads, tails = np.zeros(2, np.int64), np.zeros(2, np.int64)
    for j in range(n):
        for side in range(2):
            sign, other = 1.0 - 2 * side, 1 - side
            # The new piece runs along the wall, from the knot if it is the first, and to the centre if it is the last.
            start, tail = j, tails[side]
            rise = (-sign * t if j < n - 1 else 0.0) - (-sign * t if tail > heads[side] else offset)
            while tail > heads[side]:
                before = starts[side, tail - 1]
                length, shift = j + 1 - start, v[start] - v[before]
                if sign * ((shift * length + rise) * (start - before) - rises[side, tail - 1] * length) < 0:
                    break
                start, rise, tail = before, rises[side, tail - 1] + rise + shift * length, tail - 1
            while tail == heads[side] and heads[other] < tails[other]:
                end, first = starts[other, heads[other] + 1], rises[other, heads[other]]
                if end > j or sign * (rise * (end - start) - first * (j + 1 - start)) <= 0:
                    break
                p[start:end] = v[start] + first / (end - start)
                rise -= first + (v[end] - v[start]) * (j + 1 - end)
                start, offset = end, sign * t
                heads[other] += 1
            starts[side, tail], starts[side, tail + 1], rises[side, tail], tails[side] = start, j + 1, rise, tail + 1
    for piece in range(heads[1], tails[1]):
        start, end = starts[1, piece], starts[1, piece + 1]
        p[start:end] = v[start] + rises[1, piece] / (end - start)
