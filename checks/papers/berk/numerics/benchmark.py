"""The risks against which a program is measured: that of tuned LS without noise, and a floor under every estimator."""

import numpy as np
from numpy.random import Generator
from scipy import special

from checks.papers.berk.numerics.spectra import smallest_uniforms
from numerics.problem import Array

RIVALS = 64  # wrong columns kept in a posterior


def limiting_loss(A: Array, x0: Array, z: Array) -> float:
    """The limit of tuned LS's loss as η → 0: ‖h‖² for the h in the ℓ1 descent cone at x₀ ≠ 0 with Ah nearest to z.

    The cone is spanned by the steps from x₀ to the vertices of its ℓ1 ball, so this is one non-negative least squares.
    It needs a cone that misses the null space of A.
    """
    from scipy.optimize import nnls

    vertices = np.eye(len(x0))
    steps = np.hstack([vertices, -vertices]) - x0[:, None] / np.abs(x0).sum()
    h = steps @ nnls(A @ steps, z)[0]
    return float(h @ h)


def missed_spike(rng: Generator, n: int, m: int, size: float, draws: int) -> Array:
    """Draws whose mean is at most the Bayes risk of locating one spike of known size among n entries, at η = 1.

    The matrix is m×n and Gaussian, with variance 1/m. The Bayes risk is size² times the posterior mass that is expected
    on the wrong entries. Only the `RIVALS` columns best aligned with y are drawn, from the law of the extremes; leaving
    out the others can only lower that mass. The cost depends on neither n nor m.
    """
    rivals = min(RIVALS, n - 1)
    along = -special.ndtri(smallest_uniforms(rng, n - 1, rivals, draws))
    # The true column has this squared length; z has a part along it, and a part across it.
    square, noise = rng.chisquare(m, (draws, 1)) / m, rng.standard_normal((draws, 1))
    length = np.sqrt((size * np.sqrt(square) + noise) ** 2 + rng.chisquare(m - 1, (draws, 1)))
    right = size**2 * square / 2 + size * np.sqrt(square) * noise
    wrong = size * along * length / np.sqrt(m) - size**2 * (along**2 + rng.chisquare(m - 1, along.shape)) / (2 * m)
    losses: Array = size**2 * special.expit(special.logsumexp(wrong, axis=1) - right[:, 0])
    return losses
