"""The group norm, and the Euclidean norm as its case of one group."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from numerics.gauges.base import FullGauge, Origin, Shrinkage, SoftShrinkage
from numerics.models.signals import Signal
from numerics.models.signals.unit_parts import GroupSignal
from numerics.problem import Array
from numerics.splitting.atoms import Atom
from numerics.splitting.magnitudes import Groups
from numerics.splitting.system import Image, Layout, height


@dataclass(frozen=True, eq=False)
class Group(FullGauge):
    """Σ ‖x_g‖ over consecutive groups of `size` entries."""

    size: int

    @property
    def key(self) -> Hashable:
        return self.size

    @property
    def group_size(self) -> int:
        return self.size

    def magnitudes(self, x: Array) -> Array:
        # A matrix product sums short rows several times faster than `sum` or `einsum`.
        return np.sqrt(np.square(x).reshape(-1, self.size) @ np.ones(self.size))

    def value(self, x: Array) -> float:
        return float(self.magnitudes(x).sum())

    def prox(self, v: Array, t: float) -> Array:
        return self.shrinkage_of(v).point(t)

    def shrinkage(self, v: Array, origin: Origin) -> Shrinkage:
        return _BlockThresholding(self, v, origin)

    def lift(self, layout: Layout, image: Image) -> Atom:
        places = np.arange(height(image))
        return layout.leaf(Groups(np.zeros(len(places)), labels=places // self.size), image)

    def parts(self, x: Array, blur: float = 0.0) -> int:
        return int(np.count_nonzero((np.abs(x) > blur).reshape(-1, self.size) @ np.ones(self.size)))

    @property
    def own_signal(self) -> Signal:
        return GroupSignal(self.size)

    def signal_gauge(self, N: int, s: int) -> float:
        return float(s)


class Euclidean(Group):
    """‖x‖, for x of `size` entries. It favours no structure, so its signal is the sparse one."""

    block = 0
    parts = FullGauge.parts
    own_signal = FullGauge.own_signal

    def signal_gauge(self, N: int, s: int) -> float:
        return math.sqrt(super().signal_gauge(N, s))


class _BlockThresholding(SoftShrinkage):
    def __init__(self, gauge: Group, v: Array, origin: Origin) -> None:
        super().__init__(gauge, v, origin)
        self.blocks = self.start.reshape(-1, gauge.size)
        self.magnitudes = gauge.magnitudes(self.start)

    def compute(self, t: float) -> Array:
        active = np.flatnonzero(self.magnitudes > t)
        p = np.zeros(self.blocks.shape)
        p[active] = self.blocks.take(active, axis=0) * (1 - t / self.magnitudes[active])[:, None]
        return p.ravel()

    def curvature(self, t: float, B: Array) -> Array:
        """On an active group with direction d, J = (1 − c)·I + c·ddᵀ with c = t/‖v_g‖."""
        active = np.flatnonzero(self.magnitudes > t)
        sizes = self.magnitudes[active, None]
        columns = B.reshape(len(B), *self.blocks.shape)[:, active]
        across = (columns * np.sqrt(1 - t / sizes)).reshape(len(B), -1)
        along = np.einsum("igk,gk->ig", columns, self.blocks[active] / sizes * np.sqrt(t / sizes))
        return across @ across.T + along @ along.T
