"""Asymptotic expansions with exact coefficients and a bound on the remainder. Every limit comes from one."""

from collections.abc import Callable, Iterable, Mapping
from functools import cmp_to_key, reduce
from math import factorial, prod
from typing import NamedTuple, TypeVar

from flint import fmpq

from theory.exact.balls import Number
from theory.exact.budget import Stuck, spend
from theory.proof.expansions.scales import Scale, compare, scale_of
from theory.proof.normal_form import functions
from theory.proof.normal_form.functions import (
    DERIVATIVES_OF_GAMMA,
    FUNCTIONS,
    HALF,
    PI,
    derivative,
    is_zero,
    substituted,
)
from theory.proof.normal_form.terms import (
    EXPANDED,
    ONE,
    ZERO,
    Exponent,
    Indeterminate,
    Smooth,
    alone,
    constant,
    fraction,
    is_natural,
    total,
    variable,
)

LENGTHS = (2, 4, 7, 12)  # numbers of terms that are tried in turn, as leading ones cancel
_Value = TypeVar("_Value")
_Z = variable("·", positive=False)  # the argument of a function that is being expanded


class Expansion(NamedTuple):
    """Σ coefficient·scale, fastest first, plus O(error); exact if there is no error."""

    terms: list[tuple[Scale, Smooth]]
    error: Scale | None = None


class Limit(NamedTuple):
    """`infinite` is 1 for ∞ and −1 for −∞; if it is 0, the limit is `value`."""

    infinite: int
    value: Smooth = ZERO

    def __str__(self) -> str:
        return {1: "oo", -1: "-oo"}.get(self.infinite, self.value.text)


class _TooShort(Stuck):
    """All the terms that were kept have cancelled."""


