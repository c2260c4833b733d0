"""Estimates and intervals from the draws of one cell. Each function takes an array (draws, points).

An estimate has a row for the point value, one for each end of its confidence interval, and one for each bootstrap
replicate. The replicates resample whole draws, so whatever is computed from them keeps the draws' pairing.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from numerics.problem import Array

REPLICATES = 400
BLOCKS = 400  # consecutive draws are pooled into at most this many blocks before resampling
SUSPECT, HEAVY = 0.6, 1.6  # levels of `tail_weight`
FEWEST = 20  # non-zero draws below which a mean is not trusted


@lru_cache(maxsize=256)
def _weights(blocks: int, stream: int) -> Array:
    rng = np.random.default_rng([blocks, stream])
    return rng.multinomial(blocks, np.full(blocks, 1 / blocks), REPLICATES).astype(float)


def _resampled_means(x: Array, stream: int) -> Array:
    starts = np.linspace(0, len(x), min(len(x), BLOCKS), endpoint=False).astype(int)
    weights = _weights(len(starts), stream)
    return weights @ np.add.reduceat(x, starts) / (weights @ np.diff(starts, append=len(x)))[:, None]


def mean(x: Array, tail: float, stream: int) -> Array:
    """A t interval, widened on the side of the skew, where the plain one misses too often."""
    k = len(x)
    centre = x.mean(axis=0)
    deviation = x - centre
    unit = np.maximum(abs(deviation).max(axis=0), np.finfo(float).tiny)  # so that no square under- or overflows
    spread = unit * np.sqrt(((deviation / unit) ** 2).sum(axis=0) / max(k - 1, 1))
    t = -special.stdtrit(max(k - 1, 1), tail)
    reach = t * spread / np.sqrt(k)
    skew = np.nan_to_num(((deviation / spread) ** 3).mean(axis=0)) * t / (2 * np.sqrt(k))
    low, high = centre - reach * (1 + np.maximum(-skew, 0)), centre + reach * (1 + np.maximum(skew, 0))
    # A sample that has missed the rare large values shows neither their mass nor their skew.
    outer = np.where(reach < abs(centre), centre / (1 - reach / abs(centre)), np.copysign(np.inf, centre))
    positive, negative = (x >= 0).all(axis=0), (x <= 0).all(axis=0)
    low = np.where(positive, np.maximum(low, 0), np.where(negative, np.minimum(low, outer), low))
    high = np.where(negative, np.minimum(high, 0), np.where(positive, np.maximum(high, outer), high))
    return np.vstack([centre, low, high, _resampled_means(x, stream)])


def probability(x: Array, tail: float, stream: int) -> Array:
    """The Clopper–Pearson interval."""
    k, hits = len(x), x.sum(axis=0)
    low = np.where(hits > 0, special.betaincinv(np.maximum(hits, 1), k - hits + 1, tail), 0)
    high = np.where(hits < k, 1 - special.betaincinv(np.maximum(k - hits, 1), hits + 1, tail), 1)
    return np.vstack([hits / k, low, high, _resampled_means(x, stream)])


def quantile(x: Array, level: Array, tail: float, stream: int) -> Array:
    """The interval between order statistics, which holds for every law."""
    k = len(x)
    ordered = np.vstack([np.full(x.shape[1], -np.inf), np.sort(x, axis=0), np.full(x.shape[1], np.inf)])
    at_most = special.bdtr(np.arange(k + 1)[:, None], k, level)
    ranks = np.ceil(level * k), (at_most <= tail).sum(axis=0), (at_most < 1 - tail).sum(axis=0) + 1
    # A resample with more draws below the estimate has its own quantile as many places lower.
    below = np.argsort(np.argsort(x, axis=0, kind="stable"), axis=0) < ranks[0]
    shifted = np.clip(np.rint(2 * ranks[0] - k * _resampled_means(below.astype(float), stream)), 1, k)
    return np.take_along_axis(ordered, np.vstack([*ranks, shifted]).astype(int), axis=0)


def tail_weight(x: Array, *, wary: bool = False) -> Array:
    """How far the largest deviation reaches, in units of √k times the mean size, if the tail looks like a power law
    of infinite variance; else 0. Such a tail reaches about 1 or more. It is infinite if one draw has a third of the
    total.

    The samples that mislead most are those that happen not to reach far. So if `wary`, a tail is at least suspect once
    Hill's estimator puts its index near 1, unless it is cut off or negligible beside the mean.
    """
    size, deviation = abs(x).mean(axis=0), np.sort(abs(x - np.median(x, axis=0)), axis=0)
    count, reach = int(min(len(x) / 5, 3 * np.sqrt(len(x)))), deviation[-1] / (np.sqrt(len(x)) * size)
    weight = np.zeros(x.shape[1])
    if count >= 8:
        largest, threshold = deviation[-count:], deviation[-count - 1]
        shape, hill = _pareto_shape(largest - threshold), np.log(largest / threshold).mean(axis=0)
        suspect = wary & (hill > 0.9) & (threshold > 0) & (shape > 0) & (reach > 0.05)
        weight = np.maximum(np.where(shape > 0.5, reach, 0), SUSPECT * suspect)
    return np.where(3 * deviation[-1] > len(x) * size, np.inf, weight)


def _pareto_shape(excess: Array) -> Array:
    """The shape ξ of a generalised Pareto law for sorted excesses, by Zhang and Stephens's estimator (Technometrics 51,
    2009); NaN where they are ties. The variance is finite only if ξ < ½."""
    trials = 1 / excess[-1] + (1 - np.sqrt(30 / (np.arange(30) + 0.5)))[:, None] / (3 * excess[len(excess) // 4])
    shapes = np.log1p(-trials[:, None] * excess).mean(axis=1)
    likelihood = len(excess) * (np.log(-trials / shapes) - shapes - 1)
    return np.log1p(-(trials * special.softmax(likelihood, axis=0)).sum(axis=0) * excess).mean(axis=0)
