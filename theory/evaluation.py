"""Formulas as numbers, elementwise over arrays."""

import operator
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from gaugecheck.arithmetic import at_most, below, ceil, floor
from gaugecheck.errors import InputError
from theory.symbols import Abbreviation, Is, Root, inputs


def evaluate(expression: sp.Basic, values: Mapping[str, ArrayLike]) -> NDArray[Any]:
    """The value of a formula or condition, given values by name. It is NaN where the formula is undefined."""
    with np.errstate(all="ignore"):
        return np.asarray(_compiled(expression)(values))


def _folded(pairwise: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *operands: reduce(pairwise, operands)


def _same(a: Any, b: Any) -> Any:
    return np.isclose(a, b, rtol=1e-12, atol=0)


@cache
def operation(function: type) -> Callable[..., Any]:
    """The numpy counterpart of a sympy function."""
    from scipy import special  # slow to import, and `list` has no use for it

    table: dict[type, Callable[..., Any]] = {
        sp.Add: _folded(operator.add), sp.Mul: _folded(operator.mul), sp.Pow: np.power,
        sp.Max: _folded(np.maximum), sp.Min: _folded(np.minimum), sp.Abs: np.abs, sp.sign: np.sign,
        sp.Heaviside: np.heaviside,
        sp.exp: np.exp, sp.log: np.log, sp.floor: floor, sp.ceiling: ceil,
        sp.sin: np.sin, sp.cos: np.cos, sp.tan: np.tan, sp.asin: np.arcsin, sp.acos: np.arccos, sp.atan: np.arctan,
        sp.sinh: np.sinh, sp.cosh: np.cosh, sp.tanh: np.tanh, sp.cot: lambda x: 1 / np.tan(x),
        sp.erf: special.erf, sp.erfc: special.erfc, sp.erfinv: special.erfinv, sp.binomial: special.binom,
        sp.gamma: special.gamma, sp.loggamma: special.gammaln, sp.factorial: lambda n: special.gamma(n + 1),
        sp.Lt: below, sp.Le: at_most, sp.Gt: lambda a, b: below(b, a), sp.Ge: lambda a, b: at_most(b, a),
        sp.Eq: _same, sp.Ne: lambda a, b: ~_same(a, b),
        sp.And: _folded(np.logical_and), sp.Or: _folded(np.logical_or), sp.Not: np.logical_not,
    }  # fmt: skip
    if function not in table:
        raise InputError(f"{function.__name__.lower()}(…) has no value here")
    return table[function]


@cache
def _compiled(node: sp.Basic) -> Callable[[Mapping[str, Any]], Any]:
    if getattr(node, "definition", None) is not None:
        return _compiled(node.definition)
    if isinstance(node, sp.Symbol):
        return lambda values: np.asarray(values[node.name], dtype=float)
    if isinstance(node, Is):
        return lambda values: np.asarray(values[node.args[0].name]) == node.args[1].name
    if isinstance(node, Abbreviation):
        return _compiled(node.formula(*node.args))
    if isinstance(node, Root):
        names = sorted(inputs(node))
        solve = np.vectorize(lambda *numbers: _root(node, tuple(zip(names, numbers, strict=True))), otypes=[float])
        return lambda values: solve(*(values[name] for name in names))
    if not node.args:
        constant = (
            np.bool_(node) if node in (sp.true, sp.false) else np.float64(node if node.is_extended_real else "nan")
        )
        return lambda values: constant
    function, operands = operation(node.func), [_compiled(argument) for argument in node.args]
    return lambda values: function(*(operand(values) for operand in operands))


@lru_cache(maxsize=100_000)
def _root(node: Root, numbers: tuple[tuple[str, float], ...]) -> float:
    from scipy.optimize import brentq

    lhs, rhs, unknown, low, high = node.args
    values, left, right = dict(numbers), _compiled(lhs), _compiled(rhs)

    def gap(t: float) -> float:
        at = values | {unknown.name: t}
        return float(left(at) - right(at))

    ends = [float(_compiled(end)(values)) for end in (low, high)]
    return brentq(gap, *ends, xtol=1e-300, rtol=1e-14, maxiter=500) if gap(ends[0]) * gap(ends[1]) <= 0 else np.nan
