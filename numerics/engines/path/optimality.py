"""The optimality test, over all columns, on correlations computed afresh from the data.

It takes nothing on trust from the pivots that proposed a segment. Every tolerance is relative.
"""

from math import inf, sqrt
from typing import Any

import numpy as np
from scipy.linalg import qr, solve_triangular

from numerics.compiled.jit import flag, integer, kernel, largest, matrix, real, smallest, vector
from numerics.design import DEPENDENT
from numerics.engines.path.columns import Columns
from numerics.engines.path.segment import LARGEST_BLUR, POLISHED, Assessment, Lasso, Segment
from numerics.engines.path.tableau import Tableau
from numerics.gauges.base import EPSILON, norm
from numerics.problem import Array

ROUNDING = 1e-14  # what rounding can leave in a residual, relative to the terms that formed it
TOLERANCE = 1e-9  # on each inequality of the optimality conditions
ACCURACY = 1e-10  # a larger estimated error in h calls for polishing
CANCELLATION = 1e-6  # ‖r‖² from the Gram matrix is lost below this share of its terms


def examine(segments: list[Segment], lasso: Lasso, columns: Columns, *, direct: bool = False) -> None:
    """Compute the correlations of these segments in one product, with A itself if `direct`, and assess each."""
    if not segments:
        return
    h = np.concatenate([segment.h for segment in segments])
    by_gram = columns.gram is not None and not direct
    if by_gram:
        c = columns.apply_gram(-h)
        c[::2] += lasso.b
        floors = [lasso.energy - h[i].dot(c[i] + lasso.b) for i in range(0, len(h), 2)]
    else:
        r = columns.apply(-h)
        r[::2] += lasso.z
        c = columns.correlate(r)
        floors = [r[i].dot(r[i]) for i in range(0, len(r), 2)]
    for i, segment in enumerate(segments):
        segment.c = c[2 * i : 2 * i + 2]
        assess(segment, floors[i], lasso, by_gram=by_gram)


def assess(segment: Segment, floor: float, lasso: Lasso, *, by_gram: bool = False) -> None:
    segment.events = np.empty(len(lasso.u))
    found = _assess(
        segment.signs, segment.h, segment.c, segment.inflation, segment.top, floor, segment.events,
        lasso.u, lasso.w, lasso.visible, lasso.nonnegative, lasso.energy, len(lasso.z), by_gram, segment.change,
    )  # fmt: skip
    segment.found = Assessment(*found)


def polish(segment: Segment, lasso: Lasso, columns: Columns, tableau: Tableau, *, restart: bool) -> None:
    """Iterative refinement with residuals from A itself, so that the error grows as cond(A) and not as its square."""
    h, active = segment.h, np.flatnonzero(segment.signs)
    if restart:
        h[0, active] = 0  # what is left when a huge spike cancels is worse than no guess
    correlate, targets = columns.correlator(active), (lasso.w * segment.signs)[active]
    previous = inf
    while True:
        r = columns.apply(-h)
        r[0] += lasso.z
        misfit = correlate(r)
        misfit[1] -= targets
        correction = tableau.solve(misfit, active, segment.pivots)
        h[:, active] += correction
        sizes = np.linalg.norm(h * lasso.visible, axis=1)
        sizes[0] += sqrt(lasso.energy)
        change = np.max(np.linalg.norm(correction, axis=1) / np.where(sizes > 0, sizes, 1))
        if not ROUNDING < change < previous / 2:
            break
        previous = change
    segment.change = float(change)


def least_residual(end: Segment, lasso: Lasso, columns: Columns) -> float:
    """A lower bound on every residual, from the last segment: ‖r‖ for an r with Aᵀr = 0, or ≤ 0 if x must be ≥ 0.

    The path ends once the correlations are lost in the noise, but a column near the span of the active ones can shorten
    r much while it correlates little. So such columns are projected out, by a QR factorisation that reveals their rank.
    """
    noise, active = end.found.noise, end.signs != 0
    barred = ~active & (end.c[0] < -noise) & lasso.nonnegative
    doubtful = ~active & ~barred & (lasso.visible > 0)
    if not doubtful.any():
        return sqrt(end.found.floor) - noise
    if np.count_nonzero(active | doubtful) > columns.design.most_columns:
        return 0.0
    Q, R, _ = qr(columns.take(np.flatnonzero(active | doubtful)).T, mode="economic", pivoting=True)
    rank = np.count_nonzero(np.abs(R.diagonal()) > DEPENDENT)
    r = lasso.z - columns.apply(end.h[:1])[0]
    along = r @ Q[:, :rank]
    r -= Q[:, :rank] @ along
    noise += ROUNDING * norm(solve_triangular(R[:rank, :rank], along))  # the step that this takes can be huge
    return norm(r) - noise if (columns.correlate(r[None])[0, barred] <= 0).all() else 0.0


