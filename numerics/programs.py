"""Solving LS, QP, BP and the square-root Lasso with a dense matrix."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from gaugecheck.errors import InputError
from numerics.design import Design, as_design, as_finite, as_vector
from numerics.engines import path, proximal
from numerics.gauges import FullGauge, Gauge, L1Family, make_gauge
from numerics.problem import Array, Fits, Program, Requests, Uncertified, check_programs

__all__ = ["Design", "Solution", "fit", "loss_curves", "solve"]

PARAMETERS: dict[Program, str] = dict(zip(get_args(Program), ("τ", "τ − f(x₀)", "λ", "σ", "ν"), strict=True))


@dataclass(frozen=True)
class Solution:
    """A certified minimiser."""

    x: Array
    objective: float  # ‖r‖ for LS, ½‖r‖² + λ·f(x) for QP, f(x) for BP, ‖r‖ + ν·f(x) for the square-root Lasso
    residual: float  # ‖r‖ = ‖y − Ax‖
    gauge: float  # f(x)


def fit(
    design: Design, x0: Array, eta: float, noise: Array, requests: Requests, gauge: FullGauge, *, keep_x: bool = False
) -> list[dict[Program, Fits]]:
    """Every request for y = A·x₀ + η·z, for each row z of `noise`. What cannot be certified is flagged, not raised."""
    if isinstance(gauge, L1Family):
        return path.fit(design, x0, eta, noise, requests, gauge, keep_x=keep_x)
    return proximal.fit(proximal.DenseSystem(design.A, noise), x0, eta, requests, gauge, keep_x=keep_x)


def solve(A: Any, y: ArrayLike, program: str, parameter: float, gauge: str | Gauge = "l1") -> Solution:
    """Solve one program for the data (A, y), with r = y − Ax and f the gauge.

    - "ls": minimise ‖r‖ subject to f(x) ≤ τ. Of several minimisers, the one of least gauge.
    - "qp": minimise ½‖r‖² + λ·f(x).
    - "bp": minimise f(x) subject to ‖r‖ ≤ σ.
    - "sqrt": minimise ‖r‖ + ν·f(x).

    Raises InputError for bad input or an infeasible BP, and Uncertified if the optimality test fails.
    """
    design = as_design(A)
    m, N = design.shape
    data = as_vector("y", y, m, "rows")
    ((name, values),) = _requests({program: parameter}, 0.0).items()
    if len(values) != 1:
        raise InputError(f"solve takes one value of {PARAMETERS[name]}, not {len(values)}")
    f, value = make_gauge(gauge, N), float(values[0])
    if name == "qp" and isinstance(f, L1Family) and (found := path.descend(design, data, value, f)):
        (x, r), size = found, f.value(found[0])
    else:
        fits = fit(design, np.zeros(N), 1.0, data[None], {name: values}, f, keep_x=True)[0][name]
        _require_certified(fits, name, values)
        assert fits.x is not None
        x, r, size = fits.x[0], float(fits.residual[0]), float(fits.gauge[0])
    objective = {"qp": r * r / 2 + value * size, "bp": size, "sqrt": r + value * size}.get(name, r)
    return Solution(x, objective, r, size)


def loss_curves(
    A: Any, x0: ArrayLike, eta: float, noise: ArrayLike, parameters: Mapping[str, ArrayLike], gauge: str | Gauge = "l1"
) -> dict[str, Array]:
    """‖x̂ − x₀‖²/η² for y = A·x₀ + η·z: by program, a row for each row z of `noise` and a column for each parameter.

    Programs are named as in `solve`. The key "ls_offset" gives τ − f(x₀) in place of τ, since a double cannot hold that
    difference when η is tiny. Raises as `solve` does.
    """
    design = as_design(A)
    m, N = design.shape
    signal, level, f = as_vector("x0", x0, N, "columns"), as_vector("eta", eta), make_gauge(gauge, N)
    if level.size != 1 or level[0] <= 0:
        raise InputError(f"eta must be one positive number, since the loss divides by it; got {eta}")
    draws = as_finite("noise", noise)
    if draws.shape in ((m,), (m, 1)):
        draws = draws.reshape(1, m)
    if draws.ndim != 2 or draws.shape[1] != m:
        raise InputError(f"shapes do not match: noise must be (draws, {m}), as A has {m} rows, but is {draws.shape}")
    if (size := f.value(signal)) == inf:
        raise InputError("the gauge of x0 is infinite; a non-negative gauge needs a non-negative signal")
    requests = _requests(parameters, size)
    losses = {name: np.empty((len(draws), len(values))) for name, values in requests.items()}
    for draw, results in enumerate(fit(design, signal, float(level[0]), draws, requests, f)):
        for name, fits in results.items():
            _require_certified(fits, name, requests[name], f" on draw {draw}")
            losses[name][draw] = fits.loss
    return {str(name): curves for name, curves in losses.items()}


def _requests(parameters: Mapping[str, Any], signal_gauge: float) -> dict[Program, Array]:
    if not isinstance(parameters, Mapping):
        raise InputError('give the parameters by program, as in {"qp": [0.1, 0.2]}')
    check_programs(parameters)
    requests = {}
    for program, given in parameters.items():
        name = next(name for name in PARAMETERS if name == program)
        requests[name] = values = as_vector(f"the parameter {PARAMETERS[name]} of {name}", given)
        least = values.min(initial=0)
        if name == "ls_offset" and least < -signal_gauge:
            raise InputError(f"the offset {least:g} makes the parameter τ negative, since f(x₀) = {signal_gauge:g}")
        if name != "ls_offset" and least < 0:
            raise InputError(f"the parameter {PARAMETERS[name]} of {name} must not be negative, but is {least:g}")
    return requests


def _require_certified(fits: Fits, program: Program, values: Array, where: str = "") -> None:
    if fits.certified.all():
        return
    if fits.infeasible.any():
        raise InputError(f"BP is infeasible{where}: no x has ‖y − Ax‖ ≤ σ = {values[fits.infeasible].max():g}")
    raise Uncertified(
        f"{program} at {PARAMETERS[program]} = {values[~fits.certified][0]:g} failed its optimality test{where}; "
        "regularise more, or remove nearly dependent columns of A"
    )
