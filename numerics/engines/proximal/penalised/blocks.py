"""The group norm on a working set, by block coordinate descent with Anderson's extrapolation."""

from math import inf, sqrt

import numpy as np

from numerics.compiled.blas import solve_shifted_gram
from numerics.compiled.jit import inner
from numerics.compiled.matrix import Matrix, dot, subtract
from numerics.problem import Array, Indices

MEMORY = 6  # sweeps between extrapolations
CURVED = 0.01  # of a column's squared length; a larger λ/‖x_g‖ holds a group's direction by itself


@inner
def survey(x: Array, c: Array, lam: float, size: int) -> tuple[Array, float]:
    """Each group's correlation over λ, infinite if it is active, and the largest distance of one from λ·∂‖x_g‖."""
    scores, misfit = np.empty(len(x) // size), 0.0
    for g in range(len(scores)):
        length = pull = miss = 0.0
        for j in range(g * size, (g + 1) * size):
            length, pull = length + x[j] * x[j], pull + c[j] * c[j]
        if length > 0:
            for j in range(g * size, (g + 1) * size):
                miss += (c[j] - lam * (x[j] / sqrt(length))) ** 2
        scores[g], miss = (inf, sqrt(miss)) if length > 0 else (sqrt(pull) / lam, sqrt(pull) - lam)
        misfit = max(misfit, miss) if miss < inf else inf
    return scores, misfit


@inner
def pressure(scores: Array) -> float:
    """The largest correlation of an inactive group, over its bound."""
    top = 0.0
    for score in scores:
        top = max(top, score if score < inf else 0.0)
    return top


@inner
def face(A: Matrix, x: Array, c: Array, lam: float, size: int, strides: Array, rows: int) -> tuple[Array, Array]:
    """For each unit direction in which the gauge is nearly linear at x: the first rows of its image, and the misfit."""
    images, misfits, count = np.zeros((np.count_nonzero(x) + size, rows)), np.zeros(len(x) + 1), 0
    for g in range(len(strides)):
        length = 0.0
        for j in range(g * size, (g + 1) * size):
            length += x[j] * x[j]
        length = sqrt(length)
        flat = lam * strides[g] < CURVED * length
        for j in range(g * size, (g + 1) * size):
            if x[j] != 0:
                share = 1.0 if flat else x[j] / length
                subtract(images[count], -share, A.columns[A.places[j]])
                misfits[count] += share * (c[j] - lam * (x[j] / length))
                count += flat
        count += length > 0 and not flat
    return images[:count], misfits[:count]


@inner
def minimise(
    A: Matrix, members: Indices, size: int, strides: Array, lam: float, x: Array, r: Array, goal: float, patience: int
) -> bool:
    """Sweep until no group's step stands for a misfit above `goal`. False if the steps shrink too slowly."""
    steps, changes = np.empty((MEMORY, len(members) * size)), np.empty((MEMORY, len(r)))
    v, mark, left, t = np.empty(size), inf, 0, 0
    while left >= 0:
        worst = 0.0
        for i in range(len(r)):
            changes[t, i] = -r[i]
        for k, g in enumerate(members):
            first, stride, length, moved = g * size, strides[g], 0.0, 0.0
            for j in range(size):
                v[j] = x[first + j] + stride * dot(A.columns[A.places[first + j]], r)
                length += v[j] * v[j]
            share = max(1 - stride * lam / sqrt(length), 0.0)
            for j in range(size):
                value = share * v[j]
                step = steps[t, k * size + j] = value - x[first + j]
                if step != 0:
                    subtract(r, step, A.columns[A.places[first + j]])
                    x[first + j], moved = value, moved + step * step
            worst = max(worst, sqrt(moved) / stride)
        if worst <= goal:
            return True
        for i in range(len(r)):
            changes[t, i] += r[i]
        mark, left = (worst / 10, patience) if worst < mark else (mark, left - 1)
        t = (t + 1) % MEMORY
        if t == 0:
            _extrapolate(members, size, lam, steps, changes, x, r)
    return False


@inner
def _extrapolate(members: Indices, size: int, lam: float, steps: Array, changes: Array, x: Array, r: Array) -> None:
    """Anderson's method: mix the last sweeps' results so that their steps cancel, if that lowers the objective."""
    weights, ones = np.ones(MEMORY), np.ones(MEMORY)
    if not solve_shifted_gram(steps, -1e-12 * dot(steps[0], steps[0]), weights):
        return
    move, change, total, share = np.zeros(steps.shape[1]), np.zeros(len(r)), dot(weights, ones), 0.0
    for t in range(1, MEMORY):
        share += weights[t - 1] / total  # of the results that lack step t
        subtract(move, share, steps[t])
        subtract(change, share, changes[t])
    rise = dot(change, r) + dot(change, change) / 2
    for k, g in enumerate(members):
        old, step = x[g * size : (g + 1) * size], move[k * size : (k + 1) * size]
        before, growth = dot(old, old), 2 * dot(old, step) + dot(step, step)
        rise += lam * growth / (sqrt(before) + sqrt(max(before + growth, 0.0))) if growth else 0.0
    if rise < 0:
        subtract(r, -1.0, change)
        for k, g in enumerate(members):
            subtract(x[g * size : (g + 1) * size], -1.0, move[k * size : (k + 1) * size])
