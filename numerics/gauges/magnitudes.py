"""The law of the magnitude R of one part of a standard normal vector."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from numerics.problem import Array


@dataclass(frozen=True)
class Magnitudes:
    """R is χ with `size` degrees of freedom. If `one_sided`, it is the positive part of one entry."""

    size: int
    one_sided: bool = False

    def excess(self, t: float, power: int) -> float:
        """E[(R − t)^power; R > t], from E[R^j; R > t] = 2^(j/2)·Γ((size + j)/2, t²/2)/Γ(size/2)."""
        if t > math.sqrt(self.size) + 40:
            return 0.0
        j = np.arange(power + 1)
        moments = (
            2 ** (j / 2)
            * scipy.special.poch(self.size / 2, j / 2)
            * scipy.special.gammaincc((self.size + j) / 2, t * t / 2)
        )
        total = sum(math.comb(power, i) * (-t) ** (power - i) * float(moments[i]) for i in range(power + 1))
        return max(total, 0.0) / (1 + self.one_sided)

    def distance(self, active: Any, idle: Any, t: Any, second: Any) -> Any:
        """E dist²(g, t·∂f(x₀)) with so many active and idle parts, from `second` = E(R − t)₊², in any arithmetic.

        Its least value over t is within about 1 of the statistical dimension.
        """
        return active * (self.size + t * t) + idle * second

    def largest(self, rng: np.random.Generator, n: int, count: int, draws: int) -> Array:
        """The `count` largest of n independent magnitudes, in falling order, with a row for each draw."""
        # The j-th smallest of n uniforms is 1 − exp(−Σ Eᵢ/(n − i + 1)), for independent exponentials Eᵢ.
        tails = -np.expm1(-(rng.standard_exponential((draws, count)) / (n - np.arange(count))).cumsum(axis=1))
        if self.size == 1:
            return np.maximum(-scipy.special.ndtri(tails if self.one_sided else tails / 2), 0)
        return np.sqrt(2 * scipy.special.gammainccinv(self.size / 2, tails))
