"""Sparse matrices and operators."""

from typing import Any

from numerics.design import Design
from numerics.engines import path, proximal
from numerics.engines.solver import Solver
from numerics.gauges import FullGauge
from numerics.problem import Array, Fits
from numerics.requests import Requests


def fit(
    design: Design, x0: Array, eta: float, noise: Array, requests: Requests, gauge: FullGauge, *, keep_x: bool = False
) -> list[dict[Any, Fits]]:
    solver = path.SOLVER if path.SOLVER.takes_gauge(gauge) else proximal.SOLVER
    return solver.fit(design.dense, x0, eta, noise, requests, gauge, keep_x=keep_x)


SOLVER = Solver(fit, proximal.ACCURACY, proximal.SOLVER.programs, forms=("sparse", "operator"))
