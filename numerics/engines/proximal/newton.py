"""The semismooth Newton augmented Lagrangian method, for a stored matrix and any λ ≥ 0.

With A = U·S·B, c = S⁻¹Uᵀz and a dual vector w, h solves QP(λ) when Bᵀw ∈ ∂f(u + h) and Bh − c + λ·w/S² = 0. These
equations stay regular at λ = 0, where they give the least-squares fit of least gauge, and the rows of B are orthonormal
however ill-conditioned A is. Each outer step is a proximal-point step h ← prox(u + h + t·Bᵀw, t) − u, with w found by
Newton's method. The other programs are QP at a λ that a scalar search finds.

A point is returned only if its error, estimated from the conditioning of its face, is small. Where the face is nearly
flat that takes a second, careful solve, which goes on until the slope left is that of rounding.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from numerics.engines.proximal.point import ALLOWED, MARGIN, CertifiedPoint
from numerics.engines.proximal.system import DenseSystem
from numerics.formulations import LS
from numerics.gauges.base import EPSILON, FINEST, FullGauge, Origin, Shrinkage, norm
from numerics.gauges.roots import RootFinder
from numerics.problem import Array
from numerics.requests import ScaledProgram

TOLERANCE = 1e-10
_MAX_STEPS = 2000
_CAREFUL = 1e-13  # stands in for it in a careful solve
_LEVEL = 1e-14  # relative to a subgradient; a careful solve leaves no steeper slope, and rounding could make this one
_MAX_STRETCH = 1e7  # of t·‖w‖ over ‖h‖; rounding grows with it
_LAST_STRETCH = 2e9  # the same on a long way down a slight slope, where rounding nears the error that is allowed
_NEIGHBOUR = 1e-3  # the relative step in λ over which the sensitivity of h is measured
_SWAMPED = 1e-12  # a λ below this share of t·S² is lost in the rounding of the Hessian
_STUCK = 60  # Newton steps in one late round, after which such a solve is given up
_LONG_WAY = 20  # rounds
_SHORTEST = 1e-4  # of ‖h‖; errors are measured against x too, unless it is shorter still


@dataclass(frozen=True)
class _Iterate:
    """h = path.step(t) for the dual vector w, and the gradient Bh − c + λ·w/S² of the dual objective."""

    lam: float
    t: float
    w: Array
    path: Shrinkage
    h: Array
    gradient: Array
    moved: float = 0.0  # from the centre of the proximal step
    stray: float = 0.0  # how far h may be from that at the target's own λ


class Lagrangian:
    """Solves any program on one draw, each solve starting from the last. A step costs O(m²N)."""

    def __init__(self, gauge: FullGauge, origin: Origin, system: DenseSystem, z: Array) -> None:
        self.gauge, self.origin, self.A, self.careful = gauge, origin, system.A, False
        U, self.S, self.B = system.factors
        fitted = z @ U
        self.c = fitted / self.S
        rest = norm(z - U @ fitted)
        self.rest = rest if rest > 1e-13 * norm(z) else 0.0  # the residual that no x removes
        self.data = norm(z) + norm(self.S * (self.B @ origin.u)) or math.inf
        self.rounding = gauge.rounding(origin.u)
        probe = gauge.prox(np.random.default_rng(0).standard_normal(origin.u.shape), 0.0)
        self.typical = gauge.value(probe) / (norm(probe) or 1.0) or 1.0  # the length of a subgradient
        self.exhausted = False  # a solve ran out of steps, so that a careful one would too
        self.last: _Iterate | None = None

    def solve(self, target: ScaledProgram) -> CertifiedPoint | None:
        """The minimiser, or None if it cannot be certified."""
        if not self.S.size:  # A = 0
            return None
        self.exhausted = False
        if (point := self._search(target)) or self.careful or self.exhausted:
            return point
        self.careful = True
        vars(self).pop("_endpoint", None)
        return self._search(target)

    def _search(self, target: ScaledProgram) -> CertifiedPoint | None:
        program, parameter = target.program, target.parameter
        if program.is_multiplier or (program.pivotal and parameter == 0):
            return self._point(self._penalised(parameter) if parameter else self._endpoint)
        if program.limits_residual and parameter <= self.rest * (1 + 1e-12):
            point = self._point(self._endpoint)
            return point and replace(point, infeasible=parameter < self.rest * (1 - 1e-12))
        if program.limits_gauge and parameter >= 0 and not self.c.any():
            return self._slack(parameter)
        if program.limits_gauge and self.rest and self._only_fit and self._ends(target):
            return self._slack(parameter)
        found = None

        def mismatch(lam: float) -> float:
            nonlocal found
            if lam == 0:
                return 0.0 if self._ends(target) else -math.inf
            found = self._penalised(lam)
            return self._mismatch(target, found) if found else math.nan

        lam = RootFinder(self._guess(target)).find(mismatch, 1e-14)
        if lam == 0:
            return self._slack(parameter) if program.limits_gauge else self._point(self._endpoint)
        if not (found and lam > 0 and abs(self._mismatch(target, found)) < 1e3):
            return None
        return self._point(replace(found, stray=self._stray(target, found)))

    def _guess(self, target: ScaledProgram) -> float:
        if self.last and self.last.lam > 0:
            return self.last.lam
        residual = target.parameter if target.program.limits_residual else 0.1 * norm(self.S * self.c)
        return (residual or 1e-3 * norm(self.origin.u) * self.S.mean()) * self.S.mean() / self.typical

    def _gap(self, target: ScaledProgram, at: _Iterate) -> float:
        """By how much the point misses the target's own condition, relatively. It rises with λ."""
        parameter, removable = target.parameter, at.lam * norm(at.w / self.S)
        if target.program.limits_gauge:
            # What h misses in the equations, the rounding of the prox included, moves f by ⟨w, gradient⟩.
            return (parameter - at.path.excess(at.t) + float(at.w @ at.gradient)) / (self._size(at) * self._pull(at))
        if target.program.limits_residual:
            return removable / math.sqrt((parameter - self.rest) * (parameter + self.rest)) - 1
        return at.lam / (parameter * math.hypot(removable, self.rest) or 1e-3 * at.lam) - 1

    def _stray(self, target: ScaledProgram, at: _Iterate) -> float:
        """How far h would move in closing the gap, from the secant to a neighbouring λ.

        Where the face is nearly flat, or r nearly in its span, a large move of h changes the gap but little.
        """
        gap = self._gap(target, at)
        if gap <= 0 and at.path.value(at.t) == 0:
            return 0.0
        if not (beside := self._penalised(at.lam * (1 - _NEIGHBOUR))):
            return math.inf
        self.last, moved = at, norm(beside.h - at.h)
        return moved and moved * (abs(gap) + self._gap_rounding(target, at)) / abs(gap - self._gap(target, beside))

    def _gap_rounding(self, target: ScaledProgram, at: _Iterate) -> float:
        size = self._size(at)
        if target.program.limits_gauge:
            return self.rounding / size + FINEST
        return FINEST * (1 + self.S[0] * size / math.hypot(at.lam * norm(at.w / self.S), self.rest))

    def _mismatch(self, target: ScaledProgram, at: _Iterate) -> float:
        """The gap in units of its tolerance; 0 within it."""
        gap, size = self._gap(target, at), self._size(at)
        precision = 10 * (TOLERANCE + self._noise(at) / size)
        if self.careful and at.lam > 0:
            precision = self._gap_rounding(target, at) + _CAREFUL
        if target.program.limits_residual:  # a short h barely moves ‖r‖
            precision *= self.S[0] * size / max(at.lam * norm(at.w / self.S), self.S[0] * size)
        done = abs(gap) <= precision or (gap < 0 and at.path.value(at.t) == 0)
        return 0.0 if done else gap / (10 * TOLERANCE + self.rounding / self._reference)

    def _ends(self, target: ScaledProgram) -> bool:
        """Whether the minimiser is the one at λ = 0."""
        if target.program.limits_residual or (target.program.pivotal and self.rest > 0) or not (end := self._endpoint):
            return False
        if target.program.limits_gauge:
            return self._mismatch(target, end) >= 0
        if target.parameter * norm(end.w / self.S) <= 1 and end is not self._only_fit:
            return True
        # The dual vector at λ = 0 need not be unique. The one that counts is the limit from above.
        near = self._penalised(1e-6 * self._size(end) / norm(end.w / self.S**2))
        return near is not None and self._mismatch(target, near) >= 0

    def _slack(self, offset: float) -> CertifiedPoint | None:
        if not (end := self._endpoint) or not (point := self._point(end)):
            return None
        active = self._mismatch(ScaledProgram(LS, offset), end) <= 0
        return point if active else replace(point, slack=offset - end.path.excess(end.t))

    def _point(self, at: _Iterate | None) -> CertifiedPoint | None:
        if at is None or not self._accurate(at):
            return None
        residual = at.lam * at.w / self.S
        prediction = norm(self.S * self.c - residual) ** 2
        x, blur = at.path.point(at.t), 10 * (TOLERANCE * self._size(at) + self._noise(at))
        return CertifiedPoint(
            at.h, x, at.path.value(at.t), prediction, math.hypot(norm(residual), self.rest), blur=blur
        )

    def _accurate(self, at: _Iterate) -> bool:
        """Whether the estimated error in h is allowed.

        h is the exact minimiser once z is shifted and the gauge tilted. Along a direction of the face whose image has
        length σ, these move it by shift/σ and tilt/σ².
        """
        from numerics.engines.dependence import weakness  # on demand, since numba is slow to load

        length = (norm(at.h) if self.c.any() else 0.0) or self._size(at)
        allowed = ALLOWED * min(length, max(at.path.extent(at.t), _SHORTEST * length, self.rounding / ALLOWED * 20))
        if not (allowed := allowed - at.stray) > 0:
            return False
        slope = 0.0 if at is self._only_fit else (at.moved + self._blur(at)) / at.t
        tilt = at.lam * slope + EPSILON * self.S[0] * math.hypot(at.lam * norm(at.w / self.S), self.rest)
        unknown = EPSILON * self.S[0] * norm(at.h)
        shift = unknown + norm(self.S * at.gradient)
        floor = max(2 * tilt / allowed, (2 * shift / allowed) ** 2)
        if not floor < math.inf:
            return False
        if len(self.S) == len(at.h) and self.S[-1] ** 2 > floor:
            return True
        face = at.path.face(at.t, MARGIN)
        weak = weakness(self.A, at.path, face, floor)
        # Along a null direction of A only the gauge places the minimiser, so that any slope counts.
        null = face.dimension > len(self.S) or len(weak.ties) or weak.bend < math.inf
        if null and slope > _LEVEL * self._pull(at):
            return False
        if len(weak.near) and at is not self._only_fit:
            # A part that is zero stays so if its bound has more room than the errors could take up.
            doubt = slope + (weak.lengths.max() * (shift + self.S[0] * at.stray) + tilt) / at.lam if at.lam else slope
            margin = 10 * doubt / (np.abs(at.w @ self.B).max() or doubt)
            weak = weakness(self.A, at.path, at.path.face(at.t, min(margin, MARGIN)), floor)
        shifts = np.abs(weak.near @ self.B.T @ (self.S**2 * at.gradient)) + unknown * weak.lengths
        return norm((shifts + tilt) / weak.lengths**2) <= allowed

    @cached_property
    def _endpoint(self) -> _Iterate | None:
        # Where the fit interpolates, the square-root Lasso needs the better dual vector of Newton's method.
        return (self._only_fit if self.rest else None) or self._penalised(0.0) or self._only_fit

    @cached_property
    def _only_fit(self) -> _Iterate | None:
        """The least-squares fit of an injective A, which is the minimiser even where its dual vector is hard to find.

        A short proximal step from it shows whether its gauge is finite. A step that is long enough to outlast rounding
        gives a subgradient nearby, which has the dual vector's size but proves nothing.
        """
        fit = self.c @ self.B
        if len(self.B) < len(fit):
            return None
        t, path = TOLERANCE * self._reference / self.typical / 10, self.gauge.shrinkage(fit, self.origin)
        h = path.step(t)
        longer = max(t, 100 * self.rounding / self.typical)
        end = _Iterate(0.0, t, self.B @ (fit - path.step(longer)) / longer, path, h, self.B @ h - self.c)
        size, noise = self._size(end), self._noise(end)
        return end if norm(end.gradient) <= TOLERANCE * size + noise and noise <= 1e-6 * size else None

    @cached_property
    def _reference(self) -> float:
        return norm(self.c) or norm(self.origin.u)

    def _size(self, at: _Iterate) -> float:
        """What errors in h are measured against. That is ‖h‖, unless h vanishes."""
        if not self.c.any():
            return max(norm(at.h), norm(self.origin.u) * (1e-8 if at.lam else 1.0))
        return max(norm(at.h), 1e-8 * norm(self.c)) if at.h.any() else norm(self.c)

    def _pull(self, at: _Iterate) -> float:
        """What errors in w are measured against. Where f vanishes, so may w."""
        expected = min(self.typical, self.S.mean() ** 2 * self._size(at) / at.lam) if at.lam else self.typical
        return max(norm(at.w), 1e-3 * expected)

    def _noise(self, at: _Iterate) -> float:
        return self._blur(at) + 8 * EPSILON * norm(self.c)

    def _blur(self, at: _Iterate) -> float:
        """The rounding in the prox."""
        return self.rounding + 8 * EPSILON * norm(at.path.v)

    def _iterate(self, lam: float, t: float, centre: Array, w: Array) -> _Iterate:
        path = self.gauge.shrinkage(centre + t * (w @ self.B), self.origin)
        h = path.step(t)
        return _Iterate(lam, t, w, path, h, self.B @ h - self.c + lam * w / self.S**2)

    def _penalised(self, lam: float) -> _Iterate | None:
        """QP(λ), once both optimality conditions hold to TOLERANCE."""
        if self.last:
            centre, w = self.last.h, self.last.w
        else:
            centre, w = np.zeros_like(self.origin.u), np.zeros_like(self.c)
        shift = min(lam * self.typical / self.S.mean() ** 2, norm(self.origin.u))
        size = max(norm(centre), norm(self.c), shift) or norm(self.origin.u)
        size = max(size, 1e6 * self.rounding)  # a step that is lost in rounding would pass for convergence
        stretch = 10.0 if self.last else 1.0
        at = self._iterate(lam, stretch * size / self.typical, centre, w)
        damping, best, effort, rounds = 1.0, math.inf, 0, 1
        for _ in range(_MAX_STEPS):
            size, noise, moved = self._size(at), self._noise(at), norm(at.h - centre)
            infeasibility, allowed = norm(at.gradient), (_CAREFUL if self.careful else TOLERANCE) * size + noise
            if self.careful:  # rounding may keep that out of reach, and what is left counts towards the error
                allowed *= max(effort - _STUCK / 6, 1)
            if (misfit := norm(self.S * at.gradient) / self.data) > 1e-7:  # accurate in x, but not yet in Ax
                allowed = min(allowed, infeasibility * 1e-7 / misfit)
            # The proximal-point method converges if the errors of its steps have a finite sum.
            if infeasibility > max(allowed, 0.02 * moved / rounds**2):
                best, effort = min(best, infeasibility), effort + 1
                swamped = 0 < lam < _SWAMPED * at.t * self.S[0] ** 2 and at.t * self._pull(at) > _MAX_STRETCH / 2 * size
                if effort > _STUCK and swamped and rounds > _LONG_WAY / 3:
                    break
                stepped = self._newton_step(at, centre, damping, best)
                if stepped is None:
                    return None
                at, length = stepped
                damping = min(max(damping / min(max(length, 0.25), 4.0) / (3 if length > 0.9 else 1), 1e-6), 1e3)
                continue
            # The subgradient that the prox provides differs from Bᵀw by (centre − h)/t.
            pull = self._pull(at)
            settled = infeasibility <= allowed and moved <= min(TOLERANCE * at.t * pull, 1e-7 * size) + noise
            if settled and (self.rounding > 1e-6 * size or self._blur(at) > ALLOWED / 4 * size):
                return None
            if settled and (not self.careful or moved + self._blur(at) <= _LEVEL * at.t * pull):
                self.last = replace(at, moved=moved)
                return self.last
            # A longer proximal step needs fewer rounds, but makes each harder. Only a long one shows a slight slope.
            growth = 50.0 if settled and at.t * pull < _MAX_STRETCH / 200 * size else 5.0 if effort <= 3 else 2.0
            longest = max((_MAX_STRETCH if rounds < _LONG_WAY else _LAST_STRETCH) * size, self.rounding / _LEVEL * 4)
            centre, best, effort, rounds = at.h, math.inf, 0, rounds + 1
            at = self._iterate(lam, min(growth * at.t, longest / pull), centre, at.w)
        self.exhausted = True
        return None

    def _newton_step(self, at: _Iterate, centre: Array, damping: float, best: float) -> tuple[_Iterate, float] | None:
        """A damped Newton step and its length. The line search uses slopes alone, since values drown in rounding."""
        hessian = at.t * at.path.curvature(at.t, self.B)
        ridge = max(damping * norm(at.gradient) / max(norm(at.w), self.typical), 1e-13 * at.t)
        hessian.flat[:: len(hessian) + 1] += at.lam / self.S**2 + ridge
        _, direction, failed = scipy.linalg.lapack.dposv(hessian.T, -at.gradient, lower=True, overwrite_a=True)
        descent, trial = -(direction @ at.gradient), at
        if failed or not descent > 0:
            return None

        def slope(length: float) -> float:
            nonlocal trial
            w = at.w + length * direction
            if not norm(w) < 1e9 * self.typical:  # the dual is unbounded: no x of finite gauge fits
                return math.nan
            trial = self._iterate(at.lam, at.t, centre, w)
            ratio = float(direction @ trial.gradient / descent)
            # A slope still negative guarantees descent. A positive one does not, however small.
            return 0.0 if -0.3 < ratio <= 0 or norm(trial.gradient) < best / 2 else ratio + 0.15

        length = RootFinder(1.0, 1.0).find(slope, 1e-4)
        return (trial, length) if length > 0 else None
