"""How many columns the tail engine should draw for a solve.

A rough state evolution, tabulated against the threshold. It only sizes the work: every answer is checked afterwards.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import scipy

from numerics.engines.amp import LARGEST_BETA
from numerics.engines.proximal.point import Target
from numerics.gauges.magnitudes import Magnitudes
from numerics.problem import Array

OMISSION = 1e-9
"""The cut is lowered until the chance that a dropped column would change a solve is below this."""


@dataclass(frozen=True)
class Forecast:
    """Each array runs over rising thresholds. Parameters are in units of η, for ‖z‖² = m."""

    m: int
    blocks: int
    parameters: dict[str, Array]
    log_share: Array
    dimension: float  # of the descent cone

    def share(self, target: Target, zz: float) -> float:
        """The share of the blocks to keep; infinite if the iteration is not expected to converge."""
        scale = 1.0 if target.program == "sqrt" else math.sqrt(zz / self.m)
        value = (-target.parameter if target.program == "ls" else target.parameter) / scale
        known = self.parameters[target.program]
        return math.exp(np.interp(value, known, self.log_share, left=math.inf)) if len(known) else math.inf


@lru_cache(maxsize=256)
def forecast(m: int, blocks: int, law: Magnitudes, parts: int, size: float) -> Forecast:
    """For a signal with `parts` blocks of length `size`·η."""
    theta, (active, first, second) = _moments(law)
    idle, d = blocks - parts, law.size
    dimension = float((idle * second + parts * (d + theta**2)).min())
    loss = (idle * second + parts * np.minimum(size**2 + 1, d + theta**2)) / m
    beta = (idle * (second + theta * first) + parts * d * (size > theta)) / m
    usable = (loss < 0.98) & (beta < LARGEST_BETA)
    theta, active, first, loss, beta = (column[usable] for column in (theta, active, first, loss, beta))

    kappa = 1 / np.sqrt(1 - loss)
    cut = np.maximum(kappa * (theta - np.sqrt(1.1 * loss * scipy.special.chdtri(d, min(OMISSION / blocks, 1)))), 0)
    # When few blocks are active, the threshold varies from draw to draw.
    count = blocks * scipy.special.chdtrc(d, cut**2) * (1.04 + 4 / np.sqrt(1 + idle * active)) + 24
    parameters = {
        "ls": kappa * (parts * np.minimum(size, theta) - idle * first),  # the offset, negated so that it rises
        "qp": kappa * theta * (1 - beta),
        "bp": kappa * math.sqrt(m) * (1 - beta),
        "sqrt": theta / math.sqrt(m),
    }
    rising = {program: np.maximum.accumulate(values) for program, values in parameters.items()}
    return Forecast(m, blocks, rising, np.log(np.minimum(count / blocks, 1)), dimension)


@cache
def _moments(law: Magnitudes) -> tuple[Array, Array]:
    theta = np.linspace(0, math.sqrt(law.size) + 9, 160)
    return theta, np.array([[law.excess(t, power) for t in theta] for power in range(3)])
