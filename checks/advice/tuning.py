"""What a risk curve says: the best parameter, its risk with an interval, and how far off it may be."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from checks.inference import confidence
from checks.results import finite
from numerics.formulations import Program
from numerics.problem import Array
from numerics.tuning.search import GridSearch

CONFIDENCE = 0.99
Range: TypeAlias = tuple[float, float | None]
"""The upper end is None if there is none."""


@dataclass(frozen=True)
class RiskPoint:
    parameter: float
    offset: float  # from the program's `origin`
    risk: float
    low: float
    high: float | None


@dataclass(frozen=True)
class Tuning:
    """Offsets are measured from `origin`, which is f(x₀) for LS and else 0. They keep digits that τ cannot hold."""

    best_parameter: float
    risk: float
    risk_interval: Range
    tolerance: Range
    origin: float
    best_offset: float
    tolerance_offsets: Range
    notes: list[str]
    curve: list[RiskPoint]

    @property
    def span(self) -> float:
        """The ratio of the tolerance's ends."""
        low, high = self.tolerance
        return 1.0 if high == low else math.inf if high is None or low == 0 else high / low


def tune(program: Program, search: GridSearch, origin: float) -> Tuning:
    searched, curve, label, symbol = search.curve, search.curve.known, program.name.upper(), program.symbol
    best, notes = float(curve.parameters[curve.best]), []
    (low, below), (edge, above) = curve.crossing(-1), curve.crossing(1)
    high = None if math.isnan(above) and edge == search.coarse.max() else edge
    if (math.isnan(below) and low > search.coarse.min()) or (math.isnan(above) and high is not None):
        notes.append(
            f"{label} failed its optimality test past one end of its tolerance. The true range may be wider, "
            f"and a better {symbol} may lie there."
        )
    elif np.isnan(searched.risks[(searched.parameters > low) & (searched.parameters < (high or math.inf))]).any():
        notes.append(f"{label} failed its optimality test at some {symbol} within its tolerance; those are left out.")
    if below == math.inf and program.limits_residual:
        notes.append(
            "BP's tolerance starts where it became feasible on every draw: below that, no x fits some y closely "
            f"enough. About one new draw in {len(curve.losses) + 1} would be infeasible at that end."
        )
    if high is None and (curve.risks[curve.best :] <= curve.least * (1 + curve.accuracy)).all():
        notes.append(f"For {label}, every larger {symbol} does as well as the one shown.")
        best *= 2 if program.direction > 0 else 1  # clear of the edge, which the next draw could move

    feasible = curve[np.isfinite(curve.risks)]
    lows, highs = _intervals(feasible.losses)
    # The most regularised parameter is fixed in advance, so its risk bounds the least without any holding out.
    unflattered = min(_intervals(feasible.held_out(feasible.losses)[:, None])[1][0], highs[:: search.weakening][0])
    return Tuning(
        best_parameter=origin + best,
        risk=float(feasible.risks[feasible.best]),
        risk_interval=(float(lows[feasible.best]), finite(max(highs[feasible.best], unflattered))),
        tolerance=(origin + low, None if high is None else origin + high),
        origin=origin,
        best_offset=best,
        tolerance_offsets=(low, high),
        notes=notes,
        curve=[
            RiskPoint(origin + offset, offset, risk, least, finite(most))
            for offset, risk, least, most in np.array([feasible.parameters, feasible.risks, lows, highs]).T.tolist()
        ],
    )


def _intervals(losses: Array) -> tuple[Array, Array]:
    peaks = losses.max(axis=0)
    with np.errstate(all="ignore"):  # each column is scaled, since the square of a loss may overflow
        _, low, high = peaks * confidence.mean(losses / peaks, (1 - CONFIDENCE) / 2, 0)[:3]
    return np.where(peaks > 0, low, 0.0), np.where(peaks > 0, high, 0.0)
