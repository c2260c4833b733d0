"""QP at one λ by coordinate descent, which beats the homotopy on an easy problem.

It gives up as soon as the problem looks hard, and returns a point only with a proof that its signs are right.
"""

from math import inf, sqrt

import numpy as np

from numerics.compiled.jit import (
    fixed_matrix,
    flag,
    indices,
    inner,
    kernel,
    load,
    matrix,
    real,
    smallest,
    vector,
)
from numerics.compiled.matrix import dot, fetch, hold_above, opened, set_correlations, set_residual, storage
from numerics.design import Design
from numerics.engines.dependence import independent
from numerics.engines.path.coordinates import WorkingLasso, active_columns, minimise
from numerics.gauges import FullGauge
from numerics.problem import Array, Indices, Mask

TOLERANCE = 1e-10  # on the equations, relative to λ·wⱼ
ACCURACY = 1e-9  # on the estimated error in x, relative
LOOSE = 0.03  # the same, while columns may still be missing
ROUNDING = 1e-14  # what rounding can leave in a correlation, relative to ‖y‖ + ‖x‖
FAINT = 1e-7  # a λ·wⱼ below this share of ‖y‖ is left to the homotopy
NEAR = 0.9  # of its bound; a column with this correlation joins the working set
LOUD = 20  # times its bound; while a column has this correlation, only the prominent ones join
PROMINENT = 0.4  # of the largest correlation
CROWD = 8  # times the room in the working set; with more columns near their bounds the problem is hard
ROUNDS = 12
LEAST_EIGENVALUE = 0.01  # of the active columns' Gram matrix on some rows, over the share of those rows


def descend(design: Design, y: Array, lam: float, gauge: FullGauge) -> tuple[Array, float] | None:
    """As `path.descend`."""
    load()
    weights = np.ones(design.shape[1]) if gauge.weights is None else gauge.weights.copy()
    x, length = _descend(*storage(design.A), design.lengths, y.copy(), lam, weights, gauge.nonnegative)
    return (x, length) if length < inf else None


@inner
def _choose(problem: WorkingLasso, x: Array, c: Array, held: Mask, room: int) -> tuple[Indices, bool, bool]:
    """The next working set, which is empty if the problem looks hard.

    Also whether a column over its bound is outside the last working set, and whether one may be left out of the next.
    """
    scores, top, active, missed = np.empty(len(x)), 0.0, 0, False
    for j in range(len(x)):
        score = (c[j] if problem.nonnegative else abs(c[j])) / problem.bounds[j]
        scores[j], top = inf if x[j] != 0 else score, max(top, 0.0 if x[j] != 0 else score)
        active += x[j] != 0
        missed |= (score > 1) & ~held[j]
    level = PROMINENT * top if top > LOUD else NEAR
    for _ in range(8):
        members = hold_above(scores, level, held)
        if len(members) <= room:
            return members, missed, level > 1
        if top <= LOUD and (len(members) > CROWD * room or 3 * active > 2 * room):
            break
        level += (top - level) / 3
    return members[:0], missed, True


@inner
def _proved(problem: WorkingLasso, x: Array, c: Array, m: int, rounding: float) -> bool:
    """Whether x solves the equations cⱼ = boundⱼ·sign(xⱼ), and the minimiser is unique and has its signs.

    If the equations are missed by e, their exact solution and its correlations lie within ‖e‖/μ of x and c, where μ ≤ 1
    is below the least eigenvalue of the active columns' Gram matrix. That solution is the minimiser if every inequality
    has as much to spare. Leaving out rows can only lower the eigenvalue, so a few of them usually give a bound.
    Newton's step to that solution must also be short beside x, which is itself short near the largest useful λ.
    """
    misfit, spare, active, close = 0.0, inf, 0, True
    for j in range(len(x)):
        bound = problem.bounds[j]
        if x[j] != 0:
            miss = abs(c[j] - bound if x[j] > 0 else c[j] + bound)
            misfit, active = misfit + (miss + rounding) ** 2, active + 1
            close &= miss <= TOLERANCE * bound + rounding
        spare = min(spare, abs(x[j]) if x[j] != 0 else bound - (c[j] if problem.nonnegative else abs(c[j])))
    for rows in (min(max(2 * active + 16, m // 16), m), m):
        floor = LEAST_EIGENVALUE * rows / m
        if not (close and spare > sqrt(misfit) / floor + rounding):
            continue
        places, images = active_columns(problem, x, rows)
        step, error, length = np.empty(active), 0.0, 0.0
        for k, j in enumerate(places):
            step[k] = c[j] - (problem.bounds[j] if x[j] > 0 else -problem.bounds[j])
        if independent(images, floor, step):
            for k, j in enumerate(places):
                error += ((abs(step[k]) * rows / m + rounding / 10) / problem.lengths[j]) ** 2
                length += (x[j] / problem.lengths[j]) ** 2
            return error <= ACCURACY**2 * length
    return False


@kernel(fixed_matrix, matrix, indices, vector, vector, real, vector, flag)
def _descend(
    stored: Array, copies: Array, places: Indices,
    lengths: Array, y: Array, lam: float, bounds: Array, nonnegative: bool,
) -> tuple[Array, float]:  # fmt: skip
    """The minimiser and ‖r‖, which is infinite on failure. `bounds` comes in as the weights.

    x and the correlations c are for columns of unit length.
    """
    A, m, N, size = opened(stored, copies, places), len(y), len(lengths), sqrt(dot(y, y))
    x, minimiser, c, r, held = np.zeros(N), np.zeros(N), np.empty(N), y.copy(), np.zeros(N, np.bool_)
    for j in range(N):
        bounds[j] = lam * bounds[j] / lengths[j]
    if not (1e-100 < size < 1e100 and smallest(bounds) > FAINT * size):
        return minimiser, inf
    problem, tight = WorkingLasso(A.columns, A.places, lengths, bounds, nonnegative), True
    for _ in range(ROUNDS):
        scale = size + sqrt(dot(x, x))
        set_correlations(A, r, c)
        for j in range(N):
            c[j] /= lengths[j]
        members, missed, crowded = _choose(problem, x, c, held, min(m // 2 + 16, 2 * m))
        if tight and not missed:
            return minimiser, sqrt(dot(r, r)) if _proved(problem, x, c, m, ROUNDING * scale) else inf
        # Converging fully before the working set is known to be complete pays if that costs less than a pass over A.
        tight = not missed or (not crowded and 30 * len(members) < N)
        fetch(A, members)
        tolerance = TOLERANCE if tight else LOOSE
        if not (len(members) and minimise(problem, members, x, r, tolerance, ROUNDING * scale / 10)):
            break
        for j in range(N):
            minimiser[j] = x[j] / lengths[j]
        if tight:  # the proof takes nothing on trust from the updates
            set_residual(A, y, minimiser, r)
    return minimiser, inf
