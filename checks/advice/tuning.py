"""What a risk curve says: the best parameter, its risk with an interval, and how far off it may be."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from checks.advice.curve import Curve
from checks.inference import confidence
from checks.results import finite
from numerics.problem import Array
from numerics.requests import ProgramName as Program

CONFIDENCE = 0.99
SYMBOLS = {"ls": "τ", "qp": "λ", "bp": "σ"}
Range: TypeAlias = tuple[float, float | None]
"""The upper end is None if there is none."""


@dataclass(frozen=True)
class Point:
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
    curve: list[Point]

    @property
    def span(self) -> float:
        """The ratio of the tolerance's ends."""
        low, high = self.tolerance
        return 1.0 if high == low else math.inf if high is None or low == 0 else high / low


def tune(program: Program, searched: Curve, origin: float) -> Tuning:
    curve, name = searched.known, program.removesuffix("_offset")
    label, symbol, values = name.upper(), SYMBOLS[name], curve.parameters
    best, notes = float(values[curve.best]), []
    below, above = curve.doubling(-1), curve.doubling(1)
    ends = searched.ladder.rungs.min(), searched.ladder.rungs.max()

    low = below[0] if below else float(values[0])
    high = above[0] if above else None if values[-1] == ends[1] else float(values[-1])
    if (not below and low > ends[0]) or (not above and high is not None):
        notes.append(
            f"{label} failed its optimality test past one end of its tolerance. The true range may be wider, "
            f"and a better {symbol} may lie there."
        )
    elif np.isnan(searched.risks[(searched.parameters > low) & (searched.parameters < (high or math.inf))]).any():
        notes.append(f"{label} failed its optimality test at some {symbol} within its tolerance; those are left out.")
    if below and below[1] == math.inf and program == "bp":
        notes.append(
            "BP's tolerance starts where it became feasible on every draw: below that, no x fits some y closely "
            f"enough. About one new draw in {len(curve.losses) + 1} would be infeasible at that end."
        )
    if high is None and (curve.risks[curve.best :] <= curve.least * (1 + curve.accuracy)).all():
        notes.append(f"For {label}, every larger {symbol} does as well as the one shown.")
        best *= 1 if name == "ls" else 2  # clear of the edge, which the next draw could move

    feasible = curve[np.isfinite(curve.risks)]
    lows, highs = _intervals(feasible.losses)
    # The most regularised parameter is fixed in advance, so its risk bounds the least without any holding out.
    unflattered = min(_intervals(_held_out(feasible.losses))[1][0], highs[0 if name == "ls" else -1])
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
            Point(origin + offset, offset, risk, least, finite(most))
            for offset, risk, least, most in np.array([feasible.parameters, feasible.risks, lows, highs]).T.tolist()
        ],
    )


def _held_out(losses: Array) -> Array:
    """Each draw's loss at the parameter that the other half of the draws prefers, so that choosing flatters none."""
    halves = losses[::2], losses[1::2]
    return np.concatenate([half[:, other.mean(axis=0).argmin()] for half, other in (halves, halves[::-1])])[:, None]


def _intervals(losses: Array) -> tuple[Array, Array]:
    peaks = losses.max(axis=0)
    with np.errstate(all="ignore"):  # each column is scaled, since the square of a loss may overflow
        _, low, high = peaks * confidence.mean(losses / peaks, (1 - CONFIDENCE) / 2, 0)[:3]
    return np.where(peaks > 0, low, 0.0), np.where(peaks > 0, high, 0.0)
