"""The values that a symbolic statement is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import sympy as sp

from theory.exact.balls import Number, Valuation
from theory.exact.budget import Stuck
from theory.exact.tree import Node, call, symbol, tree
from theory.language.printing import text
from theory.proof.cases.regions import INTEGER, NATURAL, POSITIVE, REAL, Extent, Region, listed
from theory.statement import Asymptotic, Relation, conjuncts
from theory.symbols import IsInteger, Membership, inputs, symbols_in

COUNTS = ("N", "m", "s")
_WORDS = {NATURAL: "whole {} >= 1", INTEGER: "integer {}", POSITIVE: "{} > 0", REAL: "real {}"}


@dataclass(frozen=True)
class Domain:
    """The points at which each symbol is in its range and every condition holds."""

    ranges: Mapping[str, Extent]
    conditions: tuple[Node, ...]
    words: str
    complete: bool = True
    """False if a hypothesis could not be used. The domain is then too large, so it serves only for proofs."""

    @staticmethod
    def of(relation: Relation, hypotheses: Sequence[sp.Basic], values: Mapping[str, Node]) -> "Domain":
        """For the symbols that have no value, or that the values depend on."""

        def free(formula: sp.Basic) -> set[str]:
            return {name for used in inputs(formula) for name in values.get(used, symbol(used)).symbols}

        names, parts = free(relation), [part for hypothesis in hypotheses for part in conjuncts(hypothesis)]
        names = _linked(names, map(free, parts))
        parts = [part for part in parts if free(part) <= names]
        declared = {str(p.args[0]): p for p in parts if isinstance(p, Membership) and free(p) == {str(p.args[0])}}
        stated = [part for part in parts if part not in declared.values()]
        counted = set(COUNTS).union(*map(_inside_factorials, (relation, *stated)))
        named = set().union(*map(inputs, stated))
        trends = {toward.symbol.name: toward for toward in relation.trends} if isinstance(relation, Asymptotic) else {}

        def usual(name: str) -> Extent:
            if name in declared:
                return INTEGER if isinstance(declared[name], IsInteger) else REAL
            if name in trends and not trends[name].rising:
                return POSITIVE
            return NATURAL if name in counted else REAL if name in named and name not in trends else POSITIVE

        ranges, conditions, complete = {name: usual(name) for name in sorted(names)}, [], True
        for part in stated:
            try:
                conditions.append(condition := tree(part).at(values))
                complete &= not ("integer" in condition.operations and bool(condition.symbols))
            except Stuck:
                complete = False
        kinds = [
            words.format(", ".join(of)) for r, words in _WORDS.items() if (of := [n for n in ranges if ranges[n] == r])
        ]
        limits = " and ".join(
            f"({text(p)})" if isinstance(p, sp.Or) and len(stated) > 1 else text(p) for p in stated if free(p)
        )
        return Domain(ranges, tuple(conditions), " with ".join(filter(None, [listed(kinds), limits])), complete)

    def tied_to(self, name: str) -> set[str]:
        """The symbol, and those that the conditions join to it."""
        return _linked([name], (condition.symbols for condition in self.conditions))

    def where(self, condition: Node) -> "Domain":
        return replace(self, conditions=(*self.conditions, condition))

    @property
    def all_conditions(self) -> list[Node]:
        """With those that the ranges stand for."""
        whole = [call("integer", symbol(name)) for name, sides in self.ranges.items() if sides.kind == "whole"]
        positive = [call(">", symbol(name)) for name, sides in self.ranges.items() if sides.low is not None]
        return [*whole, *positive, *self.conditions]

    @property
    def region(self) -> Region:
        """The box of the ranges, before any condition."""
        region = Region({})
        for name, sides in self.ranges.items():
            region = region.with_symbol(name, sides)
        return region

    def point(self, region: Region, sample: dict[Any, Number]) -> Valuation:
        """The symbols' values at a sample of a region's variables."""
        return Valuation({name: region.values[name].ball(sample) for name in self.ranges})


@lru_cache(maxsize=256)
def _inside_factorials(statement: sp.Basic) -> frozenset[str]:
    formulas = [statement, *(s.definition for s in symbols_in(statement) if s.definition is not None)]
    return frozenset().union(*(inputs(f) for formula in formulas for f in formula.atoms(sp.factorial, sp.binomial)))


def _linked(names: Iterable[str], groups: Iterable[Iterable[str]]) -> set[str]:
    """The names, and those that a chain of groups joins to them."""
    found, sets = set(names), [set(group) for group in groups]
    for _ in sets:
        found = found.union(*(group for group in sets if group & found))
    return found
