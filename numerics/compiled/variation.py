"""The prox of total variation in one dimension. Its gauges import this on demand, since numba is slow to load."""

import numpy as np

from numerics.compiled.jit import as_written
from numerics.problem import Array

_REREADS = 8  # passes over the data, after which the quick scan has met a trend


@as_written
def fuse(V: Array, jumps: Array, thresholds: Array, removed: Array, totals: Array, ends: Array) -> None:
    """For each row: what the prox removes; the excess and its slope; and at the end of each run its rate, else NaN.

    A jump of the origin that no step can close is cut down, which changes no step and keeps out its rounding.
    """
    n = jumps.shape[1] + 1
    start, p = np.empty(n), np.empty(n)
    totals[:], ends[:] = 0.0, np.nan
    for row in range(len(V)):
        for chain in range(len(jumps)):
            v, u, t = V[row, chain * n : (chain + 1) * n], jumps[chain], thresholds[row]
            level, reach, size = 0.0, 2 * (v.max() - v.min()) + 8 * t + 1e-300, abs(v[0])
            start[0] = v[0]
            for j in range(1, n):
                level += min(max(u[j - 1], -reach), reach)
                start[j] = level + v[j]
                size += abs(start[j])
            taut_string(start, min(t, 4 * size), p)
            first, entering = 0, 0.0
            for j in range(n):
                gap = p[j + 1] - p[j] if j < n - 1 else 0.0
                if j < n - 1:
                    totals[0, row] += abs(gap) - min(abs(u[j]), reach)
                if gap != 0 or j == n - 1:
                    # What a run loses sums to the pull at its two ends exactly, however small t is.
                    rate, mean = (entering - np.sign(gap)) / (j + 1 - first), 0.0
                    for i in range(first, j + 1):
                        mean += (start[i] - start[first]) / (j + 1 - first)
                    for i in range(first, j + 1):
                        removed[row, chain * n + i] = start[i] - start[first] - mean + rate * t
                    ends[row, chain * n + j] = rate
                    totals[1, row] += rate * rate * (j + 1 - first)
                    first, entering = j + 1, np.sign(gap)


@as_written
def taut_string(v: Array, t: float, p: Array) -> Array:
    """Fill p with the prox, whose running sum is the shortest path that stays within t of the running sum of v.

    From the last knot, narrow the range of slopes that clear both walls. When it closes, the string bends where the
    binding wall touched it. Sums are taken from the segment's first entry, so a large common level costs no accuracy.
    On noisy data this reads each entry a few times. On a smooth trend it would take quadratic time, so `_chains` takes
    over, which is linear but three times slower.
    """
    n, first, offset, reads = len(v), 0, 0.0, 0
    while first < n:
        if reads > _REREADS * n:
            _chains(v[first:], t, offset, p[first:])
            break
        base, total = v[first], 0.0
        low, high, low_at, high_at = -np.inf, np.inf, first, first
        rises = False
        for j in range(first, n):
            total += v[j] - base
            wall = t if j < n - 1 else 0.0
            share = 1.0 / (j - first + 1)
            below, above = (total - (offset + wall)) * share, (total - (offset - wall)) * share
            rises = below > high
            if rises or above < low:
                break
            if below >= low:
                low, low_at = below, j
            if above <= high:
                high, high_at = above, j
        reads += j + 1 - first
        last, level, offset = (high_at, high, t) if rises else (low_at, low, -t)
        for j in range(first, last + 1):
            p[j] = base + level
        first = last + 1
    return p


@as_written
def _chains(v: Array, t: float, offset: float, p: Array) -> None:
    """The same string in linear time, from a knot that lies `offset` above the running sum.

    Keep the shortest paths from the last knot to the current point of the lower wall and of the upper wall, each as a
    chain of straight pieces. Where their first pieces cross, the string bends, and the shorter piece is final. A piece
    is made once, and merged or removed once. Its rise is measured against its own first entry of v.
    """
    n = len(v)
    starts, rises = np.empty((2, n + 1), np.int64), np.empty((2, n))  # of the pieces of the lower and the upper chain
    heads, tails = np.zeros(2, np.int64), np.zeros(2, np.int64)
    for j in range(n):
        for side in range(2):
            sign, other = 1.0 - 2 * side, 1 - side
            # The new piece runs along the wall, from the knot if it is the first, and to the centre if it is the last.
            start, tail = j, tails[side]
            rise = (-sign * t if j < n - 1 else 0.0) - (-sign * t if tail > heads[side] else offset)
            while tail > heads[side]:
                before = starts[side, tail - 1]
                length, shift = j + 1 - start, v[start] - v[before]
                if sign * ((shift * length + rise) * (start - before) - rises[side, tail - 1] * length) < 0:
                    break
                start, rise, tail = before, rises[side, tail - 1] + rise + shift * length, tail - 1
            while tail == heads[side] and heads[other] < tails[other]:
                end, first = starts[other, heads[other] + 1], rises[other, heads[other]]
                if end > j or sign * (rise * (end - start) - first * (j + 1 - start)) <= 0:
                    break
                p[start:end] = v[start] + first / (end - start)
                rise -= first + (v[end] - v[start]) * (j + 1 - end)
                start, offset = end, sign * t
                heads[other] += 1
            starts[side, tail], starts[side, tail + 1], rises[side, tail], tails[side] = start, j + 1, rise, tail + 1
    for piece in range(heads[1], tails[1]):
        start, end = starts[1, piece], starts[1, piece + 1]
        p[start:end] = v[start] + rises[1, piece] / (end - start)
