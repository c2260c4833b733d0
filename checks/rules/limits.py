"""Limits: a number, zero or infinity."""

from dataclasses import replace

import sympy as sp

from checks.estimator import POINT
from checks.grid import number
from checks.results import Finding
from checks.rules.explicit import band
from checks.rules.sides import Sides
from checks.rules.trend import Line, Trend
from theory import text
from theory.statistic import Prob


def limit(trend: Trend, tolerance: float) -> Finding:
    sides = trend.sides
    vanishes = not sides.estimate(sides.rhs)[POINT].centre.any()
    if vanishes and isinstance(sides.lhs, Prob):  # a frequency of zero has no logarithm
        finding = _converges(Trend(Sides(sides.estimator, 1 - sides.lhs, sp.S.One), trend.toward), tolerance)
    elif sides.rhs.is_infinite or vanishes:
        # The lower limit spares log log x, which diverges though it looks bounded.
        finding = trend.decide(
            1 / sp.Abs(sides.lhs) if vanishes else sp.sign(sides.rhs) * sides.lhs,
            ("grows", "stays bounded"),
            lambda line: line.low.grows(),
            lambda line: line.high.bounded(limit=0.25),
        )
    else:
        return replace(_converges(trend, tolerance), plot=trend.plot(rescaled=False))
    return replace(finding, plot=trend.plot(rescaled=False), exponent=trend.exponent())


def _converges(trend: Trend, tolerance: float) -> Finding:
    """Supported if the last two points are in the band and the trend is flat; refuted if it keeps away."""
    sides, within = trend.sides, f"{number(100 * tolerance)}%"
    inside, _ = band(sides, tolerance)
    above, below = (band(sides, tolerance, (sign,))[1] for sign in (1, -1))
    ratio = sides.lhs / sides.rhs
    # An early frequency of zero has no logarithm, and says nothing about the limit.
    floored = sp.Max(ratio, sp.Rational(1, 1000), evaluate=False) if ratio.has(Prob) else ratio
    distances = {line.label: line for line in trend.lines(1 / sp.Abs(ratio - 1))}

    def arrives(line: Line) -> bool:
        return bool(inside[line.rows[-2:]].all()) and line.high.bounded() and (-line).high.bounded()

    def stays_away(line: Line) -> bool:
        top = line.rows[(len(line.rows) - 1) // 2 :]
        return bool(above[top].all() or below[top].all()) and distances[line.label].high.bounded(limit=0.25)

    finding = trend.decide(
        floored, (f"settles within {within} of 1", f"stays more than {within} from 1"), arrives, stays_away
    )
    last = max(trend.groups, key=len)[-1:]
    ending = "".join(f"; {text(sides.lhs)} ends at {sides.quote(sides.lhs, row)}{sides.at(row)}" for row in last)
    return replace(finding, reason=f"{finding.reason[:-1].replace(text(floored), text(ratio))}{ending}.")
