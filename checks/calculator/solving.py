"""The values of one symbol at which a relation holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp
from scipy.optimize import brentq

from checks.grid import number
from gaugecheck.errors import InputError
from theory import evaluate, text
from theory.proof import decide, sign_at
from theory.statement import AtLeast, AtMost, BigO, BigOmega, Comparison, Relation
from theory.symbols import IsReal, Named, inputs

# Where a root is looked for, as logarithms: closely around 1, which many ranges end at, and out to 10^±300.
_STEPS = np.concatenate([np.geomspace(1e-12, 0.05, 100, endpoint=False), np.arange(0.05, 60, 0.05), np.arange(60, 691)])
TRIED = np.concatenate([-_STEPS[::-1], [0], _STEPS])
MOST_SHOWN = 4  # solutions
CLOSE = 1e-6  # the relative gap between the sides at a root; a larger one marks a pole or a jump
DOUBTFUL = 1e-13  # a smaller relative gap may be rounding, so ball arithmetic finds its sign


def solved(
    relation: Relation,
    left: sp.Expr,
    right: sp.Expr,
    name: str,
    values: Mapping[str, float],
    conditions: Sequence[sp.Basic],
    guarantee: bool,
) -> Iterator[str]:
    """The positive values of a symbol at which the relation holds, within the hypotheses.

    With `guarantee`, the left side is a target instead, and they are those at which the bound is at least as strong.
    """
    upper = isinstance(relation, AtMost | BigO)
    inequality = upper or isinstance(relation, AtLeast | BigOmega)
    side = -1 if upper == guarantee else 1
    known = [c for c in conditions if isinstance(c, sp.Rel | sp.Or) and inputs(c) <= {*values, name}]
    tests = [c for c in known if name in inputs(c)]
    met = [c for c in known if c in tests or evaluate(c, values)]
    always = isinstance(relation, Comparison) and not guarantee and _follows(relation.func(left, right), met, values)

    def at(formula: sp.Basic, log_value: Any) -> Any:
        return evaluate(formula, {**values, name: np.exp(log_value)})

    def room(log_value: Any) -> Any:
        """By how much the relation holds; NaN where a side is undefined."""
        logs = np.atleast_1d(log_value)
        lows, highs, _ = np.broadcast_arrays(at(left, logs), at(right, logs), logs)
        defined = ~np.isnan(lows) & ~np.isnan(highs)
        gaps = np.where(defined & always, 0, highs - lows)
        for i in np.flatnonzero(defined & ~(np.abs(gaps) > DOUBTFUL * np.abs(lows)) & (not always)):
            sign = sign_at(left, right, {**values, name: np.exp(logs[i])}) or 0  # what balls cannot part is a tie
            gaps[i] = -sign * np.finfo(float).tiny
        return side * gaps.reshape(np.shape(log_value))

    def allowed(log_value: float) -> bool:
        return bool(not np.isnan(room(log_value)) and all(at(test, log_value) for test in tests))

    with np.errstate(all="ignore"):
        rooms = room(TRIED)
        if inequality or not np.any(np.abs(rooms) > 0):  # the sides of an identity never differ
            inside = np.all([rooms >= 0, *(at(test, TRIED) for test in tests)], axis=0)
            found = _ranges(name, inside, lambda z: allowed(z) and bool(room(z) >= 0))
        else:
            roots = (brentq(room, *TRIED[i : i + 2]) for i in np.flatnonzero(np.diff(np.sign(rooms)) ** 2 > 0))
            true = (z for z in roots if allowed(z) and abs(room(z)) <= CLOSE * max(1, abs(at(left, z))))
            found = list(dict.fromkeys(f"{name} = {number(np.exp(z), 6)}" for z in true))
    if not found:
        raise InputError(f"no positive {name} that the hypotheses allow meets {text(relation)} there")
    target = f"the bound is at {'most' if upper else 'least'} {number(float(at(left, 0)), 6)}" if guarantee else ""
    yield f"  {target if target and inequality else 'this holds'} where"
    yield f"  {' or '.join(found[:MOST_SHOWN])}{' or …' * (len(found) > MOST_SHOWN)}"


def _follows(relation: Relation, hypotheses: Sequence[sp.Basic], values: Mapping[str, float]) -> bool:
    """Whether it is proved for all real values with the signs of these. An identity has no roots to look for."""
    symbols = [Named(name) for name in sorted(inputs(sp.Tuple(relation, *hypotheses)))]
    domain = [*map(IsReal, symbols), *(symbol > 0 for symbol in symbols if values.get(symbol.name, 1) > 0)]
    with suppress(InputError):  # the domain is empty
        return bool(decide(relation, [*domain, *hypotheses]).holds)
    return False


def _ranges(name: str, inside: Any, test: Callable[[float], bool]) -> list[str]:
    """Where a test passes, given its outcome at the tried values. Each end is found by bisection."""

    def end(index: int) -> str:
        low, high = TRIED[index : index + 2]
        while low < (middle := (low + high) / 2) < high and high - low > 1e-13:
            low, high = (middle, high) if test(middle) == inside[index] else (low, middle)
        return number(np.exp(high), 6)

    changes = np.flatnonzero(np.diff(inside))[: 2 * MOST_SHOWN + 2]
    ranges = list(pairwise([None, *map(end, changes), None]))[0 if inside[0] else 1 :: 2]
    return [
        f"{low} <= {name} <= {high}" if low and high else f"{name} <= {high}" if high else f"{name} >= {low or 0}"
        for low, high in ranges
    ]
