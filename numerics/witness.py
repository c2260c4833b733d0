"""Other minimisers of LS, once its constraint is slack."""

import numpy as np

from numerics.design import Design, as_design
from numerics.formulations import BP
from numerics.gauges import FullGauge, Gauge, make_gauge
from numerics.problem import Array
from numerics.programs import fit

DOUBLINGS = 200
HALVINGS = 40


def farthest(A: Array | Design, x0: Array, eta: float, x: Array, tau: float, gauge: Gauge) -> Array:
    """From a minimiser x of LS(τ), another that is far from x₀: its loss is a lower bound on the worst-case loss.

    It moves along a null vector of A, which keeps the residual, in whichever sense ends farther from x₀, for as long as
    the gauge stays at most τ. Returns x if A is injective. Pass a Design to find the null vector once for all draws.
    """
    design = as_design(A)
    if not gauge.value(x) < tau:
        return x
    directions = [] if design.null_vector is None else [design.null_vector, -design.null_vector]
    if directions and (f := make_gauge(gauge, len(x))).nonnegative:
        directions += _positive_null_vectors(design, f)
    step = float(np.linalg.norm(x - x0)) or eta or tau
    ends = [x + _reach(x, direction, tau, gauge, step) * direction for direction in directions]
    return max([x, *ends], key=lambda end: float(np.linalg.norm(end - x0)))


def _reach(x: Array, direction: Array, tau: float, gauge: Gauge, step: float) -> float:
    """Nearly the largest t with f(x + t·direction) ≤ τ, and one at which that was seen to hold."""
    low, high = 0.0, max(step, (tau - gauge.value(x)) / (gauge.value(direction) or 1))
    for _ in range(DOUBLINGS):
        if not gauge.value(x + high * direction) <= tau:
            break
        low, high = high, 2 * high
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if gauge.value(x + middle * direction) <= tau else (low, middle)
    return low


def _positive_null_vectors(design: Design, gauge: FullGauge) -> list[Array]:
    """v + 1 with v ≥ 0 and Av = −A·1, if there is one. A null vector of mixed signs leaves the orthant at once."""
    N = design.shape[1]
    fits = fit(design, np.zeros(N), 1.0, -(design.A @ np.ones(N))[None], {BP: np.zeros(1)}, gauge, keep_x=True)[0][BP]
    return [fits.x[0] + 1] if fits.x is not None and fits.certified[0] else []
