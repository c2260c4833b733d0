"""Formulas as floating-point numbers, for the arguments of gauges and laws."""

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gaugecheck.errors import InputError, unknown
from gaugecheck.syntax import Algebra, interpret

_FUNCTIONS = ("sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tanh")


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


def _unary(function: np.ufunc) -> Callable[[Any], Any]:
    """A ufunc would take a second argument as the place for its result."""
    return lambda x: function(x)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow,
    "neg": operator.neg, "abs": abs, "floor": floor, "ceil": ceil,
    "<": below, "<=": at_most, ">": lambda a, b: below(b, a), ">=": lambda a, b: at_most(b, a),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "ln": _unary(np.log),
    **{name: _unary(getattr(np, name)) for name in _FUNCTIONS},
}  # fmt: skip


def calculate(text: str, values: Mapping[str, ArrayLike]) -> NDArray[np.float64]:
    """The finite value of a formula in the given names, elementwise."""
    known = {"pi": np.pi, **values}

    def name(symbol: str) -> NDArray[np.float64]:
        if symbol not in known:
            raise unknown("name", symbol, known)
        return np.asarray(known[symbol], dtype=float)

    with np.errstate(all="ignore"):
        result = np.asarray(interpret(text, Algebra(np.float64, name, _OPERATIONS)), dtype=float)
    if not np.isfinite(result).all():
        raise InputError(f"the formula {text!r} is undefined or infinite")
    return result
