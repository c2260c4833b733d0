"""What a solver says of itself, so that `choice` can pick one."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from numerics.formulations import Program
from numerics.gauges import FullGauge
from numerics.problem import Array, Fits


@dataclass(frozen=True, eq=False)
class Solver:
    """A method for a matrix that is at hand. It is given nothing but what it says that it can solve."""

    fit: Callable[..., list[dict[Any, Fits]]]  # with the arguments and result of `numerics.programs.fit`
    accuracy: float  # of a certified loss, relative
    programs: Collection[Program]
    forms: Collection[str] = ("array",)  # of the matrix, as in `Design.form`
    takes_gauge: Callable[[FullGauge], bool] = lambda gauge: True
    shortcut: Callable[..., tuple[Array, float] | None] = lambda design, y, program, parameter, gauge: None
    """For one program on plain data, x and ‖r‖ if they can be had more quickly than by `fit`."""

    def solves(self, form: str, gauge: FullGauge, program: Program) -> bool:
        return form in self.forms and program in self.programs and self.takes_gauge(gauge)
