"""Losses against the normalised parameter ρ, and the numbers that are read off them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log
from typing import Any, TypeAlias

import numpy as np

from checks.papers.berk.figures import rbf
from checks.papers.berk.figures.draws import Setting
from numerics.formulations import QP, Program
from numerics.problem import Array, Mask
from numerics.tuning.search import RiskCurve

Smoothing: TypeAlias = Mapping[Program, tuple[float, float]]
"""The RBF's ε and μ for each program."""


@dataclass(frozen=True, eq=False)
class NormalisedCurve:
    """One program's losses, with a row for each draw and a column for each ρ. NaN where the loss is not known."""

    best: float
    """The parameter at which ρ = 1: that of least average loss, among those where it is known exactly."""
    rho: Array
    losses: Array
    """Where LS has many minimisers, a lower bound for the farthest, which is the one that the paper takes."""
    tied: Mask
    """The ρ at which that is so for some draw."""

    @cached_property
    def mean(self) -> Array:
        return self.losses.mean(axis=0)

    @cached_property
    def exact(self) -> RiskCurve:
        """Against log ρ, and not known where the average is only a bound."""
        return RiskCurve(np.log(self.rho), np.where(self.tied, np.nan, self.losses))

    def first_draw(self) -> "NormalisedCurve":
        return replace(self, losses=self.losses[:1])

    def at(self, rho: Any) -> Any:
        """The average loss, interpolated on logarithmic axes."""
        return np.exp(np.interp(np.log(rho), np.log(self.rho), np.log(self.mean), np.nan, np.nan))

    def slope(self, low: float, high: float) -> float:
        return log(self.at(high) / self.at(low)) / log(high / low)

    def reach(self, factor: float, side: int) -> tuple[float, float]:
        """Bounds on how far log ρ can move from the minimum, to the left (−1) or right (1), before the average has
        grown by this factor. They differ only if that happens where the curve is not known exactly."""
        centre, (edge, past) = self.exact.parameters[self.exact.best], self.exact.crossing(side, factor)
        distances, reached = side * (self.exact.parameters - centre), float(abs(edge - centre))
        grown = distances[(distances > 0) & (self.mean > factor * self.exact.least)]
        return reached, float(grown.min(initial=np.inf)) if np.isnan(past) else reached

    @property
    def width(self) -> tuple[float, float]:
        """Bounds on the length in log ρ of the interval in which the average at most doubles. Narrow is sensitive."""
        left, right = self.reach(2, -1), self.reach(2, 1)
        return left[0] + right[0], left[1] + right[1]

    @property
    def scatter(self) -> float:
        """The standard deviation of log ρ at the draws' own minima."""
        return float(self.exact.parameters[np.nanargmin(self.exact.losses, axis=1)].std(ddof=1))


@dataclass(frozen=True, eq=False)
class Study:
    """The draws of one setting."""

    setting: Setting
    arrays: Mapping[str, Array]
    smoothing: Smoothing
    recovered: Mapping[str, Array] = field(default_factory=dict)
    """By program, the coefficients recovered from the first draw."""

    @cached_property
    def curves(self) -> dict[Program, NormalisedCurve]:
        return {program: self._curve(program) for program in self.setting.programs}

    def _curve(self, program: Program) -> NormalisedCurve:
        at, ((grid,), loss, slack) = (
            self.setting,
            (self.arrays[f"{program.name} {p}"] for p in ("grid", "loss", "slack")),
        )
        # Any m + 1 columns have a unit null vector d, with ‖d‖₁ ≤ √(m + 1). The slack pays for a step of slack/‖d‖₁
        # along it, in the sense that leads away from x₀. For an image, take finest details: synthesis keeps their norm.
        farthest = loss + (slack / at.eta) ** 2 / (at.m + 1)
        tied = np.count_nonzero(slack > 0, axis=0) > 0
        best = float(grid[RiskCurve(grid, np.where(tied, np.nan, loss)).best])
        return NormalisedCurve(best, grid / best, farthest, tied)

    def cloud(self, program: Program) -> tuple[Array, Array]:
        """The paper's points (ρ, loss): QP's solutions in the plotted range, at the parameter that gives each again."""
        qp = self.curves[QP]
        rho = qp.rho if program == QP else self.arrays[f"{program.name} twin"] / self.curves[program].best
        shown = (np.abs(np.log(qp.rho)) <= log(self.setting.span)) & np.isfinite(qp.losses) & (rho > 0)
        return np.broadcast_to(rho, shown.shape)[shown], qp.losses[shown]

    @cached_property
    def fits(self) -> dict[Program, Array]:
        """The RBF fit to each cloud, on the curve's own grid. NaN beyond the cloud.

        As in the paper, the kernel acts on the parameter itself, not on ρ, and QP's loss takes λ in units of η.
        """

        def fit(program: Program) -> Array:
            (x, y), curve = self.cloud(program), self.curves[program]
            best = curve.best / self.setting.eta if program == QP else curve.best
            fitted = rbf.smoothed(best * x, y, best * curve.rho, *self.smoothing[program])
            return np.where((x.min() <= curve.rho) & (curve.rho <= x.max()), fitted, np.nan)

        return {program: fit(program) for program in self.smoothing}

    def misfit(self, program: Program) -> float:
        """The RBF fit's greatest relative error where the average is within twice its least."""
        curve = self.curves[program]
        errors = np.abs(self.fits[program] / curve.exact.risks - 1)[curve.exact.heights <= 1]
        return float(np.nanmax(errors))

    @cached_property
    def truth(self) -> Array:
        return self.setting.seen(self.setting.x0[None])[0]

    def psnr(self, losses: Array) -> Array:
        """10·log₁₀(peak²/mean squared error), averaged over the draws."""
        peak = np.abs(self.truth).max()
        return 10 * np.log10(self.truth.size * (peak / self.setting.eta) ** 2 / losses).mean(axis=0)

    def summary(self) -> dict[str, Any]:
        at = self.setting
        return {name: getattr(at, name) for name in ("s", "m", "N", "eta", "k", "n", "span", "signal")} | {
            "peak_coefficient": float(np.abs(at.x0).max()),
            "uncertified": int(self.arrays["uncertified"].sum()),
            "programs": {
                program.name: {
                    "best_parameter": curve.best,
                    "least_loss": curve.exact.least,
                    "width": [end if end < np.inf else None for end in curve.width],
                }
                | dict(zip(("rbf_epsilon", "rbf_mu"), self.smoothing.get(program, ()), strict=False))
                for program, curve in self.curves.items()
            },
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        sizes = {name: getattr(self.setting, name) for name in ("s", "m", "N", "eta", "k")}
        for program, curve in self.curves.items():
            columns = {
                "parameter": self.arrays[f"{program.name} grid"][0],
                "rho": curve.rho,
                "loss": curve.mean,
                "standard_error": curve.losses.std(axis=0, ddof=1) / np.sqrt(self.setting.k),
                "is_lower_bound": curve.tied.astype(int),
                "psnr": self.psnr(curve.losses),
                "rbf_fit": self.fits.get(program, np.full(len(curve.rho), np.nan)),
                "first_draw_loss": curve.losses[0],
                "first_draw_psnr": self.psnr(curve.losses[:1]),
            }
            for values in zip(*(column.tolist() for column in columns.values()), strict=True):
                yield sizes | {"program": program.name} | dict(zip(columns, values, strict=True))
