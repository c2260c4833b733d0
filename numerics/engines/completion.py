"""Entries of x that A never sees.

The solvers start at x₀. Where the gauge leaves such entries open, as total variation does at an edge under a mask, they
would stop at the minimiser nearest to x₀, which no method could find from y. Here it is replaced by one that could be.
"""

import numpy as np

from numerics.design import Design
from numerics.engines import splitting
from numerics.formulations import BP
from numerics.gauges import FullGauge
from numerics.gauges.base import norm
from numerics.gauges.nuclear import Nuclear
from numerics.problem import Array, Fits
from numerics.requests import as_requests

_DISTINCT = 1e-4  # of ‖x‖; two certified points that are nearer than this may be one


def may_tie(f: FullGauge) -> bool:
    """Whether the gauge may have many least completions."""
    return not (f.entrywise or f.group_size or isinstance(f, Nuclear))


def may_be_open(design: Design, f: FullGauge) -> bool:
    """Whether A has an empty column, and the gauge may not settle its entry."""
    return may_tie(f) and design.form != "operator" and not abs(design.A).sum(axis=0).all()


def complete_blindly(design: Design, f: FullGauge, x0: Array, eta: float, fits: Fits) -> None:
    """In place, take the x of least gauge with the same Ax that is found without x₀. It is a minimiser too.

    A fit is flagged if that x cannot be certified.
    """
    assert fits.x is not None
    rows = fits.certified.copy()
    # Noise this faint makes a completion hard to certify, and none is needed if x₀ is the only one of A·x₀.
    if (near := fits.error <= _DISTINCT * norm(x0)).any() and _completion(design, f, x0)[1] <= _DISTINCT * norm(x0):
        rows &= ~near
    for row in np.flatnonzero(rows):
        found, distance = _completion(design, f, fits.x[row])
        assert found.x is not None
        if not found.certified[0]:
            for name, blank in vars(Fits.blank(1, len(x0))).items():
                if blank is not None:
                    getattr(fits, name)[row] = blank[0]
        elif distance > _DISTINCT * max(norm(fits.x[row]), norm(found.x[0])):
            fits.x[row], fits.support[row], fits.error[row] = found.x[0], found.support[0], norm(found.x[0] - x0)
            fits.loss[row] = (fits.error[row] / eta) ** 2 if eta else np.nan


def _completion(design: Design, f: FullGauge, x: Array) -> tuple[Fits, float]:
    """Of Ax, with its distance from x, which is NaN if it is not certified."""
    found = splitting.fit(design, 0 * x, 1.0, (design.A @ x)[None], as_requests({BP: [0.0]}), f, keep_x=True)[0][BP]
    assert found.x is not None
    return found, norm(found.x[0] - x)
