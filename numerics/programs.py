"""Solving a program on given data."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gaugecheck.errors import InputError
from numerics.design import Design, as_design, as_finite, as_vector
from numerics.engines import choice
from numerics.formulations import Program
from numerics.gauges import FullGauge, Gauge, make_gauge
from numerics.gauges.misfits import make_misfit
from numerics.problem import Array, Fits, Uncertified
from numerics.requests import Parameters, ProgramName, Request, as_request, as_requests

__all__ = ["Design", "Solution", "fit", "loss_curves", "solve"]


@dataclass(frozen=True)
class Solution:
    """A certified minimiser, as `solve` returns it.

    >>> solve([[2.0]], [6.0], "bp", 2)
    Solution(x=array([2.]), objective=2.0, residual=2.0, gauge=2.0)
    """

    x: Array
    objective: float  # ‖r‖ for LS, ½‖r‖² + λ·f(x) for QP, f(x) for BP, ‖r‖ + ν·f(x) for the square-root Lasso
    residual: float  # ‖r‖ = ‖y − Ax‖, or the misfit of r
    gauge: float  # f(x)


def fit(
    design: Design, x0: Array, eta: float, noise: Array, requests: Parameters, gauge: FullGauge,
    *, keep_x: bool = False, misfit: str | Gauge | None = None,
) -> list[dict[Any, Fits]]:  # fmt: skip
    """Every request for y = A·x₀ + η·z, for each row z of `noise`. What cannot be certified is flagged, not raised."""
    g = make_misfit(misfit, design.shape[0])
    return choice.fit(design, x0, eta, noise, as_requests(requests), gauge, keep_x=keep_x, misfit=g)


def solve(
    A: Any, y: ArrayLike, program: ProgramName | Program, parameter: float, gauge: str | Gauge = "l1",
    *, misfit: str | Gauge | None = None,
) -> Solution:  # fmt: skip
    """Solve one program for the data (A, y), with r = y − Ax and f the gauge.

    Args:
        A: The m×N matrix: an array, a scipy sparse matrix or a `LinearOperator` with an adjoint. A `Design` of it
            keeps what several solves can share.
        y: The m observations.
        program: "ls" minimises ‖r‖ subject to f(x) ≤ τ, and of several minimisers takes the one of least gauge;
            "qp" minimises ½‖r‖² + λ·f(x); "bp" minimises f(x) subject to ‖r‖ ≤ σ; "sqrt" minimises ‖r‖ + ν·f(x).
        parameter: τ, λ, σ or ν.
        gauge: Anything that `make_gauge` takes, such as "tv2d" or "l1 + 0.5*nuclear".
        misfit: A gauge that measures r in place of ‖r‖, or "huber(delta=…)", with which ½‖r‖² becomes the sum of
            Huber's function.

    Returns:
        The minimiser x, with the objective, ‖r‖ and f(x) there.

    Raises:
        InputError: For bad input or an infeasible BP.
        Uncertified: If the optimality test fails.

    >>> solve(np.eye(3), [3, -2, 0.5], "qp", 1).x
    array([ 2., -1.,  0.])
    """
    design = as_design(A)
    m, N = design.shape
    data = as_vector("y", y, m, "rows")
    request = _checked(program, parameter, 0.0)
    if len(request.values) != 1:
        raise InputError(f"solve takes one value of {request.program.symbol}, not {len(request.values)}")
    f, value = make_gauge(gauge, N), float(request.values[0])
    solver = choice.solver_for(design.form, f, request.program, g := make_misfit(misfit, m))
    if found := solver.shortcut(design, data, request.program, value, f):
        (x, r), size = found, f.value(found[0])
    else:
        fits = choice.fit(design, np.zeros(N), 1.0, data[None], {0: request}, f, keep_x=True, misfit=g)[0][0]
        _require_certified(fits, request)
        assert fits.x is not None
        x, r, size = fits.x[0], float(fits.residual[0]), float(fits.gauge[0])
    return Solution(x, request.program.objective(value, r, size), r, size)


def loss_curves(
    A: Any, x0: ArrayLike, eta: float, noise: ArrayLike, parameters: Parameters, gauge: str | Gauge = "l1",
    *, misfit: str | Gauge | None = None,
) -> dict[Any, Array]:  # fmt: skip
    """The loss ‖x̂ − x₀‖²/η² for y = A·x₀ + η·z, on many draws and parameters at once. Raises as `solve` does.

    Args:
        A: The m×N matrix, as in `solve`.
        x0: The signal.
        eta: The noise level η > 0.
        noise: A row z for each draw.
        parameters: The values wanted of each program, named as in `solve`. The key "ls_offset" gives τ − f(x₀) in
            place of τ, since a double cannot hold that difference when η is tiny.
        gauge: Anything that `make_gauge` takes.
        misfit: As in `solve`.

    Returns:
        Under each key of `parameters`, an array with a row for each draw and a column for each value.

    >>> loss_curves(np.eye(2), [5, 0], 1, [[0, 3]], {"qp": [1, 2]})
    {'qp': array([[5., 5.]])}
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
        raise InputError(
            "the gauge of x0 is infinite: x0 is outside its domain; a non-negative gauge needs a non-negative signal"
        )
    if not isinstance(parameters, Mapping):
        raise InputError("give the parameters by program, as in {'qp': [0.1, 0.2]}")
    requests = {key: _checked(key, given, size) for key, given in parameters.items()}
    losses = {key: np.empty((len(draws), len(request.values))) for key, request in requests.items()}
    for draw, results in enumerate(fit(design, signal, float(level[0]), draws, requests, f, misfit=misfit)):
        for key, fits in results.items():
            _require_certified(fits, requests[key], f" on draw {draw}")
            losses[key][draw] = fits.loss
    return losses


def _checked(key: ProgramName | Program, given: Any, tau_star: float) -> Request:
    program, _, absolute = request = as_request(key)
    name = f"the parameter {request.symbol} of {program.name}"
    values = as_vector(name, given)
    origin, least = 0.0 if absolute else program.origin(tau_star), values.min(initial=0)
    if least < -origin and request.symbol != program.symbol:
        raise InputError(f"the offset {least:g} makes the parameter τ negative, since f(x₀) = {tau_star:g}")
    if least < -origin:
        raise InputError(f"{name} must not be negative, but is {least:g}")
    return Request(program, values, absolute)


def _require_certified(fits: Fits, request: Request, where: str = "") -> None:
    if fits.certified.all():
        return
    name, symbol, values = request.program.name, request.symbol, request.values
    if fits.infeasible.any():
        largest = values[fits.infeasible].max()
        raise InputError(f"{name.upper()} is infeasible{where}: no x has ‖y − Ax‖ ≤ {symbol} = {largest:g}")
    raise Uncertified(
        f"{name} at {symbol} = {values[~fits.certified][0]:g} failed its optimality test{where}; "
        "regularise more, or remove nearly dependent columns of A"
    )
