"""Functions of terms, with the identities that keep them in normal form; substitution and derivatives."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from itertools import permutations
from math import factorial

from flint import fmpq

from theory.exact.budget import Stuck, spend
from theory.proof.normal_form.factors import cleared, plain_sign, positive_factors
from theory.proof.normal_form.terms import (
    EXPANDED,
    ONE,
    ZERO,
    Exponent,
    Indeterminate,
    Smooth,
    alone,
    constant,
    exponent_of,
    fraction,
    is_natural,
    product,
    total,
)

HALF = Fraction(1, 2)
PI = alone(Indeterminate("pi", "pi", positive=True))
LONGEST_SHIFT = 40  # Γ(x + k) is written with Γ(x) up to this k
LARGEST_MULTIPLE = 6  # sin(kx) is written with sin(x) and cos(x) up to this k
DERIVATIVES_OF_GAMMA = ("lgamma", *(f"psi{order}" for order in range(12)))


def _call(kind: str, argument: Smooth, positive: bool = False) -> Smooth:
    return alone(Indeterminate(f"{kind}({argument})", kind, argument, positive))


def _only(term: Smooth, kind: str) -> Smooth | None:
    """u, if the term is kind(u)."""
    atom = term.atoms[0] if len(term) == len(term.atoms) == 1 else None
    return atom.argument if atom and atom.kind == kind and term == alone(atom) else None


def _looks_negative(term: Smooth) -> bool:
    """True for exactly one of u and −u."""
    return (plain_sign(term) or term.parts[max(term.parts)]) < 0


def power(term: Smooth, exponent: Exponent, sign: Callable[[Smooth], int] = plain_sign) -> Smooth:
    """The term must be positive, unless the exponent is a natural number."""
    if is_natural(exponent) and (exponent <= EXPANDED or not term):
        return term ** int(exponent)
    if is_natural(exponent) and not (side := sign(term)) > 0:
        return power(-term, exponent, sign) * (-1 if exponent % 2 else 1) if side else term ** int(exponent)
    return _positive_power(term, exponent, sign)


def _positive_power(term: Smooth, exponent: Exponent, sign: Callable[[Smooth], int] = plain_sign) -> Smooth:
    return product({atom: count * exponent for atom, count in positive_factors(term, sign).items()})


def inverse(term: Smooth, side: int) -> Smooth:
    """1/term, for a term whose sign is `side`."""
    return power(term * side, -1) * side


def exp(term: Smooth) -> Smooth:
    found, powers = ONE, {}
    for monomial, c in term:
        part = Smooth({monomial: fmpq(1)})
        if (inner := _only(part, "log")) is not None:
            found *= _positive_power(inner, exponent_of(c))
        else:
            powers[Indeterminate(f"exp({part})", "exp", part, positive=True)] = exponent_of(c)
    return found * product(powers)


def log(term: Smooth, sign: Callable[[Smooth], int] = plain_sign) -> Smooth:
    def of(atom: Indeterminate) -> Smooth:
        inner = atom.argument if atom.kind == "base" else alone(atom)
        return atom.argument if atom.kind == "exp" else _call("log", inner, plain_sign(inner - 1) > 0)

    return total(of(atom) * fraction(count) for atom, count in positive_factors(term, sign).items())


def erfc(term: Smooth) -> Smooth:
    if not term:
        return ONE
    if _looks_negative(term):
        return -erfc(-term) + 2
    return _call("erfc", term, True) if (inner := _only(term, "erfinv")) is None else -inner + 1


def _odd(kind: str, at_one: Smooth | None, term: Smooth) -> Smooth:
    if kind == "erfinv":
        for atom, side in ((atom, side) for atom in term.nested if atom.kind == "erfc" for side in (1, -1)):
            if is_zero(term * side + alone(atom) - 1):
                return atom.argument * side
    if not term:
        return ZERO
    if _looks_negative(term):
        return -_odd(kind, at_one, -term)
    return at_one if term == ONE and at_one else _call(kind, term, plain_sign(term) > 0)


def sine_and_cosine(term: Smooth) -> tuple[Smooth, Smooth]:
    """By the addition formulas, from those of the term's parts."""
    sine, cosine = ZERO, ONE
    for monomial, c in sorted(term):
        part = Smooth({monomial: fmpq(1)})
        count = int(abs(c)) if c.q == 1 and abs(c) <= LARGEST_MULTIPLE and monomial and part != PI else 1
        s, k = _of_angle(abs(c) - 2 * (abs(c) / 2).floor()) if part == PI else _of_part(part * (abs(c) / count))
        s *= 1 if c > 0 else -1
        sine, cosine = _turned((sine, cosine), (s, k), count)
    return sine, cosine


