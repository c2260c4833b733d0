"""Comparisons with explicit constants: of statistics, and on every draw."""

from dataclasses import replace

import numpy as np
import sympy as sp

from checks.bracket import Bracket, join
from checks.estimator import CONFIDENCE, POINT, Estimator
from checks.grid import describe, number
from checks.results import Counterexample, Curve, Finding, Plot, Verdict, finite
from checks.rules.sides import Sides, numbers
from numerics.problem import Array, Mask
from theory import text
from theory.printing import one_line
from theory.statement import AtLeast, AtMost, Comparison, Equal

SCATTERED = 300  # draws shown in a plot


def excess(sides: Sides, sign: int, tolerance: float) -> Bracket:
    """The interval for how far the left side lies above (sign 1) or below (−1) the right, beyond a tolerance."""
    right = sides.estimate(sides.rhs)[CONFIDENCE]
    size = sides.rhs if (right.low >= 0).all() else sp.Abs(sides.rhs)
    return sides.estimate(sign * (sides.lhs - sides.rhs) - sp.Float(tolerance) * size)[CONFIDENCE]


def band(sides: Sides, tolerance: float, signs: tuple[int, ...] = (1, -1)) -> tuple[Mask, Mask]:
    """Where the left side is surely within the tolerance of the right, and where it is surely beyond it."""
    beyond = [excess(sides, sign, tolerance) for sign in signs]
    return np.all([gap.high <= 0 for gap in beyond], axis=0), np.any([gap.low > 0 for gap in beyond], axis=0)


def _signs(comparison: Comparison) -> tuple[int, ...]:
    """The directions in which the left side can be wrong."""
    return (1,) if isinstance(comparison, AtMost) else (-1,) if isinstance(comparison, AtLeast) else (1, -1)


def compare(comparison: Comparison, estimator: Estimator, tolerance: float) -> Finding:
    """A bound is refuted by any sure violation; an equality only by one beyond the tolerance. So is a bound on a mean
    of all but constant draws, which a smaller violation leaves undecided."""
    sides, signs = Sides(estimator, comparison.lhs, comparison.rhs), _signs(comparison)
    inside, outside = band(sides, max(tolerance, estimator.rounding), signs)
    violated = outside if isinstance(comparison, Equal) else band(sides, estimator.rounding, signs)[1]
    outside = np.where(sides.steady, outside, violated)
    left, right = sides.estimate(sides.lhs), sides.estimate(sides.rhs)
    strain = _strain(left[POINT].centre, right[POINT].centre, signs)

    def worst(among: Mask) -> str:
        row = int(np.where(among, strain, -np.inf).argmax())
        digits = 3 if strain[row] == 0 or abs(strain[row]) > 0.005 else 6
        measured, stated = (sides.quote(side, row, digits) for side in comparison.args)
        return f"{text(sides.lhs)} is {measured} against {stated}{sides.at(row)}"

    points, within = len(inside), f"{number(100 * tolerance)}%"
    everywhere = f" at all {points} points" if points > 1 else ""
    if outside.any():
        margin = f" by more than {within}" if isinstance(comparison, Equal) else ""
        reason = f"It fails{margin} at {outside.sum()} of {points} points: {worst(outside)}."
        finding = Finding(Verdict.REFUTED, reason)
    elif violated.any():
        finding = sides.undecided(
            f"It fails by less than {within}, on draws so alike that rare others could restore the mean: "
            f"{worst(violated)}; if the value is not random, use always(…)."
        )
    elif inside.all():
        reason = f"It holds within {within}{everywhere}; the hardest case is that {worst(inside)}."
        resolution = _resolution(sides, signs, tolerance * isinstance(comparison, Equal))
        finding = Finding(Verdict.SUPPORTED, reason, resolution=resolution)
    else:
        remedy = _remedy(sides, ~inside)
        finding = sides.undecided(
            f"The interval is neither inside nor outside the {within} band: {worst(~inside)}; {remedy}."
        )
    return replace(finding, plot=sides.plot())


def _remedy(sides: Sides, undecided: Mask) -> str:
    left, right = (sides.estimate(side)[POINT, undecided] for side in (sides.lhs, sides.rhs))
    ends = [left.low, left.high, right.low, right.high]
    if sides.rhs.is_infinite:
        return "no sample shows a mean to be infinite, so claim a limit instead"
    if np.isnan(ends).any():
        return "a function in it is undefined there"
    if not right.centre.any():
        return "a relative tolerance of zero is zero, so bound the difference by a number instead"
    if not np.isfinite(ends).all():
        return 'it is bounded from one side only, as an overflow is, or LS with many minimisers unless ties = "least"'
    return "the values are not known closely enough" if sides.estimator.table.exact else "more draws would decide it"


