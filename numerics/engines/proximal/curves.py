"""Every requested program and parameter on every draw, with the draws' products batched."""

import math
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from numerics.design import SQUARABLE
from numerics.engines.proximal import penalised
from numerics.engines.proximal.curvature import Question
from numerics.engines.proximal.gradient import Descent, Solve
from numerics.engines.proximal.newton import Lagrangian
from numerics.engines.proximal.point import ALLOWED, Point, Target, offset_of
from numerics.engines.proximal.system import DenseSystem, System
from numerics.gauges.base import EPSILON, FullGauge, norm
from numerics.problem import Array, Fits, Program, Requests, check_programs

_HUGE = 1e150  # stands in for a larger λ, σ or ν, which has the same minimiser if the gauge vanishes at it


def fit(
    system: System, x0: Array, eta: float, requests: Requests, gauge: FullGauge, *, keep_x: bool = False
) -> list[dict[Program, Fits]]:
    """Solve each request on y = A·x₀ + η·z, for each draw of z. A point that fails its optimality test is flagged."""
    check_programs(requests)
    x0 = np.asarray(x0, dtype=float)
    results: list[dict[Program, Fits]] = [{} for _ in system.zz]
    # Overflow and 0/0 leave numbers that no test passes.
    with np.errstate(all="ignore"):
        draws = [_Draw(system, i, x0, eta, gauge).curves(requests, result, keep_x) for i, result in enumerate(results)]
        waiting = {draw: question for draw in draws if (question := next(draw, None))}
        while waiting:
            # Products in double precision are dear, so they wait until they make a full batch.
            rough = [draw for draw, (_, roughly) in waiting.items() if roughly]
            multiply = system.rough_product if rough and isinstance(system, DenseSystem) else system.product
            served = rough or list(waiting)
            for draw, product in zip(served, multiply(np.array([waiting[draw][0] for draw in served])), strict=True):
                try:
                    waiting[draw] = draw.send(product)
                except StopIteration:
                    del waiting[draw]
    return results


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
        if isinstance(self.system, DenseSystem) and self.zz < SQUARABLE**-2 and self.z.any():
            return False
        pull = np.abs(self.b).max()
        size = self.zz / pull if pull else np.abs(u).max() or 1.0
        return bool(1 / SQUARABLE < size < SQUARABLE)

    @cached_property
    def z(self) -> Array:
        assert isinstance(self.system, DenseSystem)
        return self.system.noise[self.index] if self.eta else np.zeros(self.system.m)

    @cached_property
    def lagrangian(self) -> Lagrangian:
        assert isinstance(self.system, DenseSystem)
        return Lagrangian(self.gauge, self.origin, self.system, self.z)

    def curves(self, requests: Requests, result: dict[Program, Fits], keep_x: bool) -> Generator[Question, Array, None]:
        """Fill in `result`, going from the most regularised end of each curve to the least."""
        for program, requested in requests.items():
            parameters = np.asarray(requested, dtype=float)
            fits = result[program] = Fits.blank(len(parameters), self.system.N if keep_x else None)
            curve = _Curve(self)
            for i in np.argsort(parameters if program in ("ls", "ls_offset") else -parameters):
                target = self._target(program, float(parameters[i]))
                with suppress(ZeroDivisionError, OverflowError):  # Python's floats raise where numpy's give NaN
                    point = (yield from curve.solve(target)) if target else None
                    if point and program in ("ls", "ls_offset"):
                        tau = parameters[i] + (self.gauge.value(self.x0) if program == "ls_offset" else 0.0)
                        point = yield from self._on_the_ball(point, float(tau) / self.unit)
                    if target and point and not (target.parameter == _HUGE and point.gauge > 0):
                        self._record(point, fits, i)

    def _target(self, program: Program, parameter: float) -> Target | None:
        if not self.representable:
            return None
        if program == "qp" or program == "bp" or program == "sqrt":
            scaled = parameter if program == "sqrt" else parameter / self.unit
            return Target(program, min(scaled, _HUGE)) if scaled >= 0 else None
        if math.isinf(self.origin.value):  # τ is measured from f(x₀)
            return None
        if program == "ls":
            parameter = offset_of(parameter, self.gauge.value(self.x0))
        offset = parameter / self.unit
        return Target("ls", offset) if offset >= -self.origin.value * (1 + 16 * EPSILON) else None

    def _on_the_ball(self, point: Point, radius: float) -> Solve:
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

    def _record(self, point: Point, fits: Fits, i: int) -> None:
        if point.infeasible:
            fits.infeasible[i] = True
            return
        fits.certified[i] = True
        if self.eta:
            fits.loss[i], fits.prediction[i] = point.h @ point.h, point.prediction
        fits.error[i], fits.residual[i] = self.unit * norm(point.h), self.unit * point.residual
        fits.gauge[i], fits.slack[i] = self.unit * point.gauge, self.unit * point.slack
        fits.support[i] = self.gauge.parts(point.x, point.blur)
        if fits.x is not None:
            fits.x[i] = self.unit * point.x


class _Curve:
    """One program on one draw: which method to try for each point, and what each has kept from the last."""

    def __init__(self, draw: _Draw) -> None:
        self.draw = draw
        self.stalled = False  # the gradient method has failed, and later points are harder

    @cached_property
    def descent(self) -> Descent:
        draw = self.draw
        return Descent(draw.gauge, draw.origin, draw.system, draw.b, draw.zz)

    @cached_property
    def compiled(self) -> Callable[[Target], Point | None]:
        draw = self.draw
        assert isinstance(draw.system, DenseSystem)
        return penalised.solver(draw.system, draw.z, draw.origin, draw.gauge)

    def solve(self, target: Target) -> Solve:
        draw, system = self.draw, self.draw.system
        if draw.zz == 0 and not draw.origin.u.any():
            zero = draw.origin.u
            return Point(zero, zero, 0.0, 0.0, 0.0, slack=target.parameter if target.program == "ls" else 0.0)
        if not isinstance(system, DenseSystem):
            return (yield from self.descent.solve(target))
        interpolates = draw.zz == 0 and target.parameter >= 0 if target.program == "ls" else target.parameter == 0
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
