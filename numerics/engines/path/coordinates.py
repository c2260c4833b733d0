"""Coordinate descent on a working set of columns, finished by a Newton step where that is cheaper."""

from math import inf, log
from typing import NamedTuple

import numpy as np

from numerics.compiled.blas import solve_shifted_gram
from numerics.compiled.jit import inner, largest
from numerics.compiled.matrix import dot, subtract
from numerics.problem import Array, Indices

PATIENCE = 6  # sweeps, in which the steps must shrink tenfold
CHEAP = 2e4  # entries; sweeps that read no more are granted besides


class WorkingLasso(NamedTuple):
    """Minimise ½‖r‖² + Σ boundsⱼ·|xⱼ|, where r = y − Σ xⱼ·columns[placesⱼ]/lengthsⱼ."""

    columns: Array
    places: Indices
    lengths: Array
    bounds: Array
    nonnegative: bool


@inner
def active_columns(problem: WorkingLasso, x: Array, rows: int) -> tuple[Indices, Array]:
    """Where x is not zero, and the first rows of those columns at unit length, transposed."""
    active, count = np.empty(len(x) + 1, np.int64), 0
    for j in range(len(x)):
        active[count] = j
        count += x[j] != 0
    block = np.empty((count, rows))
    for k in range(count):
        source, scale = problem.columns[problem.places[active[k]]], 1 / problem.lengths[active[k]]
        for i in range(rows):
            block[k, i] = source[i] * scale
    return active[:count], block


@inner
def minimise(problem: WorkingLasso, members: Indices, x: Array, r: Array, tolerance: float, rounding: float) -> bool:
    """Update x and r until no step is above tolerance·boundⱼ + rounding. False if the steps shrink too slowly."""
    k, m = len(members), len(r)
    patience, newton = PATIENCE + int(CHEAP / (k * (m + 64))), 4 + k / 9 + k * k / (10 * m)  # both in sweeps
    last, goal, left = inf, inf, 0
    while left >= 0:
        worst, settled = _sweep(problem, members, x, r, tolerance, rounding)
        if worst <= 1 or (settled and 4 * worst * worst <= last < inf):  # the next steps would be small enough
            if k * k * m < CHEAP and largest(x) > 0:
                _newton(problem, x, r)  # a small problem gets its last digits for nothing
            return True
        goal, left = (worst / 10, patience) if worst < goal else (goal, left - 1)
        if settled and log(worst) > newton * log(last / worst) and not _newton(problem, x, r):
            return False
        last = worst
    return False


@inner
def _sweep(
    problem: WorkingLasso, members: Indices, x: Array, r: Array, tolerance: float, rounding: float
) -> tuple[float, bool]:
    """The largest step over its tolerance, and whether every sign stayed. Each step reaches r with the next product."""
    worst, settled, step, previous = 0.0, True, 0.0, problem.columns[0]
    for j in members:
        column, bound, product = problem.columns[problem.places[j]], problem.bounds[j], 0.0
        if step == 0:
            product = dot(column, r)
        else:
            for i in range(len(r)):
                entry = r[i] - step * previous[i]
                r[i] = entry
                product += column[i] * entry
        free = x[j] + product / problem.lengths[j]
        value = max(free - bound, 0.0) + (0.0 if problem.nonnegative else min(free + bound, 0.0))
        worst = max(worst, abs(value - x[j]) / (tolerance * bound + rounding))
        settled &= (value > 0) == (x[j] > 0) and (value < 0) == (x[j] < 0)
        step, previous, x[j] = (value - x[j]) / problem.lengths[j], column, value
    subtract(r, step, previous)
    return worst, settled


@inner
def _newton(problem: WorkingLasso, x: Array, r: Array) -> bool:
    """Move to the minimiser with these signs, or until an entry vanishes. False if the columns are dependent."""
    active, block = active_columns(problem, x, len(r))
    step, share, first = np.empty(len(active)), 1.0, -1
    for k, j in enumerate(active):
        step[k] = dot(block[k], r) - (problem.bounds[j] if x[j] > 0 else -problem.bounds[j])
    if not solve_shifted_gram(block, 0.0, step):
        return False
    for k, j in enumerate(active):
        if 0 < -x[j] / step[k] < share:
            share, first = -x[j] / step[k], j
    for k, j in enumerate(active):
        x[j] = 0.0 if j == first else x[j] + share * step[k]
        subtract(r, share * step[k], block[k])
    return True
