"""The requests that double precision cannot settle, solved again to about 32 digits.

Each starts from the signs that the path proposed, and pivots until every optimality condition holds. A set of signs is
solved by iterative refinement: a QR factorisation in doubles makes the corrections, and the residuals are pairs of
doubles, formed from A, x₀, η and z as they were given.
"""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from mpmath import MPContext
from scipy.linalg import cho_solve, qr

from numerics.compiled.jit import load
from numerics.compiled.pairs import add_multiple, add_product, inner_product, pair
from numerics.design import DEPENDENT, Design
from numerics.engines.dependence import in_span
from numerics.engines.path.answers import ALLOWED, AT_SIGNAL, BP, LS, MARGIN, QP, RESOLUTION, SQRT, PathFits, multiplier
from numerics.engines.path.units import Units
from numerics.gauges import FullGauge
from numerics.gauges.base import FINEST, norm
from numerics.problem import Array

ROUNDING = 1e-29  # what pairs of doubles can leave in a residual, relative to the terms that formed it
SUSPECT = 1e-12  # of those terms; a column that correlates no more with the residual may be in the active ones' span
WORK = 1e11  # operations for one draw, after which no request is given further pivots; some tens of seconds
PAIRED = 100  # a product of pairs takes as long as this many operations of a factorisation
CALLS = 1e7  # the operations that the calls for one set of signs are worth

_scalars = MPContext()
_scalars.dps = 40


@dataclass(frozen=True)
class _Line:
    """A vector start + λ·slope, both pairs, with the error that each entry of either may have."""

    start: Array
    slope: Array
    blur: Array

    def at(self, lam: Any) -> Array:
        return add_multiple(self.start, (float(lam), float(lam - float(lam))), self.slope)

    def blur_at(self, lam: Any) -> Array:
        return self.blur[0] + float(lam) * self.blur[1]


@dataclass(frozen=True)
class _Piece:
    """The solution of the equations for one set of signs. It is the minimiser wherever no condition is negative."""

    signs: Array
    h: _Line
    r: _Line
    conditions: _Line  # signⱼ·xⱼ or λwⱼ − cⱼ for each column, and then λwⱼ + cⱼ
    floor: Any  # ‖r‖² = floor + λ²·rate
    rate: Any
    excess: Any  # f(u + h) − f(u) = excess − λ·rate

    def multiplier(self, kind: int, target: float) -> Any:
        """The λ that meets the target with these signs. At x = 0, LS and BP are met by every λ or by none."""
        exact = _scalars.mpf(target)
        if self.signs.any() or kind in (QP, SQRT):
            return _scalars.mpf(multiplier.py_func(kind, exact, self.floor, self.rate, self.excess))
        return inf if (exact**2 >= self.floor if kind == BP else exact + self.excess >= 0) else 0.0

    def first_failure(self, lam: Any) -> int | None:
        """The condition that fails first on the way to λ. At a tie it is that of the least column (Murty's rule)."""
        start, slope = self.conditions.start[0], self.conditions.slope[0]
        if 0 < lam < inf:
            failing = self.conditions.at(lam)[0] < -self.conditions.blur_at(lam)
        else:
            failing = slope < 0 if lam > 0 else (start < 0) | ((start == 0) & (slope < 0))
        if not failing.any():
            return None
        below = failing & (slope > 0)
        nearness = (
            np.where(below, -start / slope, -inf) if below.any() else np.where(failing, -abs(start / slope), -inf)
        )
        tied = np.flatnonzero(failing & ~(nearness < nearness.max() - FINEST * abs(nearness.max())))
        return int(tied[(tied % len(self.signs)).argmin()])


