"""From one λ to the next: test all columns, choose a working set, minimise over it, and test again."""

from math import inf

import numpy as np

from numerics.engines.compiled.blas import solve_shifted_gram
from numerics.engines.compiled.jit import fixed_matrix, inner, integer, kernel, largest, matrix, vector
from numerics.engines.compiled.matrix import Matrix, correlations, dot, fetch, opened, residual, subtract
from numerics.engines.penalised import blocks, pooling
from numerics.problem import Array, Indices, Mask

TOLERANCE = 1e-7  # on the optimality conditions, relative to λ times the least weight
LOOSE = 0.01  # the same while columns may still be missing, relative to the last misfit
ACCURACY = 1e-5  # on the estimated error in x − u, relative to that
ROUNDING = 1e-14  # of the largest correlation; a smaller misfit cannot be measured
NEAR = 0.9  # of its bound; a group with this correlation joins the working set
PROMINENT = 0.4  # of the largest correlation; groups below it wait for a later round
PATIENCE = 200  # iterations, in which the steps must shrink tenfold
ROUNDS = 40


@kernel(fixed_matrix, matrix, vector, vector, vector, integer, vector)
def follow(
    stored: Array, copies: Array, u: Array, y: Array, lambdas: Array, size: int, weights: Array
) -> tuple[Array, Array]:
    """As `penalised.curve`. The gauge is SLOPE, with groups of one column, if there are `weights`."""
    A, N, slope = opened(stored, copies), len(u), len(weights) > 0
    points, residuals = np.empty((len(lambdas), N)), np.empty((len(lambdas), len(y)))
    x, r, c = np.zeros(N), y.copy(), correlations(A, y)
    strides, held, top = np.zeros(N // size), np.zeros(N // size, np.bool_), largest(c)
    for i, lam in enumerate(lambdas):
        unit = lam * weights[-1] if slope else lam
        tolerance = TOLERANCE * unit
        for attempt in range(ROUNDS + 1):
            scores, misfit = pooling.survey(x, c, lam, weights, strides) if slope else blocks.survey(x, c, lam, size)
            if attempt == ROUNDS or not (misfit < inf and tolerance > ROUNDING * top and 1e-100 < unit < 1e100):
                return points[:i], residuals[:i]
            if misfit <= tolerance:
                if _accurate(A, x, u, c, lam, size, weights, strides):
                    break
                tolerance /= 100
            members, missed, crowded = _choose(scores, held, len(y) // (2 * size) + 8)
            _admit(A, members, size, strides)
            if attempt == 0 and i > 1:
                _predict(x, points[i - 2], (lam - lambdas[i - 1]) / (lambdas[i - 1] - lambdas[i - 2]))
            tight = not crowded and (i > 0 or not missed)
            r, goal = residual(A, y, x), tolerance / 2 if tight else LOOSE * min(misfit, 30 * unit)
            if slope:
                converged = pooling.minimise(A, members, weights, strides, lam, x, r, goal, PATIENCE)
            else:
                converged = blocks.minimise(A, members, size, strides, lam, x, r, goal, PATIENCE)
            if not converged:
                return points[:i], residuals[:i]
            r = residual(A, y, x)  # the test takes nothing on trust from the updates
            c = correlations(A, r)
        for j in range(N):
            points[i, j] = x[j]
        for j in range(len(r)):
            residuals[i, j] = r[j]
    return points, residuals


@inner
def _accurate(A: Matrix, x: Array, u: Array, c: Array, lam: float, size: int, weights: Array, strides: Array) -> bool:
    """Whether Newton's step on the face of x is short beside x − u.

    Along a flat direction a small misfit is not enough. Some of the rows usually show that there is none.
    """
    error, m = x.copy(), A.columns.shape[1]
    subtract(error, 1.0, u)
    for rows in (min(2 * np.count_nonzero(x) + 32, m), m):
        if len(weights):
            images, step = pooling.face(A, x, c, lam, weights, rows)
        else:
            images, step = blocks.face(A, x, c, lam, size, strides, rows)
        if not len(step) or (
            solve_shifted_gram(images, 0.0, step) and dot(step, step) <= (ACCURACY * m / rows) ** 2 * dot(error, error)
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
    members, level = np.empty(len(scores) + 1, np.int64), max(NEAR, PROMINENT * top)
    for _ in range(20):
        count = 0
        for g, score in enumerate(scores):
            members[count], held[g] = g, score > level
            count += held[g]
        if count <= room:
            break
        level += (top - level) / 5
    return members[:count], missed, level > 1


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


@inner
def _predict(x: Array, before: Array, reach: float) -> None:
    """Carry on along the line through the last two minimisers."""
    for j in range(len(x) if 0 < reach <= 2 else 0):
        x[j] += reach * (x[j] - before[j]) if x[j] != 0 else 0.0
