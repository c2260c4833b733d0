"""The search for a threshold, for a batch of problems at once."""

from collections.abc import Callable

import numpy as np

from numerics.problem import Array

_MAX_STEPS = 100


@np.errstate(all="ignore")
def rising_root(function: Callable[[Array], tuple[Array, Array]], start: Array, top: Array, blur: Array) -> Array:
    """For each row, the t in [0, top] at which a rising function crosses 0, or else the nearer end.

    Newton's method inside a bracket. The function gives its value and its slope. A change dt moves a prox by at most
    dt·√slope, so the search ends when that is within `blur`. The result is the last point evaluated.
    """
    t, low, high = np.minimum(start, top), np.full(len(top), -1.0), np.full(len(top), np.inf)
    for step in range(_MAX_STEPS):
        value, slope = function(t)
        low, high = np.where(value < 0, t, low), np.where(value < 0, high, t)
        done = ~(np.abs(value) > blur * np.sqrt(slope)) | (high == 0) | (low >= top) | (high - low <= 1e-15 * low)
        if done.all() or step == _MAX_STEPS - 1:
            break
        guess = np.minimum(np.maximum(t - value / slope, 0.0), top)
        middle = np.where(high > 4 * low, np.where(low > 0, np.sqrt(low * high), high / 64), (low + high) / 2)
        fallback = np.where(high < np.inf, middle, np.minimum(16 * t + 1e12 * blur, top))
        t = np.where(done, t, np.where((low < guess) & (guess < high), guess, fallback))
    return t
