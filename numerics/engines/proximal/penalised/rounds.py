"""QP at one λ: test all columns, choose a working set, minimise over it, and test again."""

from math import inf, sqrt

import numpy as np

from numerics.compiled.jit import (
    fixed_matrix,
    flag,
    indices,
    inner,
    integer,
    kernel,
    largest,
    matrix,
    real,
    vector,
)
from numerics.compiled.matrix import (
    Matrix,
    dot,
    fetch,
    hold_above,
    opened,
    set_correlations,
    set_residual,
    subtract,
)
from numerics.engines.dependence import independent
from numerics.engines.proximal.penalised import blocks, pooling
from numerics.problem import Array, Indices, Mask

TOLERANCE = 1e-7  # on the optimality conditions, relative to λ times the least weight
LOOSE = 0.01  # the same while columns may still be missing, relative to the last misfit
ACCURACY = 1e-5  # on the estimated error in x, relative to the shorter of x and x − u
MARGIN = 10  # times the misfit; an inactive group that is nearer to its bound may belong to the minimiser
ROUNDING = 1e-14  # of the largest correlation; a smaller misfit cannot be measured
NEAR = 0.9  # of its bound; a group with this correlation joins the working set
PROMINENT = 0.4  # of the largest correlation; groups below it wait for a later round
PATIENCE = 200  # iterations, in which the steps must shrink tenfold
ROUNDS = 40


@kernel(
    fixed_matrix, matrix, indices, vector, vector, real, real, integer, vector,
    vector, vector, vector, vector, flag[::1], vector, real,
)  # fmt: skip
def settle(
    stored: Array, copies: Array, places: Indices, u: Array, y: Array, top: float, lam: float, size: int,
    weights: Array, x: Array, r: Array, c: Array, strides: Array, held: Mask, before: Array, reach: float,
) -> bool:  # fmt: skip
    """Make x the minimiser at λ, with its residual r and correlations c. False if it cannot be certified.

    The gauge is SLOPE, with groups of one column, if there are `weights`. `top` is the largest entry of Aᵀy.
    """
    A, slope, warm = opened(stored, copies, places), len(weights) > 0, largest(x) > 0
    unit = lam * weights[-1] if slope else lam
    tolerance = TOLERANCE * unit
    for attempt in range(ROUNDS):
        scores, misfit = pooling.survey(x, c, lam, weights, strides) if slope else blocks.survey(x, c, lam, size)
        if not (misfit < inf and tolerance > ROUNDING * top and 1e-100 < unit < 1e100):
            break
        if misfit <= tolerance:
            pressure = pooling.pressure(x, c, lam, weights) if slope else blocks.pressure(scores)
            doubt = MARGIN * misfit + ROUNDING * top
            if (1 - pressure) * unit > doubt and _accurate(A, x, u, c, lam, size, weights, strides, top, doubt):
                return True
            tolerance /= 100
        members, missed, crowded = _choose(scores, held, len(y) // (2 * size) + 8)
        _admit(A, members, size, strides)
        if attempt == 0 and abs(reach) <= 2:  # along the line through the last two minimisers
            for j in range(len(x)):
                x[j] += reach * (x[j] - before[j]) if x[j] != 0 else 0.0
        goal = tolerance / 2 if not crowded and (warm or not missed) else LOOSE * min(misfit, 30 * unit)
        set_residual(A, y, x, r)
        if slope:
            converged = pooling.minimise(A, members, weights, strides, lam, x, r, goal, PATIENCE)
        else:
            converged = blocks.minimise(A, members, size, strides, lam, x, r, goal, PATIENCE)
        if not converged:
            break
        set_residual(A, y, x, r)  # the test takes nothing on trust from the updates
        set_correlations(A, r, c)
    return False


@inner
def _accurate(
    A: Matrix, x: Array, u: Array, c: Array, lam: float, size: int, weights: Array, strides: Array,
    top: float, doubt: float,
) -> bool:  # fmt: skip
    """Whether Newton's step on the face of x is short beside both x and x − u.

    Along a flat direction a small misfit is not enough. Some of the rows usually show that there is none, not even
    one on which the rounding of the correlations could hide an error.
    """
    error, m = x.copy(), A.columns.shape[1]
    subtract(error, 1.0, u)
    allowed = ACCURACY**2 * min(dot(error, error), dot(x, x))
    if largest(x) > 0 and not 1e-250 < allowed < 1e250:  # squares have left the range of doubles
        return False
    for rows in (min(2 * np.count_nonzero(x) + 32, m), m):
        if len(weights):
            images, step = pooling.face(A, x, c, lam, weights, doubt, rows)
        else:
            images, step = blocks.face(A, x, c, lam, size, strides, rows)
        if not len(step) or (
            independent(images, ROUNDING / 10 * top / sqrt(allowed), step) and dot(step, step) <= allowed
        ):
            return True
    return False


@inner
def _choose(scores: Array, held: Mask, room: int) -> tuple[Indices, bool, bool]:
    """The next working set, from each group's correlation over its bound, which is infinite for an active group.

    Also whether a group over its bound is outside the last working set, and whether one may be left out of the next.
    """
    top, missed = 0.0, False
    for g, score in enumerate(scores):
        top, room = (top, room + 1) if score == inf else (max(top, score), room)
        missed |= score > 1 and not held[g]
    level = max(NEAR, PROMINENT * top)
    for _ in range(20):
        members = hold_above(scores, level, held)
        if len(members) <= room:
            break
        level += (top - level) / 5
    return members, missed, level > 1


@inner
def _admit(A: Matrix, members: Indices, size: int, strides: Array) -> None:
    """Fetch new groups and give each a step length, below 2 over the largest eigenvalue of its Gram matrix."""
    new, count = np.empty(len(members) * size, np.int64), 0
    for g in members:
        for j in range(g * size, (g + (strides[g] == 0)) * size):
            new[count], count = j, count + 1
    fetch(A, new[:count])
    for first in new[:count:size]:
        sums, trace = np.zeros(size), 0.0
        for a in range(size):
            for b in range(a + 1):
                entry = abs(dot(A.columns[A.places[first + a]], A.columns[A.places[first + b]]))
                sums[a] += entry
                sums[b] += entry if b < a else 0.0
            trace += entry
        strides[first // size] = min(size / trace, 1.8 / largest(sums))  # Gershgorin's bound
