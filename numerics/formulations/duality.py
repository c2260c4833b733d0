"""What the duality gaps for ℓ1 are made of. It comes from (A, y, x) alone, and shares nothing with the solvers."""

import numpy as np

from numerics.problem import Array

ROUNDING = 1e-14


class DualEvidence:
    """The residual r = y − Ax, which is the dual point once it is scaled to be feasible."""

    def __init__(self, A: Array, y: Array, x: Array) -> None:
        self.A, self.y, self.x = A, y, x
        r, lengths = y - A @ x, np.linalg.norm(A, axis=0)
        self.blur = float(ROUNDING * (np.linalg.norm(y) + lengths @ np.abs(x)))  # the rounding in r
        self.r = 0 * r if np.linalg.norm(r) <= self.blur else r
        self.residual, self.gauge = float(np.linalg.norm(self.r)), float(np.abs(x).sum())
        correlations = np.abs(r @ A)
        self.correlation = float(np.where(correlations > self.blur * lengths, correlations, 0).max())  # ‖Aᵀr‖∞


def share_above(value: float, bound: float) -> float:
    """The share of a non-negative value that lies above the bound."""
    return float(min(1 - bound / value, 1)) if value > max(bound, 0) else 0.0
