"""Means over a binomial count, from a few of its values, at any number of trials."""

import numpy as np

from numerics.problem import Array


def gauss_rule(trials: float, chance: float, most: int) -> tuple[Array, Array]:
    """Nodes and weights that give the mean of any polynomial of degree below 2·`most` exactly.

    The nodes are the eigenvalues of the recurrence of Krawtchouk's polynomials. They lie from 0 to `trials`.
    """
    if not 0 < chance < 1:
        return np.array([trials * chance]), np.ones(1)
    k = np.arange(min(most, int(trials) + 1), dtype=float)
    beside = np.sqrt(k[1:] * (trials - k[1:] + 1) * chance * (1 - chance))
    offsets, vectors = np.linalg.eigh(np.diag(k * (1 - 2 * chance)) + np.diag(beside, -1))
    return (trials * chance + offsets).clip(0, trials), vectors[0] ** 2


def whole_rule(trials: int, chance: float, most: int) -> tuple[Array, Array]:
    """The same with the nodes rounded to whole numbers, which is exact for degrees below `most`."""
    nodes, weights = gauss_rule(trials, chance, most)
    whole = np.unique(nodes.round())
    centre, scale = nodes.mean(), np.ptp(nodes) or 1.0
    exact, rounded = (np.vander((x - centre) / scale, len(whole)) for x in (nodes, whole))
    return whole, np.linalg.solve(rounded.T, weights @ exact)
