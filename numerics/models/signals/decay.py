"""A signal that is only approximately sparse."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaugecheck.errors import InputError
from numerics.models.signals import Signal
from numerics.problem import Array


@dataclass(frozen=True)
class DecayingSignal(Signal):
    """Entry j is j^(−power), for j from 1 to N."""

    power: float
    name, example, has_s = "decay", "power=1.5", False
    fixed = movable = True

    def __post_init__(self) -> None:
        if self.power < 0:
            raise InputError(f"power cannot be negative in {self}: entry j is j^(-power)")

    def draw(self, rng: Generator, N: int, s: int) -> Array:
        return np.arange(1.0, N + 1) ** -self.power
