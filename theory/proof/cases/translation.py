"""A formula as a smooth term on one region. Each absolute value, maximum and floor asks for a case distinction."""

from collections.abc import Sequence
from functools import reduce
from math import factorial
from typing import Self

from flint import arb, fmpq

from theory.exact import balls, tree
from theory.exact.budget import Stuck, Undefined, spend
from theory.exact.tree import Node, call, symbol
from theory.proof.cases.regions import REAL, Extent, Region
from theory.proof.cases.splitting import FEW, Outside, Refine, Signs, Varies, strict_sign
from theory.proof.normal_form import functions, terms
from theory.proof.normal_form.functions import FUNCTIONS, PI
from theory.proof.normal_form.terms import ONE, ZERO, Indeterminate, Smooth, constant, total


class Translator:
    """Raises `Undefined` if a formula has no value anywhere on the region, and `Varies` or `Refine` to have it cut."""

    def __init__(self, region: Region, signs: Signs) -> None:
        self.region, self._signs = region, signs
        self._known: dict[Node, Smooth] = {}

    def signs(self, term: Smooth) -> set[int]:
        return self._signs(term, self.region)

    def nonnegative(self, term: Smooth) -> bool:
        if -1 in (signs := self.signs(term)) and len(signs) > 1:
            raise Varies(term)
        return -1 not in signs

    def sign(self, term: Smooth) -> int:
        """The strict sign on the whole box, without the region's facts: a term must be defined throughout its box."""
        signs = self._signs(term, Region(self.region.ranges))
        if len(signs) > 1 and len(self.signs(term)) == 1:
            raise Stuck("the set on which it is defined could not be described")
        return strict_sign(signs, term)

    def _known_sign(self, term: Smooth) -> int:
        return min(signs) if len(signs := self._signs(term, Region(self.region.ranges))) == 1 else 0

    def given(self, conditions: Sequence[Node]) -> Self:
        """Raises `Outside` unless the conditions hold on the region."""
        if not self.holds(Node("and", tuple(conditions))):
            raise Outside
        return self

    def holds(self, condition: Node) -> bool:
        """An `integer` condition that cannot be tested counts as met, which only makes the domain larger."""
        if condition.op in ("and", "or"):
            decisive, needs = condition.op == "or", []
            for part in condition.args:
                try:
                    if self.holds(part) == decisive:
                        return decisive
                except (Varies, Refine) as need:
                    needs.append(need)
            if needs:
                raise min(needs, key=_difficulty)
            return not decisive
        try:
            term = self.term(condition.args[0])
        except Undefined:
            return False
        if condition.op == "integer":
            return bool(term.variables) or self.region.is_integer(term) or self.floor(condition, term) == term
        signs, wanted = self.signs(term), balls.SIGNS[condition.op]
        if signs & wanted and signs - wanted:
            raise Varies(term)
        return signs <= wanted

    def term(self, node: Node) -> Smooth:
        if node not in self._known:
            spend(3)
            self._known[node] = self._work_out(node)
        return self._known[node]

    def _work_out(self, node: Node) -> Smooth:
        if node.op == "symbol":
            return self.region.values[node.value]
        if not node.args:
            return PI if node.op == "pi" else constant(node.value)
        if node.op == "root":
            return self._root(node)
        args = [self.term(arg) for arg in node.args]
        x = args[0]
        match node.op:
            case "+":
                return total(args)
            case "*":
                return reduce(Smooth.__mul__, args)
            case "^":
                return self._power(node, *args)
            case "rounded":
                raise Stuck("it holds a rounded number")
            case "log":
                return self._log(x)
            case "abs":
                return x if self.nonnegative(x) else -x
            case "max":
                return x if self.nonnegative(x - args[1]) else args[1]
            case "sign":
                return constant(strict_sign(self.signs(x), x))
            case "floor":
                return self.floor(node, x)
            case "gamma":
                return self._gamma(x)
            case "binomial":
                return self._binomial(*args)
            case "sin" | "cos":
                return self.wave(node, x)
            case "asin" | "erfinv":
                return self._inverse(node, x)
        return FUNCTIONS[node.op](x)

    def _log(self, x: Smooth) -> Smooth:
        if self.sign(x) <= 0:
            raise Undefined
        return functions.log(x, self._known_sign)

    def _power(self, node: Node, base: Smooth, exponent: Smooth) -> Smooth:
        q = None if exponent.rational is None else terms.exponent_of(exponent.rational)
        if q is not None and terms.is_natural(q) and q <= terms.EXPANDED:
            return base ** int(q)
        if not (side := self.sign(base)):
            if (direction := strict_sign(self.signs(exponent), exponent)) < 0:
                raise Undefined
            return ZERO if direction else ONE
        if side < 0 and not self.region.is_integer(exponent):
            if q is not None:
                raise Undefined
            raise Stuck("a negative number has a power that may not be whole")
        turn = self.wave(call("cos", tree.PI * node.args[1]), PI * exponent) if side < 0 else ONE
        if q is None:
            return functions.exp(exponent * self._log(base * side)) * turn
        return functions.power(base * side, q, self._known_sign) * turn

    def _gamma(self, x: Smooth) -> Smooth:
        if self.sign(x) > 0:
            return functions.exp(functions.lgamma(x))
        if self.region.is_integer(x):
            raise Undefined
        if self.sign(x + FEW) <= 0 or not (side := self.sign(x)):
            raise Stuck("the gamma function has an argument far below 0")
        return self._gamma(x + 1) * functions.inverse(x, side)

    def _binomial(self, n: Smooth, k: Smooth) -> Smooth:
        if self.region.is_integer(k):
            if self.sign(k + fmpq(1, 2)) < 0:
                return ZERO
            if k.rational is not None and (count := int(k.rational)) <= FEW:
                return reduce(Smooth.__mul__, (n - j for j in range(count)), ONE) * fmpq(1, factorial(count))
            if self.region.is_integer(n) and self.nonnegative(n) and not self.nonnegative(n - k):
                return ZERO
        if any(self.sign(x + 1) <= 0 for x in (n, k, n - k)):
            raise Stuck("a binomial coefficient has a negative argument")
        top, left, right = (functions.lgamma(x + 1) for x in (n, k, n - k))
        return functions.aligned(functions.exp(top - left - right))

    def _inverse(self, node: Node, x: Smooth) -> Smooth:
        room = self.sign(ONE - x * x)
        if room < 0 or (room == 0 and node.op == "erfinv"):
            raise Undefined
        return FUNCTIONS[node.op](x) if room else PI * fmpq(self.sign(x), 2)

    def wave(self, node: Node, x: Smooth) -> Smooth:
        """A sine or cosine. Whole turns are dropped, for which an integer may have to be split into even and odd."""
        kept = []
        for monomial, c in x:
            part = Smooth({monomial: c})
            turns = part * functions.inverse(PI * 2, 1)
            if part.variables and self.region.is_integer(turns * 2) and not self.region.is_integer(turns):
                raise Refine(parities(self.region, min(part.variables)))
            kept += [] if self.region.is_integer(turns) else [part]
        return FUNCTIONS[node.op](total(kept))

    def floor(self, node: Node, x: Smooth) -> Smooth:
        """If it takes many values, it is a new whole variable n, and only the regions with n ≤ x < n + 1 are kept."""
        if node in self.region.values:
            n = self.region.values[node]
            if not self.nonnegative(x - n) or self.nonnegative(x - n - 1):
                raise Outside
            return n
        whole = total(part for monomial, c in x if self.region.is_integer(part := Smooth({monomial: c})))
        rest = x - whole
        low, high = map(balls.floor, self.region.bounds(rest) if rest.variables else _enclosure(rest))
        low, high = (end if balls.is_integer(end) else None for end in (low, high))
        if low is not None and high is not None and high - low < FEW:
            return whole + next(n for n in range(int(high), int(low) - 1, -1) if n == low or self.nonnegative(rest - n))
        if not rest.variables:
            raise Stuck("a number is too large to round")
        if self.region.is_integer(rest * 2):
            raise Refine(parities(self.region, min(rest.variables)))
        wider, n = self.region.with_variable(Extent(low, high, "whole"))
        raise Refine([wider.with_value(node, whole + n)])

    def _root(self, node: Node) -> Smooth:
        """It is a new variable, and only the regions on which it solves its equation are kept."""
        gap, low, high = node.args
        if node not in self.region.values:
            wider, t = self.region.with_variable(REAL)
            raise Refine([wider.with_value(node, t)])
        t = self.region.values[node]
        if not (self.nonnegative(t - self.term(low)) and self.nonnegative(self.term(high) - t)):
            raise Outside
        if any(part.op in ("root", "floor") and node.value in part.symbols for part in gap.walk()):
            raise Stuck("the prover cannot work with one root inside another")
        inner = Translator(self.region, self._signs)
        inner._known[symbol(node.value)] = t
        inner.given([call("=", gap)])
        return t


def _enclosure(number: Smooth) -> tuple[balls.Number, balls.Number]:
    def narrow() -> tuple[balls.Number, balls.Number]:
        if not (ball := arb(number.ball({}))).rad() < 1:
            raise balls.Blurred("a number is too large to round")
        return ball.lower(), ball.upper()

    return balls.sharpened(narrow)


def parities(region: Region, x: Indeterminate) -> list[Region]:
    """The regions on which a whole variable is even and odd."""
    low, high, _ = region.ranges[x]
    found = []
    for odd in (0, 1):
        first = None if low is None else fmpq(((low - odd) / 2).ceil())
        last = None if high is None else fmpq(((high - odd) / 2).floor())
        if first is not None and first == last:
            found.append(region.put(x, constant(2 * first + odd)))
        elif first is None or last is None or first < last:
            wider, half = region.with_variable(Extent(first, last, "whole"))
            found.append(wider.put(x, half * 2 + odd))
    return found


def _difficulty(need: Varies | Refine) -> tuple[int, int]:
    """Simple bounds come first, as later conditions are easier to solve within them."""
    return (len(need.term.variables), len(need.term.nested)) if isinstance(need, Varies) else (1, 2)
