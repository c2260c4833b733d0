"""LS and BP as QP at a λ that a scalar search finds, each solve starting from the last."""

import math

import numpy as np

from numerics.compiled.jit import load
from numerics.engines.proximal.penalised.rounds import ACCURACY, settle
from numerics.engines.proximal.point import CertifiedPoint
from numerics.engines.proximal.system import DenseSystem
from numerics.formulations import PenalisedFit
from numerics.gauges.base import EPSILON, FullGauge, Origin, norm
from numerics.gauges.roots import RootFinder
from numerics.problem import Array
from numerics.requests import ScaledProgram

_TOLERANCE = 1e-6  # on λ, relative
_CANCELLED = 1e-8  # of ‖y‖; a shorter z − r has lost too many digits to stand for Ah
_STRIDE = 3.0  # the largest factor between one λ and the next, since a solve far below the root is dear
_STALLED = 0.01  # the share of a mismatch that a long step must remove, unless the root is at λ = 0


class MultiplierSearch:
    """Follows one program's minimiser on one draw from parameter to parameter, until a solve fails."""

    def __init__(self, system: DenseSystem, z: Array, origin: Origin, gauge: FullGauge) -> None:
        load()
        self.A, N, self.z, self.origin, self.gauge = system.A, system.N, z, origin, gauge
        self.size = gauge.group_size or 1
        self.weights = np.array(gauge.weights if gauge.ordered else [], dtype=float)
        self.matrix, self.y = system.storage, z + self.A @ origin.u if origin.support.size else z.copy()
        self.x, self.before, self.r, self.c = np.zeros(N), np.zeros(N), self.y.copy(), self.y @ self.A
        self.top = float(np.abs(self.c).max())
        self.strides, self.held = np.zeros(N // self.size), np.zeros(N // self.size, dtype=bool)
        self.lambdas = (math.nan, math.nan)  # at which `before` and x are minimisers
        self.root, self.failed = RootFinder(self.top / 2, widest=_STRIDE), False

    def solve(self, target: ScaledProgram) -> CertifiedPoint | None:
        """The minimiser of QP, LS or BP, or None. The last two are not solved where x = 0 or λ = 0."""
        if self.failed or not (self._move(target.parameter) if target.program.is_multiplier else self._search(target)):
            return None
        x, h, image = self.x.copy(), self.x - self.origin.u, self.z - self.r
        if norm(image) < _CANCELLED * norm(self.y):
            image = self.A @ h
        return CertifiedPoint(h, x, self.gauge.value(x), norm(image) ** 2, norm(self.r))

    def _move(self, lam: float) -> bool:
        (earlier, last), start = self.lambdas, self.x.copy()
        reach = (lam - last) / (last - earlier) if last != earlier else 0.0
        self.failed = not settle(
            *self.matrix, self.origin.u, self.y, self.top, lam, self.size, self.weights,
            self.x, self.r, self.c, self.strides, self.held, self.before, reach,
        )  # fmt: skip
        self.lambdas, self.before = (last, lam), start
        return not self.failed

    def _search(self, target: ScaledProgram) -> bool:
        """Find the target's λ. Near the ends of the path a small error in λ is a large one in x, so x is tested."""
        earlier = last = (math.nan, math.nan)  # λ and its mismatch

        def mismatch(lam: float) -> float:
            nonlocal earlier, last
            if not self._move(lam):
                return math.nan
            residual, offset = norm(self.r), self.gauge.value(self.x) - self.origin.value
            gap = target.program.mismatch(target.parameter, PenalisedFit(lam, residual, math.nan, offset))
            stalled = lam < last[0] / 2 and gap > (1 - _STALLED) * last[1] > 0 and self.before.any()
            earlier, last = last, (lam, gap)
            return math.nan if stalled or (gap <= 0 and not self.x.any()) else gap

        if not self.root.find(mismatch, _TOLERANCE) > 0:
            return False
        rounding = (
            4 * EPSILON * (self.origin.value + abs(target.parameter) if target.program.limits_gauge else norm(self.y))
        )
        # The secant through the last two minimisers shows how far x would have to move to close the gap.
        allowed = ACCURACY * min(norm(self.x), norm(self.x - self.origin.u))
        return (abs(last[1]) + rounding) * norm(self.x - self.before) < allowed * abs(last[1] - earlier[1])
