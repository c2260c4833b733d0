"""The first paper's experiment: one matrix and signal, k draws of the noise, and every program across its parameter."""

from dataclasses import dataclass, replace
from hashlib import sha256
from math import asinh, isqrt, log, sqrt
from typing import Literal

import numpy as np
from scipy.linalg import solve

from checks.execution.fingerprint import solvers, sources
from checks.execution.store import Arrays
from checks.figures import haar
from numerics import programs
from numerics.design import Design
from numerics.gauges import make_gauge
from numerics.model import Model
from numerics.problem import Array, Fits
from numerics.requests import ProgramName as Program

PROGRAMS: tuple[Program, ...] = ("ls", "qp", "bp")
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
        x0 = haar.coefficients(haar.phantom(side))
        return cls(int(np.count_nonzero(x0)), int(0.45 * len(x0)), len(x0), eta, k, n, 10, "phantom")

    def shrunk(self) -> "Setting":
        """A quarter of the size, at the same ratio of signal to noise. Ten spikes or fewer stay as many."""
        k = min(self.k, QUICK_DRAWS)
        if self.signal == "phantom":
            return self.of_phantom(self.side // isqrt(SHRINK), self.eta, k, self.n)
        s = self.s // SHRINK if self.s > 10 else self.s
        return replace(self, s=s, m=self.m // SHRINK, N=self.N // SHRINK, k=k, amplitude=self.amplitude or self.N)

    @property
    def side(self) -> int:
        """Of the phantom, whose padding adds less than a row of coefficients."""
        return isqrt(self.N)

    @property
    def x0(self) -> Array:
        if self.signal == "phantom":
            return haar.coefficients(haar.phantom(self.side))
        return (self.amplitude or self.N) * (np.arange(self.N) < self.s).astype(float)

    def seen(self, x: Array) -> Array:
        """Each row of coefficients in the domain where the loss is measured."""
        if self.signal == "phantom":
            return haar.images(x, self.side)
        return haar.waves(x) if self.signal == "staircase" else x

    def grids(self) -> dict[Program, Array]:
        """Parameters around a guess at the best. LS and BP crowd theirs at the cusp."""
        tau, lam = float(np.abs(self.x0).sum()), Model(self.N, self.m, self.s, self.eta).tuned("qp")
        # Small entries of x₀ raise the best λ. Room above the guess is cheap, and room below it lengthens the path.
        low, high = lam / self.span / 1.15, lam * self.span * 4

        def crowded(finest: float, count: int) -> Array:
            return np.exp(finest * np.sinh(np.linspace(-1, 1, count) * asinh(log(2 * self.span) / finest)))

        grids: dict[Program, Array] = {
            "ls": tau * crowded(self.eta / tau, 301),
            "qp": np.geomspace(low, high, round(self.n * log(high / low) / log(self.span**2))),
            "bp": self.eta * sqrt(self.m) * crowded(1 / sqrt(self.m), 201),
        }
        return {program: grids[program] for program in self.programs}

    def loss(self, x: Array) -> Array:
        """Of each row of coefficients."""
        return (self.seen((x - self.x0) / self.eta) ** 2).reshape(len(x), -1).sum(axis=1)

    def fit(
        self, design: Design, noise: Array, requests: dict[Program, Array], keep_x: bool
    ) -> list[dict[Program, Fits]]:
        return programs.fit(design, self.x0, self.eta, noise, requests, make_gauge("l1", self.N), keep_x=keep_x)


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


@dataclass(frozen=True)
class Sweep:
    """Every draw's loss on the setting's grids. All draws share one matrix and its Gram matrix."""

    setting: Setting
    seed: int
    storable = True

    @property
    def key(self) -> str:
        code = solvers() + sources("checks/figures/sweeps.py", "checks/figures/haar.py", libraries=("pywavelets",))
        return sha256(f"{code}{self}".encode()).hexdigest()

    def problem(self) -> tuple[Array, Array]:
        """The matrix, and a row of noise for each draw. Settings that differ in size, s or η are independent."""
        at = self.setting
        rng = np.random.default_rng([self.seed, at.s, at.m, at.N, *at.eta.as_integer_ratio()])
        A = gaussian(rng, at.m, at.N)
        return A, rng.standard_normal((at.k, len(A)))

    def __call__(self) -> Arrays:
        return self.compute(*self.problem())

    def compute(self, A: Array, noise: Array) -> Arrays:
        at, design, grids = self.setting, Design(A), self.setting.grids()
        if at.programs == ("qp",):
            return self._traced(design, noise, grids)
        # The last stretch of a path costs more than all the rest, so LS and BP stop about where the range of QP does.
        end = at.fit(design, noise[:1], {"qp": grids["qp"][:1]}, False)[0]["qp"]
        taus, beyond = np.split(grids["ls"], grids["ls"].searchsorted(end.gauge))
        found = self._traced(design, noise, grids | {"ls": taus, "bp": grids["bp"][~(grids["bp"] < end.residual)]})
        # Every x with Ax = y solves LS once τ ≥ ‖x‖₁, and the one nearest to x₀ needs no path.
        x = at.x0 + at.eta * solve(A @ A.T, noise.T, assume_a="pos").T @ A
        slack = beyond - np.abs(x).sum(axis=1, keepdims=True)
        return found | {
            "ls grid": grids["ls"],
            "ls loss": np.hstack([found["ls loss"], np.where(slack > 0, at.loss(x)[:, None], np.nan)]),
            "ls slack": np.hstack([found["ls slack"], slack]),
        }

    def _traced(self, design: Design, noise: Array, grids: dict[Program, Array]) -> Arrays:
        at = self.setting

        def measured(fits: dict[Program, Fits]) -> Arrays:
            found: Arrays = {"ls twin": fits["qp"].gauge, "bp twin": fits["qp"].residual}
            for program, fit in fits.items():
                found[f"{program} loss"] = fit.loss if fit.x is None else at.loss(fit.x)
                found[f"{program} slack"] = fit.slack
            return found | {"uncertified": np.array(sum((~fit.certified).sum() for fit in fits.values()))}

        parts = np.split(noise, range(AT_ONCE, at.k, AT_ONCE))
        draws = [one for z in parts for one in map(measured, at.fit(design, z, grids, at.signal == "phantom"))]
        columns = {name: np.array([draw[name] for draw in draws]) for name in draws[0]}
        return columns | {f"{program} grid": grid for program, grid in grids.items()}


@dataclass(frozen=True)
class Snapshot(Sweep):
    """Each program's solutions on the first draw, at a few parameters. LS takes the one of least ℓ1 norm."""

    parameters: tuple[tuple[Program, tuple[float, ...]], ...] = ()

    def compute(self, A: Array, noise: Array) -> Arrays:
        requests = {program: np.array(values) for program, values in self.parameters}
        (fits,) = self.setting.fit(Design(A), noise[:1], requests, True)
        return {program: fit.x for program, fit in fits.items() if fit.x is not None}
