"""Reading the programs off a verified segment. Each parameter fixes λ there in closed form."""

from math import inf, sqrt

import numpy as np

from numerics.engines.compiled.jit import indices, inner, integer, kernel, matrix, real, vector
from numerics.engines.path.segment import LARGEST_BLUR, Lasso, Segment
from numerics.problem import Array, Indices

QP, BP, SQRT, LS = range(4)
SQUARED_ERROR, PREDICTION, RESIDUAL, GAUGE, SUPPORT, SLACK, INFEASIBLE = range(7)
RESOLUTION = 1e4  # a residual or a z that is not this far above the rounding in A·h is lost in it
CLARITY = 1e8  # h = h[0] + λ·h[1] must be this far above the rounding in its terms
MARGIN = 1e-12  # by which a parameter may miss its segment, relatively


class Answers:
    """Targets for `level`, falling within each kind, and a table with a column for each that starts as NaN."""

    last: Segment  # the latest that settled a request

    def __init__(self, targets: Array, starts: Indices, ends: Indices, scales: Array, keep_h: bool) -> None:
        self.targets, self.ends, self.scales, self.keep_h = targets, ends, scales, keep_h
        self.cursors = starts.copy()
        self.pending = sum((ends - starts).tolist())
        self.table = np.full((INFEASIBLE + 1, len(targets)), np.nan)
        self.h = np.full((len(targets) if keep_h else 0, len(scales)), np.nan)  # +∞ where u + h is zero

    def read(self, segment: Segment, lasso: Lasso, *, stretch: bool = False) -> bool:
        """Answer what lies on this segment. False, with nothing done, if a pending request lies above it."""
        found = segment.found
        count = _read(
            segment.signs, segment.h, segment.c, segment.inflation,
            found.least if stretch else found.low, found.high,
            found.floor, found.rate, found.excess, found.extent, found.noise,
            lasso.u, lasso.w, lasso.b, lasso.energy, len(lasso.z), self.scales,
            self.targets, self.cursors, self.ends, self.table, self.h,
        )  # fmt: skip
        if count > 0:
            self.pending, self.last = self.pending - count, segment
        return count >= 0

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
def _multiplier(kind: int, target: float, floor: float, rate: float, excess: float) -> float:
    """The inverse of `level`, before it is clipped to the segment."""
    if kind == QP:
        return target
    if kind == LS:
        return (target + excess) / rate
    if kind == BP:
        return sqrt(max(target * target - floor, 0.0) / rate)
    return target * sqrt(floor / (1 - target * target * rate)) if target * target * rate < 1 else inf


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


@kernel(
    vector, matrix, matrix, vector,
    real, real, real, real, real, real, real,
    vector, vector, vector, real, integer, vector,
    vector, indices, indices, matrix, matrix,
)  # fmt: skip
def _read(
    signs: Array, h: Array, c: Array, inflation: Array,
    low: float, high: float, floor: float, rate: float, excess: float, extent: float, noise: float,
    u: Array, w: Array, b: Array, energy: float, m: int, scales: Array,
    targets: Array, cursors: Indices, ends: Indices, table: Array, kept: Array,
) -> int:  # fmt: skip
    """The number of requests settled, or −1. O(N), and the non-zeros of h for each request."""
    due = False
    for kind in range(len(ends)):
        if cursors[kind] < ends[kind]:
            target = targets[cursors[kind]]
            margin = MARGIN * (abs(target) + (extent if kind == LS else 0.0))
            if rate > 0 and not target - margin <= level(kind, high, floor, rate, excess):
                return -1
            due |= target >= level(kind, low, floor, rate, excess)
    if not due:
        return 0

    used, size, active = np.empty(len(u), np.int64), 0, 0
    for j in range(len(u)):
        used[size] = j
        size += (signs[j] != 0) | (u[j] != 0)
        active += signs[j] != 0
    # A huge h in the null space hides z, unless the active columns span everything and so fit it exactly.
    hidden = active < m and 0 < sqrt(energy) < RESOLUTION * noise
    count = 0
    for kind in range(len(ends)):
        while cursors[kind] < ends[kind] and targets[cursors[kind]] >= level(kind, low, floor, rate, excess):
            i, target = cursors[kind], targets[cursors[kind]]
            cursors[kind] += 1
            count += 1
            if kind == BP and low == 0 and target < sqrt(floor) - noise:
                table[INFEASIBLE, i] = 1.0
                continue
            lam = min(max(_multiplier(kind, target, floor, rate, excess), low), high) if rate > 0 else 0.0
            length = 0.0
            for k in range(size):
                length += (h[0, used[k]] + lam * h[1, used[k]]) ** 2
            residual = sqrt(floor + lam * lam * rate)
            if (hidden and residual < RESOLUTION * noise) or sqrt(length) + sqrt(energy) < CLARITY * noise:
                continue
            if len(kept):
                for j in range(len(u)):
                    kept[i, j] = inf
            squared = prediction = overlap = gauge = support = 0.0
            for k in range(size):
                j = used[k]
                step = h[0, j] + lam * h[1, j]
                x = signs[j] * (u[j] + step)
                if x > 0 and x * x > noise * noise * min(inflation[j], LARGEST_BLUR):
                    gauge += w[j] * x
                    support += 1
                    if len(kept):
                        kept[i, j] = step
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
    return count
