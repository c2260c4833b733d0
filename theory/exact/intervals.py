"""Bounds on formulas over boxes. Ends are rounded outward, and may be infinite. Undefined values do not count."""

from collections.abc import Callable, Mapping
from functools import cache, partial, reduce
from typing import NamedTuple

from flint import arb, fmpq

from theory.exact import balls
from theory.exact.balls import Number, special
from theory.exact.budget import Undefined, spend
from theory.exact.tree import Node

INFINITY, ZERO, ONE = arb.pos_inf(), arb(0), arb(1)
_FAR = arb(2) ** 100  # the exponential of anything larger may overflow even a ball


class Interval(NamedTuple):
    low: Number
    high: Number

    def signs(self) -> set[int]:
        return {s for s, met in ((-1, self.low < 0), (0, self.low <= 0 <= self.high), (1, self.high > 0)) if met}


LINE = Interval(-INFINITY, INFINITY)


def _down(ball: Number) -> Number:
    return ball.lower() if ball.is_finite() else LINE.low


def _up(ball: Number) -> Number:
    return ball.upper() if ball.is_finite() else INFINITY


def around(value: Number) -> Interval:
    return Interval(_down(ball := arb(value)), _up(ball))


def add(a: Interval, b: Interval) -> Interval:
    spend(1)
    return Interval(_down(a.low + b.low), _up(a.high + b.high))


def negated(a: Interval) -> Interval:
    return Interval(_down(-a.high), _up(-a.low))


def multiply(a: Interval, b: Interval) -> Interval:
    spend(1)
    if a.low >= 0 and b.low >= 0:
        return Interval(_down(a.low * b.low), ZERO if a.high == 0 or b.high == 0 else _up(a.high * b.high))
    spend(2)
    corners = [_corner(x, y) for x in a for y in b]
    return Interval(min(corner.low for corner in corners), max(corner.high for corner in corners))


def _corner(x: Number, y: Number) -> Interval:
    """An infinite end bounds finite values, so its product with zero is zero."""
    if x == 0 or y == 0:
        return Interval(ZERO, ZERO)
    if x.is_finite() and y.is_finite():
        return around(x * y)
    end = INFINITY if (x > 0) == (y > 0) else LINE.low
    return Interval(end, end)


def modulus(a: Interval) -> Interval:
    b = negated(a)
    return Interval(max(ZERO, a.low, b.low), max(a.high, b.high))


def _monotone(
    function: Callable[[Number], Number], domain: Interval, image: Interval, rises: bool, x: Interval
) -> Interval:
    """For a function that maps the ends of its domain to those of its image."""
    if x.high < domain.low or x.low > domain.high:
        raise Undefined
    spend(2)
    first, last = (function(end) if domain.low < end < domain.high else arb.nan() for end in x)
    least, most = (first, last) if rises else (last, first)
    return Interval(max(image.low, _down(least)), min(image.high, _up(most)))


_HALF_LINE, _UNIT = Interval(ZERO, INFINITY), Interval(-ONE, ONE)
_ANGLES = Interval(arb(-1.5707963268), arb(1.5707963268))  # just beyond ±π/2
_MONOTONE = {
    "exp": (LINE, _HALF_LINE, True), "log": (_HALF_LINE, LINE, True), "erfc": (LINE, Interval(ZERO, arb(2)), False),
    "erfinv": (_UNIT, LINE, True), "atan": (LINE, _ANGLES, True), "asin": (_UNIT, _ANGLES, True),
    "psi0": (_HALF_LINE, LINE, True), "psi1": (_HALF_LINE, _HALF_LINE, False),
    "psi2": (_HALF_LINE, Interval(LINE.low, ZERO), True),
}  # fmt: skip


