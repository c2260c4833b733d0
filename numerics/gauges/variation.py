"""Total variation in one dimension."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from numerics.gauges.base import FINEST, FullGauge, Origin, Shrinkage
from numerics.gauges.face import Face
from numerics.models.signals.unit_parts import PiecewiseSignal
from numerics.problem import Array, Mask
from numerics.splitting.atoms import Atom, Derivative, Path
from numerics.splitting.system import Image, Layout, height


class TotalVariation(FullGauge):
    """Σ |xⱼ₊₁ − xⱼ|, a seminorm."""

    own_signal = PiecewiseSignal()

    @property
    def key(self) -> Hashable:
        return None

    def value(self, x: Array) -> float:
        return float(np.abs(x[1:] - x[:-1]).sum())

    def prox(self, v: Array, t: float) -> Array:
        from numerics.compiled.variation import taut_string

        return taut_string(np.ascontiguousarray(v, dtype=float), float(t), np.empty(len(v)))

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
        from numerics.compiled.variation import fuse

        V = np.ascontiguousarray(V)
        last: dict[bytes, tuple[Array, Array, Array]] = {}

        def solved(t: Array) -> tuple[Array, Array, Array]:
            if (key := t.tobytes()) not in last:
                last.clear()
                last[key] = np.empty(V.shape), np.empty((2, len(V))), np.empty(V.shape)
                fuse(V, self.jumps, np.array(t), *last[key])
            return last[key]

        def derivative(t: Array) -> Derivative:
            """The prox averages over runs, each of which moves with t at the rate that `_fuse` found."""
            ends = solved(t)[2][0]
            runs = np.append(0, np.isfinite(ends[:-1]).cumsum())
            sizes = np.bincount(runs)[runs]
            return Derivative([np.eye(len(runs)) - (runs[:, None] == runs) / sizes], [], ends[np.isfinite(ends)][runs])

        return Path(lambda t: solved(t)[0], lambda t: (solved(t)[1][0], solved(t)[1][1]), derivative)
