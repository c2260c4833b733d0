"""Limits and orders along one path, on which every symbol is a formula in the trend's symbol or stays fixed."""

from flint import fmpq

from theory.exact import balls
from theory.exact.budget import Stuck
from theory.exact.intervals import LINE, Box
from theory.exact.tree import Node
from theory.proof.cases.regions import Extent, Region
from theory.proof.cases.splitting import Refine, Signs, Varies, strict_sign
from theory.proof.cases.translation import Translator
from theory.proof.decision import exactly
from theory.proof.expansions import series
from theory.proof.expansions.series import Expander, Limit
from theory.proof.limits.question import Question
from theory.proof.normal_form.factors import plain_sign
from theory.proof.normal_form.functions import inverse, is_zero, log
from theory.proof.normal_form.terms import Indeterminate, Smooth, alone, constant


class Eventually(Translator):
    """Formulas as they are for all large x, at each fixed value of the other variables.

    A quantity that keeps oscillating, such as sin x or x − ⌊x⌋, becomes a variable with a closed range. No case is
    ever split on it, and expansions are uniform in it because that range is compact.
    """

    def __init__(self, region: Region, signs: Signs, x: Indeterminate) -> None:
        super().__init__(region, self._eventual_signs)
        self.x, self._fixed_signs = x, signs

    def _coefficient_sign(self, term: Smooth) -> int:
        return strict_sign(self._fixed_signs(term, self.region), term)

    def _eventual_signs(self, term: Smooth, region: Region) -> set[int]:
        if self.x not in term.variables:
            return self._fixed_signs(term, region)
        if (side := plain_sign(term)) or is_zero(term):
            return {side}
        return {series.expand(term, self.x, alone(self.x), self._coefficient_sign, Expander.leading)[2]}

    def _known_sign(self, term: Smooth) -> int:
        try:
            return super()._known_sign(term)
        except Varies:
            return 0

    def limit(self, term: Smooth) -> Limit:
        return series.limit(term, self.x, None, 1, self._coefficient_sign)

    def oscillates(self, term: Smooth) -> bool:
        return any(self.region.ranges[y].kind == "closed" for y in term.variables)

    def _work_out(self, node: Node) -> Smooth:
        try:
            if node.op in _BOUNDED and node in self.region.values:
                return self.region.values[node]
            return super()._work_out(node)
        except Varies as need:
            if node.op in _BOUNDED and self.oscillates(need.term):
                return self._unknown(node, *self._range(node))
            raise

    def _range(self, node: Node) -> tuple[fmpq, fmpq]:
        ends = Box(dict.fromkeys(node.symbols, LINE)).bounds(node)
        low, high = (balls.floor(end * side) * side for end, side in zip(ends, (1, -1), strict=True))
        if not (balls.is_integer(low) and balls.is_integer(high)):
            raise Stuck("an oscillating quantity has no bounds")
        return low, high

    def _unknown(self, key: Node, low: fmpq, high: fmpq) -> Smooth:
        if key not in self.region.values:
            wider, unknown = self.region.with_variable(Extent(low, high, "closed"))
            raise Refine([wider.with_value(key, unknown)])
        return self.region.values[key]

    def wave(self, node: Node, x: Smooth) -> Smooth:
        if self.x not in x.variables:
            return super().wave(node, x)
        try:
            found = super().wave(node, x)
        except Refine:
            return self._unknown(node, fmpq(-1), fmpq(1))
        turning = any(self.limit(atom.argument).infinite for atom in found.atoms if atom.kind in ("sin", "cos"))
        return self._unknown(node, fmpq(-1), fmpq(1)) if turning else found

    def floor(self, node: Node, x: Smooth) -> Smooth:
        if self.region.is_integer(x):
            return x
        if self.x not in x.variables and not self.oscillates(x):
            return super().floor(node, x)
        if not (limit := self.limit(x)).infinite and not limit.value.variables:
            whole = super().floor(Node("limit"), limit.value)
            return whole if self.nonnegative(x - whole) else whole - 1
        return x - self._unknown(node, fmpq(0), fmpq(1))

    def _root(self, node: Node) -> Smooth:
        raise Stuck("the prover takes no limit of a root")

    def answer(self, question: Question) -> tuple[bool, str]:
        """Whether it holds throughout the region, and why."""
        a = self.term(question.lhs)
        if question.tends in ("oo", "-oo"):
            limit = self._limit_by_logs(a, constant(1))
            return str(limit) == question.tends, self._in_words(question, limit)
        b = self.term(question.rhs)
        if question.tends == "value":
            limit = self._limit_by_logs(a, constant(1))
            return not limit.infinite and not self.sign(limit.value - b), self._in_words(question, limit)
        if question.tends == "ratio":
            if not self.sign(b):
                raise Stuck("the right side vanishes, so the ratio of the sides is undefined")
            limit = self._limit_by_logs(a, b)
            return not limit.infinite and not self.sign(limit.value - 1), self._in_words(question, limit)
        if (side := self.sign(b)) < 0:
            raise Stuck("the right side of an order must be positive")
        if not side:
            if (left := self.sign(a)) < 0:
                raise Stuck("the right side is 0 and the left is negative")
            return not (left and question.above), f"the right side is 0 and the left is {'positive' if left else '0'}"
        limit = self._limit_by_logs(a, b)
        if limit.infinite < 0 and not question.below:
            raise Stuck("the ratio of the sides tends to -oo, and an order compares sizes")
        fails = question.above and limit.infinite > 0
        fails |= question.below and (limit.infinite < 0 or (not limit.infinite and self.nonnegative(-limit.value)))
        return not fails, self._in_words(question, limit)

    def _limit_by_logs(self, a: Smooth, b: Smooth) -> Limit:
        """Of a/b. Its logarithm may have an expansion where it has none, as with the factorial of a factorial."""
        ratio = a * inverse(b, self.sign(b))
        try:
            return self.limit(ratio)
        except Varies:
            raise
        except Stuck:
            if not (side := self.sign(ratio)):
                return Limit(0)
            if not (direction := self.limit(log(ratio * side)).infinite):
                raise
            return Limit(side if direction > 0 else 0)

    def _in_words(self, question: Question, limit: Limit) -> str:
        if self.oscillates(limit.value):
            return f"{question.subject} stays between bounds that decide it"
        return f"{question.subject} tends to {limit if limit.infinite else exactly(limit.value)}"


_BOUNDED = ("abs", "max", "sign")
