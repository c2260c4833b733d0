"""Orders between sums, products, powers, maxima and minima of positive symbols, as linear inequalities in logarithms.

Up to a constant, a sum is its largest term. So in each case of which terms lead, the logarithm of a side is a linear
form in those of the symbols. If the form of a/b is at most 0 wherever those of the hypotheses are at least 0, then by
Farkas's lemma it is a combination of them, and a/b is bounded whatever constants were left out.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from flint import fmpq

from theory.exact import balls
from theory.exact.balls import Number, Valuation
from theory.exact.budget import Stuck, Undefined, attempt, spend
from theory.exact.tree import Node, call, symbol
from theory.proof.cases.subdivision import simplest
from theory.proof.limits.question import Approach

Form: TypeAlias = tuple[Number, ...]
SLOWER = 10_000  # log N is known to be below N to one over this, and log log N likewise below log N


class Case(NamedTuple):
    """Where each of the `conditions` is at least 0, a logarithm is `form` up to a constant."""

    conditions: tuple[Form, ...]
    form: Form


def _plus(a: Form, b: Form, factor: Number = 1) -> Form:
    spend(1 + len(a) // 2)
    return tuple(x + factor * y for x, y in zip(a, b, strict=True))


def solution(conditions: Sequence[Form], positive: Form) -> list[Number] | None:
    """A point at which the conditions are at least 0 and one more form exceeds 0, by Fourier–Motzkin elimination."""
    rows, stages = {(form, False): None for form in conditions} | {(positive, True): None}, []
    for k in reversed(range(len(positive))):
        lower, upper = ([row for row in rows if row[0][k] * side > 0] for side in (1, -1))
        stages.append((lower, upper))
        combined = [(_plus(a, b, -a[k] / b[k]), s or t) for a, s in lower for b, t in upper]
        rows = dict.fromkeys([*(row for row in rows if not row[0][k]), *combined])
    if any(strict for _, strict in rows):
        return None
    point: list[Number] = []
    for k, stage in enumerate(reversed(stages)):
        low, high = ([-sum(map(fmpq.__mul__, form, point), fmpq(0)) / form[k] for form, _ in side] for side in stage)
        least = max(low, default=min(high, default=fmpq(1)) - 2)
        most = min(high, default=least + 2)
        point.append(simplest((2 * least + most) / 3, (least + 2 * most) / 3))
    return point


class Exponents:
    """The coordinates are the logarithms of the trend's symbol, of its first two logarithms and of tied symbols."""

    def __init__(self, approach: Approach) -> None:
        domain, name, rising = approach.domain, approach.name, approach.rising
        self.domain, self.name, self.tied, self.direction = domain, name, approach.tied, 1 if rising else -1
        log = call("log", symbol(name) if rising else symbol(name) ** -1)
        nodes = [symbol(name), log, call("log", log), *map(symbol, self.tied)]
        self.zero = (fmpq(0),) * len(nodes)
        self.axes = {node: tuple(fmpq(node is other) for other in nodes) for node in nodes}
        self.positive = {other for other, sides in domain.ranges.items() if sides.low is not None}
        for condition in domain.conditions:
            lhs, *rest = (
                condition.args[0].args if condition.op in (">", ">=") and condition.args[0].args else [condition]
            )
            bound = rest[0].value if len(rest) == 1 and rest[0].op == "number" and condition.args[0].op == "+" else 1
            if lhs.op == "symbol" and (bound < 0 or (bound == 0 and condition.op == ">")):
                self.positive.add(lhs.value)

    def gap(self, a: Node, b: Node) -> tuple[int, Mapping[str, Number] | None]:
        """The number of cases; and None if a = O(b), or else the powers of the trend at which that seems to fail."""
        if self._sign(a) < 0 or self._sign(b) < 0:
            raise Stuck("a side is negative")
        cases = [(c, ratio) for c in self._hypotheses() for ratio in self._cases(a / b)]
        for conditions, ratio in cases:
            if point := solution([*conditions, *ratio.conditions], ratio.form):
                powers = zip(self.tied, point[3:], strict=True)
                return len(cases), {other: power / abs(point[0]) for other, power in powers if point[0]}
        return len(cases), None

    def _hypotheses(self) -> list[tuple[Form, ...]]:
        """Systems of which one holds. A hypothesis of another kind is left out."""
        trend, log, loglog, *tied = self.axes.values()
        large = _plus(self.zero, trend, self.direction)
        counts = [
            axis for other, axis in zip(self.tied, tied, strict=True) if self.domain.ranges[other].kind == "whole"
        ]
        systems = [(loglog, _plus(log, loglog, -SLOWER), _plus(large, log, -SLOWER), *counts)]
        for condition in self.domain.conditions:
            if condition.op in (">", ">=", "=") and (cases := attempt(lambda c=condition: self._balance(c.args[0]))):  # type: ignore[misc]
                sides = (1, -1) if condition.op == "=" else (1,)
                added = [(*case.conditions, *(_plus(self.zero, case.form, side) for side in sides)) for case in cases]
                spend(len(systems) * len(added))
                systems = [(*system, *more) for system in systems for more in added]
        return systems

    def _balance(self, difference: Node) -> list[Case]:
        """The ratio of the positive terms to the negative ones."""
        terms = [term for term in _summands(difference) if term.op != "number" or term.value]
        above, below = ([term for term in terms if self._sign(term) == side] for side in (1, -1))
        return self._cases(call("+", *above) / call("+", *below)) if above and below else []

    def _sign(self, node: Node) -> int:
        spend(1)
        if not node.symbols:
            try:
                signs = {balls.sign(Valuation({}).value(node))}
            except Undefined:
                signs = {0}
        elif node.op == "symbol" or node in self.axes:
            signs = {int(node.symbols <= self.positive)}
        elif node.op == "*":
            signs = {reduce(int.__mul__, map(self._sign, node.args))}
        elif node.op == "^" and node.args[1].op == "number":
            side = self._sign(node.args[0])
            signs = {1 if side > 0 else (-1) ** int(node.args[1].value.p % 2) * (node.args[1].value.q == 1)}
        else:
            signs = set(map(self._sign, node.args)) if node.op in ("+", "max") else {0}
        if len(signs) != 1 or 0 in signs:
            raise Stuck("a formula is not made of positive terms")
        return signs.pop()

    def _cases(self, node: Node) -> list[Case]:
        """For the size of a formula that has a sign."""
        if node in self.axes or node.symbols.isdisjoint([self.name, *self.tied]):
            return [Case((), self.axes.get(node, self.zero))]
        if node.op == "^":
            return [
                case._replace(form=_plus(self.zero, case.form, node.args[1].value))
                for case in self._cases(node.args[0])
            ]
        side = self._sign(node) if node.op == "max" else 1  # of negative numbers, the greatest is the smallest in size

        def joined(first: list[Case], second: list[Case]) -> list[Case]:
            pairs = [(a, b) for a in first for b in second]
            if node.op == "*":
                return [Case(a.conditions + b.conditions, _plus(a.form, b.form)) for a, b in pairs]
            return [
                Case((*a.conditions, *b.conditions, _plus(self.zero, _plus(a.form, b.form, -1), side)), a.form)
                for pair in pairs
                for a, b in (pair, pair[::-1])
            ]

        return reduce(joined, map(self._cases, node.args))


def _summands(node: Node) -> Iterator[Node]:
    if node.op == "+":
        yield from (term for part in node.args for term in _summands(part))
    else:
        yield node
