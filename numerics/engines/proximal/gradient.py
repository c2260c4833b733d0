"""Accelerated proximal gradient, with the threshold chosen afresh at each step so that one loop serves every program.

From the extrapolated point y with step length a, let k = b − Gy, v = y + a·k and h = prox(u + v, t) − u. Then h solves
QP at λ = t/a exactly, once b is changed by e = (h − y)/a − G(h − y). The error in h is estimated as the size of e
over the least curvature on the face of u + h.
"""

import math
from collections.abc import Generator
from typing import TypeAlias

import numpy as np

from numerics.engines.proximal.acceleration import Conjugate, Momentum
from numerics.engines.proximal.curvature import FLAT, least_curvature
from numerics.engines.proximal.point import ACCURACY, ALLOWED, CertifiedPoint
from numerics.engines.proximal.system import DenseSystem, Question, System
from numerics.gauges.base import EPSILON, FINEST, FullGauge, Origin, Shrinkage, norm
from numerics.gauges.roots import RootFinder
from numerics.problem import Array
from numerics.requests import ScaledProgram

Solve: TypeAlias = Generator[Question, Array, CertifiedPoint | None]
"""Yields each product that it needs, so that the caller can batch those of many draws."""

TOLERANCE = 1.5e-6  # on e, relative, before the curvature is measured
_SHORT = 1e-3  # of the step; a search for the threshold of a shorter x is taken to the last digit
_EASY_STEPS = 25
_PATIENCE = 12


