"""The paper's experiment: one matrix and signal, k draws of the noise, and every program across its parameter."""

from dataclasses import dataclass, replace
from math import asinh, isqrt, log, sqrt
from typing import Literal

import numpy as np
from scipy.linalg import solve

from checks.experiment import Measured
from checks.grid import Point
from checks.papers.berk.figures.haar import coefficients, images, phantom, waves
from numerics import programs
from numerics.formulations import BP, LS, QP, Program
from numerics.gauges import make_gauge
from numerics.model import Model, Sample
from numerics.problem import Array, Fits
from numerics.programs import Design

PROGRAMS = LS, QP, BP
SHRINK, QUICK_DRAWS = 4, 16
AT_ONCE = 25  # draws in one solve: enough to pay for the Gram matrix, few enough to hold all their images


@dataclass(frozen=True)
class Setting:
    """The sizes are named as in the paper. Its grid has n values of λ, here spread over ρ from 1/span to span."""

    s: int
    m: int
    N: int
    eta: float
    k: int
    n: int
    span: float = 5
    signal: Literal["spikes", "staircase", "phantom"] = "spikes"
    programs: tuple[Program, ...] = PROGRAMS
    amplitude: float = 0
    """Of the non-zero entries; N unless given."""

    @classmethod
    def of_phantom(cls, side: int, eta: float, k: int, n: int) -> "Setting":
        x0 = coefficients(phantom(side))
        return cls(int(np.count_nonzero(x0)), int(0.45 * len(x0)), len(x0), eta, k, n, 10, "phantom")

    def shrunk(self) -> "Setting":
        """A quarter of the size, at the same ratio of signal to noise. Ten spikes or fewer stay as many."""
        k = min(self.k, QUICK_DRAWS)
        if self.signal == "phantom":
            return self.of_phantom(self.side // isqrt(SHRINK), self.eta, k, self.n)
        s = self.s // SHRINK if self.s > 10 else self.s
        return replace(self, s=s, m=self.m // SHRINK, N=self.N // SHRINK, k=k, amplitude=self.amplitude or self.N)

    @property
    def name(self) -> str:
        """It picks the random streams, so settings that differ in size, s or η are independent."""
        return f"berk {self.s} {self.m} {self.N} {self.eta:g}"

    @property
    def side(self) -> int:
        """Of the phantom, whose padding adds less than a row of coefficients."""
        return isqrt(self.N)

    @property
    def x0(self) -> Array:
        if self.signal == "phantom":
            return coefficients(phantom(self.side))
        return (self.amplitude or self.N) * (np.arange(self.N) < self.s).astype(float)

    def seen(self, x: Array) -> Array:
        """Each row of coefficients in the domain where the loss is measured."""
        if self.signal == "phantom":
            return images(x, self.side)
        return waves(x) if self.signal == "staircase" else x

    def grids(self) -> dict[Program, Array]:
        """Parameters around a guess at the best. LS and BP crowd theirs at the cusp."""
        tau, lam = float(np.abs(self.x0).sum()), Model(self.N, self.m, self.s, self.eta).tuned(QP)
        # Small entries of x₀ raise the best λ. Room above the guess is cheap, and room below it lengthens the path.
        low, high = lam / self.span / 1.15, lam * self.span * 4

        def crowded(finest: float, count: int) -> Array:
            return np.exp(finest * np.sinh(np.linspace(-1, 1, count) * asinh(log(2 * self.span) / finest)))

        grids: dict[Program, Array] = {
            LS: tau * crowded(self.eta / tau, 301),
            QP: np.geomspace(low, high, round(self.n * log(high / low) / log(self.span**2))),
            BP: self.eta * sqrt(self.m) * crowded(1 / sqrt(self.m), 201),
        }
        return {program: grids[program] for program in self.programs}

    def loss(self, x: Array) -> Array:
        """Of each row of coefficients."""
        return (self.seen((x - self.x0) / self.eta) ** 2).reshape(len(x), -1).sum(axis=1)

    def fit(
        self, design: Design, noise: Array, requests: dict[Program, Array], keep_x: bool
    ) -> list[dict[Program, Fits]]:
        x0, gauge = self.x0, make_gauge("l1", self.N)
        offsets = {program: values - program.origin(gauge.value(x0)) for program, values in requests.items()}
        return programs.fit(design, x0, self.eta, noise, offsets, gauge, keep_x=keep_x)


def gaussian(rng: np.random.Generator, m: int, N: int) -> Array:
    """An m×N matrix of N(0, 1/m) entries or, if it is tall, its triangular factor R by Bartlett's decomposition.

    With A = QR, QP sees only R and Qᵀz, which is standard normal again. So its losses have exactly the same law.
    """
    A = rng.standard_normal((min(m, N), N))
    if m > N:
        A = np.triu(A)
        np.fill_diagonal(A, np.sqrt(rng.chisquare(m - np.arange(N))))
    A /= sqrt(m)
    return A


def problem(at: Setting, sample: Sample) -> tuple[Design, Array]:
    """The matrix, and a row of noise for each of the k draws. They share its Gram matrix, so one sample holds them."""
    A = gaussian(sample.rng, at.m, at.N)
    return Design(A), sample.rng.standard_normal((at.k, len(A)))


def losses(point: Point, sample: Sample) -> Measured:
    """Every draw's loss on the setting's grids."""
    (at,) = point.plans
    (design, noise), grids = problem(at, sample), at.grids()
    if at.programs == (QP,):
        return _traced(at, design, noise, grids)
    # The last stretch of a path costs more than all the rest, so LS and BP stop about where the range of QP does.
    end = at.fit(design, noise[:1], {QP: grids[QP][:1]}, False)[0][QP]
    taus, beyond = np.split(grids[LS], grids[LS].searchsorted(end.gauge))
    found = _traced(at, design, noise, grids | {LS: taus, BP: grids[BP][~(grids[BP] < end.residual)]})
    # Every x with Ax = y solves LS once τ ≥ ‖x‖₁, and the one nearest to x₀ needs no path.
    x = at.x0 + at.eta * solve(design.A @ design.A.T, noise.T, assume_a="pos").T @ design.A
    slack = beyond - np.abs(x).sum(axis=1, keepdims=True)
    return found | {
        "ls grid": grids[LS],
        "ls loss": np.hstack([found["ls loss"], np.where(slack > 0, at.loss(x)[:, None], np.nan)]),
        "ls slack": np.hstack([found["ls slack"], slack]),
    }


def _traced(at: Setting, design: Design, noise: Array, grids: dict[Program, Array]) -> dict[str, Array]:
    def measured(fits: dict[Program, Fits]) -> dict[str, Array]:
        found = {"ls twin": fits[QP].gauge, "bp twin": fits[QP].residual}
        for program, fit in fits.items():
            found[f"{program.name} loss"] = fit.loss if fit.x is None else at.loss(fit.x)
            found[f"{program.name} slack"] = fit.slack
        return found | {"uncertified": np.array(sum((~fit.certified).sum() for fit in fits.values()))}

    parts = np.split(noise, range(AT_ONCE, at.k, AT_ONCE))
    draws = [one for z in parts for one in map(measured, at.fit(design, z, grids, at.signal == "phantom"))]
    columns = {name: np.array([draw[name] for draw in draws]) for name in draws[0]}
    return columns | {f"{program.name} grid": grid for program, grid in grids.items()}


def solutions(point: Point, sample: Sample) -> Measured:
    """Each program's solutions on the first draw, at a few parameters. LS takes the one of least ℓ1 norm."""
    ((at, parameters),) = point.plans
    design, noise = problem(at, sample)
    (fits,) = at.fit(design, noise[:1], {program: np.array(values) for program, values in parameters.items()}, True)
    return {program.name: fit.x for program, fit in fits.items()}