class Refinement:
    """One draw, in the path's units but with the columns at their own lengths, so that nothing has been rounded."""

    def __init__(self, design: Design, units: Units, noise: Array, gauge: FullGauge) -> None:
        load()
        self.A, self.lengths, self.nonnegative = np.ascontiguousarray(design.A), design.lengths, gauge.nonnegative
        self.u, self.short = units.x0 / units.unit, units.short
        self.w = (np.ones(len(self.u)) if gauge.weights is None else gauge.weights) / units.heavy
        self.z = add_multiple(np.zeros((2, len(noise))), (units.eta / units.unit, 0.0), pair(noise))
        self.work = 0.0
        self.last: _Piece | None = None  # the latest that answered a request

    def answer(self, answers: PathFits, i: int, kind: int) -> None:
        """Enter request i in the table, if it is reached from the path's signs, from the last answer or from x = 0."""
        target = float(answers.targets[i])
        starts = [answers.proposals.get(i), self.last.signs if self.last else answers.last.signs, 0 * self.w]
        if starts[0] is not None:
            self.work = min(self.work, WORK - 1)  # the path's own signs are always worth one solve
        for signs in (signs for signs in starts if signs is not None):
            if reached := self._walk(signs.copy(), kind, target):
                self._record(*reached, answers, i, kind)
                return

    def _walk(self, signs: Array, kind: int, target: float) -> tuple[_Piece, Any] | None:
        seen: set[bytes] = set()
        while (key := signs.astype(np.int8).tobytes()) not in seen and self.work < WORK:
            seen.add(key)
            piece = self.last if self.last and np.array_equal(self.last.signs, signs) else self._solve(signs.copy())
            if piece is None:
                return None
            lam = max(piece.multiplier(kind, target), 0.0)
            if (failure := piece.first_failure(lam)) is None:
                self.last = piece
                return piece, lam if lam < inf else 0.0
            side, j = divmod(failure, len(signs))
            signs[j] = 0.0 if signs[j] else 1.0 - 2 * side
        return None

    def _solve(self, signs: Array) -> _Piece | None:
        """None if the active columns are too near dependence even for this. O(mk² + mN), with k of them."""
        (m, N), on = self.A.shape, signs != 0
        k, missed = int(on.sum()), ~on & (self.u != 0)
        self.work += CALLS + 2 * m * k * k + PAIRED * m * (N + 8 * k)
        if k > m:
            return None
        block, lengths, pull = self.A.compress(on, axis=1), self.lengths[on], (self.w * signs)[on]
        R = qr(block / lengths, mode="r", check_finite=False)[0][:k]
        data = add_product(self.z, pair(self.u[missed]), self.A[:, missed].T)
        unfitted = norm(self.z[0]) + norm((self.u * self.lengths)[missed])
        h, r, errors, noise = np.zeros((2, 2, N)), np.empty((2, 2, m)), np.zeros((2, N)), np.empty((2, 1))
        h[0, 0] = -self.u
        for part, (z, bound, size) in enumerate([(data, 0 * pull, unfitted), (0 * data, pull, 0.0)]):
            h[part][:, on], r[part], error, drift = _least_squares(block, lengths, R, z, bound)
            size += norm(h[part, 0, on] * lengths)
            noise[part], errors[part, on] = ROUNDING * size + drift, (ROUNDING * size + error) / lengths
            if not drift <= FINEST**1.5 * size:  # the corrections stopped shrinking well short of the end
                return None
        if k == m or norm(r[0, 0]) <= noise[0, 0]:
            r[0] = 0.0
        lost = np.where(signs * self.u > 0, 0.0, np.abs(self.u) * (1 + on))
        return _Piece(
            signs,
            _Line(h[0], h[1], errors),
            _Line(r[0], r[1], noise),
            self._conditions(signs, h, r, np.where(on, errors, noise * self.lengths)),
            _dot(r[0], r[0]),
            -_dot(pair(pull), h[1][:, on]),
            _dot(pair(pull), h[0][:, on]) - _dot(pair(self.w), pair(lost)),
        )

    def _conditions(self, signs: Array, h: Array, r: Array, blur: Array) -> _Line:
        """With every term that cannot be told from zero made exactly zero."""
        on, N = signs != 0, len(signs)
        c = [add_product(np.zeros((2, N)), part, self.A) for part in r]
        x = add_multiple(h[0], (1.0, 0.0), pair(self.u))
        upper, lower = (add_multiple(pair(self.w), (side, 0.0), c[1]) for side in (-1.0, 1.0))
        two_sided = ~on & (not self.nonnegative)
        start = np.hstack([np.where(on, signs * x, -c[0]), c[0] * two_sided])
        slope = np.hstack([np.where(on, signs * h[1], upper), lower * two_sided])

        # A column that is in the span of the active ones, but for the rounding of its entries, has no reason to enter.
        faint = np.abs(c[0][0]) <= SUSPECT * self.lengths * (norm(self.z[0]) + norm(h[0, 0] * self.lengths))
        tight = np.abs(slope[0]).reshape(2, N)[: 2 - self.nonnegative].min(axis=0) <= SUSPECT * self.w
        spanned = ~on & faint & (tight | (c[0][0] != 0))
        self.work += 4 * len(self.A) * int(on.sum()) * int(spanned.sum())
        spanned[spanned] = in_span(*((self.A[:, part] / self.lengths[part]).T for part in (on, spanned)))[0]
        blur = np.tile(blur, 2)
        start[:, np.tile(spanned, 2) | (np.abs(start[0]) <= blur[0])] = 0.0
        level = np.abs(slope[0]) <= np.maximum(blur[1], np.tile(DEPENDENT * self.w * spanned, 2))
        slope[:, level & (start[0] == 0)] = 0.0
        return _Line(start, slope, blur)

    def _record(self, piece: _Piece, lam: Any, answers: PathFits, i: int, kind: int) -> None:
        target, h, r = float(answers.targets[i]), piece.h.at(lam), piece.r.at(lam)
        blur, noise, quiet = piece.h.blur_at(lam), piece.r.blur_at(lam)[0], norm(self.z[0])
        # The rounding of the data alone can move the least residual this far.
        leeway = DEPENDENT * (quiet + norm(np.minimum(np.abs(h[0]), np.abs(self.u)) * self.lengths))
        if kind == BP and lam == 0 and target < norm(r[0]) - leeway:
            answers.refute(i)
            return
        hidden = np.count_nonzero(piece.signs) < len(self.A) and 0 < max(quiet, norm(r[0])) < RESOLUTION * noise
        # At the edge of the path, where x̂ has just left 0, no relative accuracy can be had of so short a step.
        edge = AT_SIGNAL * quiet / self.lengths.max() if kind != LS and not self.u.any() else 0.0
        if (hidden and quiet) or not blur.max() <= ALLOWED * max(norm(h[0]), edge) + (
            0 if quiet else FINEST * norm(self.u)
        ):
            return
        x = piece.signs * add_multiple(h, (1.0, 0.0), pair(self.u))[0]
        kept = x > np.maximum(blur, FINEST * np.abs(self.u))  # a smaller entry is lost in x₀ + h
        slack = float(-target - piece.excess) if kind == LS and lam == 0 else 0.0
        answers.enter(
            i,
            np.where(kept, h[0] * self.lengths, inf),
            squared_error=norm(h[0] / self.short) ** 2,
            prediction=norm(add_multiple(self.z, (-1.0, 0.0), r)[0]) ** 2,
            residual=norm(r[0]),
            gauge=float(self.w @ (x * kept)),
            slack=slack if slack > MARGIN * (self.w @ np.abs(h[0])) else 0.0,
        )


def _dot(first: Array, second: Array) -> Any:
    return _scalars.fsum(inner_product(first, second))


def _least_squares(block: Array, lengths: Array, R: Array, z: Array, bound: Array) -> tuple[Array, Array, float, float]:
    """The pairs h and r = z − block·h with blockᵀr = bound, and ten times the last correction to h and to r.

    R is the triangular factor of the block at unit length. A pass gains 16 digits, less those of its condition.
    """
    h, r, previous, transposed = np.zeros((2, len(bound))), z, inf, np.ascontiguousarray(block.T)
    while len(bound):
        step = cho_solve((R, False), add_product(pair(-bound), r, block)[0] / lengths, check_finite=False)
        drift = norm(R @ step)
        if not ROUNDING / 100 * norm(h[0] * lengths) < drift < previous / 2:
            return h, r, 10 * norm(step), 10 * drift
        h, previous = add_multiple(h, (1.0, 0.0), pair(step / lengths)), drift
        r = add_product(z, -h, transposed)
    return h, r, 0.0, 0.0