@kernel(vector, matrix, matrix, vector, real, real, vector, vector, vector, vector, flag, real, integer, flag, real)
def _assess(
    signs: Array, h: Array, c: Array, inflation: Array, top: float, floor: float, events: Array,
    u: Array, w: Array, visible: Array, nonnegative: bool, energy: float, m: int, by_gram: bool, change: float,
) -> tuple[Any, ...]:  # fmt: skip
    """The fields of an Assessment, in O(N).

    Optimality asks cⱼ = λ·wⱼ·signⱼ and signⱼ·(uⱼ + hⱼ) ≥ 0 of active columns, and |cⱼ| ≤ λ·wⱼ of the others. The
    equations hold if the segment is not rough. Each inequality is linear in λ, so together they give an interval.
    """
    polished = change <= POLISHED
    size = speed = misfit = slope_misfit = rate = excess = extent = active = 0.0
    for j in range(len(u)):
        sign, start, slope = signs[j], h[0, j], h[1, j]
        size += visible[j] * start * start
        speed += slope * slope
        misfit += inflation[j] * c[0, j] * c[0, j]
        slope_misfit += inflation[j] * (c[1, j] - w[j] * sign) * (c[1, j] - w[j] * sign)
        rate -= w[j] * sign * slope
        # u is cancelled by a choice, since a sum would round h away.
        shift = u[j]
        lost = 0.0 if sign * shift > 0 else abs(shift) * (1 + abs(sign))
        excess += w[j] * (sign * start - lost)
        extent += w[j] * (abs(sign * start) + lost)
        active += abs(sign)
    size, speed, misfit, slope_misfit = sqrt(size) + sqrt(energy), sqrt(speed), sqrt(misfit), sqrt(slope_misfit)
    noise = ROUNDING * size + (0.0 if polished else 2 * misfit)
    slope_noise = ROUNDING * speed + (0.0 if polished else 2 * slope_misfit)
    near_zero = floor < (1e3 * noise) ** 2
    if active >= m or floor <= noise * noise:
        floor = 0.0

    # Each condition reads value + λ·slope ≥ 0. A value within the noise is zero, so at λ = 0 the slopes are tested.
    lower, upper = np.empty(len(u)), np.empty(len(u))
    for j in range(len(u)):
        sign, weight, correlation, trend, x, speed_j = signs[j], w[j], c[0, j], c[1, j], u[j] + h[0, j], h[1, j]
        on, spread = sign != 0, sqrt(inflation[j])
        side = 1.0 if nonnegative | (correlation > 0) else -1.0
        value = sign * x if on else (-side * correlation if floor > 0 else 0.0)
        slope = sign * speed_j if on else weight - side * trend
        blur = noise * min(spread, sqrt(LARGEST_BLUR)) if on else noise
        give = TOLERANCE * abs(slope) + slope_noise * spread if on else TOLERANCE * weight + slope_noise
        fails, root = value < -blur, -(value + blur) / (slope + give)
        opposite = 1.0 if on | nonnegative else 2 * weight - slope + give  # the slope of the other bound on cⱼ
        events[j] = (-value / slope if slope > 0 else inf) if fails else 0.0
        lower[j] = (root if slope + give > 0 else inf) if fails else 0.0
        upper[j] = (value - blur) / opposite if opposite < 0 else (abs(root) if slope + give < 0 else inf)
    low, least, high, worst = largest(events), largest(lower), min(smallest(upper), 2 * top), largest(inflation)
    # Far below its top, a wrong segment could pass on noise alone.
    if not (least <= high and top <= 2 * high and size + speed + misfit + slope_misfit + floor + extent < inf):
        high = -1.0
    low = min(low, max(top, least), abs(high))

    squared = floor + low * low * rate
    exact = polished or (
        sqrt(worst) * misfit <= ACCURACY * size
        and sqrt(worst) * slope_misfit <= ACCURACY * speed
        and misfit <= ACCURACY * sqrt(squared) + ROUNDING * size
        and (active >= m or not near_zero)
    )
    blurred = worst * EPSILON > ACCURACY or (by_gram and squared < CANCELLATION * size * size)
    rough = not exact or (blurred and (by_gram or not polished))
    drift = misfit / size if size > 0 else 0.0
    # Least squares loses the condition number on its data, and the square of that on its residual.
    error = EPSILON * (sqrt(worst) * size + worst * sqrt(floor)) + (change * size if polished else sqrt(worst) * misfit)
    slope_error = EPSILON * (sqrt(worst) * speed + worst * sqrt(abs(rate)))
    slope_error += change * speed if polished else sqrt(worst) * slope_misfit
    floor_error = EPSILON * size * (size if by_gram else 2 * sqrt(floor)) if floor else 0.0
    return (
        low, min(least, low), high, floor, rate, excess, extent,
        noise, slope_noise, error, slope_error, floor_error, drift, worst, rough,
    )  # fmt: skip
