"""How large the minimiser is."""

import numpy as np

from numerics.problem import Array, Fits
from numerics.quantities.base import Quantity
from numerics.sampling.draw import Draw


class GaugeValue(Quantity):
    """f(x)."""

    name = description = "gauge"
    needs_solution, noise_power = False, 1

    def among_ties(self, draw: Draw, fits: Fits, offsets: Array) -> tuple[Array, Array]:
        return fits.gauge, fits.gauge + fits.slack


class SupportSize(Quantity):
    """The number of the gauge's own parts in x: entries, groups, rank or jumps."""

    name = description = "support"
    needs_solution, noise_power, needs_parts = False, 0, True

    def among_ties(self, draw: Draw, fits: Fits, offsets: Array) -> tuple[Array, Array]:
        low, high = super().among_ties(draw, fits, offsets)
        return np.maximum(low, 0), high
