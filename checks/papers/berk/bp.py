"""BP near σ = η√m, at sizes where its growth can be seen.

The sizes share their random streams, and so the quantile of ‖z‖², on which BP's loss mostly depends. That makes the
growth far more precise than any one risk.
"""

import numpy as np

from checks.experiment import Measured, experiment
from checks.grid import Point, grid, sizes
from numerics.model import Model, Sample
from numerics.problem import Array

ETA = 1e-9


def sigmas(at: Point) -> Array:
    return ETA * np.sqrt(at.m + at.t * np.sqrt(at.m))


def quarter(at: Point) -> int:
    return at.N // 4


def at_a_spike(at: Point, sample: Sample) -> Measured:
    fits = sample.draw(Model(at.N, at.m, 1, ETA)).fit({"bp": sigmas(at), "ls_offset": np.zeros(1)})
    return {"L_spike": fits["bp"].loss, "L_star": fits["ls_offset"].loss}


def at_zero(at: Point, sample: Sample) -> Measured:
    return {"L_zero": sample.draw(Model(at.N, at.m, 0, ETA)).solve("bp", sigmas(at)).loss}


@experiment(
    "bp-underconstrained",
    grid(N=sizes(4, 10), m=quarter, s=1, t=[0, 0.5, 1, 2]),
    paired=("N",),
    vector=("t",),
    draws=(100, 800),
)
def loose_bp(at: Point, sample: Sample) -> Measured:
    """A fresh Gaussian matrix for each draw, and one spike 10⁹ times the noise."""
    return at_a_spike(at, sample)


@experiment(
    "bp-minimax bp-maximin bp-overconstrained bp-suboptimal-in-probability",
    grid(N=sizes(4, 9), m=quarter, t=[-3, -2.25, -1.5, 0, 1]),
    paired=("N",),
    vector=("t",),
    draws=(100, 800),
    batch=25,
    full=grid(N=sizes(4, 10), m=quarter, t=[-4, -3, -2.5, -2, -1.5, -1, 0, 1, 2]),
)
def bp_on_two_signals(at: Point, sample: Sample) -> Measured:
    """A fresh Gaussian matrix for each draw, shared by the zero signal and one spike 10⁹ times the noise. Beyond this
    range of t the risks only rise: the zero signal's to the left, and the spike's on both sides."""
    return {**at_a_spike(at, sample), **at_zero(at, sample)}


@experiment(
    "bp-zero-signal bp-zero-signal-rate", grid(N=sizes(4, 10), m=quarter, t=0), paired=("N",), draws=(200, 3200)
)
def bp_on_noise(at: Point, sample: Sample) -> Measured:
    """A fresh Gaussian matrix for each draw, and no signal. About half the losses are exactly 0."""
    return at_zero(at, sample)


@experiment(
    "bp-power-law",
    grid(k=[0.5, 0.75], m=sizes(4, 9), N=lambda at: round(at.m ** (1 / at.k)), s=1, t=[0, 1]),
    paired=("m",),
    vector=("t",),
    draws=(100, 800),
)
def bp_with_few_rows(at: Point, sample: Sample) -> Measured:
    """A fresh Gaussian matrix for each draw, with a spike 10⁹ times the noise, and with one as large as the noise."""
    faint = sample.draw(Model(at.N, at.m, 1, ETA, amplitude=ETA)).solve("bp", 2 * ETA * np.sqrt(at.m))
    return {"L_bp": sample.draw(Model(at.N, at.m, 1, ETA)).solve("bp", sigmas(at)).loss, "L_faint": faint.loss}
