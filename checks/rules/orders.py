"""Orders: whether the ratio of the sides stays bounded."""

from dataclasses import replace
from itertools import product

import numpy as np
import sympy as sp

from checks.estimator import CONFIDENCE, POINT
from checks.grid import number
from checks.results import Finding, Verdict, span, weakest
from checks.rules.growth import FEWEST_POINTS
from checks.rules.sides import Sides
from checks.rules.trend import Line, Trend
from theory import text
from theory.formula import symbol
from theory.statement import BigO, BigOmega, Order, Toward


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
    others = [axis for axis in grid.axes if axis not in judged and grid.values[axis].dtype.kind in "iuf"]
    for axis, end, ratio in product(others, (sp.oo, 0), ratios(type(relation), sides)):
        trend, values = Trend(sides, Toward(symbol(axis), end)), sides.estimate(ratio)[POINT].centre
        # Too few points for a trend can still show a ratio that rises tenfold at every step.
        leaps = any(
            2 < len(rows) < FEWEST_POINTS and (values[rows[1:]] > 10 * values[rows[:-1]]).all() for rows in trend.groups
        )
        if leaps or bounded(ratio, trend).verdict == Verdict.REFUTED:
            reason = (
                f"The constant may not be uniform, since {text(ratio)} grows as {text(trend.toward)}; "
                "add that to `as` to judge it."
            )
            return Finding(Verdict.INCONCLUSIVE, reason, lasting=True)
    return None
