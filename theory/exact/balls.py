"""Formulas at exact points: a fraction where that is cheap, and else a ball that certainly holds the value."""

import math
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, TypeAlias, TypeVar

from flint import arb, ctx, fmpq, fmpz

from theory.exact.budget import BITS, Stuck, Undefined, spend
from theory.exact.tree import Node

Number: TypeAlias = Any  # an fmpq or an arb
_Value = TypeVar("_Value")

PRECISIONS = (BITS, 1024, 4096)
LONGEST = 20_000  # bits of a fraction, beyond which it is treated as a ball
LARGEST_FACTORIAL = 1000  # that is written out
_TOWER = arb(2) ** 4096  # a function of a larger argument could take any time
ROUNDING = arb(1, 2.0**-50)  # sympy's floats have at least the digits of a double
SIGNS = {">": {1}, ">=": {0, 1}, "=": {0}, "!=": {-1, 1}}


class Blurred(Stuck):
    """A ball is too wide to tell."""


def certain_sign(value: Number) -> set[int]:
    """The sign alone, or nothing if the ball does not show it."""
    return {1} if value > 0 else {-1} if value < 0 else {0} if value == 0 else set()


def sign(value: Number) -> int:
    if certain := certain_sign(value):
        return certain.pop()
    raise Blurred("two numbers agree to over 1000 digits, and algebra does not show them equal")


def sharpened(question: Callable[[], _Value]) -> _Value:
    """The answer at the first precision that gives one."""
    for bits in PRECISIONS[:-1]:
        try:
            with ctx.workprec(bits):
                return question()
        except Blurred:
            continue
    with ctx.workprec(PRECISIONS[-1]):
        return question()


