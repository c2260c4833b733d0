"""Reading the programs off a verified segment. Each parameter fixes λ there in closed form."""

from math import inf, sqrt

import numpy as np

from numerics.compiled.jit import flag, indices, inner, integer, kernel, largest, matrix, real, vector
from numerics.design import DEPENDENT
from numerics.engines.dependence import in_span, independent
from numerics.engines.path.columns import Columns
from numerics.engines.path.segment import LARGEST_BLUR, Lasso, Segment
from numerics.gauges.base import EPSILON, norm
from numerics.problem import Array, Indices

QP, BP, SQRT, LS = range(4)
SQUARED_ERROR, PREDICTION, RESIDUAL, GAUGE, SUPPORT, SLACK, INFEASIBLE = range(7)
RESOLUTION = 1e4  # a residual or a z that is not this far above the rounding in A·h is lost in it
ALLOWED = 4e-10  # on the estimated error in h, relative; the loss then has under 10⁻⁹
SURE, TIED, INEXACT = range(3)  # a point is tied if an inactive column cannot be told from its bound
MARGIN = 1e-12  # by which a parameter may miss its segment, relatively

AT_SIGNAL = 1e-12  # of the noise: an error so small is what rounding leaves of x̂ = x₀


class PathFits:
    """Targets for `level`, falling within each kind, and a table with a column for each that starts as NaN."""

    last: Segment  # the latest that settled a request, or where the path ended

    def __init__(self, targets: Array, starts: Indices, ends: Indices, scales: Array, keep_h: bool) -> None:
        self.targets, self.starts, self.ends, self.scales, self.keep_h = targets, starts, ends, scales, keep_h
        self.cursors = starts.copy()
        self.pending = sum((ends - starts).tolist())
        self.table = np.full((INFEASIBLE + 1, len(targets)), np.nan)
        self.h = np.full((len(targets) if keep_h else 0, len(scales)), np.nan)  # +∞ where u + h is zero
        self.proposals: dict[int, Array] = {}  # the path's signs, for requests that it read but cannot vouch for
        self._doubts, self._ties = np.zeros(len(targets), np.int64), np.zeros(len(scales))

    def read(self, segment: Segment, lasso: Lasso, columns: Columns, *, stretch: bool = False) -> bool:
        """Answer what lies on this segment. False, with nothing done, if a pending request lies above it."""
        found = segment.found
        count, doubtful = _read(
            segment.signs, segment.h, segment.c, segment.inflation,
            found.least if stretch else found.low, found.high,
            found.floor, found.rate, found.excess, found.extent, found.noise, found.slope_noise,
            found.error, found.slope_error, found.floor_error, found.inflation,
            lasso.u, lasso.w, lasso.b, lasso.visible, lasso.nonnegative, lasso.energy, len(lasso.z), self.scales,
            self.targets, self.cursors, self.ends, self.table, self.h, self._doubts, self._ties,
        )  # fmt: skip
        if count > 0:
            self.pending, self.last = self.pending - count, segment
        if doubtful:
            harmless = self._harmless(segment.signs, lasso, columns)
            for i in np.flatnonzero(self._doubts > (TIED if harmless else SURE)).tolist():
                self.table[:, i], self.h[i : i + 1], self.proposals[i] = np.nan, np.nan, segment.signs
            self._doubts[:], self._ties[:] = SURE, 0.0
        return count >= 0

    def _harmless(self, signs: Array, lasso: Lasso, columns: Columns) -> bool:
        """Whether the tied columns are too far from the span of the active ones to move the minimiser by entering.

        A column inside that span, which costs no less than its combination of them, at most makes it one of several.
        """
        active = signs.nonzero()[0]
        if not len(tied := columns.unlike(self._ties.nonzero()[0], active, lasso.w)):
            return True
        if len(active) + len(tied) > columns.design.most_columns:
            return False
        rows, others, floor = columns.take(active), columns.take(tied), norm(self._ties[tied])
        if independent(np.vstack([rows, others]), floor, np.zeros(len(active) + len(tied))):
            return True
        inside, coefficients = in_span(rows, others)
        costs = coefficients[inside] * (lasso.w * signs)[active]
        saving = (costs.sum(axis=1) if lasso.nonnegative else np.abs(costs.sum(axis=1))) - lasso.w[tied[inside]]
        if (saving > DEPENDENT * np.abs(costs).sum(axis=1)).any():
            return False
        rows = np.vstack([rows, others[~inside]])
        return independent(rows, floor if not inside.all() else 0.0, np.zeros(len(rows)))

    def unsettled(self) -> list[tuple[int, int]]:
        """The place and kind of each valid request that has no entry."""
        places = np.isnan(self.table[INFEASIBLE]).nonzero()[0].tolist()
        return [(i, kind) for i in places for kind in range(LS + 1) if self.starts[kind] <= i < self.ends[kind]]

    def enter(
        self, i: int, h: Array, *, squared_error: float, prediction: float, residual: float, gauge: float, slack: float
    ) -> None:
        """Settle a request with a minimiser that was found in another way."""
        self.table[:, i] = squared_error, prediction, residual, gauge, np.count_nonzero(h < inf), slack, 0.0
        self.h[i : i + 1] = h

    def refute(self, i: int) -> None:
        """Settle a request as infeasible."""
        self.table[INFEASIBLE, i] = 1.0

    def due(self, segment: Segment) -> int:
        """How many kinks would come before the last request, if the path ran straight on from this segment."""
        found = segment.found
        return _due(segment.events, found.floor, found.rate, found.excess, self.targets, self.cursors, self.ends)


