"""What a solver says of itself, so that `choice` can pick one."""

from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numerics.formulations import Program
from numerics.gauges import FullGauge
from numerics.gauges.misfits import EUCLIDEAN, Misfit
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
    general: bool = False
    """It takes every matrix, gauge and program, and `misfit=`. The others need an exact prox, and measure ‖r‖."""

    def solves(self, form: str, gauge: FullGauge, program: Program, misfit: Misfit = EUCLIDEAN) -> bool:
        plain = gauge.exact_prox and misfit == EUCLIDEAN
        return self.general or (plain and form in self.forms and program in self.programs and self.takes_gauge(gauge))


def complete(requests: Requests, methods: Iterator[Callable[[Requests], list[dict[Any, Fits]]]]) -> dict[Any, Fits]:
    """The fits of one draw, where each method is given the points that those before it left open."""
    results = next(methods)(requests)[0]
    while left := {key: mask for key, fits in results.items() if (mask := ~(fits.certified | fits.infeasible)).any()}:
        if not (method := next(methods, None)):
            break
        rest = {key: requests[key]._replace(values=requests[key].values[mask]) for key, mask in left.items()}
        for key, fits in method(rest)[0].items():
            for name, values in vars(results[key]).items():
                if values is not None:
                    values[left[key]] = getattr(fits, name)
    return results


def together(iterations: Sequence[Generator[Any, Any, Any]], multiply: Callable[[dict[int, Any]], Any]) -> list[Any]:
    """The results of iterations that yield each vector whose product they need, so that products come in batches.

    `multiply` is given those that wait, by their places, and returns pairs of a place and a product for some or all.
    """
    results: list[Any] = [None] * len(iterations)
    waiting: dict[int, Any] = dict.fromkeys(range(len(iterations)))
    products = list(waiting.items())
    while waiting:
        for i, product in products:
            try:
                waiting[i] = iterations[i].send(product)
            except StopIteration as stop:
                results[i] = stop.value
                del waiting[i]
        products = multiply(waiting) if waiting else []
    return results