def _turned(start: tuple[Smooth, Smooth], turn: tuple[Smooth, Smooth], count: int) -> tuple[Smooth, Smooth]:
    (sine, cosine), (s, k) = start, turn
    for _ in range(count):
        sine, cosine = sine * k + cosine * s, cosine * k - sine * s
    return sine, cosine


def _of_angle(share: fmpq) -> tuple[Smooth, Smooth]:
    """For a multiple of π."""
    if share >= fmpq(1, 2):
        sine, cosine = _of_angle(share - fmpq(1, 2))
        return cosine, -sine
    if (square := {0: fmpq(0), 2: fmpq(1, 4), 3: fmpq(1, 2), 4: fmpq(3, 4)}.get(exponent_of(12 * share))) is None:  # type: ignore[arg-type]
        return _of_part(PI * share)
    return power(constant(square), HALF) if square else ZERO, power(constant(1 - square), HALF)


def _of_part(part: Smooth) -> tuple[Smooth, Smooth]:
    if (inner := _only(part, "asin")) is not None:
        return inner, power(ONE - inner * inner, HALF)
    if (inner := _only(part, "atan")) is not None:
        return inner * (cosine := power(ONE + inner * inner, -HALF)), cosine
    return _call("sin", part), _call("cos", part)


def lgamma(term: Smooth) -> Smooth:
    """log Γ, for a positive term."""
    if (x := term.rational) is None or x.q > 2 or x > LONGEST_SHIFT:
        return _call("lgamma", term)
    if x.q == 1:
        return log(constant(factorial(int(x) - 1)))
    n = int(x.floor())
    return log(power(PI, HALF) * fmpq(factorial(2 * n), 4**n * factorial(n)))


FUNCTIONS: dict[str, Callable[[Smooth], Smooth]] = {
    **{kind: partial(_call, kind) for kind in DERIVATIVES_OF_GAMMA},
    "exp": exp, "log": log, "erfc": erfc, "lgamma": lgamma,
    "erfinv": partial(_odd, "erfinv", None),
    "asin": partial(_odd, "asin", Smooth(dict.fromkeys(PI.parts, fmpq(1, 2)))),
    "atan": partial(_odd, "atan", Smooth(dict.fromkeys(PI.parts, fmpq(1, 4)))),
    "sin": lambda term: sine_and_cosine(term)[0],
    "cos": lambda term: sine_and_cosine(term)[1],
}  # fmt: skip


def substituted(term: Smooth, values: Mapping[Indeterminate, Smooth]) -> Smooth:
    """The term with others in place of some atoms, at every level. It must stay defined."""
    known: dict[tuple[Indeterminate, Exponent], Smooth] = {}

    def touches(atom: Indeterminate) -> bool:
        return atom in values or any(inner in values for inner in atom.argument.nested)

    def of(atom: Indeterminate, exponent: Exponent) -> Smooth:
        if (atom, exponent) not in known:
            if atom in values:
                found = power(values[atom], exponent)
            elif atom.kind == "base":
                found = _positive_power(rebuilt(atom.argument), exponent)
            elif atom.kind == "exp":
                found = exp(rebuilt(atom.argument) * fraction(exponent))
            else:
                found = power(FUNCTIONS[atom.kind](rebuilt(atom.argument)), exponent)
            known[atom, exponent] = found
        return known[atom, exponent]

    def rebuilt(term: Smooth) -> Smooth:
        spend(4 + len(term.nested))
        touched, parts = set(filter(touches, term.atoms)), []
        for monomial, part in term.collected(lambda atom, _: atom in touched).items():
            for atom, exponent in monomial:
                part *= of(atom, exponent)
            parts.append(part)
        return total(parts)

    return rebuilt(term)


