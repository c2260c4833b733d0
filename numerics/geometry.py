"""The descent cone of ℓ1, seen from one vector."""

import numpy as np

from numerics.problem import Array


def cone_distance(g: Array, s: int, *, nonnegative: bool = False) -> float:
    """min over t ≥ 0 of dist(g, t·∂‖x‖₁), for an x whose first s entries are positive and whose others are 0.

    This is the length of the projection of g on the descent cone at x. Costs one sort.
    """
    outside = -np.sort(-(g[s:] if nonnegative else np.abs(g[s:])))
    # The derivative in t vanishes at the largest of the roots that it would have with j entries above t.
    t = max(0.0, (np.append(g[:s].sum(), outside).cumsum() / np.arange(s, len(g) + 1)).max())
    return float(np.hypot(np.linalg.norm(g[:s] - t), np.linalg.norm(np.maximum(outside - t, 0))))
