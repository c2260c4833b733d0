"""Orders: whether the ratio of the sides stays bounded."""

from dataclasses import replace
from itertools import product

import numpy as np
import sympy as sp

from checks.estimator import CONFIDENCE, POINT
from checks.grid import CHOICE, FEWEST_POINTS, number
from checks.results import Finding, Verdict, span, weakest
from checks.rules.sides import Sides
from checks.rules.trend import Line, Trend
from numerics.problem import Array
from theory import text
from theory.formula import symbol
from theory.statement import BigO, BigOmega, BigTheta, Order, Toward


def ratios(form: type[Order], sides: Sides) -> list[sp.Expr]:
    """What must stay bounded."""
    above, below = sides.lhs / sides.rhs, sides.rhs / sides.lhs
    return [above] if form is BigO else [below] if form is BigOmega else [above, below]


def bounded(ratio: sp.Expr, trend: Trend) -> Finding:
    least = trend.sides.estimate(ratio).low[CONFIDENCE]
    for rows in trend.groups:
        if len(rows) >= FEWEST_POINTS and np.isposinf(least[rows]).all():
            ends = " to ".join(number(trend.values[row]) for row in rows[[0, -1]])
            return Finding(Verdict.REFUTED, f"{text(ratio)} is infinite for every {trend.name} from {ends}.")
    return trend.decide(
        ratio, ("stays bounded", "grows"), lambda line: line.high.bounded(), lambda line: line.low.grows(), True
    )


def order(form: type[Order], trend: Trend) -> Finding:
    sides, quantities = trend.sides, ratios(form, trend.sides)
    finding = weakest([bounded(ratio, trend) for ratio in quantities])
    if finding.verdict == Verdict.SUPPORTED:
        ratio = sides.estimate(sides.lhs / sides.rhs)
        extreme = np.min if form is BigOmega else np.max
        constant = span(*map(extreme, (ratio[POINT].centre, ratio.low[CONFIDENCE], ratio.high[CONFIDENCE])))
        reason = (
            finding.reason.replace("stays bounded", "and its inverse stay bounded")
            if len(quantities) > 1
            else finding.reason
        )
        finding = replace(finding, reason=reason, constant=constant, resolution=_resolution(quantities, trend))
    return replace(finding, plot=trend.plot(rescaled=True), exponent=trend.exponent())


def _resolution(quantities: list[sp.Expr], trend: Trend) -> str:
    def least_refuted(lines: list[Line]) -> float:
        shifts = (shift / 20 for shift in range(1, 41))
        return next((p for p in shifts if any(line.low.times(power=p).grows() for line in lines[:8])), np.inf)

    shift = max(least_refuted(trend.lines(ratio, pooled=True)) for ratio in quantities)
    return f"The same draws refute a change of {shift:g} in the exponent of {trend.name}." if shift < np.inf else ""


def drifts(relation: Order, sides: Sides) -> Finding | None:
    """An order's constant must be uniform, which it is not shown to be if it runs away along another sweep."""
    grid = sides.grid
    judged = {grid.driver(toward.symbol.name) for toward in relation.trends}
    swept = {axis.removesuffix(CHOICE): axis for axis in grid.axes if axis not in judged}
    others = [
        name for name, axis in swept.items() if grid.driver(name) == axis and grid.values[name].dtype.kind in "iuf"
    ]
    for name, end, ratio in product(others, (sp.oo, 0), ratios(type(relation), sides)):
        trend, values = Trend(sides, Toward(symbol(name), end)), sides.estimate(ratio)[POINT].centre
        leaps = any(_leaps(values[rows], trend.values[rows]) for rows in trend.groups)
        if leaps or bounded(ratio, trend).verdict == Verdict.REFUTED:
            reason = (
                f"The constant may not be uniform, since {text(ratio)} grows as {text(trend.toward)}; "
                "add that to `as` to judge it."
            )
            return Finding(Verdict.INCONCLUSIVE, reason, lasting=True)
    return None


def _leaps(ratio: Array, x: Array) -> bool:
    """Too few points for a trend can still show a ratio that rises tenfold, and at every step as x^0.2 or faster."""
    if not 2 < len(x) < FEWEST_POINTS or not (np.isfinite(ratio) & (ratio > 0)).all():
        return False
    return bool(ratio[-1] > 10 * ratio[0] and (np.diff(np.log(ratio)) > 0.2 * abs(np.diff(np.log(x)))).all())


def negative(relation: Order, sides: Sides) -> Finding | None:
    """Between negative sides, a one-sided order could compare either their values or their sizes."""
    below = sides.estimate(sides.rhs)[POINT].centre < 0
    if isinstance(relation, BigTheta) or not below.any():
        return None
    reason = (
        f"The right side of an order must be positive, and {text(sides.rhs)} is negative"
        f"{sides.at(int(below.argmax()))}; compare sizes with abs(…)."
    )
    return Finding(Verdict.INCONCLUSIVE, reason, lasting=True)
