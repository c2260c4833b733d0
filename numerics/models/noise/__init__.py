"""The noise z, before it is multiplied by η."""

import math

from numpy.random import Generator

from numerics.models.part import Part, Supplied
from numerics.problem import Array

_PIECE = 1 << 16  # entries that are drawn at a time, where only ‖z‖² is wanted


class Noise(Part):
    """The law of m entries. It needs only `draw`; each fact that it adds lets a formula or an engine serve it."""

    key = "noise"

    independent = False  # the entries are independent and alike
    unit_variance = False  # they also have mean 0 and variance 1, so that the formulas hold
    gaussian = False
    cheap_energy = False  # `energy` takes constant time
    tail_index = math.inf  # the order from which moments are known to be infinite
    energy_variance = 2.0  # Var(zᵢ²); it only guides the search for BP's best parameter

    @property
    def infinite_variance(self) -> bool:
        return self.tail_index <= 2

    def draw(self, rng: Generator, m: int) -> Array:
        raise NotImplementedError

    def energy(self, rng: Generator, m: int) -> float:
        """A draw of ‖z‖², in constant memory if the entries are independent."""
        sizes = (min(_PIECE, m - start) for start in range(0, m, _PIECE)) if self.independent else [m]
        return sum(float(z @ z) for z in (self.draw(rng, size) for size in sizes))


class SuppliedNoise(Supplied, Noise):
    pass
