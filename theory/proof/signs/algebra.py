"""Methods that rewrite an inequality: factors, positive coefficients, logarithms, squares and changes of scale."""

from collections.abc import Callable
from functools import partial
from itertools import combinations, permutations

from flint import fmpq

from theory.exact.balls import Number
from theory.exact.budget import Stuck
from theory.proof.cases.regions import POSITIVE, Extent, Region
from theory.proof.normal_form.factors import cleared, factored, plain_sign
from theory.proof.normal_form.functions import FUNCTIONS, HALF, derivative, erfc, exp, log, power, substituted
from theory.proof.normal_form.terms import (
    EXPANDED,
    ONE,
    Exponent,
    Indeterminate,
    Smooth,
    alone,
    constant,
    is_natural,
    total,
)
from theory.proof.signs.calculus import split_at
from theory.proof.signs.goals import TERM, Equivalent, Goal, Steps, Ways, evident, shown


def by_coefficients(goal: Goal) -> Ways:
    """Written in the distances of its variables from the ends of their ranges, a polynomial has no negative part."""

    def way() -> Steps:
        term, shifted = goal.term, []
        for x, (low, high, kind) in goal.region.box:
            degrees = term.polynomial(x, 4 * EXPANDED)
            if low is None or not (top := max(degrees)):
                continue
            d = alone(Indeterminate(f"{x}′", "variable", positive=kind == "open"))
            if high is None:
                term = total(part * (d + low) ** k for k, part in degrees.items())
            else:  # x = (low + high·d)/(1 + d), which misses only the upper end
                term = total(part * (d * high + low) ** k * (d + 1) ** (top - k) for k, part in degrees.items())
                if kind != "open" and goal.strict:
                    raise Stuck("the upper end is not covered")
            shifted += d.atoms
        groups = term.collected(lambda atom, _: atom in shifted)
        signs = {monomial: evident(part, goal.region) for monomial, part in groups.items()}
        positive = any(found == {1} and all(d.positive for d, _ in monomial) for monomial, found in signs.items())
        if not shifted or any(-1 in found for found in signs.values()) or (goal.strict and not positive):
            raise Stuck("a coefficient may be negative")
        return (f"{shown(goal.term)} has no negative coefficient when expanded about the ends of the range",)

    yield way


def by_factors(goal: Goal) -> Ways:
    number, factors = factored(goal.term)
    if len(factors) == 1 and factors[0][1] == 1:
        return
    needed = [(factor, count, goal.side(factor)) for factor, count in factors if count % 2 or goal.strict]
    if changing := next((factor for factor, _, side in needed if not side), None):
        yield from split_at(goal, changing)
        return

    def way() -> Steps:
        if (number < 0) != sum(side < 0 and count % 2 for _, count, side in needed) % 2:
            raise Stuck("the signs of the factors disagree")
        steps = max((goal.need(factor * side, cost=0) for factor, _, side in needed), key=len, default=())
        return f"{shown(goal.term)} {'has factors of known sign' if needed else 'is a square'}", *steps

    yield Equivalent(way)


def _two_parts(goal: Goal, first: Smooth, second: Smooth, compare: Callable[[Smooth, Smooth], Steps]) -> Ways:
    """For a sum of two parts: both are positive, or `compare` shows that the positive one is the larger."""
    sides = [goal.side(part) for part in (first, second)]
    if 0 in sides:
        yield from split_at(goal, (first, second)[sides.index(0)])
    elif sides == [1, 1]:
        for a, b in ((first, second), (second, first))[: 1 + goal.strict]:
            yield lambda a=a, b=b: max(goal.need(a), goal.need(b, strict=False), key=len)  # type: ignore[misc]
    elif sides[0] != sides[1]:
        yield partial(compare, *((first, -second) if sides[0] > 0 else (second, -first)))


def by_logarithms(goal: Goal) -> Ways:
    """A·eᵘ ≥ B·eᵛ, as log A + u ≥ log B + v; and the other way, for a sum of logarithms."""

    def steep(atom: Indeterminate, exponent: Exponent) -> bool:
        unusual = exponent > EXPANDED or exponent.denominator > 2
        return bool(atom.variables) and (atom.kind == "exp" or (atom.positive and unusual))

    def compare(larger: Smooth, smaller: Smooth) -> Steps:
        for side in (larger, smaller):
            goal.need(side, goal.region.relaxed, strict=True)
        difference = log(larger, goal.known_sign) - log(smaller, goal.known_sign)
        return f"taking logarithms leaves {shown(difference, 'a sum')}", *goal.need(
            difference, cost=not goal.has_factorials
        )

    groups = goal.term.collected(steep)
    if len(groups) == 2 and not any(len(part) > 1 and _has_erfc(part) for part in groups.values()):
        first, second = (Smooth({monomial: fmpq(1)}) * part for monomial, part in groups.items())
        for way in _two_parts(goal, first, second, compare):
            yield Equivalent(way) if goal.has_factorials and not isinstance(way, Equivalent) else way
    logs = goal.term.collected(lambda atom, _: atom.variables)
    if all(not m or (len(m) == 1 and m[0][0].kind == "log" and m[0][1] == 1 and c.rational) for m, c in logs.items()):
        yield lambda: goal.need(exp(goal.term) - 1)


