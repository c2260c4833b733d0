"""A floor under every estimator, and the programs above it."""

from functools import reduce

import numpy as np
from scipy import special

from checks.experiment import Bracket, Measured, experiment
from checks.grid import Grid, Point, grid, sizes
from checks.papers.berk.numerics.benchmark import missed_spike
from checks.papers.berk.sweeps import more_spikes, squarings, together
from checks.papers.berk.tall import qp_losses, tuned_losses
from numerics.model import Model, Sample
from numerics.problem import Array

NOISE_LEVELS = [0.2, 1e-9]
FACTORS = [0.9, 1.0, 1.1]


def bayes_losses(at: Point, sample: Sample, draws: int, scale: float = 1.0) -> Array:
    """The prior hides a spike in each of s blocks. Being told all the others can only help to find one."""
    n = at.N // at.s
    return at.s * missed_spike(sample.rng, n, at.m, np.sqrt(np.log(n)), draws)[:, None] / scale**2


def penalty(at: Point) -> float:
    return float(at.factor * np.sqrt(2 * np.log(at.N / at.s)))


def three_risks(at: Point, sample: Sample) -> Measured:
    qp = np.empty(len(at.eta))
    for eta in NOISE_LEVELS:
        qp[at.eta == eta] = qp_losses(at, sample, eta, at.lam[at.eta == eta])
    bayes = bayes_losses(at, sample, 16).mean()
    tuned = tuned_losses(at, sample, np.array([min(NOISE_LEVELS)]))
    return {"M_star": Bracket(bayes), "bayes": bayes, "L_qp": qp, "L_star": tuned}


