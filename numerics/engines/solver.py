"""What a solver says of itself, so that `choice` can pick one."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from numerics.formulations import Program
from numerics.gauges import FullGauge
from numerics.problem import Array, Fits
from numerics.requests import Requests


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


def complete(results: dict[Any, Fits], requests: Requests, fit: Callable[[Requests], list[dict[Any, Fits]]]) -> None:
    """Overwrite the points of one draw that are still open with what another method finds for them."""
    left = {key: mask for key, fits in results.items() if (mask := ~(fits.certified | fits.infeasible)).any()}
    rest = {key: requests[key]._replace(values=requests[key].values[mask]) for key, mask in left.items()}
    for key, fits in fit(rest)[0].items() if rest else ():
        for name, values in vars(results[key]).items():
            if values is not None:
                values[left[key]] = getattr(fits, name)
