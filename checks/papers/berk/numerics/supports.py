"""Support functions of the sets that appear in the theory of ℓ1."""

import numpy as np
from numpy.random import Generator
from scipy import special

from checks.papers.berk.numerics.caps import Cap
from checks.papers.berk.numerics.spectra import smallest_uniforms
from numerics import Design
from numerics.gauges import make_gauge
from numerics.problem import Array
from numerics.programs import fit


def sparse_support(g: Array, s: int) -> Array:
    """sup ⟨g, x⟩ over the s-sparse unit vectors, for each row of g: the norm of its s largest entries."""
    return np.asarray(np.sqrt(np.partition(g**2, -s)[..., -s:].sum(axis=-1)))


def normal_sparse_support(rng: Generator, N: int, s: int, draws: int) -> Array:
    """The same for standard normal g, drawn from order statistics in O(s) operations. Its shape is (draws, 1)."""
    return np.asarray(np.linalg.norm(special.ndtri(smallest_uniforms(rng, N, s, draws) / 2), axis=1, keepdims=True))


def effectively_sparse_support(g: Array, s: float) -> float:
    """sup ⟨g, x⟩ over ‖x‖ ≤ 1 and ‖x‖₁ ≤ √s, which is min over t ≥ 0 of √s·t + ‖(|g| − t)₊‖. Costs one sort."""
    sizes = np.append(-np.sort(-np.abs(g)), 0.0)
    # At each size as the threshold, the ℓ1 and squared ℓ2 norms of what is left; sums of gaps, so ties stay exact.
    gaps, counts = -np.diff(sizes), np.arange(1, len(sizes))
    l1 = (counts * gaps).cumsum()
    squares = (gaps * (2 * l1 - counts * gaps)).cumsum()
    dense = (l1**2 > s * squares) & (counts > s)
    if not dense.any():
        return float(np.linalg.norm(g))
    top = sizes[: dense.argmax() + 1]
    return float(np.sqrt(s) * top.mean() + np.sqrt(len(top) - s) * top.std())


def effectively_sparse_direction(g: Array, s: float) -> Array:
    """A unit vector with ‖x‖₁ ≤ √s, for s ≥ 1: g ≠ 0 under the least soft threshold that makes it so, by bisection."""
    sizes = np.abs(g)
    low, high, kept = 0.0, sizes.max(), np.eye(1, len(g), int(sizes.argmax()))[0]
    for _ in range(50):
        middle = (low + high) / 2
        shrunk = np.maximum(sizes - middle, 0)
        if shrunk.sum() ** 2 <= s * (shrunk @ shrunk):
            high, kept = middle, shrunk
        else:
            low = middle
    return np.asarray(np.sign(g) * kept / np.linalg.norm(kept))


def capped_support(A: Array, z: Array, radii: Array, steps: int = 40) -> tuple[Array, Array]:
    """Bounds on sup ⟨q, z⟩ over q = Ax with ‖x‖₁ ≤ 1 and ‖q‖ ≤ r, for each radius r.

    They come from `steps` points of the whole Lasso path for the data z; see `Cap`.
    """
    N = A.shape[1]
    penalties = np.abs(z @ A).max() * np.linspace(1 - 1e-9, 0, steps)
    fits = fit(Design(A), np.zeros(N), 1.0, z[None], {"qp": penalties}, make_gauge("l1", N), keep_x=True)[0]["qp"]
    assert fits.x is not None
    x = fits.x[fits.gauge > 0]
    q = x @ A.T
    correlations = np.abs((z - q) @ A).max(axis=1)
    cap = Cap(np.abs(x).sum(axis=1), np.linalg.norm(q, axis=1), q @ z, correlations, float(np.linalg.norm(z)))
    return cap.support(radii)


def hull_gauge(A: Array, points: Array) -> Array:
    """The gauge of A·B₁ at each row of `points`, from the facets of the polytope. For a few dimensions only."""
    from scipy.spatial import ConvexHull  # slow to import

    facets = ConvexHull(np.hstack([A, -A]).T).equations
    return np.asarray((points @ facets[:, :-1].T / -facets[:, -1]).max(axis=-1))