class Expander:
    """The arithmetic of series that are cut to some length. `sign` gives the strict sign of a coefficient."""

    def __init__(self, sign: Callable[[Smooth], int], length: int) -> None:
        self.sign, self.length, self.unit = sign, length, Scale({})
        self._order: dict[tuple[Scale, Scale], int] = {}

    def order(self, a: Scale, b: Scale) -> int:
        spend(1)
        if (a, b) not in self._order:
            self._order[a, b] = compare(a, b, self.sign)
            self._order[b, a] = -self._order[a, b]
        return self._order[a, b]

    def constant(self, value: Smooth | Number) -> Expansion:
        return Expansion([(self.unit, constant(value))] if value else [])

    def sum(self, parts: Iterable[Expansion]) -> Expansion:
        parts, key = list(parts), cmp_to_key(self.order)
        error = max((part.error for part in parts if part.error is not None), key=key, default=None)
        terms = [term for part in parts for term in part.terms if error is None or self.order(term[0], error) > 0]
        merged: list[tuple[Scale, Smooth]] = []
        for scale, c in sorted(terms, key=lambda term: key(term[0]), reverse=True):
            merged.append((scale, c + merged.pop()[1] if merged and not self.order(merged[-1][0], scale) else c))
        merged = [(scale, c) for scale, c in merged if not is_zero(c)]
        return Expansion(merged[: self.length], merged[self.length][0] if len(merged) > self.length else error)

    def times(self, a: Expansion, b: Expansion) -> Expansion:
        errors = [x.error * size for x, y in ((a, b), (b, a)) if x.error and (size := _size(y))]
        products = [(s * t, c * d) for s, c in a.terms for t, d in b.terms]
        return self.sum([Expansion(products), *(Expansion([], error) for error in errors)])

    def leading(self, series: Expansion) -> tuple[Scale, Smooth, int]:
        """The first scale, its coefficient, and the sign that the series has in the end."""
        if not series.terms:
            raise _TooShort("no leading term was found")
        if not (side := self.sign(series.terms[0][1])):
            raise Stuck("a leading coefficient vanishes")
        return *series.terms[0], side

    def limit(self, series: Expansion) -> Limit:
        if series.terms and self.order(series.terms[0][0], self.unit) > 0:
            return Limit(self.leading(series)[2])
        return Limit(0, self._parted(series)[1])

    def _parted(self, series: Expansion) -> tuple[list[tuple[Scale, Smooth]], Smooth, Expansion]:
        """The terms that grow, the constant, and what tends to 0."""
        if series.error and self.order(series.error, self.unit) >= 0:
            raise _TooShort("the remainder of an expansion does not vanish")
        large, middle, small = ([t for t in series.terms if self.order(t[0], self.unit) == side] for side in (1, 0, -1))
        return large, middle[0][1] if middle else ZERO, Expansion(small, series.error)

    def _power_series(self, coefficient: Callable[[int], Smooth | Number], small: Expansion) -> Expansion:
        """Σ coefficient(k)·smallᵏ, for a function that is analytic at 0."""
        parts, power = [self.constant(coefficient(0))], small
        for k in range(1, self.length + 1 if _size(small) else 1):
            parts.append(self.times(self.constant(coefficient(k)), power))
            power = self.times(power, small)
        return self.sum([*parts, Expansion([], _size(power))])

    def _normalised(self, series: Expansion) -> tuple[Scale, Smooth, Expansion]:
        """A positive series as coefficient·scale·(1 + small)."""
        scale, c, side = self.leading(series)
        if side < 0:
            raise Stuck("a root or a logarithm is undefined")
        rest = Expansion(series.terms[1:], series.error)
        return scale, c, self.times(rest, Expansion([(scale**-1, functions.inverse(c, 1))]))

    def power(self, series: Expansion, exponent: Exponent) -> Expansion:
        if is_natural(exponent) and (exponent <= EXPANDED or self.leading(series)[2] < 0):
            spend(int(exponent))
            return reduce(self.times, [series] * int(exponent))
        (scale, c, small), q = self._normalised(series), fraction(exponent)
        rest = self._power_series(lambda k: prod(((q - j) / (j + 1) for j in range(k)), start=fmpq(1)), small)
        return self.times(Expansion([(scale**q, functions.power(c, exponent))]), rest)

    def log(self, series: Expansion) -> Expansion:
        scale, c, small = self._normalised(series)
        rest = self._power_series(lambda k: fmpq((-1) ** (k + 1), k) if k else functions.log(c), small)
        return self.sum([Expansion([(scale_of(g), power) for g, power in scale.powers.items()]), rest])

    def exp(self, series: Expansion) -> Expansion:
        if series.error and self.order(series.error, self.unit) >= 0 and self.length >= LENGTHS[1]:
            scale, c, side = self.leading(series)
            if side < 0:  # too little is known for a term, but enough for a bound
                return Expansion([], Scale({scale.generator: c * fmpq(1, 2)}))
        large, middle, small = self._parted(series)
        first = Scale({scale.generator: c for scale, c in large}), functions.exp(middle)
        return self.times(Expansion([first]), self._power_series(lambda k: fmpq(1, factorial(k)), small))

    def of(self, term: Smooth, given: Mapping[Indeterminate, Expansion]) -> Expansion:
        """The series of a term, from those of the variables that move."""
        known = dict(given)

        def of_atom(atom: Indeterminate) -> Expansion:
            if atom not in known:
                known[atom] = self.function(atom.kind, of_term(atom.argument))
            return known[atom]

        def of_term(term: Smooth) -> Expansion:
            parts = []
            for monomial, c in term.collected(lambda atom, _: atom.variables & given.keys()).items():
                factors = [self.power(of_atom(atom), e) for atom, e in monomial if atom.kind != "exp"]
                if exponent := total(atom.argument * fraction(e) for atom, e in monomial if atom.kind == "exp"):
                    factors.append(self.exp(of_term(exponent)))
                parts.append(reduce(self.times, factors, self.constant(c)))
            return self.sum(parts)

        return of_term(term)

    def function(self, kind: str, series: Expansion) -> Expansion:
        if kind in ("base", "log"):
            return series if kind == "base" else self.log(series)
        if kind in ("sin", "cos") and (size := _size(series)) and self.order(size, self.unit) > 0:
            return Expansion([], self.unit)
        if (limit := self.limit(series)).infinite:
            return self._far(kind, series, limit.infinite)
        z, centre = alone(_Z), limit.value
        if kind in DERIVATIVES_OF_GAMMA and not self.sign(centre):
            return self.of(_derivative_of_gamma(kind, functions.lgamma(z + 1) - functions.log(z)), {_Z: series})
        if kind in ("asin", "erfinv") and not self.sign(ONE - centre * centre):
            return self._at_edge(kind, series, self.sign(centre))
        slopes = [FUNCTIONS[kind](z)]

        def coefficient(k: int) -> Smooth:
            if k:
                slopes.append(derivative(slopes[-1], _Z) * fmpq(1, k))
            return substituted(slopes[k], {_Z: centre})

        return self._power_series(coefficient, self._parted(series)[2])

    def _far(self, kind: str, series: Expansion, side: int) -> Expansion:
        """The classical expansions at ±∞, each in z = |argument|."""
        z, count = alone(_Z), self.length
        given = {_Z: self.times(series, self.constant(side))}
        remainder, over = Expansion([], series.terms[0][0] ** (1 - 2 * count)), functions.inverse(z, 1)
        if kind == "atan":
            return self.of((PI * fmpq(1, 2) - FUNCTIONS["atan"](over)) * side, given)
        if kind == "erfc":
            terms = (over ** (2 * k) * fmpq(prod(range(1, 2 * k, 2)), (-2) ** k) for k in range(count))
            front = self.of(functions.exp(-z * z) * over * functions.power(PI, -HALF) * side, given)
            tail = self.times(front, self.sum([self.of(total(terms), given), remainder]))
            return self.sum([self.constant(1 - side), tail])
        if kind not in DERIVATIVES_OF_GAMMA or side < 0:
            raise Stuck(f"{kind} is undefined")
        return self.sum([self.of(_derivative_of_gamma(kind, stirling(z, count - 1)), given), remainder])

    def _at_edge(self, kind: str, series: Expansion, side: int) -> Expansion:
        """Where the argument tends to ±1, in z = 1 − |argument|."""
        z = alone(_Z)
        given = {_Z: self.sum([self.constant(1), self.times(series, self.constant(-side))])}
        if kind == "asin":
            half = FUNCTIONS["asin"](functions.power(z * fmpq(1, 2), HALF))
            return self.of((PI * fmpq(1, 2) - half * 2) * side, given)
        depth = -functions.log(z)  # erfinv² = depth − log(π·depth)/2 + O(log(depth)/depth)
        remainder = Expansion([], self.leading(self.of(functions.log(depth) * functions.inverse(depth, 1), given))[0])
        square = self.sum([self.of(depth - functions.log(PI * depth) * fmpq(1, 2), given), remainder])
        return self.times(self.power(square, HALF), self.constant(side))