def apply(name: str, x: Interval) -> Interval:
    """A function of one argument, by its name in flint."""
    if name == "exp":
        x = Interval(min(x.low, _FAR), max(x.high, -_FAR))
    if name in _MONOTONE:
        return _monotone(partial(special, name), *_MONOTONE[name], x)
    if name in ("sin", "cos"):
        if not x.high - x.low < 3:  # less than π, so that there is at most one turning point
            return _UNIT
        slopes = [special("cos" if name == "sin" else "sin", end) for end in x]
        ends = [around(special(name, end)) for end in x]
        if not slopes[0] * slopes[1] > 0:
            ends.append(around(special(name, x.low.union(x.high))))
        return Interval(max(-ONE, min(end.low for end in ends)), min(ONE, max(end.high for end in ends)))
    if name == "lgamma" and x.low > 0:  # it is convex, and its least value is −0.1215 at 1.4616
        first, last = (around(special(name, end)) for end in x)
        least = first.low if x.low > 1.47 else last.low if x.high < 1.46 else arb(-0.125)
        return Interval(least, max(first.high, last.high))
    return LINE


def power(base: Interval, exponent: Number) -> Interval:
    """For a fraction as the exponent."""
    if exponent == 0 or exponent == 1:
        return base if exponent else Interval(ONE, ONE)
    if exponent.q == 1 and base.low < 0:
        if exponent.p % 2 == 0:
            return power(modulus(base), exponent)
        below = negated(power(Interval(max(ZERO, negated(base).low), negated(base).high), exponent))
        if base.high <= 0:
            return below
        return Interval(below.low, power(Interval(ZERO, base.high), exponent).high)
    if base.high == 0 and exponent > 0:
        return Interval(ZERO, ZERO)
    return _monotone(lambda x: balls.raised(x, exponent), _HALF_LINE, _HALF_LINE, exponent > 0, base)


def _gamma(x: Interval) -> Interval:
    return apply("exp", apply("lgamma", x)) if x.low > 0 else LINE


def _binomial(n: Interval, k: Interval) -> Interval:
    top, left, right = (add(x, Interval(ONE, ONE)) for x in (n, k, add(n, negated(k))))
    if not (top.low > 0 and left.low > 0 and right.low > 0):
        return LINE
    return multiply(_gamma(top), power(multiply(_gamma(left), _gamma(right)), fmpq(-1)))


_OPERATIONS: dict[str, Callable[..., Interval]] = {
    "+": lambda *xs: reduce(add, xs),
    "*": lambda *xs: reduce(multiply, xs),
    "^": lambda x, y: apply("exp", multiply(y, apply("log", x))) if x.low >= 0 else LINE,
    "pi": lambda: around(arb.pi()),
    "rounded": lambda x: multiply(x, around(balls.ROUNDING)),
    "abs": modulus,
    "sign": lambda x: Interval(arb(min(x.signs())), arb(max(x.signs()))),
    "max": lambda x, y: Interval(max(x.low, y.low), max(x.high, y.high)),
    "floor": lambda x: Interval(_down(arb(balls.floor(x.low))), _up(arb(balls.floor(x.high)))),
    "gamma": _gamma,
    "binomial": _binomial,
}


class Box:
    """Bounds on formulas, where each symbol lies in an interval."""

    def __init__(self, sides: Mapping[str, Interval]) -> None:
        self.sides = sides
        self.bounds = cache(self._bounds)

    def _bounds(self, node: Node) -> Interval:
        spend(2)
        if node.op == "number":
            return around(node.value)
        if node.op == "symbol":
            return self.sides[node.value]
        if node.op == "root":
            return Interval(self.bounds(node.args[1]).low, self.bounds(node.args[2]).high)
        if node.op == "^" and node.args[1].op == "number":
            return power(self.bounds(node.args[0]), node.args[1].value)
        return _OPERATIONS.get(node.op, partial(apply, node.op))(*map(self.bounds, node.args))

    def may_hold(self, condition: Node) -> bool:
        if condition.op in ("and", "or"):
            return (all if condition.op == "and" else any)(map(self.may_hold, condition.args))
        try:
            return condition.op == "integer" or bool(self.bounds(condition.args[0]).signs() & balls.SIGNS[condition.op])
        except Undefined:
            return False
