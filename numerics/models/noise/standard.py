"""Independent entries of mean 0 and variance 1."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaugecheck.errors import InputError
from numerics.models.noise import Noise
from numerics.problem import Array


class GaussianNoise(Noise):
    name = "gaussian"
    independent = unit_variance = gaussian = cheap_energy = True

    def draw(self, rng: Generator, m: int) -> Array:
        return rng.standard_normal(m)

    def energy(self, rng: Generator, m: int) -> float:
        if m <= 10**11:
            return float(rng.chisquare(m))
        # Rounding spoils numpy's rejection step out here, where the law of Wilson and Hilferty is within 1/m of χ².
        return m * (1 - 2 / (9 * m) + math.sqrt(2 / (9 * m)) * float(rng.standard_normal())) ** 3


class RademacherNoise(Noise):
    name, energy_variance = "rademacher", 0.0
    independent = unit_variance = cheap_energy = True

    def draw(self, rng: Generator, m: int) -> Array:
        bits = np.unpackbits(rng.integers(256, size=-(-m // 8), dtype=np.uint8), count=m)
        return (2 * bits.view(np.int8) - 1).astype(float)

    def energy(self, rng: Generator, m: int) -> float:
        return float(m)


class UniformNoise(Noise):
    name, energy_variance = "uniform", 0.8
    independent = unit_variance = True

    def draw(self, rng: Generator, m: int) -> Array:
        return rng.uniform(-math.sqrt(3), math.sqrt(3), m)


@dataclass(frozen=True)
class StudentNoise(Noise):
    df: float
    name, example = "student", "df=12"
    independent = unit_variance = True

    def __post_init__(self) -> None:
        if not self.df > 2:
            raise InputError(f"df must exceed 2 in {self}, or the noise has no variance")
        # Var(zᵢ²) is capped where the tails are so heavy that it says little of a typical draw.
        vars(self).update(tail_index=self.df, energy_variance=2 + 6 / max(self.df - 4, 1))

    def draw(self, rng: Generator, m: int) -> Array:
        return rng.standard_t(self.df, m) * math.sqrt((self.df - 2) / self.df)
