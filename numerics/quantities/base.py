"""What every quantity says of itself."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from numerics.problem import Array, Fits, SparseSolution
from numerics.sampling.draw import Draw
from numerics.specification import Specification

ROUNDING = 1e-9  # of the data; a length that should be 0 comes out below this


@dataclass(frozen=True)
class Quantity:
    """A function of a draw and a program's minimiser on it. A new one needs only `name`, `description` and `of`."""

    name: ClassVar[str]
    description: ClassVar[str]  # completes "R is the … of QP"

    noise_power: ClassVar[int] = 2  # it grows at most as this power of ‖z‖, whose tail it inherits; 0 if it is bounded
    needs_noise: ClassVar[bool] = False  # it is divided by η²
    largest: ClassVar[float] = math.inf  # if this is finite, it lies between 0 and this
    needs_solution: ClassVar[bool] = True  # it is not among the numbers that the solvers report
    differs_at_ties: ClassVar[bool] = True  # the minimisers of LS can differ in it even if they share Ax
    predictable: ClassVar[bool] = False  # it is a function of the loss, so that state evolution predicts it

    def of(self, solution: SparseSolution) -> float:
        """The value at one minimiser."""
        raise NotImplementedError

    def at(self, draw: Draw, solution: SparseSolution, support: float) -> float:
        """The same, for a quantity that also needs the model, or the number of parts that the solver found."""
        return self.of(solution)

    def obstacle(self, model: Specification) -> str:
        """Why it has no meaning on this model, as the rest of a sentence that starts with its name; or nothing."""
        noiseless = self.needs_noise and model.eta == 0
        return 'is divided by eta², which is 0; use quantity = "error" or "recovered"' if noiseless else ""

    def values(self, draw: Draw, fits: Fits) -> Array:
        """The value at each parameter, and NaN where the fit is not certified."""
        if not self.needs_solution:
            return getattr(fits, self.name)
        assert fits.solutions is not None
        found = zip(fits.solutions, fits.support, strict=True)
        return np.array([np.nan if one is None else self.at(draw, one, count) for one, count in found], dtype=float)

    def floor(self, draw: Draw) -> float:
        """A smaller value may be the rounding of 0, and is known only to be small."""
        return 0.0

    def among_ties(self, draw: Draw, fits: Fits, offsets: Array) -> tuple[Array, Array]:
        """Bounds on its value at the LS minimiser farthest from x₀, where some of the fits may not be the only ones."""
        values, tied = self.values(draw, fits), draw.tied(fits)
        return np.where(tied, -np.inf if self.largest == math.inf else 0, values), np.where(tied, self.largest, values)

    def from_loss(self, loss: Any, eta: Any) -> Any:
        """Its value where ‖x − x₀‖²/η² is `loss`, if it is `predictable`. It also takes mpmath's numbers."""
        raise NotImplementedError

    def bounds(self, draw: Draw, fits: Fits, offsets: Array, *, farthest: bool) -> tuple[Array, Array]:
        """Its least and greatest possible value at each parameter. They are one object if it is known exactly."""
        if farthest and (self.differs_at_ties or not draw.model.euclidean) and draw.tied(fits).any():
            return self.among_ties(draw, fits, offsets)
        values, floor = self.values(draw, fits), self.floor(draw)
        if floor > 0 and (values < floor).any():
            return np.where(values < floor, 0, values), np.maximum(values, floor)
        return values, values
