"""Denoising: A is the identity, so G = I and b = z."""

import math

import numpy as np
import scipy

from numerics.engines.amp import Minimiser
from numerics.engines.proximal import System
from numerics.gauges import Group
from numerics.problem import Array


class Identity:
    """The blocks of z that hold the signal or are longer than `cut`. Another enters only if it is longer than λ."""

    m = limit = math.inf

    def __init__(self, z: Array, block: int) -> None:
        self.z, self.N, self.block = z, len(z), block
        self.share, self.cut = 0.0, math.inf
        self._kept = self._head = z[:0]

    @property
    def width(self) -> int:
        return len(self._kept)

    def place(self, count: int) -> None:
        self._kept = self._head = self.z[: count * self.block]
        rest = self.z[len(self._head) :]
        self._rest = rest.reshape(-1, self.block)
        self._lengths = np.abs(rest) if self.block == 1 else Group(self.block).magnitudes(rest)

    def keep(self, share: float) -> None:
        """Lower the cut to the length that this share of normal blocks would exceed."""
        if share > self.share:
            self.share, self.cut = share, math.sqrt(scipy.special.chdtri(self.block, share))
            self._kept = self.z if share == 1 else np.append(self._head, self._rest[self._lengths > self.cut])

    def correlations(self, zz: float) -> Array:
        return self._kept

    def product(self, H: Array) -> Array:
        return H

    def omission(self, found: Minimiser, zz: float) -> float:
        return float(found.multiplier < self.cut)

    def share_for(self, found: Minimiser, zz: float, omission: float) -> float:
        return float(scipy.special.chdtrc(self.block, found.multiplier**2))


class Denoising(System):
    """The same problem for the proximal solver."""

    form, floor = "identity", 1.0

    def __init__(self, z: Array) -> None:
        self.m = self.N = len(z)
        self.b, self.zz = z[None], z[None] @ z

    def product(self, H: Array) -> Array:
        return H