@inner
def level(kind: int, lam: float, floor: float, rate: float, excess: float) -> float:
    """The parameter at which a program has the solution of QP(λ), negated for LS so that all rise with λ."""
    if lam == 0:
        return -inf  # the end of the path serves whatever is left
    if kind == QP:
        return lam
    if kind == LS:
        return lam * rate - excess
    residual = sqrt(max(floor + lam * lam * rate, 0.0))
    return residual if kind == BP else lam / residual


@inner
def multiplier(kind: int, target: float, floor: float, rate: float, excess: float) -> float:
    """The inverse of `level`, before it is clipped to the segment. Uncompiled, it also takes mpmath's numbers."""
    if kind == QP:
        return target
    if kind == LS:
        return (target + excess) / rate
    if kind == BP:
        return np.sqrt(max(target * target - floor, 0.0) / rate)
    return target * np.sqrt(floor / (1 - target * target * rate)) if target * target * rate < 1 else inf


@kernel(vector, real, real, real, vector, indices, indices)
def _due(
    events: Array, floor: float, rate: float, excess: float, targets: Array, cursors: Indices, ends: Indices
) -> int:
    most = 0
    for kind in range(len(ends)):
        if cursors[kind] < ends[kind]:
            count, target = 0, targets[ends[kind] - 1]
            for event in events:
                count += level(kind, event, floor, rate, excess) > target
            most = max(most, count)
    return most


@inner
def _mark_ties(
    signs: Array, c: Array, w: Array, visible: Array, nonnegative: bool, share: float, lam: float, blur: float,
    leverage: float, ties: Array,
) -> bool:  # fmt: skip
    """Mark the inactive columns whose correlation share·c[0] + λ·c[1] may be at its bound. True if there is one.

    However slight its excess, such a column could take over a large coefficient if it is near the active ones' span.
    The mark is the least eigenvalue that rules this out: its possible excess, times the leverage.
    """
    count = 0.0
    for j in range(len(w)):
        correlation = share * c[0, j] + lam * c[1, j]
        room = lam * w[j] - (correlation if nonnegative else abs(correlation))
        tied = visible[j] if (signs[j] == 0) & (room < blur) else 0.0
        ties[j] = max(ties[j], tied * (blur - room) * leverage)
        count += tied
    return count > 0


