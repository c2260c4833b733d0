"""Every requested program and parameter on every draw, with the draws' products batched."""

import math
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gaugecheck.errors import InputError
from numerics.design import SQUARABLE
from numerics.engines.proximal import penalised
from numerics.engines.proximal.gradient import Descent, Solve
from numerics.engines.proximal.newton import Lagrangian
from numerics.engines.proximal.point import ACCURACY, ALLOWED, CertifiedPoint
from numerics.engines.proximal.system import DenseSystem, MatrixSystem, Question, System
from numerics.engines.solver import Solver, together
from numerics.formulations import BP, LS, QP, SQRT
from numerics.gauges.base import FullGauge, norm
from numerics.problem import Array, Fits, SparseSolution
from numerics.requests import HUGE, Parameters, Requests, ScaledProgram, as_requests


def fit(
    system: System, x0: Array, eta: float, requests: Parameters, gauge: FullGauge, *, keep_x: bool = False
) -> list[dict[Any, Fits]]:
    """Solve each request on y = A·x₀ + η·z, for each draw of z. A point that fails its optimality test is flagged."""
    x0, asked = np.asarray(x0, dtype=float), as_requests(requests)
    if declined := [request.program.name for request in asked.values() if request.program not in SOLVER.programs]:
        raise InputError(f"the proximal solver does not take the program {declined[0]}")
    results: list[dict[Any, Fits]] = [{} for _ in system.zz]
    with np.errstate(all="ignore"):  # overflow and 0/0 leave numbers that no test passes
        draws = [_Draw(system, i, x0, eta, gauge).curves(asked, result, keep_x) for i, result in enumerate(results)]
        together(draws, system.answer)
    return results


def _fit_matrix(matrix: Any, x0: Array, eta: float, noise: Array, *rest: Any, keep_x: bool) -> list[dict[Any, Fits]]:
    """The identity comes as a `System` already."""
    return fit(DenseSystem(matrix.A, noise) if matrix.form == "array" else matrix, x0, eta, *rest, keep_x=keep_x)


SOLVER = Solver(_fit_matrix, ACCURACY, (LS, QP, BP, SQRT), forms=("array", "identity"))


