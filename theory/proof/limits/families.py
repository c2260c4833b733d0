"""Paths through a domain, such as s = ⌊√N⌋ as N → ∞, along which a limit or an order might fail."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import combinations, islice

from flint import arb, fmpq

from theory.exact.balls import Valuation
from theory.exact.budget import Stuck, Undefined, attempt, if_defined
from theory.exact.tree import PI, Node, call, number, symbol
from theory.proof.cases.domain import Domain
from theory.proof.cases.subdivision import simplest
from theory.proof.limits.exponents import Exponents
from theory.proof.limits.question import Approach, Question

MOST_FAMILIES = 600
MOST_SWITCHES, STEEPEST, BISECTIONS = 8, 8, 18  # in the search for a power of the trend's symbol
FAR = (fmpq(2) ** 40, fmpq(2) ** 120)  # where families are compared; only expansions decide anything
_FACTORS = (fmpq(1), fmpq(1, 4), fmpq(4))
_CONSTANTS = [number(fmpq(value)) for value in (1, 2, "1/2", 0, -1, 10, "1/10", -2)]

Family = Mapping[str, Node]
"""Each symbol as a formula in the trend's symbol, which there stands for an integer that tends to ∞."""


def paths(question: Question, approach: Approach) -> list[Node]:
    """For the trend's own symbol: the integers, and subsequences on which an oscillation may stand still."""
    n, sides = symbol(approach.name), approach.domain.ranges[approach.name]
    used = frozenset().union(*(node.operations for node in (question.lhs, question.rhs, *approach.domain.conditions)))
    found = [n, n * 2, n * 2 + 1] + [n * 60] * ("=" in used)
    if sides.kind != "whole" and used & {"sin", "cos", "floor"}:
        found += [n + fmpq(1, 2), *(PI * (n * 2 + fmpq(turns, 2)) for turns in range(4))]
    if approach.rising:
        return found
    return [path**-1 for path in found] + [-(path**-1) for path in found if sides.low is None]


def families(question: Question, approach: Approach, path: Node) -> Iterator[Family]:
    """Those that seem to stay in the domain. Only the tied symbols may depend on the trend."""
    domain, name, moving, n = approach.domain, approach.name, approach.tied, symbol(approach.name)
    log = call("log", n)
    rates = [n, n ** fmpq(1, 2), log, n / log, n / 2, n - 1, n ** fmpq(1, 4), n ** fmpq(3, 4), n**2, n**-1, -n]
    comparisons = [part for c in domain.conditions for part in c.walk() if part.op in (">", ">=", "=", "!=")]

    hints = _hints(question, approach)
    corners = [comparison.args[0] for comparison in comparisons] + list(islice(_switches(question), MOST_SWITCHES))

    def options(other: str, known: Family) -> Iterator[Node]:
        found = _CONSTANTS[:1] + [n ** hint[other] * factor for hint in hints if hint.get(other) for factor in _FACTORS]
        near_ends: list[Node] = []
        for comparison in comparisons:
            if comparison.symbols - known.keys() == {other}:
                at_0, at_1 = (comparison.args[0].at({**known, other: number(value)}) for value in (0, 1))
                end = at_0 / (at_0 - at_1)  # exact if the condition is linear
                found += [end, end / 2, end * 2, end ** fmpq(1, 2)] if comparison.op != "=" else [end]
                if comparison.op in (">", "!=") and other in moving:  # just inside an end that is left out
                    near_ends += [end + step for step in (number(-1), number(1), -(n**-1), n**-1)]
        for gap in corners if other in moving else []:
            if gap.symbols - known.keys() == {other} and (q := _exponent(gap, other, known, name)):
                found += [n**q, n**q / 2, n**q * 2]
        found += [*rates, *_CONSTANTS[1:3], *near_ends] if other in moving else _CONSTANTS[1:]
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


def _hints(question: Question, approach: Approach) -> list[Mapping[str, fmpq]]:
    """The powers at which an order fails in logarithms."""
    exponents, sides = Exponents(approach), (question.lhs, question.rhs)
    pairs = [sides] * question.above + [sides[::-1]] * question.below
    gaps = (attempt(partial(exponents.gap, *pair), 0.2) for pair in pairs)
    return [gap[1] for gap in gaps if gap and gap[1]]


def _switches(question: Question) -> Iterator[Node]:
    """Formulas that change sign where another argument of a maximum, or another term of a sum, takes the lead."""
    for node in call("*", question.lhs, question.rhs).walk():
        for a, b in combinations(node.args, 2) if node.op in ("max", "+") else []:
            yield call("abs", a) - call("abs", b)


def _exponent(gap: Node, other: str, known: Family, name: str) -> fmpq | None:
    """The q for which a formula seems to change sign where the other symbol is of the order of nᵠ."""

    def root(size: int) -> fmpq:
        values = point_on(known, name, fmpq(2) ** size).values

        def positive(bits: fmpq) -> bool:
            return Valuation({**values, other: arb(2) ** arb(bits)}).value(gap) > 0

        low, high = fmpq(0), fmpq(STEEPEST * size)
        high = high if positive(low) != positive(high) else -high
        if (first := positive(low)) == positive(high):
            raise Stuck("it keeps its sign")
        for _ in range(BISECTIONS):
            low, high = ((low + high) / 2, high) if positive((low + high) / 2) == first else (low, (low + high) / 2)
        return low

    slope = if_defined(lambda: (root(120) - root(60)) / 60)
    return simplest(slope - fmpq(1, 5000), slope + fmpq(1, 5000)) if slope else None


def _if_inside(domain: Domain, name: str, family: Family, newest: str) -> str | None:
    """The newest symbol's value far out, unless a condition certainly fails there."""

    def value() -> str | None:
        point = point_on(family, name, FAR[0] + 1)
        tests = (c for c in domain.all_conditions if newest in c.symbols and c.symbols <= family.keys())
        return None if any(attempt(partial(point.holds, c)) is False for c in tests) else str(point.values[newest])

    return if_defined(value)


def point_on(family: Family, name: str, n: fmpq) -> Valuation:
    start = Valuation({name: n})
    return Valuation({other: start.value(formula) for other, formula in family.items()})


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

    try:
        return attempt(change) or 0
    except Undefined:
        return -float("inf")
