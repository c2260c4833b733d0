"""How far the minimiser is from the signal."""

from typing import Any

import numpy as np

from numerics.problem import Array, Fits
from numerics.quantities.base import ROUNDING, Quantity
from numerics.sampling.draw import Draw

RECOVERY = 1e-6  # of ‖x₀‖; an error this small counts as none


class Loss(Quantity):
    """‖x − x₀‖²/η²."""

    name = description = "loss"
    needs_solution, needs_noise, predictable = False, True, True

    def among_ties(self, draw: Draw, fits: Fits, offsets: Array) -> tuple[Array, Array]:
        return draw.farthest_loss(offsets)

    def from_loss(self, loss: Any, eta: Any) -> Any:
        return loss


class ErrorNorm(Quantity):
    """‖x − x₀‖."""

    name = description = "error"
    needs_solution, noise_power, predictable = False, 1, True

    def floor(self, draw: Draw) -> float:
        return 0.0 if draw.model.eta else ROUNDING * draw.signal_norm

    def among_ties(self, draw: Draw, fits: Fits, offsets: Array) -> tuple[Array, Array]:
        if not (eta := draw.model.eta):
            return fits.error, np.where(fits.slack > 0, np.inf, fits.error)
        low, high = draw.farthest_loss(offsets)
        return self.from_loss(low, eta), self.from_loss(high, eta)

    def from_loss(self, loss: Any, eta: Any) -> Any:
        return eta * loss**0.5


class Recovered(Quantity):
    """Whether x = x₀."""

    name, description = "recovered", "rate of exact recovery"
    needs_solution, noise_power = False, 0

    def values(self, draw: Draw, fits: Fits) -> Array:
        values = np.where(fits.certified, fits.error <= RECOVERY * draw.signal_norm, np.nan)
        return values.astype(bool) if fits.certified.all() else values

    def among_ties(self, draw: Draw, fits: Fits, offsets: Array) -> tuple[Array, Array]:
        values = np.where(fits.slack > 0, False, self.values(draw, fits))
        return values, values