class _Draw:
    """One draw in units of η. If η = 0 the unit is 1 and z is 0."""

    def __init__(self, system: System, index: int, x0: Array, eta: float, gauge: FullGauge) -> None:
        self.system, self.index, self.x0, self.eta, self.gauge = system, index, x0, eta, gauge
        self.unit = eta or 1.0
        self.b = system.b[index] if eta else np.zeros(system.N)
        self.zz = float(system.zz[index]) if eta else 0.0
        u = x0 / self.unit
        self.representable = math.isfinite(norm(u) + self.zz + norm(self.b)) and self._squarable(u)
        self.origin = gauge.origin(u if self.representable else np.zeros(system.N))

    def _squarable(self, u: Array) -> bool:
        """Whether z and a typical h have squares in the range of doubles. Otherwise every test would compare zeros."""
        if isinstance(self.system, MatrixSystem) and self.zz < SQUARABLE**-2 and self.z.any():
            return False
        pull = np.abs(self.b).max()
        size = self.zz / pull if pull else np.abs(u).max() or 1.0
        return bool(1 / SQUARABLE < size < SQUARABLE)

    @cached_property
    def z(self) -> Array:
        assert isinstance(self.system, MatrixSystem)
        return self.system.noise[self.index] if self.eta else np.zeros(self.system.m)

    @cached_property
    def lagrangian(self) -> Lagrangian:
        assert isinstance(self.system, DenseSystem)
        return Lagrangian(self.gauge, self.origin, self.system, self.z)

    def curves(self, requests: Requests, result: dict[Any, Fits], keep_x: bool) -> Generator[Question, Array, None]:
        """Fill in `result`, going from the most regularised end of each curve to the least."""
        for key, request in requests.items():
            program, curve = request.program, _Stages(self)
            fits = result[key] = Fits.blank(len(request.values), self.system.N if keep_x else None, solutions=keep_x)
            tau_star = self.gauge.value(self.x0) if program.limits_gauge else 0.0
            for i, target in request.targets(tau_star, self.eta) if self.representable else ():
                with suppress(ZeroDivisionError, OverflowError):  # Python's floats raise where numpy's give NaN
                    point = yield from curve.solve(target)
                    if point and program.limits_gauge:
                        point = yield from self._on_the_ball(point, float(request.parameters(tau_star)[i]) / self.unit)
                    if point and not (target.parameter == HUGE and point.gauge > 0):
                        point.enter(fits, i, self.gauge, self.eta)
                        if fits.certified[i] and fits.x is not None and fits.solutions is not None:
                            x, error = np.multiply(self.unit, point.x, out=fits.x[i]), self.unit * point.h
                            fits.solutions[i] = SparseSolution(x, self.x0, error, self.eta, len(x))

    def _on_the_ball(self, point: CertifiedPoint, radius: float) -> Solve:
        """An LS point whose gauge is τ, even if the ball is so small that the search for a threshold cannot meet it.

        One step of projected gradient serves there, since the misfit is all but linear on such a ball.
        """
        if point.slack > 0 or not ALLOWED * radius < abs(point.gauge - radius) < math.inf or radius <= 0:
            return point
        gradient = self.b - (yield point.h, False)
        if not (curvature := float(gradient @ (yield gradient, False))) > 0:
            return point
        x = self.gauge.project(point.x + gradient * (float(gradient @ gradient) / curvature / 2), radius)
        h = x - self.origin.u
        return replace(point, h=h, x=x, gauge=self.gauge.value(x), prediction=float(h @ (yield h, False)), blur=0.0)


class _Stages:
    """One program on one draw: which method to try for each point, and what each has kept from the last."""

    def __init__(self, draw: _Draw) -> None:
        self.draw = draw
        self.stalled = False  # the gradient method has failed, and later points are harder

    @cached_property
    def descent(self) -> Descent:
        draw = self.draw
        return Descent(draw.gauge, draw.origin, draw.system, draw.b, draw.zz)

    @cached_property
    def compiled(self) -> Callable[[ScaledProgram], CertifiedPoint | None]:
        draw = self.draw
        assert isinstance(draw.system, DenseSystem)
        return penalised.solver(draw.system, draw.z, draw.origin, draw.gauge)

    def solve(self, target: ScaledProgram) -> Solve:
        draw, system = self.draw, self.draw.system
        interpolates = draw.zz == 0 and target.parameter >= 0 if target.program.limits_gauge else target.parameter == 0
        pinned = interpolates and system.floor > 0 and draw.origin.value < math.inf
        if draw.zz == 0 and (pinned or not draw.origin.u.any()):  # the signal itself is the minimiser
            slack = target.parameter if target.program.limits_gauge else 0.0
            return CertifiedPoint(np.zeros(system.N), draw.origin.u, draw.origin.value, 0.0, 0.0, slack=slack)
        if not isinstance(system, DenseSystem):
            point = yield from self.descent.solve(target)
            if point and isinstance(system, MatrixSystem):  # a residual formed from G and b loses digits
                point = replace(point, residual=norm(draw.z - system.A @ point.h))
            return point
        point, compiled_first = None, penalised.preferred(system, draw.gauge)
        if not interpolates:
            if compiled_first and (point := self.compiled(target)):
                return point
            if not self.stalled:
                point = yield from self.descent.solve(target)
                # A residual formed from G and b loses its digits when it is far below ‖z‖.
                if point and point.residual**2 > 1e-8 * draw.zz:
                    return point
                self.stalled = True
            if not compiled_first and (found := self.compiled(target)):
                return found
        return draw.lagrangian.solve(target) or point or (yield from self.descent.solve(target, effort=10))