@experiment(
    "risk-equivalence",
    grid(N=squarings(4), m=lambda at: at.N // 4, s=8, eta=NOISE_LEVELS, factor=FACTORS, lam=penalty),
    vector=("eta", "factor"),
    draws=(50, 800),
)
def risks_in_more_entries(at: Point, sample: Sample) -> Measured:
    """B is a Bayes risk for one spike of size η√log(N/s) in each of s blocks. QP is tried near λ = √(2 log(N/s)), on
    spikes 5 and 10⁹ times the noise; the latter also give R*. Beyond N = 10¹⁸ the columns that enter are orthonormal to
    within rounding, so the programs denoise Aᵀz, and each value is a mean of several losses."""
    return three_risks(at, sample)


@experiment(
    "risk-equivalence",
    more_spikes(5, eta=NOISE_LEVELS, factor=FACTORS, lam=penalty),
    paired=("s",),
    vector=("eta", "factor"),
    draws=(50, 400),
)
def risks_with_more_spikes(at: Point, sample: Sample) -> Measured:
    """The same with ever more spikes, at N/s = 10⁶."""
    return three_risks(at, sample)


@experiment(
    "risk-equivalence",
    together(squarings(4), 1 / 4, m=lambda at: at.N // 4, eta=NOISE_LEVELS, factor=FACTORS, lam=penalty),
    vector=("eta", "factor"),
    draws=(50, 400),
)
def risks_as_both_grow(at: Point, sample: Sample) -> Measured:
    """The same as s grows like log N."""
    return three_risks(at, sample)


def posterior_variance(blocks: Array, y: Array) -> float:
    """E[‖w − E[w | y]‖² | y], if y is standard normal noise plus one column, chosen uniformly, of each of the s
    matrices in `blocks`, and w marks those columns with ones. All nˢ choices are listed, as sums of two halves."""
    s, m, n = blocks.shape

    def sums(some: Array) -> Array:
        return reduce(lambda total, block: (total[:, None] + block.T).reshape(-1, m), some, np.zeros((1, m)))

    rest, last = y - sums(blocks[: s // 2]), sums(blocks[s // 2 :])
    posterior = special.softmax(rest @ last.T - np.add.outer((rest**2).sum(axis=1), (last**2).sum(axis=1)) / 2)
    halves = posterior.sum(axis=1), posterior.sum(axis=0)
    chances = [
        half.reshape(n**block, n, -1).sum(axis=(0, 2))
        for half, count in zip(halves, (s // 2, s - s // 2), strict=True)
        for block in range(count)
    ]
    return float(s - np.square(chances).sum())


def few_blocks(scale: float) -> Grid:
    return grid(s=[1, 2, 3, 4, 6, 8], N=lambda at: 4 * at.s, m=lambda at: 3 * at.s, scale=scale)


@experiment("minimax-frobenius-bound", few_blocks(0.5), draws=(400, 3200))
@experiment("risk-equivalence", few_blocks(1), draws=(400, 3200))
def every_support(at: Point, sample: Sample) -> Measured:
    """One spike in each of s blocks of four, seen through a Gaussian matrix. Nothing is told, and the posterior is
    summed over all 4ˢ supports, so the growth of its risk with s is measured. Elsewhere one block stands for all."""
    draw, n = sample.draw(Model(at.N, at.m, needs_arrays=True)), at.N // at.s
    A, size = at.scale * draw.A, np.sqrt(np.log(n)) / at.scale
    blocks = size * np.array(np.hsplit(A, at.s))
    # The columns are exchangeable, so the spikes may as well be the first of each block.
    joint = size**2 * posterior_variance(blocks, blocks[:, :, 0].sum(axis=0) + draw.z)
    return {"M_star": Bracket(joint), "joint": joint, "energy": np.sum(A**2)}


def floor_and_energy(at: Point, sample: Sample) -> Measured:
    energy = at.scale**2 * sample.rng.chisquare(float(at.m) * at.N, (200, 1)) / at.m
    return {"M_star": Bracket(bayes_losses(at, sample, 200, at.scale)), "energy": energy}


@experiment(
    "minimax-frobenius-bound", grid(N=squarings(8), s=[1, 1000], m=10**6, scale=0.5), paired=("N", "s"), draws=(2, 16)
)
def hidden_spikes(at: Point, sample: Sample) -> Measured:
    """M* is at least the Bayes risk for one spike in each of s blocks, each too small to be found reliably. The matrix
    is Gaussian, and the posterior is drawn from the law of its largest terms."""
    return floor_and_energy(at, sample)


@experiment(
    "minimax-frobenius-bound",
    grid(ratio=[10**4, 10**12], s=sizes(0, 3, 5), N=lambda at: at.ratio * at.s, m=10**6, scale=0.5),
    paired=("s",),
    draws=(2, 16),
)
def more_hidden_spikes(at: Point, sample: Sample) -> Measured:
    """The same as s grows with N/s held."""
    return floor_and_energy(at, sample)


@experiment(
    "minimax-frobenius-bound",
    grid(rows=["gaussian", "switched"], m=sizes(3, 7), N=sizes(0, 4), scale=1, epsilon=0.05),
    paired=("m", "N"),
    draws=(2, 16),
)
def matrix_energy(at: Point, sample: Sample) -> Measured:
    """‖A‖_F² from its exact law. A switched row is zero or √2 times a Gaussian one, by the toss of a coin: isotropic
    and subgaussian, but with dependent entries."""
    share = 0.5 if at.rows == "switched" else 1.0
    live = sample.rng.binomial(at.m, share, (2000, 1))
    return {"energy": sample.rng.chisquare(live * float(at.N)) / (share * at.m)}


@experiment(
    "minimax-frobenius-bound", grid(matrix=["gaussian", "rademacher", "uniform"], m=20, N=50, scale=1), draws=(50, 400)
)
def whole_matrices(at: Point, sample: Sample) -> Measured:
    """‖A‖_F² from the entries of the matrices that the programs are given."""
    return {"energy": np.sum(sample.draw(Model(at.N, at.m, matrix=at.matrix, needs_arrays=True)).A ** 2)}