def _strain(left: Array, right: Array, signs: tuple[int, ...]) -> Array:
    """How near to a violation, or how far past one, in relative terms."""
    with np.errstate(all="ignore"):
        relative = (left - right) / np.maximum(abs(left), abs(right))
    return np.max([sign * np.nan_to_num(relative) for sign in signs], axis=0)


def _resolution(sides: Sides, signs: tuple[int, ...], tolerance: float) -> str:
    """The least change of the constant that the same draws refute."""
    if not (sides.estimate(sides.rhs).low[CONFIDENCE] > 0).all():
        return ""
    ratio = sides.estimate(sides.lhs / sides.rhs)[CONFIDENCE]
    limits = {1: ("below", ratio.low.max() / (1 + tolerance)), -1: ("above", ratio.high.min() / (1 - tolerance))}
    factors = [f"{limits[sign][0]} {number(limits[sign][1])}" for sign in signs if 0 < limits[sign][1] < np.inf]
    return f"The same draws refute the right side times any factor {' or '.join(factors)}." if factors else ""


def always(comparison: Comparison, estimator: Estimator) -> Finding:
    """One certified violation refutes; support needs every draw certified to comply."""
    table, signs = estimator.table, _signs(comparison)
    left, right = (
        join([estimator.draws(side, cell) for cell in table.cells], lambda ends: np.concatenate(ends, axis=None))
        for side in comparison.args
    )
    row, draw = table.cases()
    slack = np.concatenate([estimator.slack(comparison.args, cell) for cell in table.cells], axis=None)
    with np.errstate(invalid="ignore"):
        gaps = {1: left - right, -1: right - left}
    broken = np.any([gaps[sign].low > slack for sign in signs], axis=0)
    holds = np.all([gaps[sign].high <= slack for sign in signs], axis=0)
    strain = _strain(left.centre, right.centre, signs)
    index = int(np.where(broken if broken.any() else holds == holds.all(), strain, -np.inf).argmax())
    point = table.grid.point(row[index])
    where = f" at {describe(point, table.grid.axes)}" if table.grid.axes else ""
    case = f"{text(comparison.lhs)} is {number(left.centre[index], 6)} against {number(right.centre[index], 6)}{where}"
    shown = np.unique([*np.argsort(-strain)[: SCATTERED // 10], *np.linspace(0, len(row) - 1, SCATTERED).astype(int)])
    plot = scatter(comparison, left.centre[shown], right.centre[shown], broken[shown])
    if broken.any():
        evidence = Counterexample(
            table.name, point, int(draw[index]), finite(left.centre[index]), finite(right.centre[index])
        )
        reason = f"It fails in {broken.sum()} of {len(row)} cases: on draw {draw[index]}, {case}."
        return Finding(Verdict.REFUTED, reason, plot=plot, counterexample=evidence)
    if not holds.all():
        missing = np.isnan(left.centre[index]) or np.isnan(right.centre[index])
        cause = "undefined, infeasible, or not certified" if missing else "not certified closely enough to tell"
        reason = f"In {(~holds).sum()} of {len(row)} cases the values are {cause}: {case}."
        return Finding(Verdict.INCONCLUSIVE, reason, plot=plot, lasting=True)
    noticed = 100 * (1 - 0.05 ** (1 / int(table.draws.min())))
    rarity = (
        "" if table.exact else f"A violation in more than {number(noticed, 2)}% of draws would be seen 95 times in 100."
    )
    reason = f"It holds in all {len(row)} cases; the hardest is that {case}."
    return Finding(Verdict.SUPPORTED, reason, plot=plot, resolution=rarity)


def scatter(comparison: Comparison, left: Array, right: Array, broken: Mask) -> Plot:
    """Each case as a point, the left side against the right; or against the case's number, if the right is constant."""
    constant = len(np.unique(right)) == 1
    x = np.arange(len(left), dtype=float) if constant else right
    curves = [
        Curve(label, [*numbers(x[among])], numbers(left[among]), predicted=numbers(right[among]))
        for label, among in (("holds", ~broken), ("fails", broken))
        if among.any()
    ]
    x_label = r"\mathrm{case}" if constant else one_line(comparison.rhs)
    return Plot(
        "scatter",
        x_label,
        one_line(comparison.lhs),
        curves,
        one_line(comparison.rhs) if constant else r"\mathrm{equality}",
    )
