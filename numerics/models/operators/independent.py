"""Matrices with independent entries."""

import math

import numpy as np
from numpy.random import Generator

from numerics.models.noise.standard import GaussianNoise, RademacherNoise, UniformNoise
from numerics.models.operators import Operator
from numerics.problem import Array


class IndependentEntries(Operator):
    independent = exchangeable = True

    def entries(self, rng: Generator, m: int) -> Array:
        """So many entries, of variance 1."""
        raise NotImplementedError

    def draw(self, rng: Generator, m: int, N: int) -> Array:
        # Column by column, so that a wider matrix from the same stream extends a narrower one.
        A = self.entries(rng, m * N).reshape(N, m).T
        A *= 1 / math.sqrt(m)
        return A


class GaussianMatrix(IndependentEntries):
    name, entries = "gaussian", GaussianNoise().draw
    gaussian = full_rank = True


class RademacherMatrix(IndependentEntries):
    name, entries = "rademacher", RademacherNoise().draw


class UniformMatrix(IndependentEntries):
    name, entries = "uniform", UniformNoise().draw


class TernaryMatrix(IndependentEntries):
    name = "sparse"

    def entries(self, rng: Generator, m: int) -> Array:
        """±√3 with probability 1/6 each, and otherwise 0."""
        return (math.sqrt(3) * np.array([-1.0, 1, 0, 0, 0, 0]))[rng.integers(6, size=m, dtype=np.uint8)]
