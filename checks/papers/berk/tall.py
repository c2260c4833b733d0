"""Losses of LS and QP under a Gaussian matrix with m = N/4, at any N that a double can hold.

Up to the engines' largest size the programs are solved. Beyond it, the k columns that can enter a solution have a Gram
matrix within about √(k/m) of the identity, which is below rounding. So each program denoises x₀/η + Aᵀz, where Aᵀz is
standard normal and matters only on the support and at its largest other entries. Those are drawn as order statistics.
"""

import math

import numpy as np
from numpy.random import Generator
from scipy import special

from checks.grid import Point
from checks.papers.berk.numerics.spectra import smallest_uniforms
from numerics.gauges.magnitudes import Magnitudes
from numerics.model import LARGEST_SIZE, Model, Sample
from numerics.problem import Array

ENTRIES = 20_000  # drawn for one value, over as many losses as that allows, which makes all sizes equally precise
SPARE = 100  # order statistics beyond 3s·log N; tuned LS lets in fewer than 2s·log N entries on average


def tuned_losses(at: Point, sample: Sample, etas: Array) -> Array:
    """Of LS at τ = τ*, for s unit spikes at each noise level."""
    if at.N <= LARGEST_SIZE:
        return np.hstack([sample.draw(Model(at.N, at.m, at.s, eta)).solve("ls_offset", 0.0).loss for eta in etas])
    return projection_losses(sample.rng, at.N, at.s, 1 / etas)


def qp_losses(at: Point, sample: Sample, eta: float, lams: Array) -> Array:
    """Of QP at each λ, for s unit spikes."""
    if at.N <= LARGEST_SIZE:
        return sample.draw(Model(at.N, at.m, at.s, eta)).solve("qp", eta * lams).loss
    return thresholding_losses(sample.rng, at.N, at.s, 1 / eta, lams)


def projection_losses(rng: Generator, N: float, s: int, heights: Array) -> Array:
    """The mean squared error of projecting x + g on the ℓ1 ball through x, which has s spikes of each height in turn.

    The projection soft-thresholds. A value is NaN unless its threshold is above every entry that was not drawn.
    """
    count = SPARE + math.ceil(3 * s * math.log(N))
    draws = math.ceil(ENTRIES / count)
    g = rng.standard_normal((draws, s))
    others = -special.ndtri(smallest_uniforms(rng, round(N) - s, count, draws) / 2)

    def loss(height: float) -> float:
        falling = -np.sort(-np.hstack([np.abs(height + g), others]), kind="stable")
        t = ((falling.cumsum(axis=1) - s * height) / np.arange(1, s + count + 1)).max(axis=1, keepdims=True)
        total = np.sum((_shrunk(height + g, t) - height) ** 2) + np.sum(_shrunk(others, t) ** 2)
        return float(total / draws) if (t >= others[:, -1:]).all() else np.nan

    return np.array([loss(height) for height in heights])


def thresholding_losses(rng: Generator, N: float, s: int, height: float, lams: Array) -> Array:
    """The mean squared error of soft-thresholding x + g at each λ. Off the support its expectation is exact."""
    y = height + rng.standard_normal(ENTRIES)
    law = Magnitudes(1, one_sided=False)
    return np.array([s * np.mean((_shrunk(y, lam) - height) ** 2) + (N - s) * law.excess(lam, 2) for lam in lams])


def _shrunk(y: Array, threshold: Array | float) -> Array:
    return y - np.clip(y, -threshold, threshold)
