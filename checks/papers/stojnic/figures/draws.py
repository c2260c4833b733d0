"""The paper's experiment: the constrained and the square-root Lasso on fresh draws."""

from checks.experiment import Measured
from checks.grid import Point
from checks.papers.stojnic.programs import beside_the_lasso
from numerics.model import Sample


def both_lassos(point: Point, sample: Sample) -> Measured:
    """Errors, and optimal values over √n: ‖y − Ax‖ for the one, and ‖y − Ax‖ + ν(‖x‖₁ − ‖x̃‖₁) for the other."""
    (at,) = point.plans
    found, root = beside_the_lasso(at, sample, "sqrt", w_conn=at.nu), at.n**0.5
    values = {"zeta_conn": found["zeta_conn"] / root, "zeta_obj": found["zeta"] / root}
    return values | {"w_conn": found["w_conn"], "w_lasso": found["w"]}
