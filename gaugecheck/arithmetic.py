"""Formulas as floating-point numbers. Claims and the arguments of gauges and laws all use these operations."""

import operator
from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gaugecheck.errors import InputError, unknown
from gaugecheck.syntax import Algebra, interpret
from gaugecheck.wide import Wide, by_logs, log_of_power, log_of_sum, narrowed, plainly, widened


def _tied(a: Any, b: Any) -> Any:
    """Equal but for the last bits, as 0.29·100 and 29 are. A step must not fall between the two."""
    return np.isclose(a, b, rtol=1e-15, atol=0)


def below(a: Any, b: Any) -> Any:
    return (a < b) & ~_tied(a, b)


def at_most(a: Any, b: Any) -> Any:
    return (a <= b) | _tied(a, b)


def floor(x: Any) -> Any:
    return np.where(_tied(x, np.rint(x)), np.rint(x), np.floor(x))


def ceil(x: Any) -> Any:
    return 0 - floor(-x)


def _same(a: Any, b: Any) -> Any:
    return np.isclose(a, b, rtol=1e-12, atol=0)


def _folded(pairwise: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda first, *rest: reduce(pairwise, rest, first)


def _unary(function: Callable[..., Any]) -> Callable[[Any], Any]:
    """A ufunc would take a second argument as the place for its result."""
    return lambda x: function(narrowed(x))


def _log(x: Any, base: Any = None) -> Any:
    if base is not None:
        return _log(x) / _log(base)
    return np.where(x.sign > 0, x.log, np.nan) if isinstance(x, Wide) else np.log(x)


def _compared(test: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Numbers beyond the range are compared after both are divided by the larger."""

    def compare(a: Any, b: Any) -> Any:
        if not isinstance(a, Wide) and not isinstance(b, Wide):
            return test(a, b)
        a, b = widened(a), widened(b)
        scale = np.maximum(a.log, b.log)
        scaled = (np.where(x.log == scale, x.sign, x.sign * np.exp(x.log - scale)) for x in (a, b))
        return np.where(a.lost | b.lost, test(*scaled), test(a.value, b.value))

    return compare


def _extreme(pick: Callable[[Any, Any], Any], test: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def logs(a: Wide, b: Wide) -> tuple[Any, Any]:
        first = _compared(test)(a, b)
        return np.where(first, a.sign, b.sign), np.where(np.isnan(a.log), np.nan, np.where(first, a.log, b.log))

    return _folded(by_logs(pick, logs))


@cache
def operations(wide: bool = True) -> dict[str, Callable[..., Any]]:
    """Every operator and function of the formula language but the statistics. Each takes and may give a `Wide`.

    Without `wide` they overflow as numpy does, and are about three times as fast on single numbers.
    """
    from scipy import special  # slow to import, and `list` has no use for it

    def extended(function: Callable[..., Any], logs: Callable[..., Any], steep: bool = False) -> Callable[..., Any]:
        return by_logs(function, logs, steep) if wide else function

    def steep(function: Callable[[Any], Any], logs: Callable[[Any], tuple[Any, Any]]) -> Callable[[Any], Any]:
        return extended(_unary(function), lambda x: logs(x.value), steep=True)

    def log_of_binomial(n: Wide, k: Wide) -> tuple[Any, Any]:
        left, right = k.value + 1, n.value - k.value + 1
        return np.where((left > 0) & (right > 0), 1, np.nan), -np.log1p(n.value) - special.betaln(left, right)

    power = extended(lambda x, y: np.power(x, y, dtype=float), log_of_power, steep=True)
    gamma = steep(special.gamma, lambda x: (special.gammasgn(x), special.gammaln(x)))
    least, most = _extreme(np.minimum, operator.le), _extreme(np.maximum, operator.ge)
    return {
        "+": _folded(extended(operator.add, log_of_sum)),
        "-": extended(operator.sub, lambda a, b: log_of_sum(a, Wide(-b.value, b.log))),
        "neg": extended(operator.neg, lambda x: (-x.sign, x.log)),
        "*": _folded(extended(operator.mul, lambda a, b: (a.sign * b.sign, a.log + b.log))),
        "/": extended(operator.truediv, lambda a, b: (a.sign * b.sign, a.log - b.log)),
        "^": power, "sqrt": extended(_unary(np.sqrt), lambda x: log_of_power(x, widened(0.5))),
        "abs": extended(abs, lambda x: (1, x.log)), "min": least, "Min": least, "max": most, "Max": most,
        "sign": lambda x: np.where(x.lost, x.sign, np.sign(x.value)) if isinstance(x, Wide) else np.sign(x),
        "floor": plainly(floor), "ceil": plainly(ceil), "round": lambda x: floor(narrowed(x) + 0.5),
        "log": _log, "ln": _log,
        "log2": lambda x: _log(x, 2) if isinstance(x, Wide) else np.log2(x),
        "log10": lambda x: _log(x, 10) if isinstance(x, Wide) else np.log10(x),
        "exp": steep(np.exp, lambda x: (1, x)),
        "sinh": steep(np.sinh, lambda x: (np.sign(x), abs(x) + np.log(-np.expm1(-2 * abs(x)) / 2))),
        "cosh": steep(np.cosh, lambda x: (1, np.logaddexp(x, -x) - np.log(2))),
        "erfc": steep(special.erfc, lambda x: (1, special.log_ndtr(-np.sqrt(2) * x) + np.log(2))),
        "gamma": gamma, "factorial": lambda n: gamma(narrowed(n) + 1),
        "binomial": extended(lambda n, k: special.binom(n, k), log_of_binomial, steep=True),
        "erf": _unary(special.erf), "erfinv": _unary(special.erfinv),
        **{name: _unary(getattr(np, name)) for name in ("sin", "cos", "tan", "asin", "acos", "atan", "tanh")},
        "<": _compared(below), ">": _compared(lambda a, b: below(b, a)), "=": _compared(_same),
        "<=": _compared(at_most), ">=": _compared(lambda a, b: at_most(b, a)),
        "!=": _compared(lambda a, b: ~_same(a, b)), "and": _folded(np.logical_and), "or": _folded(np.logical_or),
    }  # fmt: skip


def calculate(text: str, values: Mapping[str, ArrayLike]) -> NDArray[np.float64]:
    """The finite value of a formula in the given names, elementwise."""
    known = {"pi": np.pi, **values}

    def name(symbol: str) -> NDArray[np.float64]:
        if symbol not in known:
            raise unknown("name", symbol, known)
        return np.asarray(known[symbol], dtype=float)

    with np.errstate(all="ignore"):
        result = np.asarray(narrowed(interpret(text, Algebra(np.float64, name, operations()))), dtype=float)
    if not np.isfinite(result).all():
        raise InputError(f"the formula {text!r} is undefined or infinite")
    return result