def _has_erfc(term: Smooth) -> bool:
    """A derivative removes it from a sum, but not from the logarithm of one."""
    return any(atom.kind == "erfc" and atom.variables for atom in term.atoms)


def by_squaring(goal: Goal) -> Ways:
    """A·√S ≥ B, as A²·S ≥ B²."""

    def compare(larger: Smooth, smaller: Smooth) -> Steps:
        goal.need(larger, strict=False)
        difference = larger * larger - smaller * smaller
        return f"squaring leaves {shown(difference, 'no root')}", *goal.need(difference)

    for atom in goal.term.atoms:
        groups = goal.term.collected(lambda other, e, atom=atom: other == atom and e.denominator > 1)  # type: ignore[misc]
        if (
            len(groups) > 1
            and atom.variables
            and atom.kind != "exp"
            and () in groups
            and all(not m or (m[0][1] - HALF).denominator == 1 for m in groups)
        ):
            yield from _two_parts(goal, groups[()], goal.term - groups[()], compare)


def by_scaling(goal: Goal) -> Ways:
    """A term that depends on two positive variables through x/yᵏ alone is one in a single variable."""
    region = goal.region
    if _defined_for_all_positive(goal.term):
        region = Region({x: POSITIVE if sides.high is None else sides for x, sides in region.box})

    def way(term: Smooth, words: str) -> Steps:
        return words, *goal.need(term, region, cost=0)

    for x, y in permutations([x for x, sides in region.box if sides == POSITIVE], 2):
        for k in (1, -1, 2) if x < y else (2,):
            value = alone(x) * power(alone(y), k)
            if y not in (term := cleared(substituted(goal.term, {x: value}))[1]).variables:
                yield partial(way, term, f"writing {value} for {x} removes {y}")
                return


def _defined_for_all_positive(term: Smooth) -> bool:
    """Whether the term is plainly defined at any positive values of its variables, and not only on its box."""
    powers = (
        power for part in (term, *(atom.argument for atom in term.nested)) for monomial, _ in part for power in monomial
    )
    return all(
        (atom.positive or (is_natural(exponent) and atom.kind != "variable"))
        and (atom.kind in ("variable", "pi", "exp", "erfc", "atan", "sin", "cos") or plain_sign(atom.argument) > 0)
        and atom.kind not in ("asin", "erfinv")
        for atom, exponent in powers
    )


def by_parts(goal: Goal) -> Ways:
    """The parts of the highest degree in the variables are at least 0, and so is the rest."""
    degrees = {m: sum(exponent for atom, exponent in m if atom.kind == "variable") for m in goal.term.parts}
    if len(goal.region.box) > 1 and len(set(degrees.values())) > 1:
        top = Smooth({monomial: c for monomial, c in goal.term if degrees[monomial] == max(degrees.values())})
        rest = goal.term - top
        if goal.side(top) > 0 and goal.side(rest) > 0:
            words = f"take {shown(top, 'the terms of highest degree')} and the rest apart"
            yield lambda: (words, *max(goal.need(top, strict=False), goal.need(rest), key=len))


def by_inverses(goal: Goal) -> Ways:
    """An inverse error function or arcsine of a·x + b becomes the variable in place of x."""
    for atom in goal.term.nested if goal.is_open else []:
        if atom.kind in ("erfinv", "asin") and atom.variables and len(atom.argument.atoms) == 1:
            x = atom.argument.atoms[0]
            if x.kind == "variable" and (slope := derivative(atom.argument, x).rational):
                yield partial(_inverted, goal, atom, x, slope)


def _inverted(goal: Goal, atom: Indeterminate, x: Indeterminate, slope: Number) -> Steps:
    offset = atom.argument - alone(x) * slope
    ends = sorted((offset + slope * end).rational for end in goal.region.ranges[x][:2])
    low, high = (None if abs(e) == 1 and atom.kind == "erfinv" else FUNCTIONS[atom.kind](constant(e)) for e in ends)
    wider, t = goal.region.with_variable(Extent(None, None))
    region = wider.with_value(TERM, t).between(t.atoms[0], low, high)
    t = region.values[TERM]
    value = ((ONE - erfc(t) if atom.kind == "erfinv" else FUNCTIONS["sin"](t)) - offset) * (1 / slope)
    return f"put {x} = {value}", *goal.need(substituted(goal.term, {atom: t, x: value}), region)


def by_ordering(goal: Goal) -> Ways:
    """Cases by the sign of a variable, by which of two is the larger, or by whether one exceeds 1."""
    variables = [alone(x) for x, _ in goal.region.box]
    differences = [x - y for x, y in combinations(variables, 2)]
    for term in [*variables, *differences, *(x - ONE for x in variables if len(variables) > 1)] if goal.is_open else []:
        if not goal.side(term):
            yield from split_at(goal, term, cost=1 if term in variables else 2)
