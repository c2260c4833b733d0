"""Limits: a number, zero or infinity."""

from dataclasses import replace

import sympy as sp

from checks.estimator import POINT
from checks.grid import number
from checks.results import Finding, Verdict
from checks.rules.explicit import band
from checks.rules.growth import lower
from checks.rules.sides import Sides
from checks.rules.trend import Line, Trend
from theory import text


def limit(trend: Trend, tolerance: float) -> Finding:
    sides = trend.sides
    target = sides.estimate(sides.rhs)[POINT].centre
    if sides.estimator.is_frequency(sides.lhs) and (not target.any() or (target == 1).all()):
        finding = _becomes_sure(sides.lhs if target.any() else 1 - sides.lhs, trend, tolerance)
    elif sides.rhs.is_infinite:
        finding = _diverges(sp.sign(sides.rhs) * sides.lhs, trend)
    elif not target.any():
        finding = _diverges(1 / sp.Abs(sides.lhs), trend)
    else:
        finding = _converges(trend, tolerance)
    has_exponent = sides.rhs.is_infinite or not target.any()
    return replace(finding, plot=trend.plot(rescaled=False), exponent=trend.exponent() if has_exponent else None)


def _diverges(quantity: sp.Expr, trend: Trend) -> Finding:
    return trend.decide(
        quantity, ("grows", "stays bounded"), lambda line: line.low.diverges(), lambda line: line.high.levels_off()
    )


def _becomes_sure(chance: sp.Expr, trend: Trend, tolerance: float) -> Finding:
    """A frequency of zero has no logarithm, so the chance must come within the tolerance of 1. That is not enough
    where failures are still seen at the end: they must be growing rarer."""
    if (settled := _diverges(1 / (1 - chance), trend)).verdict == Verdict.REFUTED:
        return settled
    trend = Trend(Sides(trend.sides.estimator, chance, sp.S.One), trend.toward)
    finding, failures = _converges(trend, tolerance), trend.replicated(1 - chance).centre
    for rows in trend.groups if finding.verdict == Verdict.SUPPORTED else ():
        middle, last = failures[:, rows[(len(rows) - 1) // 2]], failures[:, rows[-1]]
        if lower(last, 3) > 0 >= lower(middle - last, 3):
            return trend.sides.undecided(
                f"{text(1 - chance)} is still {trend.sides.quote(1 - chance, rows[-1])}{trend.sides.at(rows[-1])}, "
                "and is not seen to fall; take more draws, or extend the sweep."
            )
    return finding


def _converges(trend: Trend, tolerance: float) -> Finding:
    """Supported if the last two points are in the band and the trend is flat; refuted if it keeps away."""
    sides, within = trend.sides, f"{number(100 * tolerance)}%"
    inside, _ = band(sides, tolerance)
    above, below = (band(sides, tolerance, (sign,))[1] for sign in (1, -1))
    ratio = sides.lhs / sides.rhs
    counted = any(map(sides.estimator.is_frequency, sides.estimator.used(ratio)))
    # An early frequency of zero has no logarithm, and says nothing about the limit.
    floored = sp.Max(ratio, sp.Rational(1, 1000), evaluate=False) if counted else ratio
    distances = {line.label: line for line in trend.lines(1 / sp.Abs(ratio - 1))}

    def arrives(line: Line) -> bool:
        flat = all(sweep.bounded() and not sweep.creeps(tolerance) for sweep in (line.high, -line.low))
        return bool(inside[line.rows[-2:]].all()) and flat

    def stays_away(line: Line) -> bool:
        top = line.rows[(len(line.rows) - 1) // 2 :]
        return bool(above[top].all() or below[top].all()) and distances[line.label].high.levels_off()

    finding = trend.decide(
        floored, (f"settles within {within} of 1", f"stays more than {within} from 1"), arrives, stays_away
    )
    last = max(trend.groups, key=len)[-1:]
    ending = "".join(f"; {text(sides.lhs)} ends at {sides.quote(sides.lhs, row)}{sides.at(row)}" for row in last)
    return replace(finding, reason=f"{finding.reason[:-1].replace(text(floored), text(ratio))}{ending}.")
