"""The linear model."""

from numpy.random import Generator

from numerics.models.observations import Observation
from numerics.problem import Array


class LinearObservation(Observation):
    name, linear = "linear", True

    def see(self, rng: Generator, u: Array) -> Array:
        return u
