"""QP above its tuning."""

import numpy as np

from checks.experiment import Bracket, Measured, experiment
from checks.grid import Point, decades, grid, sizes
from checks.papers.berk.sweeps import together
from numerics.model import Model, Sample

ETA = 1e-9  # so that no λ here is large enough to reach the signal, which would cap the loss


def threshold(at: Point) -> float:
    return 2 * np.sqrt(2 * np.log(at.N)) * (1 + 1e-12)


def qp_loss(at: Point, sample: Sample, matrix: str = "gaussian") -> Measured:
    return {"L_qp": sample.draw(Model(at.N, at.m, at.s, ETA, matrix=matrix)).solve("qp", ETA * at.lam).loss}


@experiment(
    "qp-right-stability",
    grid(N=400, m=160, s=4, matrix=["gaussian", "rademacher"], lam=decades(1, 5, 7)),
    vector=("lam",),
    draws=(50, 400),
)
def growing_penalty(at: Point, sample: Sample) -> Measured:
    """Four spikes far above the noise, and the same draws at every λ."""
    return qp_loss(at, sample, matrix=at.matrix)


@experiment("qp-right-stability", grid(N=10**8, m=25 * 10**6, s=sizes(0, 3, 7), lam=threshold), draws=(50, 400))
def growing_support(at: Point, sample: Sample) -> Measured:
    """A Gaussian matrix and λ = 2√(2 log N), with ever more spikes."""
    return qp_loss(at, sample)


@experiment("qp-right-stability", grid(N=sizes(3, 10), m=lambda at: at.N // 4, s=2, lam=threshold), draws=(50, 800))
def growing_dimension(at: Point, sample: Sample) -> Measured:
    """A Gaussian matrix and λ = 2√(2 log N), with two spikes among ever more entries."""
    return qp_loss(at, sample)


@experiment("qp-right-stability", together(sizes(4, 16, 7), m=lambda at: at.N // 4, lam=threshold), draws=(50, 400))
def growing_together(at: Point, sample: Sample) -> Measured:
    """A Gaussian matrix and λ = 2√(2 log N), as s grows like log N."""
    return qp_loss(at, sample)


@experiment(
    "qp-right-stability risk-equivalence",
    grid(N=[8, 12, 16, 22, 30], m=lambda at: at.N - 1, s=lambda at: at.N - 1, lam=threshold),
    draws=(32, 256),
)
def almost_full_support(at: Point, sample: Sample) -> Measured:
    """All entries but one are non-zero, and 2ᴺ times the noise. This serves an erratum alone."""
    eta = 0.5**at.N
    fits = sample.draw(Model(at.N, at.m, at.s, eta)).fit({"qp": np.array([eta * at.lam]), "ls_offset": np.zeros(1)})
    return {"L_qp": fits["qp"].loss, "L_ls": Bracket(fits["ls_offset"].loss)}
