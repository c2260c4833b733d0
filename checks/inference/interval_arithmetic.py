"""Interval arithmetic over sympy formulas, elementwise. NaN marks a value that is not known at all."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from checks.experiment.bracket import Bracket
from gaugecheck.wide import Wide, narrowed
from theory.language.evaluation import operation

_RISING = (
    *(sp.Add, sp.Max, sp.Min, sp.And, sp.Or, sp.exp, sp.floor, sp.ceiling, sp.sign),
    *(sp.erf, sp.tanh, sp.sinh, sp.atan, sp.asin, sp.erfinv),
)
_FALLING = (sp.erfc, sp.acos, sp.Not)
_FACTORIALS = (sp.gamma, sp.factorial, sp.binomial)
_STEEP = (sp.exp, sp.Pow, sp.sinh, sp.cosh, sp.erfc, *_FACTORIALS)
_HUGE = 1e150  # below whatever overflows, with room left for sums and squares
_GAMMA_LEAST = 1.4616321449683623  # where Γ has its minimum on the positive numbers


def enclose(node: sp.Basic, leaf: Callable[[sp.Basic], Bracket | None]) -> Bracket:
    """Bounds on a formula, given `leaf`, which bounds the parts that it knows. A condition counts as 0 or 1."""
    with np.errstate(all="ignore"):
        return _in_doubles(_enclose(node, leaf))


def _enclose(node: sp.Basic, leaf: Callable[[sp.Basic], Bracket | None]) -> Bracket:
    """An exact value may be a `Wide`, so that its logarithm or its ratio to another is exact too."""
    if (known := _known(node, leaf)) is not None:
        return known
    found = [_enclose(argument, leaf) for argument in node.args]
    operands = list(map(_in_doubles, found))
    if all(operand.is_exact for operand in found):
        result = Bracket.exactly(operation(node.func)(*(operand.low for operand in found)))
    elif node.func is sp.log and isinstance(inner := node.args[0], _FACTORIALS) and _known(inner, leaf) is None:
        result = _log_of_factorials(inner.func, [enclose(argument, leaf) for argument in inner.args])
    else:
        result = _apply(node.func, operands)
        result = _within_range(result, operands) if node.func in _STEEP else result
    if isinstance(node, sp.Expr):
        return result
    unknown = reduce(np.logical_or, (np.isnan(end) for operand in operands for end in (operand.low, operand.high)))
    return result.map(lambda truth: np.where(unknown, np.nan, truth))


def _known(node: sp.Basic, leaf: Callable[[sp.Basic], Bracket | None]) -> Bracket | None:
    """What `leaf` knows, unless that may be an overflow or an underflow, which its parts would avoid."""
    known = leaf(node)
    lost = known is not None and node.func in _STEEP and (np.isinf(known.low) | (known.high == 0)).any()
    return None if lost else known


def _in_doubles(bracket: Bracket) -> Bracket:
    """Of a number beyond the range, bounds in doubles show only that it is huge or tiny."""
    if not isinstance(number := bracket.low, Wide):
        return bracket
    nearer = np.where(number.lost & np.isinf(number.value), number.sign * _HUGE, number.value)
    farther = np.where(number.lost & np.isfinite(number.value), number.sign * np.finfo(float).tiny, number.value)
    return Bracket(np.minimum(nearer, farther), np.maximum(nearer, farther))


def _apply(function: type, operands: list[Bracket]) -> Bracket:
    def numeric(*values: Any) -> Any:
        return narrowed(operation(function)(*values))

    lows, highs = [operand.low for operand in operands], [operand.high for operand in operands]
    if function in _RISING:
        return Bracket(numeric(*lows), numeric(*highs))
    if function in _FALLING:
        return Bracket(numeric(*highs), numeric(*lows))
    match function, operands:
        case sp.Mul, _:
            return reduce(_product, operands)
        case sp.Pow, [base, exponent]:
            return _power(base, exponent)
        case sp.log, [value]:
            return _nonnegative(value).map(np.log)
        case sp.Abs, [value]:
            return _modulus(value)
        case sp.cosh, [value]:
            return _modulus(value).map(np.cosh)
        case sp.sin | sp.cos, [value]:  # no slope exceeds 1
            middle, reach = numeric((value.low + value.high) / 2), (value.high - value.low) / 2
            return Bracket(np.maximum(middle - reach, -1), np.minimum(middle + reach, 1))
        case sp.tan, [value]:
            low, high = np.tan(value.low), np.tan(value.high)
            pole = (value.high - value.low >= np.pi) | (low > high)
            return Bracket(np.where(pole, -np.inf, low), np.where(pole, np.inf, high))
        case sp.gamma | sp.factorial | sp.binomial, _:
            return _log_of_factorials(function, operands).map(np.exp)
        case sp.Lt | sp.Le, [a, b]:
            return Bracket(numeric(a.high, b.low), numeric(a.low, b.high))
        case sp.Gt | sp.Ge, [a, b]:
            return Bracket(numeric(a.low, b.high), numeric(a.high, b.low))
    return Bracket(np.float64(-np.inf), np.float64(np.inf))


def _within_range(result: Bracket, operands: list[Bracket]) -> Bracket:
    """An overflow shows only that a value is huge, and an underflow that it is tiny."""
    over, under = result.low == np.inf, result.high == 0
    if not (over | under | (result.high == -np.inf)).any():
        return result
    ordinary = reduce(np.logical_and, (np.isfinite(o.low) & (o.low != 0) & (o.high != 0) for o in operands))
    high = np.where(ordinary & (result.high == -np.inf), -_HUGE, result.high)
    return Bracket(np.where(ordinary & over, _HUGE, result.low), np.where(ordinary & under, np.finfo(float).tiny, high))


def _log_of_factorials(function: type, operands: list[Bracket]) -> Bracket:
    if function is not sp.binomial:
        return _log_gamma(operands[0].map(lambda end: end + (function is sp.factorial)))
    n, k = operands

    def log(top: Any, chosen: Any) -> Any:
        inside = (k.low >= 0) & (n.low - k.high >= -1)
        return np.where(inside, operation(sp.log)(operation(sp.binomial)(top, chosen)), np.nan)

    # It rises with n, and is concave in k with its peak at n/2.
    least = np.minimum(log(n.low, k.low), log(n.low, k.high))
    return Bracket(least, log(n.high, np.clip(n.high / 2, k.low, k.high)))


def _log_gamma(value: Bracket) -> Bracket:
    """It is convex on the positive numbers. An interval that reaches a pole has no bounds."""
    least = special.gammaln(np.clip(_GAMMA_LEAST, value.low, value.high))
    most = np.maximum(special.gammaln(value.low), special.gammaln(value.high))
    return Bracket(least, most).map(lambda end: np.where(value.low >= 0, end, np.nan))


def _product(a: Bracket, b: Bracket) -> Bracket:
    # An infinite end bounds finite values, so its product with zero is zero.
    corners = [np.where((x == 0) | (y == 0), 0.0, x * y) for x in (a.low, a.high) for y in (b.low, b.high)]
    unknown = np.isnan(a.low) | np.isnan(b.low)
    for one, other in ((a, b), (b, a)):  # but a value that is itself infinite has no product with zero
        unknown = unknown | (((one.low == np.inf) | (one.high == -np.inf)) & (other.low == 0) & (other.high == 0))
    return Bracket(reduce(np.minimum, corners), reduce(np.maximum, corners)).map(
        lambda end: np.where(unknown, np.nan, end)
    )


def _modulus(value: Bracket) -> Bracket:
    return Bracket(np.maximum(0, np.maximum(value.low, -value.high)), np.maximum(-value.low, value.high))


def _nonnegative(value: Bracket) -> Bracket:
    """The part of an interval on which a root or a logarithm is defined."""
    return Bracket(
        np.where(value.high < 0, np.nan, np.maximum(value.low, 0)), np.where(value.high < 0, np.nan, value.high)
    )


def _power(base: Bracket, exponent: Bracket) -> Bracket:
    general = _product(exponent, _nonnegative(base).map(np.log)).map(np.exp)
    if not exponent.is_exact:
        return general
    k, size = exponent.low, _modulus(base)
    low, high = (
        np.where(k % 2, signed, even) ** abs(k) for signed, even in ((base.low, size.low), (base.high, size.high))
    )
    inverse = (
        np.where((low < 0) & (high >= 0), -np.inf, 1 / high),
        np.where((low <= 0) & (high > 0), np.inf, 1 / low),
    )
    ends = zip((general.low, general.high), (low, high), inverse, strict=True)
    return Bracket(*(np.where(k % 1, root, np.where(k >= 0, raised, inverted)) for root, raised, inverted in ends))