@kernel(
    vector, matrix, matrix, vector,
    real, real, real, real, real, real, real, real, real, real, real, real,
    vector, vector, vector, vector, flag, real, integer, vector,
    vector, indices, indices, matrix, matrix, indices, vector,
)  # fmt: skip
def _read(
    signs: Array, h: Array, c: Array, inflation: Array,
    low: float, high: float, floor: float, rate: float, excess: float, extent: float, noise: float, slope_noise: float,
    error: float, slope_error: float, floor_error: float, worst: float,
    u: Array, w: Array, b: Array, visible: Array, nonnegative: bool, energy: float, m: int, scales: Array,
    targets: Array, cursors: Indices, ends: Indices, table: Array, kept: Array, doubts: Indices, ties: Array,
) -> tuple[int, bool]:  # fmt: skip
    """The number of requests read, or −1, and whether any is in doubt. O(N) for each."""
    due = False
    for kind in range(len(ends)):
        if cursors[kind] < ends[kind]:
            target = targets[cursors[kind]]
            margin = MARGIN * (abs(target) + (extent if kind == LS else 0.0))
            if rate > 0 and not target - margin <= level(kind, high, floor, rate, excess):
                return -1, False
            due |= target >= level(kind, low, floor, rate, excess)
    if not due:
        return 0, False

    used, size, active = np.empty(len(u), np.int64), 0, 0
    for j in range(len(u)):
        used[size] = j
        size += (signs[j] != 0) | (u[j] != 0)
        active += signs[j] != 0
    widest = speed = signal = 0.0  # with the columns at their own lengths
    for j in used[:size]:
        widest = max(widest, abs(signs[j]) * scales[j])
        speed, signal = speed + (h[1, j] * scales[j]) ** 2, signal + (u[j] * scales[j]) ** 2
    # A huge h in the null space hides z, unless the active columns span everything and so fit it exactly.
    hidden = active < m and 0 < sqrt(energy) < RESOLUTION * noise
    count, doubtful = 0, False
    for kind in range(len(ends)):
        while cursors[kind] < ends[kind] and targets[cursors[kind]] >= level(kind, low, floor, rate, excess):
            i, target = cursors[kind], targets[cursors[kind]]
            cursors[kind] += 1
            count += 1
            if kind == BP and low == 0 and target < sqrt(floor) - noise:
                table[INFEASIBLE, i] = 1.0
                continue
            lam = min(max(multiplier(kind, target, floor, rate, excess), low), high) if rate > 0 else 0.0
            residual = sqrt(floor + lam * lam * rate)
            if len(kept):
                for j in range(len(u)):
                    kept[i, j] = inf
            squared = prediction = overlap = gauge = support = overshoot = 0.0
            for k in range(size):
                j = used[k]
                step = h[0, j] + lam * h[1, j]
                x = signs[j] * (u[j] + step)
                if x > 0 and x * x > noise * noise * min(inflation[j], LARGEST_BLUR):
                    gauge += w[j] * x
                    support += 1
                    if len(kept):
                        kept[i, j] = step
                if x < 0:  # an entry that should have left, and has pushed the others aside
                    overshoot = max(overshoot, -x * sqrt(worst / inflation[j]))
                squared += (step * scales[j]) ** 2
                prediction += step * (b[j] - c[0, j] - lam * c[1, j])
                overlap -= h[1, j] * b[j]
            if floor == 0 and squared > 0:
                # Without recovery h is huge and nearly in the null space; ‖z − r‖² has no such cancellation.
                prediction = energy - 2 * lam * overlap + lam * lam * rate
            slack = -target - excess if kind == LS and low == 0 else 0.0
            table[SQUARED_ERROR, i], table[PREDICTION, i] = squared, max(prediction, 0.0)
            table[RESIDUAL, i], table[GAUGE, i], table[SUPPORT, i] = residual, gauge, support
            table[SLACK, i], table[INFEASIBLE, i] = slack if slack > MARGIN * extent else 0.0, 0.0

            # Tuned LS often stops at x₀ itself. No relative accuracy can be had of 0, so it is set against the noise.
            at_signal = kind == LS and target == 0 and squared <= AT_SIGNAL**2 * energy * widest**2
            length = sqrt(energy) * widest if at_signal else sqrt(squared)
            allowed = ALLOWED * length + (0.0 if energy else EPSILON * sqrt(signal))
            if active:
                # Where λ is found from the parameter, it inherits the errors of the segment and of its closed form.
                off = EPSILON * extent + error * sqrt(rate / worst)
                steeper = slope_error * sqrt(rate / worst) * (-1 if kind == LS else 1)
                one = multiplier(kind, target, floor + floor_error, rate + steeper, excess + off)
                other = multiplier(kind, target, max(floor - floor_error, 0.0), rate - steeper, excess - off)
                stray = max(abs(max(one, 0.0) - lam), abs(max(other, 0.0) - lam))
                estimate = (error + lam * slope_error + overshoot) * widest + stray * sqrt(speed)
                leverage = widest / allowed
                if not estimate <= allowed or (hidden and residual < RESOLUTION * noise):
                    doubts[i] = INEXACT
                elif floor > 0:
                    blur = noise + lam * slope_noise
                    doubts[i] = _mark_ties(signs, c, w, visible, nonnegative, 1.0, lam, blur, leverage, ties)
                else:  # the correlations are proportional to λ
                    leverage = max(lam * leverage, EPSILON)
                    doubts[i] = _mark_ties(signs, c, w, visible, nonnegative, 0.0, 1.0, slope_noise, leverage, ties)
            elif kind != LS and noise * largest(scales) > allowed:
                # x = 0 is the minimiser, unless rounding has hidden the first kink.
                doubts[i] = INEXACT * (target < level(kind, low, floor, rate, excess) * (1 + MARGIN))
            doubtful |= doubts[i] != SURE
    return count, doubtful