def _size(series: Expansion) -> Scale | None:
    """A scale that bounds the series, unless it is exactly 0."""
    return series.terms[0][0] if series.terms else series.error


def stirling(z: Smooth, corrections: int) -> Smooth:
    """Stirling's series for log Γ(z). At z > 0 it is too low with an even number of corrections, and else too high."""
    over = functions.inverse(z, 1)
    terms = (over ** (2 * k - 1) * (fmpq.bernoulli(2 * k) / (2 * k * (2 * k - 1))) for k in range(1, corrections + 1))
    return total([(z - fmpq(1, 2)) * functions.log(z), -z, functions.log(PI * 2) * fmpq(1, 2), *terms])


def _derivative_of_gamma(kind: str, lgamma: Smooth) -> Smooth:
    return reduce(derivative, [_Z] * DERIVATIVES_OF_GAMMA.index(kind), lgamma)


def expand(
    term: Smooth,
    x: Indeterminate,
    path: Smooth,
    sign: Callable[[Smooth], int],
    read: Callable[[Expander, Expansion], _Value],
) -> _Value:
    """What can be read from the term's series, where x follows `path`: a term in x itself, which tends to ∞."""
    for length in LENGTHS:
        expander = Expander(sign, length)
        try:
            return read(expander, expander.of(term, {x: expander.of(path, {x: Expansion([(scale_of(0), ONE)])})}))
        except _TooShort:
            continue
    raise Stuck("the leading terms of an expansion cancel")


def limit(term: Smooth, x: Indeterminate, end: Number | None, side: int, sign: Callable[[Smooth], int]) -> Limit:
    """As x rises to the end of its range (side 1) or falls to it (side −1). None is an infinite end."""
    path = alone(x) * side if end is None else constant(end) - Smooth({((x, -1),): fmpq(side)})
    return expand(term, x, path, sign, Expander.limit)
