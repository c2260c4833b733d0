"""The paper's experiment: the constrained and the square-root Lasso on fresh draws."""

from math import sqrt

from checks.experiment import Measured
from checks.grid import Point
from checks.papers.stojnic.error import problem
from numerics.formulations import LS, SQRT
from numerics.model import Sample


def both_lassos(point: Point, sample: Sample) -> Measured:
    """Errors, and optimal values over √n: ‖y − Ax‖ for the one, and ‖y − Ax‖ + ν(‖x‖₁ − ‖x̃‖₁) for the other."""
    (at,) = point.plans
    draw, root = problem(at, sample), sqrt(at.m)
    fits = draw.fit({LS: 0.0, SQRT: at.nu / root})
    constrained, penalised = fits[LS], fits[SQRT]
    return {
        "zeta_conn": (root * penalised.residual + at.nu * (penalised.gauge - draw.tau_star)) / sqrt(at.n),
        "w_conn": penalised.error,
        "zeta_obj": root * constrained.residual / sqrt(at.n),
        "w_lasso": constrained.error,
    }