class Descent:
    """Follows one program's minimiser on one draw from parameter to parameter, at one product a step."""

    def __init__(self, gauge: FullGauge, origin: Origin, system: System, b: Array, zz: float) -> None:
        self.gauge, self.origin, self.system, self.b, self.zz = gauge, origin, system, b, zz
        self.floor, self.length, self.mixed = system.floor, 1 / system.column_energy, False
        self.share = system.accuracy / ACCURACY  # of the usual error, that is allowed
        self.curvature = math.inf  # the least that has been met, once it has been too little for TOLERANCE
        self.budget = min(max(2 * 10**8 // system.N, 100), 3000)  # a system may remember every product
        if isinstance(system, DenseSystem):
            self.budget = 300 + 2 * min(system.m, system.N)  # about the cost of a Newton solve
            self.mixed = system.large
        self.rounding = gauge.rounding(origin.u)
        # Without noise h may vanish, and is then resolved only relative to the signal.
        self.least_size = 0.0 if zz else 1e-8 * norm(origin.u)
        self.multiplier = RootFinder(math.nan)
        self.hardness = _EASY_STEPS
        self.solved: list[tuple[float, Array]] = []

    def solve(self, target: ScaledProgram, effort: int = 1) -> Solve:
        """The minimiser, or None if it cannot be certified within `effort` times the budget."""
        state, error = self._start(target.parameter), ALLOWED * self.share
        rule: Conjugate | Momentum = Conjugate()
        best, best_count, drifted, curvature = math.inf, 0, False, 0.0
        for count in range(effort * self.budget):
            a, (y, Gy) = self.length, state
            push = self.b - Gy
            push *= a
            v = y + push
            path = self.gauge.shrinkage(v, self.origin)
            t = self._threshold(target, path, y, Gy, push)
            if math.isnan(t):
                return None
            h, step = path.step(t), np.empty_like(state)
            move = np.subtract(h, y, out=step[0])
            pull = push - move
            distance, reach = norm(move), norm(v)
            size, noise = max(norm(h), 1e-8 * reach, self.least_size), self.rounding + 4 * EPSILON * reach
            # A small step proves nothing when the gauge barely pulls, unless G itself pins the minimiser down.
            scale = min(size, max(norm(pull), a * self._floor(target, t, pull) * size))
            # Slow convergence reveals a flat objective, on which the same e hides a larger error.
            allowed = max(TOLERANCE * (_EASY_STEPS / max(count, self.hardness)) ** 2 * scale, noise)
            resolved = noise <= TOLERANCE * scale / 2 and (scale > 0 or self.origin.value == 0)
            if not resolved and not distance > 1e-4 * size + noise and (count > 2 or not math.isfinite(noise)):
                return None

            # Errors are measured against x too, which is short near the largest useful λ and in a small ball.
            if distance <= 100 * allowed:
                size = min(size, max(path.extent(t), noise / TOLERANCE))
                allowed = min(allowed, max(min(TOLERANCE, error * self.curvature / 4) * size, noise))

            if self.mixed and distance > allowed / 2:
                # The error of single precision shrinks with the move. Only a product in double precision certifies.
                step[1], drifted = (yield move, True), True
            else:
                Gh = (yield h, False) if h.any() else np.zeros_like(h)
                e = move - a * np.subtract(Gh, Gy, out=step[1])
                if target.program.pivotal and t > 0:
                    e += pull * (1 - a * target.parameter * self._residual(h, Gh) / t)
                # BP's model of its constraint is built on squares at y, whose rounding can dwarf a much shorter h.
                near = not target.program.limits_residual or distance <= 10 * size
                if resolved and near and (misfit := norm(e)) <= allowed:
                    needed = max(misfit, noise) / (error * size)
                    if needed > curvature:  # else it was measured a few steps ago
                        curvature = yield from least_curvature(self.system, path, t, a, needed)
                    if curvature >= needed:
                        self.hardness = max(self.hardness, count)
                        self.solved = [*self.solved[-1:], (target.parameter, np.array([h, Gh]))]
                        return self._point(target, path, t, h, Gh, misfit / a)
                    if not curvature > max(FLAT, noise / (error * size)):
                        return None
                    self.curvature = min(self.curvature, curvature)
                if drifted:
                    state, rule, drifted = np.array([h, Gh]), type(rule)(), False
                    continue

            if distance > 100 * EPSILON * size:
                along = a * move.dot(step[1]) / (distance * distance)
                if not self._adapt(along / (1.5 if isinstance(rule, Conjugate) else 1.0)):
                    continue
            if distance < 0.7 * a * best:
                best, best_count = distance / a, count
            elif isinstance(rule, Conjugate) and (count > best_count + _PATIENCE or distance > 10 * a * best):
                rule = Momentum()
            state = rule.extrapolate(state, step, a)
        return None

    def _floor(self, target: ScaledProgram, t: float, pull: Array) -> float:
        """For the square-root Lasso r = 0 is always a fixed point, but a minimiser only if ν·‖subgradient‖ is small."""
        spurious = self.floor and target.program.pivotal and target.parameter * norm(pull) > t * math.sqrt(self.floor)
        return 0.0 if spurious else self.floor

    def _adapt(self, curvature: float) -> bool:
        """Keep a·(the curvature along the moves) between ½ and 1. False if the last step was too long to keep."""
        if curvature > 1:
            self.length *= 0.9 / min(curvature, 4.0)
        elif curvature < 0.5:
            self.length *= 1.1
        return curvature <= 1.5

    def _start(self, parameter: float) -> Array:
        """h and Gh, extrapolated from the last two minimisers."""
        if not self.solved:
            return np.zeros((2, self.b.size))
        (p0, first), (p1, second) = self.solved[0], self.solved[-1]
        reach = (parameter - p1) / (p1 - p0) if p1 != p0 else 0.0
        return second + reach * (second - first) if 0 < reach <= 2 else second

    def _gain(self, h: Array, Gh: Array) -> float:
        """‖r‖² − ‖z‖², kept apart from ‖z‖², which can be far larger."""
        return float(h @ Gh - 2 * (h @ self.b))

    def _residual(self, h: Array, Gh: Array) -> float:
        return math.sqrt(max(self.zz + self._gain(h, Gh), 0.0))

    def _threshold(self, target: ScaledProgram, path: Shrinkage, y: Array, Gy: Array, push: Array) -> float:
        """LS projects onto its constraint, and BP onto the quadratic model of its constraint at y."""
        a, parameter = self.length, target.parameter
        if target.program.is_multiplier:
            return a * parameter
        if target.program.pivotal:
            return a * parameter * max(self._residual(y, Gy), 1e-7 * math.sqrt(self.zz))  # rounding lies below this
        if target.program.limits_residual:
            surplus = (self.zz - parameter * parameter) + self._gain(y, Gy)
            room = math.sqrt(max(float(push @ push) - a * surplus, 0.0))
            if room == 0:
                return 0.0

        def mismatch(multiplier: float) -> float:
            t = a * multiplier
            gap = parameter - path.excess(t) if target.program.limits_gauge else math.sqrt(path.moved(t)) - room
            return 0.0 if gap < 0 and path.value(t) == 0 else gap

        if math.isnan(self.multiplier.t):
            self.multiplier.t = float(np.abs(push).max()) / a or norm(self.origin.u) or 1.0
        precision = max(1e-11 * self.share, FINEST)
        t = a * self.multiplier.find(mismatch, precision + min(self.rounding / (norm(path.v) or math.inf), 1e-6))
        return a * self.multiplier.find(mismatch, FINEST) if t > 0 and path.extent(t) < _SHORT * norm(push) else t

    def _point(self, target: ScaledProgram, path: Shrinkage, t: float, h: Array, Gh: Array, e: float) -> CertifiedPoint:
        surplus = (self.zz - target.parameter * target.parameter) + self._gain(h, Gh)
        if self.floor:  # a least-squares fit could still shorten ‖r‖² by this much
            surplus -= e * e / self.floor
        return CertifiedPoint(
            h,
            path.point(t),
            path.value(t),
            float(h @ Gh),
            self._residual(h, Gh),
            slack=max(target.parameter - path.excess(t), 0.0) if target.program.limits_gauge and t == 0 else 0.0,
            infeasible=target.program.limits_residual and t == 0 and surplus > 64 * EPSILON * self.zz,
        )
