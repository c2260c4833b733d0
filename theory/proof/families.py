"""Paths through a domain, such as s = ⌊√N⌋ as N → ∞, along which a limit or an order might fail."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from flint import arb, fmpq

from theory.proof.balls import Point
from theory.proof.domain import Domain
from theory.proof.growth import Question
from theory.proof.tree import PI, Node, call, number, symbol
from theory.proof.work import Undefined, attempt

MOST_FAMILIES = 600
FAR = (fmpq(2) ** 40, fmpq(2) ** 120)  # where families are compared; only expansions decide anything
_CONSTANTS = [number(fmpq(value)) for value in (1, 2, "1/2", 0, -1, 10, "1/10", -2)]

Family = Mapping[str, Node]
"""Each symbol as a formula in the trend's symbol, which there stands for an integer that tends to ∞."""


def paths(question: Question, domain: Domain, name: str, rising: bool) -> list[Node]:
    """For the trend's own symbol: the integers, and subsequences on which an oscillation may stand still."""
    n, whole = symbol(name), domain.ranges[name].kind == "whole"
    used = frozenset().union(*(node.operations for node in (question.lhs, question.rhs, *domain.conditions)))
    found = [n, n * 2, n * 2 + 1] + [n * 60] * ("=" in used)
    if not whole and used & {"sin", "cos", "floor"}:
        found += [n + fmpq(1, 2), *(PI * (n * 2 + fmpq(turns, 2)) for turns in range(4))]
    found = found if rising else [path**-1 for path in found]
    return found + [-path for path in found] * (not rising and domain.ranges[name].low is None)


def families(domain: Domain, name: str, path: Node, moving: set[str]) -> Iterator[Family]:
    """Those that seem to stay in the domain. Only the `moving` symbols may depend on the trend."""
    n = symbol(name)
    log = call("log", n)
    rates = [n, n ** fmpq(1, 2), log, n / log, n / 2, n - 1, n ** fmpq(1, 4), n ** fmpq(3, 4), n**2, n**-1, -n]
    comparisons = [part for c in domain.conditions for part in c.walk() if part.op in (">", ">=", "=", "!=")]

    def options(other: str, known: Family) -> Iterator[Node]:
        found = _CONSTANTS[:1]
        for comparison in comparisons:
            if comparison.symbols - known.keys() == {other}:
                at_0, at_1 = (comparison.args[0].at({**known, other: number(value)}) for value in (0, 1))
                end = at_0 / (at_0 - at_1)  # exact if the condition is linear
                found += [end, end / 2, end * 2, end ** fmpq(1, 2)] if comparison.op != "=" else [end]
        found += [*rates, *_CONSTANTS[1:3]] if other in moving else _CONSTANTS[1:]
        for option in found:
            if domain.ranges[other].kind == "whole":
                yield from (call("floor", option), -call("floor", -option))
            else:
                yield option

    def extended(known: Family) -> Iterator[Family]:
        if not (rest := [other for other in domain.ranges if other not in known]):
            yield known
            return
        ready = [other for other in rest if any(c.symbols - known.keys() == {other} for c in comparisons)]
        other, seen = min(ready or rest, key=lambda other: other in moving), set()
        for option in options(other, known):
            family = {**known, other: option}
            if (value := _if_inside(domain, name, family, other)) is not None and value not in seen:
                seen.add(value)
                yield from extended(family)

    return islice(extended({name: path}), MOST_FAMILIES)


def _if_inside(domain: Domain, name: str, family: Family, newest: str) -> str | None:
    """The newest symbol's value far out, unless a condition certainly fails there."""

    def value() -> str | None:
        point = point_on(family, name, FAR[0] + 1)
        tests = (c for c in domain.all_conditions if newest in c.symbols and c.symbols <= family.keys())
        return None if any(attempt(lambda c=c: point.holds(c)) is False for c in tests) else str(point.values[newest])  # type: ignore[misc]

    with suppress(Undefined):
        return attempt(value)
    return None


def point_on(family: Family, name: str, n: fmpq) -> Point:
    start = Point({name: n})
    return Point({other: start.value(formula) for other, formula in family.items()})


def suspicion(question: Question, family: Family, name: str) -> float:
    """How much the claim seems to worsen along a family."""

    def strain(n: fmpq) -> arb:
        point = point_on(family, name, n)
        a, b = (arb(point.value(side)) for side in (question.lhs, question.rhs))
        off = {"ratio": a / b - 1, "value": a - b, "oo": 1 / a, "-oo": 1 / a, None: a / b}[question.tends]
        return arb(-1e9) if off == 0 else abs(off).log()

    def change() -> float:
        near, far = map(strain, FAR)
        if not (far - near).is_finite() or (question.below and far == -1e9):
            return 1
        growth = float((far - near).mid()) - (far == -1e9)
        return abs(growth) if question.above and question.below else -growth if question.below else growth

    with suppress(Undefined):
        return attempt(change) or 0
    return -float("inf")
