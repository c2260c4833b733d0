"""How far apart the minimisers of a program lie, when it has more than one."""

import numpy as np

from numerics import Design, witness
from numerics.gauges import make_gauge
from numerics.problem import Array
from numerics.programs import fit

TIED = 1e-9  # relative; columns whose correlations with the residual agree this closely count as tied


def diameter(A: Array, y: Array, x: Array) -> tuple[float, float]:
    """Bounds on the diameter of the set of minimisers of QP or BP, given one, x, that leaves a residual r ≠ 0.

    They all share the fit Ax, and use only the columns most correlated with r, each with the sign of its correlation.
    If those columns are independent, x is alone. Otherwise two linear programs find a pair of far minimisers.
    """
    from scipy.optimize import linprog

    correlations = (y - A @ x) @ A
    tied = np.abs(correlations) >= (1 - TIED) * np.abs(correlations).max()
    signed = A[:, tied] * np.sign(correlations[tied])
    if not x.any() or np.linalg.matrix_rank(signed) == tied.sum():
        return 0.0, 0.0
    direction = np.sqrt(np.arange(tied.sum()))
    first, last = (linprog(sense * direction, A_eq=signed, b_eq=A @ x).x for sense in (1, -1))
    return float(np.linalg.norm(first - last)), 2 * float(np.abs(x).sum())


def ls_losses(A: Array, x0: Array, eta: float, z: Array, taus: Array) -> tuple[Array, Array, Array]:
    """For each τ, the loss of the LS minimiser of least ℓ1 norm, and bounds on that of the one farthest from x₀.

    The bounds meet unless the constraint is slack and the null space is a plane or more; then the upper one comes
    from the size of the ball. All three are NaN where the solve is uncertified.
    """
    design, l1, size = Design(A), make_gauge("l1", len(x0)), np.abs(x0).sum()
    fits = fit(design, x0, eta, z[None], {"ls_offset": taus - size}, l1, keep_x=True)[0]["ls_offset"]
    assert fits.x is not None
    low, slack = fits.loss.copy(), fits.slack > 0
    for i in np.flatnonzero(slack):
        far = witness.farthest(design, x0, eta, fits.x[i], taus[i], l1)
        low[i] = max(low[i], np.sum(((far - x0) / eta) ** 2))
    unexplored = slack & (len(x0) - np.linalg.matrix_rank(A) > 1)
    return fits.loss, low, np.where(unexplored, ((taus + size) / eta) ** 2, low)