def derivative(term: Smooth, x: Indeterminate) -> Smooth:
    parts = []
    for atom in term.atoms:
        if x in atom.variables:
            spend(3 * len(term))
            having = [(powers, c) for monomial, c in term if atom in (powers := dict(monomial))]
            outer = total(product(p | {atom: p[atom] - 1}, c * fraction(p[atom])) for p, c in having)
            parts.append(outer if atom == x else outer * _slope(atom) * derivative(atom.argument, x))
    return total(parts)


def _slope(atom: Indeterminate) -> Smooth:
    u = atom.argument
    match atom.kind:
        case "base":
            return ONE
        case "exp":
            return alone(atom)
        case "log":
            return power(u, -1)
        case "erfc":
            return exp(-u * u) * power(PI, -HALF) * -2
        case "erfinv":
            return exp(alone(atom) ** 2) * power(PI, HALF) * fmpq(1, 2)
        case "asin":
            return power(ONE - u * u, -HALF)
        case "atan":
            return power(ONE + u * u, -1)
        case "sin":
            return _call("cos", u)
        case "cos":
            return -_call("sin", u)
    if atom.kind == DERIVATIVES_OF_GAMMA[-1]:
        raise Stuck("too many derivatives of the gamma function")
    return _call(DERIVATIVES_OF_GAMMA[DERIVATIVES_OF_GAMMA.index(atom.kind) + 1], u)


def aligned(term: Smooth) -> Smooth:
    """The term with Γ(u + 1) written as u·Γ(u), and sin(2u) with sin(u) and cos(u), wherever both occur."""
    gammas, values = [atom for atom in term.nested if atom.kind == "lgamma"], {}
    for atom in gammas:
        shifts = [(atom.argument - other.argument).rational for other in gammas]
        if shift := max(int(k) for k in shifts if k is not None and k.q == 1 and k <= LONGEST_SHIFT):
            start = atom.argument - shift
            values[atom] = total([lgamma(start), *(log(start + k) for k in range(shift))])
    waves = [atom for atom in term.nested if atom.kind in ("sin", "cos")]
    for atom, other in permutations(waves, 2):
        for count in range(2, LARGEST_MULTIPLE + 1):
            if atom.argument == other.argument * count:
                values[atom] = _turned((ZERO, ONE), _of_part(other.argument), count)[atom.kind == "cos"]
    return substituted(term, values) if values else term


def is_zero(term: Smooth) -> bool:
    """Whether algebra shows that the term vanishes."""
    if len(term) < 2:
        return not term
    term = cleared(aligned(term))[1]
    for atom in term.atoms:
        if atom.kind == "cos":
            square = ONE - _call("sin", atom.argument) ** 2
            degrees = term.polynomial(atom).items()
            term = total(part * square ** (degree // 2) * alone(atom) ** (degree % 2) for degree, part in degrees)
    return not term or (not term.variables and _radicals_cancel(term))


def _radicals_cancel(number: Smooth) -> bool:
    """A·√S + B vanishes if its parts have opposite signs and the same square."""
    if abs(number.ball({})) > 0 or not (root := next((atom for atom in number.atoms if atom.kind == "base"), None)):
        return False
    parts = number.collected(lambda atom, _: atom == root)
    if parts.keys() != {(), ((root, HALF),)}:
        return False
    first, second = parts[()], number - parts[()]
    return plain_sign(first) * plain_sign(second) < 0 and is_zero(first * first - second * second)
