"""What every program says of itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from gaugecheck.errors import InputError
from numerics.formulations.duality import DualEvidence


class PenalisedFit(NamedTuple):
    """QP's minimiser at some λ, by the numbers that can serve as another program's parameter. Each may be an array."""

    multiplier: Any  # λ
    residual: Any  # ‖r‖
    ratio: Any  # λ/‖r‖, which keeps a meaning where both vanish
    offset: Any  # f(x) − f(x₀)


@dataclass(frozen=True)
class Program(ABC):
    """An optimisation problem in x, with r = y − Ax, a gauge f and one parameter.

    As the key of a request it takes its parameter as an offset from `origin`. For LS that is τ − f(x₀), which a double
    could not hold as part of τ when η is tiny.
    """

    name: ClassVar[str]
    symbol: ClassVar[str]  # of the parameter

    noise_power: ClassVar[int] = 1  # the offset scales as this power of η
    direction: ClassVar[int] = 1  # 1 if a larger parameter regularises more, and −1 if less
    is_multiplier: ClassVar[bool] = False  # the parameter is λ itself
    pivotal: ClassVar[bool] = False  # λ is the parameter times ‖r‖
    limits_gauge: ClassVar[bool] = False  # the parameter bounds f(x), and where it is slack there may be ties
    limits_residual: ClassVar[bool] = False  # the parameter bounds ‖r‖, and may be infeasible

    @abstractmethod
    def objective(self, parameter: float, residual: float, gauge: float) -> float:
        """What is minimised, from ‖r‖ and f(x)."""

    def origin(self, tau_star: float) -> float:
        """The parameter from which offsets are measured, given f(x₀)."""
        return tau_star if self.limits_gauge else 0.0

    def parameter_of(self, fit: PenalisedFit) -> Any:
        """The offset at which this program has the same minimiser. Its tuned value and predicted risk follow."""
        raise InputError(f"no formula relates the parameter of {self.name} to QP's, so none tunes or predicts it")

    def mismatch(self, offset: float, fit: PenalisedFit) -> float:
        """How much more the fit is regularised than this offset asks. It rises with λ, through 0 at the minimiser."""
        return self.direction * (self.parameter_of(fit) - offset)

    def duality_gap(self, parameter: float, at: DualEvidence) -> float:
        """With the ℓ1 norm, the larger of the relative duality gap and the relative violation of the constraint."""
        raise InputError(f"the program {self.name} has no duality gap")
