"""A claim's bound as a number."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import sympy as sp
from scipy.optimize import brentq

from checks.grid import describe, grid, number
from checks.inquiry import Inquiry
from checks.judge import admitted, by_trend
from checks.results import Result
from checks.session import decide
from checks.settings import Settings
from gaugecheck.arithmetic import calculate
from gaugecheck.errors import InputError, blaming, unknown
from theory import evaluate, latex, text
from theory.statement import AtLeast, BigOmega, ForSome, Order, Relation, Statement, Tends, parts, relation_of, unwrap
from theory.statistic import Statistic
from theory.symbols import expand_definitions, inputs, symbols_in


def evaluated(inquiry: Inquiry, at: str, settings: Settings) -> Iterator[str]:
    """Lines for each conjunct that the given values settle: its right side there. If the left side is given instead of
    one symbol on the right, that symbol is solved for. An order's unknown constant is measured."""
    claim = inquiry.claim
    if claim.statement is None:
        raise InputError(f"{claim.id} makes no claim")
    with blaming("--at"):
        given = _values(at, inquiry)
    values = _defaults(inquiry) | given
    result = cache(lambda: decide(inquiry, settings))
    lacking: list[str] = []
    for part in parts(claim.statement):
        bare, conditions = unwrap(part, claim.conditions)
        relation, place = relation_of(bare), grid(**values)
        if isinstance(bare, ForSome) or (isinstance(relation, Tends) and relation.rhs.is_infinite):
            yield from (text(part), "  has no bound to evaluate")
            continue
        missing = sorted(inputs(relation.rhs) - set(values))
        left = expand_definitions(relation.lhs).replace(lambda e: isinstance(e, Statistic), lambda e: e.args[0])
        if missing and not (len(missing) == 1 and inputs(left) <= set(values) and inputs(left) & set(given)):
            lacking.append(f"{text(relation.rhs)} also needs {', '.join(missing)}")
            continue
        yield text(part)
        constant = _constant(result(), part, relation) if isinstance(relation, Order) else 1.0
        if isinstance(relation, Order):
            yield f"  with the measured constant {number(constant)}, which is evidence and not proof"
        if assumed := {name: values[name] for name in sorted(inputs(relation) & set(values) - set(given))}:
            yield f"  taking {describe(assumed)}"
        if missing:
            yield f"  {_solved(left, constant * relation.rhs, relation, missing[0], values)}"
        else:
            sign = relation.text.split()[1].replace("<~", "<=").replace(">~", ">=")
            yield f"  {text(relation.lhs)} {sign} {number(constant * float(evaluate(relation.rhs, values)), 6)}"
        yield from (f"  but the hypothesis {text(c)} fails there" for c in conditions if not admitted([c], place).all())
    if len(lacking) == len(parts(claim.statement)):
        raise InputError(f"--at: {lacking[0]}")


def _values(at: str, inquiry: Inquiry) -> dict[str, float]:
    claim = inquiry.claim
    symbols = [s for s in symbols_in(claim.statement, *claim.conditions) if s.definition is None]
    names = {s.tex.strip("\\"): s.name for s in symbols if s.tex.strip("\\").isalpha()} | {
        s.name: s.name for s in symbols
    }
    values = {}
    for name, equals, value in (item.partition("=") for item in at.split(",")):
        if not equals:
            raise InputError(f"write values as in N=1e4,s=10, not {at!r}")
        if name.strip() not in names:
            raise unknown("symbol", name.strip(), names)
        values[names[name.strip()]] = float(calculate(value, {}))
    return values


def _defaults(inquiry: Inquiry) -> dict[str, float]:
    """Settings that every experiment holds at one and the same value."""
    grids = [experiment.grid for experiment in inquiry.experiments]
    levels = {name: {v for g in grids for v in g.values.get(name, [])} for g in grids for name in g.values}
    single = {name: found.pop() for name, found in levels.items() if len(found) == 1}
    return {name: float(value) for name, value in single.items() if not isinstance(value, str)}


def _constant(result: Result, part: Statement, relation: Relation) -> float:
    """The safe end of the measured constant, over every trend."""
    shown = {latex(single) for _, single in by_trend(part)}
    spans = [finding.constant for finding in result.findings if finding.latex in shown]
    below = isinstance(relation, BigOmega)
    ends = [None if span is None else span.low if below else span.high for span in spans]
    if not ends or None in ends:
        raise InputError(f"the constant of {text(part)} is not measured: {result.reason}")
    return (min if below else max)(end for end in ends if end is not None)


def _solved(left: sp.Expr, right: sp.Expr, relation: Relation, name: str, values: dict[str, float]) -> str:
    def room(log_value: float) -> np.ndarray:
        """Positive where the bound is at least as strong as the value given for the left side."""
        gap = evaluate(left - right, values | {name: np.exp(log_value)})
        return -gap if isinstance(relation, AtLeast | BigOmega) else gap

    trials = np.linspace(-60, 60, 1201)
    rooms = room(trials)  # type: ignore[arg-type]
    crossings = np.flatnonzero(rooms[:-1] * rooms[1:] <= 0)
    if not len(crossings):
        raise InputError(f"--at: no positive {name} makes the two sides equal")
    first = crossings[0]
    sign = "=" if relation.text.split()[1] in ("=", "~", "->") else ">=" if rooms[first + 1] > rooms[first] else "<="
    return f"{name} {sign} {number(np.exp(brentq(room, trials[first], trials[first + 1])), 6)}"
