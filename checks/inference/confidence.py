"""Estimates and intervals from the draws of one cell. Each function takes an array (draws, points).

An estimate has a row for the point value, one for each end of its confidence interval, and one for each bootstrap
replicate. The replicates resample whole draws, so whatever is computed from them keeps the draws' pairing.
"""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

import numpy as np
from scipy import special

from numerics.problem import Array

REPLICATES = 400
BLOCKS = 400  # consecutive draws are pooled into at most this many blocks before resampling
FEWEST = 20  # non-zero draws below which a mean is not trusted
AT_ONCE = 1_000_000  # values; the routines here make about ten temporary copies of what they are given

SUSPECT, HEAVY = 0.6, 1.6  # levels of `tail_weight`, of which a tail of infinite variance reaches about 1
_EXPONENTIAL = 7  # over √count: how far above 1 the squared variation of exponential excesses goes, but rarely
_HILL = 0.9  # Hill's estimate of 1/index above which the mean itself is in doubt
_NEGLIGIBLE = 0.05  # a reach so small beside the mean that its tail does not matter
_MISSED = 3  # times the usual mass beyond the largest draw, which an unlucky sample can miss
_BISECTIONS = 50  # of [0, 1], which reach the rounding of a double


def _in_blocks(function: Callable[..., Array]) -> Callable[..., Array]:
    """Take a large sample a few points at a time. Any other array among the arguments has an entry for each point."""

    @wraps(function)
    def blockwise(x: Array, *arguments: Any, **options: Any) -> Array:
        width = max(AT_ONCE // len(x), 1)
        blocks = [slice(first, first + width) for first in range(0, x.shape[1], width)]
        parts = [function(x[:, b], *(a[b] if np.ndim(a) else a for a in arguments), **options) for b in blocks]
        return np.concatenate(parts, axis=-1)

    return blockwise


@lru_cache(maxsize=256)
def _weights(blocks: int, stream: int) -> Array:
    rng = np.random.default_rng([blocks, stream])
    return rng.multinomial(blocks, np.full(blocks, 1 / blocks), REPLICATES).astype(float)


def _resampled_means(x: Array, stream: int) -> Array:
    starts = np.linspace(0, len(x), min(len(x), BLOCKS), endpoint=False).astype(int)
    weights = _weights(len(starts), stream)
    return weights @ np.add.reduceat(x, starts) / (weights @ np.diff(starts, append=len(x)))[:, None]


@_in_blocks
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


@_in_blocks
def probability(x: Array, tail: float, stream: int) -> Array:
    """The Clopper–Pearson interval."""
    k, hits = len(x), x.sum(axis=0)
    low = np.where(hits > 0, special.betaincinv(np.maximum(hits, 1), k - hits + 1, tail), 0)
    high = np.where(hits < k, 1 - special.betaincinv(np.maximum(k - hits, 1), hits + 1, tail), 1)
    return np.vstack([hits / k, low, high, _resampled_means(x, stream)])


def bounded_mean(x: Array, tail: float) -> Array:
    """The ends of Hoeffding's interval (JASA 58, 1963, Theorem 1), which holds for every law on [0, 1].

    They are the means whose Bernoulli divergence from the sample's is log(1/tail)/k. After k zeros the upper one is
    1 − tail^(1/k), as it is for an event.
    """
    centre = x.mean(axis=0).clip(0, 1)
    inside, outside = np.array([centre, centre]), np.array([0 * centre, 0 * centre + 1])
    for _ in range(_BISECTIONS):
        middle = (inside + outside) / 2
        near = special.rel_entr(centre, middle) + special.rel_entr(1 - centre, 1 - middle) <= -np.log(tail) / len(x)
        inside, outside = np.where(near, middle, inside), np.where(near, outside, middle)
    return outside


@_in_blocks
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


@_in_blocks
def missed_mass(x: Array, index: float) -> Array:
    """By how much a mean may exceed that of its sample, if the law has a power tail of this index, above 1.

    Such a sample seldom shows its tail: what lies beyond its largest draw is about index/(index − 1) times that draw.
    The largest is too erratic to use, so its usual size is inferred from a lower order statistic.
    """
    rank = int(np.clip(len(x) // 10, 1, FEWEST))
    largest = np.sort(abs(x - np.median(x, axis=0)), axis=0)[-rank] * rank ** (1 / index)
    return _MISSED * index / (index - 1) * largest / len(x)


@_in_blocks
def tail_weight(x: Array) -> Array:
    """How far the largest deviation reaches, in units of √k times the mean size, if the tail looks like a power law
    of infinite variance; else 0. It is infinite if one draw has a third of the total.

    The samples that mislead most are those that happen not to reach far. So a tail is at least suspect once Hill's
    estimator puts its index near 1, unless it is cut off or negligible beside the mean. No tail counts that an
    exponential law could have given.
    """
    centred = x - np.median(x, axis=0)
    size, deviation = abs(x).mean(axis=0), np.sort(abs(centred), axis=0)
    count, reach = int(np.clip(len(x) / 5, 8, 3 * np.sqrt(len(x)))), deviation[-1] / (np.sqrt(len(x)) * size)
    weight = np.zeros(x.shape[1])
    if len(x) >= FEWEST:
        largest, threshold = deviation[-count:], deviation[-count - 1]
        shape, hill = _pareto_shape(largest - threshold), np.log(largest / threshold).mean(axis=0)
        suspect = (hill > _HILL) & (threshold > 0) & (shape > 0) & (reach > _NEGLIGIBLE)
        weight = np.maximum(np.where(shape > 0.5, reach, 0), SUSPECT * suspect)
    return np.where(_exponential(centred), 0, np.where(3 * deviation[-1] > len(x) * size, np.inf, weight))


def _exponential(centred: Array) -> Array:
    """Whether the excesses over the median, on their longer side, vary no more than exponential ones do."""
    reach = np.where(centred.max(axis=0) >= -centred.min(axis=0), centred.max(axis=0), centred.min(axis=0))
    excess = np.maximum(centred / reach, 0)
    count = np.count_nonzero(excess, axis=0)
    variation = count * (excess**2).sum(axis=0) / excess.sum(axis=0) ** 2 - 1
    return (count >= FEWEST // 2) & (variation < 1 + _EXPONENTIAL / np.sqrt(count))


def _pareto_shape(excess: Array) -> Array:
    """The shape ξ of a generalised Pareto law for sorted excesses, by Zhang and Stephens's estimator (Technometrics 51,
    2009); NaN where they are ties. The variance is finite only if ξ < ½."""
    trials = 1 / excess[-1] + (1 - np.sqrt(30 / (np.arange(30) + 0.5)))[:, None] / (3 * excess[len(excess) // 4])
    shapes = np.log1p(-trials[:, None] * excess).mean(axis=1)
    likelihood = len(excess) * (np.log(-trials / shapes) - shapes - 1)
    return np.log1p(-(trials * special.softmax(likelihood, axis=0)).sum(axis=0) * excess).mean(axis=0)
