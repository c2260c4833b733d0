"""LS and BP as QP at a λ that a scalar search finds, each solve starting from the last."""

import math

import numpy as np

from numerics.engines.compiled.jit import load
from numerics.engines.proximal.penalised.rounds import settle
from numerics.engines.proximal.point import Point, Target
from numerics.engines.proximal.system import DenseSystem
from numerics.gauges.base import FullGauge, Origin, norm
from numerics.gauges.group import Group
from numerics.gauges.ordered import Slope
from numerics.gauges.roots import Root
from numerics.problem import Array

_TOLERANCE = 1e-6  # on λ, relative
_STRIDE = 3.0  # the largest factor between one λ and the next, since a solve far below the root is dear
_STALLED = 0.01  # the share of a mismatch that a long step must remove, unless the root is at λ = 0


class Follower:
    """Follows one program's minimiser on one draw from parameter to parameter, until a solve fails."""

    def __init__(self, system: DenseSystem, z: Array, origin: Origin, gauge: FullGauge) -> None:
        load()
        A, N, self.z, self.origin, self.gauge = system.A, system.N, z, origin, gauge
        self.size = gauge.size if isinstance(gauge, Group) else 1
        self.weights = np.array(gauge.weights if isinstance(gauge, Slope) else [], dtype=float)
        self.matrix, self.y = system.storage, z + A @ origin.u if origin.support.size else z.copy()
        self.x, self.before, self.r, self.c = np.zeros(N), np.zeros(N), self.y.copy(), self.y @ A
        self.top = float(np.abs(self.c).max())
        self.strides, self.held = np.zeros(N // self.size), np.zeros(N // self.size, dtype=bool)
        self.lambdas = (math.nan, math.nan)  # at which `before` and x are minimisers
        self.root, self.failed = Root(self.top / 2, widest=_STRIDE), False

    def solve(self, target: Target) -> Point | None:
        """The minimiser, or None. LS and BP are not solved at the ends of the path, where x = 0 or λ = 0.

        Nor is the square-root Lasso, whose ν barely depends on λ near interpolation.
        """
        if self.failed or target.program == "sqrt":
            return None
        if not (self._move(target.parameter) if target.program == "qp" else self._search(target)):
            return None
        x = self.x.copy()
        return Point(x - self.origin.u, x, self.gauge.value(x), norm(self.z - self.r) ** 2, norm(self.r))

    def _move(self, lam: float) -> bool:
        (earlier, last), start = self.lambdas, self.x.copy()
        reach = (lam - last) / (last - earlier) if last != earlier else 0.0
        self.failed = not settle(
            *self.matrix, self.origin.u, self.y, self.top, lam, self.size, self.weights,
            self.x, self.r, self.c, self.strides, self.held, self.before, reach,
        )  # fmt: skip
        self.lambdas, self.before = (last, lam), start
        return not self.failed

    def _search(self, target: Target) -> bool:
        last = (math.nan, math.nan)

        def mismatch(lam: float) -> float:
            nonlocal last
            if not self._move(lam):
                return math.nan
            if target.program == "ls":
                gap = target.parameter - (self.gauge.value(self.x) - self.origin.value)
            else:
                gap = norm(self.r) - target.parameter
            stalled = lam < last[0] / 2 and gap > (1 - _STALLED) * last[1] > 0 and self.before.any()
            last = (lam, gap)
            return math.nan if stalled or (gap <= 0 and not self.x.any()) else gap

        return self.root.find(mismatch, _TOLERANCE) > 0
