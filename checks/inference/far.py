"""Formulas far beyond any sweep, and what becomes of them there.

A trend's symbol x is taken at log x = 10²⁵, 10⁵⁰, 10¹⁰⁰ and 10²⁰⁰, so that log log x doubles at each step. A factor
log log x then adds the same amount to the logarithm at each step, while a quantity with a limit adds less and less.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, reduce
from itertools import pairwise
from typing import Any

import sympy as sp
from mpmath import mp

from checks.experiment.facts import Lookup, OutOfReach
from theory.statistic import Mean
from theory.symbols import expand_definitions

DECADES = (25, 50, 100, 200)  # of log x
DIGITS = 300  # x^0.9 is right to 100 digits when its logarithm has 200 before the point
NEGLIGIBLE = 1e-15  # a relative change that the closed forms' own accuracy could make

# The share of one step that the next keeps: about ½ for a correction 1/log log x, and 0.9 for a factor log log log x.
CONVERGES, DIVERGES = 0.75, 0.82

_LARGEST_EXPONENT = 1e250  # exp of more has too few right digits, and soon takes for ever
_FEWEST_DIGITS = 30  # that must be left when terms cancel
_STIRLING = 1e40  # from here on, Stirling's formula is exact to the digits that are kept


@cache
def places(sign: int) -> list[Any]:
    """x at the far points if the sign is 1, and 1/x if it is −1."""
    with mp.workdps(DIGITS):
        return [mp.exp(sign * mp.mpf(10) ** decades) for decades in DECADES]


def evaluate(formula: sp.Basic, lookup: Lookup) -> Any:
    """The value of a formula or condition in mpmath. Raises OutOfReach where it cannot be trusted."""

    def walk(node: sp.Basic) -> Any:
        if isinstance(node, sp.Symbol):
            return lookup(node.name)
        if isinstance(node, Mean) and node.args[0].is_Symbol:
            return walk(node.args[0])
        if node.is_Rational or node.is_Float or node.is_NumberSymbol:
            return mp.mpf(node.evalf(mp.dps)._mpf_) if node else mp.zero
        if node.func is sp.log and (inner := node.args[0]).func in _LOGARITHMS:
            value = _LOGARITHMS[inner.func](*map(walk, inner.args))
        elif node.func in _OPERATIONS:
            value = _OPERATIONS[node.func](*map(walk, node.args))
        else:
            raise OutOfReach
        if not isinstance(value, bool) and not (isinstance(value, mp.mpf) and mp.isfinite(value)):
            raise OutOfReach
        return value

    try:
        return walk(expand_definitions(formula))
    except (ArithmeticError, ValueError) as error:
        raise OutOfReach from error


def _sum(*terms: Any) -> Any:
    total, largest = reduce(lambda a, b: a + b, terms), max(map(abs, terms))
    lost = DECADES[-1] if largest > _LARGEST_EXPONENT else 0  # digits that went into a power's exponent
    if largest > _STIRLING and abs(total) < largest * mp.mpf(10) ** (lost + _FEWEST_DIGITS - DIGITS):
        raise OutOfReach
    return total


def _exp(x: Any) -> Any:
    if abs(x) > _LARGEST_EXPONENT:
        raise OutOfReach
    return mp.exp(x)


@lru_cache(maxsize=1024)
def _power(base: Any, exponent: Any) -> Any:
    return _exp(exponent * mp.log(base)) if base > 0 and abs(exponent) > _STIRLING else base**exponent


def _log_binomial(n: Any, k: Any) -> Any:
    if n < _STIRLING:
        return mp.log(mp.binomial(n, k))
    k = min(k, n - k)
    return k * mp.log(n) - (n - k + 0.5) * mp.log1p(-k / n) - k - mp.loggamma(k + 1)


def _whole(rounding: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: x if abs(x) > 1e15 else rounding(x)


_LOGARITHMS: dict[type, Callable[..., Any]] = {
    sp.binomial: _log_binomial, sp.gamma: mp.loggamma, sp.factorial: lambda n: mp.loggamma(n + 1),
}  # fmt: skip
"""Of functions whose own values would be too large."""

_OPERATIONS: dict[type, Callable[..., Any]] = {
    sp.Add: _sum, sp.Mul: lambda *factors: mp.fprod(factors), sp.Pow: _power, sp.exp: _exp, sp.log: mp.log,
    sp.Abs: abs, sp.Max: max, sp.Min: min, sp.floor: _whole(mp.floor), sp.ceiling: _whole(mp.ceil),
    sp.binomial: lambda n, k: _exp(_log_binomial(n, k)),
    sp.Lt: lambda a, b: a < b, sp.Le: lambda a, b: a <= b, sp.Gt: lambda a, b: a > b, sp.Ge: lambda a, b: a >= b,
    sp.Ne: lambda a, b: a != b, sp.And: lambda *parts: all(parts), sp.Or: lambda *parts: any(parts),
}  # fmt: skip


def bounded(values: Sequence[Any]) -> bool:
    """Whether positive values at the far points stay bounded, or else grow. Raises OutOfReach if neither is plain."""
    if min(values) <= 0:
        raise OutOfReach
    steps = [mp.log(later / earlier) for earlier, later in pairwise(values)]
    if steps[-1] <= NEGLIGIBLE or (steps[-2] > 0 and steps[-1] < CONVERGES * steps[-2]):
        return True
    if steps[-1] > DIVERGES * steps[-2] > 0:
        return False
    raise OutOfReach


def limit(values: Sequence[Any]) -> tuple[Any, Any]:
    """The limit of the values at the far points, and by how much it may be off. It may be 0 or infinite."""
    sign = mp.sign(values[-1])
    sizes = [sign * value for value in values]
    if not bounded(sizes):
        return sign * mp.inf, mp.zero
    if not bounded([1 / size for size in sizes]):
        return mp.zero, mp.zero
    before, last = values[-2] - values[-3], values[-1] - values[-2]
    if abs(last) <= NEGLIGIBLE * sizes[-1]:
        return values[-1], NEGLIGIBLE * sizes[-1]
    if not 0 < last * before or abs(last) > CONVERGES * abs(before):
        raise OutOfReach
    remainder = last * last / (before - last)  # Aitken's, which is exact if the steps shrink geometrically
    return values[-1] + remainder, abs(remainder) / 3 + NEGLIGIBLE * sizes[-1]
