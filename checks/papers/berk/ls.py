"""LS away from its tuning."""

import numpy as np

from checks.experiment import Bracket, Measured, experiment
from checks.grid import Point, decades, grid
from checks.papers.berk.sweeps import more_spikes, squarings, together
from checks.papers.berk.tall import tuned_losses
from numerics.model import Draw, Model, Sample


def farthest_loss(at: Point, draw: Draw) -> Bracket:
    """The loss of the farthest minimiser: a witness from below, and the size of the gauge's ball from above."""
    low, high = draw.farthest_loss(at.tau - at.tau_star)
    return Bracket(low, np.minimum(high, ((at.tau + at.tau_star) / at.eta) ** 2))


def ls_loss(at: Point, sample: Sample, matrix: str) -> Bracket:
    return farthest_loss(at, sample.draw(Model(at.N, at.m, at.s, at.eta, matrix=matrix)))


@experiment(
    "ls-cusp ls-overconstrained",
    grid(
        N=100,
        m=50,
        s=3,
        tau_star=3,
        matrix=["gaussian", "rademacher"],
        tau=[1.5, 2.97, 3, 3.03, 6],
        eta=decades(-4, -10),
    ),
    paired=("eta",),
    vector=("tau",),
    draws=(24, 24),
)
def mistuned_ls(at: Point, sample: Sample) -> Measured:
    """Three unit spikes; A and z are held while η falls. Where LS has many minimisers, a verified one far from x₀
    bounds the loss from below."""
    return {"L_ls": ls_loss(at, sample, matrix=at.matrix)}


@experiment(
    "ls-overconstrained",
    grid(N=64, m=64, s=64, tau_star=64, tau=[8, 32, 60], eta=decades(0, -6, 4)),
    paired=("eta",),
    vector=("tau",),
    draws=(24, 24),
)
def flat_denoising(at: Point, sample: Sample) -> Measured:
    """A is the identity and every entry of x₀ has the same size, where the bound becomes an equality as η → 0."""
    return {"L_ls": ls_loss(at, sample, matrix="identity")}


def tuned_loss(at: Point, sample: Sample) -> Measured:
    return {"L_ls": tuned_losses(at, sample, np.array([1e-9]))}


@experiment("ls-tuned-rate bp-minimax", grid(N=squarings(4), m=lambda at: at.N // 4, s=3), draws=(100, 800))
def tuned_in_more_entries(at: Point, sample: Sample) -> Measured:
    """A fresh Gaussian matrix for each draw, and three spikes 10⁹ times the noise. Beyond N = 10¹⁸ the columns that
    enter are orthonormal to within rounding, so LS denoises Aᵀz, and each value is a mean of several losses."""
    return tuned_loss(at, sample)


@experiment("ls-tuned-rate", more_spikes(7), draws=(100, 800))
def tuned_with_more_spikes(at: Point, sample: Sample) -> Measured:
    """The same with ever more spikes, at N/s = 10⁶."""
    return tuned_loss(at, sample)


@experiment("ls-tuned-rate", together(squarings(4), 1 / 4, m=lambda at: at.N // 4), draws=(100, 800))
def tuned_as_both_grow(at: Point, sample: Sample) -> Measured:
    """The same as s grows like log N."""
    return tuned_loss(at, sample)


@experiment(
    "ls-tuned-rate ls-uniform-in-noise",
    grid(s=[2, 4, 8, 12, 16], N=lambda at: 2 * at.s, m=lambda at: 2 * at.s - 1),
    draws=(100, 400),
)
def tuned_at_half_support(at: Point, sample: Sample) -> Measured:
    """Half the entries are non-zero, and the noise is as large as they are. This serves the erratum alone."""
    return {"L_ls": Bracket(sample.draw(Model(at.N, at.m, at.s)).solve("ls_offset", 0.0).loss)}
