"""The paper's smoothing of a cloud of losses by multiquadrics (its appendix A-B1)."""

import numpy as np

from numerics.problem import Array

CELLS_IN_EPSILON = 32  # the kernel is smooth on the scale of ε, so it cannot tell apart points this much closer
CELLS_IN_RANGE = 500  # a cloud that is narrow beside ε still keeps its shape
BLOCK = 300  # cells; the pull of a point on the fit dies out within these


def smoothed(x: Array, y: Array, at: Array, epsilon: float, mu: float) -> Array:
    """Σⱼ wⱼ·φ(at − xⱼ), where φ(d) = √(1 + (d/ε)²) and (X − μ·Id)·w = y with Xᵢⱼ = φ(xᵢ − xⱼ).

    That system has tens of thousands of unknowns, so two shortcuts make its cost linear. The c points of one narrow
    cell count as one, with their mean y and μ/c. And the fit over each block of cells is solved from that block and
    its two neighbours. Cells wider than ε would not do: they would smooth more than the paper does.
    """

    def kernel(a: Array, b: Array) -> Array:
        return np.hypot(1, (a[:, None] - b) / epsilon)

    width = min(epsilon / CELLS_IN_EPSILON, np.ptp(x) / CELLS_IN_RANGE or np.inf)
    _, cells, counts = np.unique(np.rint((x - x.min()) / width), return_inverse=True, return_counts=True)
    centres, means = np.bincount(cells, x) / counts, np.bincount(cells, y) / counts
    fit, blocks = np.empty(len(at)), centres.searchsorted(at) // BLOCK
    for block in np.unique(blocks):
        near = slice(max(block - 1, 0) * BLOCK, (block + 2) * BLOCK)
        weights = np.linalg.solve(kernel(centres[near], centres[near]) - np.diag(mu / counts[near]), means[near])
        fit[blocks == block] = kernel(at[blocks == block], centres[near]) @ weights
    return fit
