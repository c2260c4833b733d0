"""How many columns the tail engine should draw for a solve.

A rough state evolution, tabulated against the threshold. It only sizes the work: every answer is checked afterwards.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import scipy

from numerics.engines.amp import LARGEST_BETA
from numerics.formulations import PenalisedFit
from numerics.gauges.magnitudes import Magnitudes
from numerics.problem import Array
from numerics.requests import ScaledProgram

OMISSION = 1e-9
"""The cut is lowered until the chance that a dropped column would change a solve is below this."""


@dataclass(frozen=True)
class Forecast:
    """Each array runs over rising thresholds. Parameters are in units of η, for ‖z‖² = m."""

    m: int
    blocks: int
    fits: PenalisedFit
    log_share: Array
    dimension: float  # of the descent cone

    def share(self, target: ScaledProgram, zz: float) -> float:
        """The share of the blocks to keep; infinite if the iteration is not expected to converge."""
        program = target.program
        value = program.direction * target.parameter / math.sqrt(zz / self.m) ** program.noise_power
        known = np.maximum.accumulate(program.direction * program.parameter_of(self.fits))
        return math.exp(np.interp(value, known, self.log_share, left=math.inf)) if len(known) else math.inf


@lru_cache(maxsize=256)
def forecast(m: int, blocks: int, law: Magnitudes, parts: int, size: float) -> Forecast:
    """For a signal with `parts` blocks of length `size`·η."""
    theta, (active, first, second) = _moments(law)
    idle, d = blocks - parts, law.size
    dimension = float(law.distance(parts, idle, theta, second).min())
    loss = (idle * second + parts * np.minimum(size**2 + 1, d + theta**2)) / m
    beta = (idle * (second + theta * first) + parts * d * (size > theta)) / m
    usable = (loss < 0.98) & (beta < LARGEST_BETA)
    theta, active, first, loss, beta = (column[usable] for column in (theta, active, first, loss, beta))

    kappa = 1 / np.sqrt(1 - loss)
    cut = np.maximum(kappa * (theta - np.sqrt(1.1 * loss * scipy.special.chdtri(d, min(OMISSION / blocks, 1)))), 0)
    # When few blocks are active, the threshold varies from draw to draw.
    count = blocks * scipy.special.chdtrc(d, cut**2) * (1.04 + 4 / np.sqrt(1 + idle * active)) + 24
    fits = PenalisedFit(
        multiplier=kappa * theta * (1 - beta),
        residual=kappa * math.sqrt(m) * (1 - beta),
        ratio=theta / math.sqrt(m),
        offset=kappa * (idle * first - parts * np.minimum(size, theta)),
    )
    return Forecast(m, blocks, fits, np.log(np.minimum(count / blocks, 1)), dimension)


@cache
def _moments(law: Magnitudes) -> tuple[Array, Array]:
    theta = np.linspace(0, math.sqrt(law.size) + 9, 160)
    return theta, np.array([[law.excess(t, power) for t in theta] for power in range(3)])