def special(name: str, x: Number) -> Number:
    """A function of one ball, by its name in flint. `psi0`, `psi1`, … are the derivatives of `lgamma`."""
    x = arb(x)
    spend((1 if name in ("exp", "log") else 25 if name == "erfinv" else 6) * (ctx.prec // BITS) ** 2 + 1)
    if not abs(x) < _TOWER and name not in ("log", "atan"):
        return arb.nan()
    if name.startswith("psi"):
        order = int(name[3:])
        return (-1) ** (order + 1) * math.factorial(order) * arb(order + 1).zeta(x) if order else x.digamma()
    return getattr(x, name)()


def raised(base: Number, exponent: Number) -> Number:
    """0⁰ is 1, and a negative number has only whole powers."""
    if is_integer(exponent) and exponent >= 0 and exponent < 2**32:
        short = isinstance(base, fmpq) and base.height_bits() * exponent <= LONGEST
        return (base if short else arb(base)) ** int(exponent)
    if (side := sign(base)) == 0:
        if sign(exponent) < 0:
            raise Undefined
        return fmpq(sign(exponent) == 0)
    if side < 0:
        if not _certainly_integer(exponent):
            raise Undefined
        return raised(-base, exponent) * (-1 if exponent.p % 2 else 1)
    if isinstance(base, fmpq) and isinstance(exponent, fmpq) and base.height_bits() * exponent.height_bits() < LONGEST:
        if exponent < 0:
            return raised(1 / base, -exponent)
        if 1 < exponent.q <= base.height_bits():
            degree = int(exponent.q)
            if (root := fmpq(base.p.root(degree), base.q.root(degree))) ** degree == base:
                return raised(root, fmpq(exponent.p))
    return 1 / base if exponent == -1 else special("exp", special("log", base) * exponent)


def is_integer(value: Number) -> bool:
    return isinstance(value, fmpq) and value.q == 1


def _certainly_integer(value: Number) -> bool:
    if isinstance(value, arb) and value.contains_integer():
        raise Blurred("a number may or may not be an integer")
    return is_integer(value)


def floor(value: Number) -> Number:
    if isinstance(value, fmpq):
        return fmpq(value.floor())
    if not abs(value) < _TOWER:
        return value + arb(0, 1)
    whole = value.floor().unique_fmpz()
    return value.floor() if whole is None else fmpq(whole)


def _gamma(x: Number) -> Number:
    if not x > 0 and _certainly_integer(x):
        raise Undefined
    return fmpq(fmpz.fac_ui(int(x) - 1)) if is_integer(x) and x <= LARGEST_FACTORIAL else special("gamma", x)


def _binomial(n: Number, k: Number) -> Number:
    if is_integer(k) and (k < 0 or (is_integer(n) and 0 <= n < k)):
        return fmpq(0)
    if is_integer(n) and is_integer(k) and n >= 0:
        k = min(k, n - k)
    if is_integer(k) and k <= LARGEST_FACTORIAL:
        spend(int(k))
        return reduce(_product, ((n - j) / (j + 1) for j in range(int(k))), fmpq(1))
    if not (k > -1 and n > -1 and n - k > -1):
        raise Stuck("a binomial coefficient has an argument that is negative and not whole")
    return _gamma(n + 1) / _gamma(k + 1) / _gamma(n - k + 1)


def _shortened(value: Number) -> Number:
    if isinstance(value, fmpq) and (bits := value.height_bits()) > 1000:
        spend(bits // 100)
        return arb(value) if bits > LONGEST else value
    return value


def _product(x: Number, y: Number) -> Number:
    return _shortened(x * y)


def _log(x: Number) -> Number:
    if sign(x) <= 0:
        raise Undefined
    return special("log", x)


def _inverse(name: str, x: Number) -> Number:
    room = sign(1 - abs(x))
    if room < 0 or (room == 0 and name == "erfinv"):
        raise Undefined
    return special(name, x)


_OPERATIONS: dict[str, Callable[..., Number]] = {
    "+": lambda *xs: reduce(lambda x, y: _shortened(x + y), xs),
    "*": lambda *xs: reduce(_product, xs),
    "^": raised, "pi": arb.pi, "log": _log, "abs": abs, "floor": floor, "gamma": _gamma, "binomial": _binomial,
    "rounded": lambda x: x * ROUNDING,
    "sign": lambda x: fmpq(sign(x)),
    "max": lambda x, y: x if x >= y else y if y >= x else arb(x).max(arb(y)),
    **{name: partial(_inverse, name) for name in ("asin", "erfinv")},
    **{name: partial(special, name) for name in ("exp", "sin", "cos", "atan", "erfc")},
}  # fmt: skip


class Valuation:
    """Values of formulas and conditions, where each symbol has a value."""

    def __init__(self, values: Mapping[str, Number]) -> None:
        self.values = values
        self._known: dict[Node, Number] = {}

    def value(self, node: Node) -> Number:
        if node.op == "number":
            return node.value
        if node.op == "symbol":
            return self.values[node.value]
        if (found := self._known.get(node)) is None:
            spend(2)
            found = self._root(node) if node.op == "root" else _OPERATIONS[node.op](*map(self.value, node.args))
            if isinstance(found, arb) and not found.is_finite():
                raise Blurred("a number is too large to bound")
            if isinstance(found, arb) and found.is_exact() and abs(found) <= 1 and found.is_integer():
                found = fmpq(found.unique_fmpz())  # as log(1) and exp(0) are
            self._known[node] = found
        return found

    def holds(self, condition: Node) -> bool:
        """A comparison fails where one of its sides is undefined."""
        if condition.op in ("and", "or"):
            return (all if condition.op == "and" else any)(map(self.holds, condition.args))
        try:
            value = self.value(condition.args[0])
        except Undefined:
            return False
        return _certainly_integer(value) if condition.op == "integer" else sign(value) in SIGNS[condition.op]

    def _root(self, node: Node) -> Number:
        """By bisection, which keeps a change of sign between its ends."""
        gap, *ends = node.args
        if gap.operations & {"floor", "sign"}:
            raise Stuck("a root of a formula with jumps may not exist")

        def side(t: Number) -> int:
            return sign(Valuation({**self.values, node.value: t}).value(gap))

        low, high = (arb(self.value(end)) for end in ends)
        if (first := side(low)) * side(high) > 0:
            raise Undefined
        for _ in range(ctx.prec // 3):
            middle = ((low + high) / 2).mid()
            try:
                low, high = (middle, high) if side(middle) == first else (low, middle)
            except Blurred:
                break
        return low.union(high)
