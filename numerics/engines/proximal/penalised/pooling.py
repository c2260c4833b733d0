"""SLOPE on a working set, by proximal gradient with Nesterov's momentum."""

from math import copysign, inf, sqrt

import numpy as np

from numerics.compiled.jit import inner
from numerics.compiled.matrix import Matrix, dot, subtract
from numerics.problem import Array, Indices

FAINT = 0.8  # of the least bound; an inactive column with a smaller correlation stays at zero


@inner
def survey(x: Array, c: Array, lam: float, weights: Array, strides: Array) -> tuple[Array, float]:
    """Each column's correlation over the bound of its rank, and the largest entry of a proximal step over its length.

    The length is at most 1 over the squared length of any active column, so that no misfit hides in a short step.
    """
    shortest, chosen, count = inf, np.empty(len(x) + 1, np.int64), 0
    for j in range(len(x)):
        chosen[count] = j
        count += x[j] != 0 or not abs(c[j]) <= FAINT * lam * weights[-1]
        if x[j] != 0:
            shortest = min(shortest, strides[j])
    stride, v, keys = shortest if shortest < inf else 1.0, np.empty(count), np.empty(count)
    for k in range(count):
        v[k] = x[chosen[k]] + stride * c[chosen[k]]
        keys[k] = -abs(v[k])
    order, scores, misfit = np.argsort(keys), np.zeros(len(x)), 0.0
    _prox(v, order, stride * lam, weights)
    score = 0.0
    for rank in range(count - 1, -1, -1):
        j = chosen[order[rank]]
        miss = abs(v[order[rank]] - x[j]) / stride
        misfit = max(misfit, miss) if miss < inf else inf
        # A column enters along with any weaker one that is over its bound.
        score = max(score, 0.0 if x[j] != 0 else abs(c[j]) / (lam * weights[rank]))
        scores[j] = inf if x[j] != 0 else score
    return scores, misfit


@inner
def pressure(x: Array, c: Array, lam: float, weights: Array) -> float:
    """The largest sum of inactive columns' correlations, over its bound. Columns far below any bound are left out."""
    keys, count, active = np.empty(len(x) + 1), 0, 0
    for j in range(len(x)):
        keys[count] = -abs(c[j])
        count += x[j] == 0 and abs(c[j]) > FAINT * lam * weights[-1]
        active += x[j] != 0
    top = total = bound = 0.0
    for rank, k in enumerate(np.argsort(keys[:count])):
        total, bound = total - keys[k], bound + lam * weights[active + rank]
        top = max(top, total / bound)
    return top


@inner
def face(A: Matrix, x: Array, c: Array, lam: float, weights: Array, doubt: float, rows: int) -> tuple[Array, Array]:
    """For the unit direction that grows each pool of equal magnitudes: the first rows of its image, and the misfit.

    A pool is split wherever the sum of its largest correlations is within `doubt` of its bound.
    """
    active, keys, k = np.empty(len(x) + 1, np.int64), np.empty(len(x) + 1), 0
    for j in range(len(x)):
        active[k], keys[k] = j, -abs(x[j])
        k += x[j] != 0
    order, images, misfits, count, start = np.argsort(keys[:k]), np.zeros((k, rows)), np.zeros(k), 0, 0
    for rank in range(1, k):  # within a pool, by falling correlation
        moving, place = order[rank], rank
        pull = c[active[moving]] * x[active[moving]]
        while place > 0:
            ahead = order[place - 1]
            if keys[ahead] != keys[moving] or c[active[ahead]] * x[active[ahead]] >= pull:
                break
            order[place] = ahead
            place -= 1
        order[place] = moving
    room = 0.0
    for end in range(1, k + 1):
        j = active[order[end - 1]]
        room += lam * weights[end - 1] - copysign(1.0, x[j]) * c[j]
        if end == k or keys[order[end]] != keys[order[start]] or room <= doubt:
            for rank in range(start, end):
                j = active[order[rank]]
                share = copysign(1 / sqrt(end - start), x[j])
                subtract(images[count], -share, A.columns[A.places[j]])
                misfits[count] += share * c[j] - abs(share) * lam * weights[rank]
            count, start, room = count + 1, end, 0.0
    return images[:count], misfits[:count]


@inner
def minimise(
    A: Matrix,
    members: Indices,
    weights: Array,
    strides: Array,
    lam: float,
    x: Array,
    r: Array,
    goal: float,
    patience: int,
) -> bool:
    """Step until no entry's move stands for a misfit above `goal`. False if the moves shrink too slowly."""
    k, stride = len(members), inf
    ahead, point, order, fit = np.empty(k), np.empty(k), np.arange(k), r.copy()  # r is the residual at `ahead`
    for i, j in enumerate(members):
        ahead[i], stride = x[j], min(stride, strides[j])
    longest, momentum, mark, left = stride, 1.0, inf, 0
    while left >= 0:
        for i, j in enumerate(members):
            point[i] = ahead[i] + stride * dot(A.columns[A.places[j]], r)
        _prox(point, order, stride * lam, weights)
        change, worst, moved, along = np.zeros(len(r)), 0.0, 0.0, 0.0
        for i, j in enumerate(members):
            move = point[i] - ahead[i]
            if move != 0:
                subtract(change, move, A.columns[A.places[j]])
                worst, moved, along = (
                    max(worst, abs(move) / stride),
                    moved + move * move,
                    along + move * (point[i] - x[j]),
                )
        mark, left = (worst / 10, patience) if worst < mark else (mark, left - 1)
        curvature = stride * dot(change, change) / moved
        if curvature > 1.3:
            stride /= min(curvature, 4.0)
            continue
        stride = min(stride * (1.05 if curvature < 0.6 else 1.0), longest)
        last = momentum if along > 0 else 1.0  # restart when the move opposes the momentum
        momentum = (1 + sqrt(1 + 4 * last * last)) / 2
        carry = (last - 1) / momentum
        for i, j in enumerate(members):
            ahead[i], x[j] = point[i] + carry * (point[i] - x[j]), point[i]
        for i in range(len(r)):
            new = r[i] + change[i]
            r[i], fit[i] = new + carry * (new - fit[i]), new
        if worst <= goal:
            return True
    return False


@inner
def _prox(v: Array, order: Indices, t: float, weights: Array) -> None:
    """v ← prox(v, t), by pooling adjacent violators. `order` is sorted by insertion, since it changes little."""
    for rank in range(1, len(v)):
        j, place = order[rank], rank
        while place and abs(v[order[place - 1]]) < abs(v[j]):
            order[place], place = order[place - 1], place - 1
        order[place] = j
    sums, ends, pools = np.empty(len(v)), np.zeros(len(v) + 1, np.int64), 0
    for rank in range(len(v)):
        total = abs(v[order[rank]]) - t * weights[rank]
        while pools and sums[pools - 1] * (rank + 1 - ends[pools]) <= total * (ends[pools] - ends[pools - 1]):
            pools -= 1
            total += sums[pools]
        sums[pools], ends[pools + 1] = total, rank + 1
        pools += 1
    for pool in range(pools):
        level = max(sums[pool], 0.0) / (ends[pool + 1] - ends[pool])
        for j in order[ends[pool] : ends[pool + 1]]:
            v[j] = copysign(level, v[j])
