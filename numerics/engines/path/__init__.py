"""The exact solution path of the ℓ1 family: plain, weighted and non-negative. See docs/exact-path.md.

Importing numba takes a while, so nothing here does until it is called.
"""

from numerics.design import Design
from numerics.gauges import L1Family
from numerics.problem import Array, Fits, Program, Requests, check_programs


def fit(
    design: Design, x0: Array, eta: float, noise: Array, requests: Requests, gauge: L1Family, *, keep_x: bool = False
) -> list[dict[Program, Fits]]:
    """Every request on every row of `noise`, from one homotopy a row."""
    check_programs(requests)
    from numerics.engines.path.draws import fit_draws

    return fit_draws(design, x0, eta, noise, requests, gauge, keep_x)


def descend(design: Design, y: Array, lam: float, gauge: L1Family) -> tuple[Array, float] | None:
    """QP's minimiser and the length of its residual, if the problem is easy enough to need no path."""
    from numerics.engines.path import descent

    return descent.descend(design, y, lam, gauge)
