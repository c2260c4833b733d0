"""The values that a symbolic statement is about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product

import mpmath
import sympy as sp

from checks.grid import describe
from checks.rules.symbolic.steps import numeric

TRIED = [sp.Rational(value) for value in ("1", "2", "1/3", "7", "1/1000", "1000", "1/1000000", "1000000")]
Trial = dict[sp.Dummy, sp.Rational]


@dataclass(frozen=True)
class Domain:
    """`ranges` writes each symbol in terms of free positive ones, so that its simple bounds hold by construction. They
    may cover more than the hypotheses do, which is safe for a proof; a counterexample must pass every condition."""

    ranges: dict[sp.Symbol, sp.Expr]
    conditions: list[sp.Basic]
    fixed: dict[str, float]

    @staticmethod
    def of(
        statement: sp.Basic, hypotheses: Iterable[sp.Basic], trending: set[sp.Symbol], fixed: dict[str, float]
    ) -> "Domain":
        conditions = [condition for condition in hypotheses if isinstance(condition, sp.Rel | sp.Or | sp.Not)]
        symbols = statement.free_symbols
        for _ in conditions:  # a hypothesis bears on the statement if a chain of others links them
            symbols = symbols.union(*(c.free_symbols for c in conditions if c.free_symbols & symbols))
        conditions = [condition for condition in conditions if condition.free_symbols & symbols]
        bounds: dict[sp.Symbol, dict[str, sp.Expr]] = {symbol: {} for symbol in sorted(symbols - trending, key=str)}
        for condition in conditions:
            if isinstance(condition, sp.Rel) and not condition.free_symbols & trending and condition.rel_op != "!=":
                turned = condition if condition.lhs in bounds else condition.reversed
                if turned.lhs in bounds and not turned.rhs.has(turned.lhs):
                    bounds[turned.lhs][turned.rel_op[0]] = turned.rhs
        ranges = {}
        for symbol, bound in bounds.items():
            free, low = sp.Dummy(symbol.name, positive=True), bound.get(">", sp.S.Zero)
            ranges[symbol] = bound.get("=", (low + bound["<"] * free) / (1 + free) if "<" in bound else low + free)
            if not (low.is_number and low < 0) and "=" not in bound:
                conditions.append(sp.Gt(symbol, 0))
        for _ in ranges:
            ranges = {symbol: value.xreplace(ranges) for symbol, value in ranges.items()}
        return Domain(ranges, conditions, fixed)

    @staticmethod
    def faces(
        statement: sp.Basic, hypotheses: Sequence[sp.Basic], trending: set[sp.Symbol], fixed: dict[str, float]
    ) -> list["Domain"]:
        """The open range, and then each part of its boundary that the hypotheses admit. A statement can fail there
        alone, as N^(-a) -> 0 does at a = 0."""
        inside = Domain.of(statement, hypotheses, trending, fixed)
        closed = [c for c in inside.conditions if isinstance(c, sp.Le | sp.Ge) and not c.free_symbols & trending]
        options = [((), (sp.Eq(*c.args),)) for c in closed if c.lhs.is_Symbol or c.rhs.is_Symbol]
        _, *ends = (Domain.of(statement, [*hypotheses, *chain(*met)], trending, fixed) for met in product(*options))
        return [inside, *(end for end in ends if sp.false not in [c.xreplace(end.ranges) for c in end.conditions])]

    @property
    def free(self) -> list[sp.Dummy]:
        return sorted(sp.Tuple(*self.ranges.values()).atoms(sp.Dummy), key=str)

    def trials(
        self, lattices: Sequence[Sequence[sp.Rational]], most: int, far: dict[sp.Symbol, sp.Expr]
    ) -> list[Trial]:
        """Values that meet every condition, with the trend's symbol set to `far`. None, if one cannot be tested."""
        free, written = self.free, [condition.xreplace(self.ranges).xreplace(far) for condition in self.conditions]
        if not all(isinstance(c, sp.Rel) or c is sp.true for c in written) or sp.Tuple(*written).free_symbols - set(
            free
        ):
            return []
        tests = [(c.func, numeric(c.lhs - c.rhs, free)) for c in written if c is not sp.true]
        points = dict.fromkeys(p for values in lattices for p in islice(product(values, repeat=len(free)), most))
        return [
            dict(zip(free, point, strict=True))
            for point in points
            if all(mpmath.isfinite(gap := test(*point)) and form(gap, 0) for form, test in tests)
        ]

    def at(self, trial: Trial) -> str:
        """` at x = 2`, or nothing if there are no symbols."""
        values = self.fixed | {
            s.name: float(v.evalf(subs=trial)) for s, v in self.ranges.items() if trial or v.is_number
        }
        return f" at {describe(values)}" if values else ""
