"""Candidates for the values of one variable at which a term changes sign.

They only say where to split a region. A spurious or missing one costs a proof, and cannot make a wrong one.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from flint import fmpq

from theory.proof.normal_form.factors import cleared
from theory.proof.normal_form.functions import FUNCTIONS, HALF, PI, erfc, exp, inverse, log, power, sine_and_cosine
from theory.proof.normal_form.terms import ONE, ZERO, Exponent, Indeterminate, Smooth

DEEPEST = 5  # functions that are inverted, one inside another
QUARTER_TURNS = range(-8, 9)  # the multiples of π/2 that are tried for a sine or a cosine


def roots(term: Smooth, x: Indeterminate, sign: Callable[[Smooth], int], depth: int = DEEPEST) -> Iterator[Smooth]:
    """Each is free of x, and is defined wherever `sign` gives the strict signs that it is asked for."""
    term = cleared(term)[1]
    groups = term.in_variable(x)
    atoms = [atom for atom in term.atoms if x in atom.variables]
    if not depth or not atoms:
        return
    if len(atoms) == 1:
        by_exponent = {monomial[0][1] if monomial else 0: part for monomial, part in groups.items()}
        for level in _levels(by_exponent, atoms[0], sign):
            if atoms[0] == x:
                yield level
            for inner in _inverted(atoms[0], level, sign):
                yield from roots(atoms[0].argument - inner, x, sign, depth - 1)
    elif len(groups) == 2 and all(atom.positive for atom in atoms) and any(atom.kind == "exp" for atom in atoms):
        sides = {sign(part): Smooth({m: fmpq(1)}) * part for m, part in groups.items()}
        if len(sides) == 2 and 0 not in sides:
            yield from roots(log(sides[1]) - log(-sides[-1]), x, sign, depth - 1)
    elif all(atom.kind == "log" for atom in atoms):
        if side := sign(first := next(part for monomial, part in groups.items() if monomial)):
            yield from roots(exp(term * inverse(first, side)) - 1, x, sign, depth - 1)
    elif radical := next((atom for atom in atoms if atom.kind == "base"), None):
        parts = term.collected(lambda atom, _: atom == radical)
        if parts.keys() == {(), ((radical, HALF),)}:
            yield from roots(parts[()] ** 2 - (term - parts[()]) ** 2, x, sign, depth - 1)


def _levels(parts: dict[Exponent, Smooth], atom: Indeterminate, sign: Callable[[Smooth], int]) -> Iterator[Smooth]:
    """The values of the atom that solve a linear or quadratic equation in one power of it."""
    least = min(exponent for exponent in parts if exponent)
    if not parts.keys() <= {0, least, 2 * least} or not (side := sign(parts[max(parts)])):
        return
    c, b, a = (parts.get(k * least, ZERO) * inverse(parts[max(parts)], side) for k in range(3))
    values = [-c]
    if a:
        real = sign(discriminant := b * b * fmpq(1, 4) - c) > 0
        values = [b * fmpq(-1, 2) + (power(discriminant, HALF) * s if real else ZERO) for s in (1, -1)]
    for value in values:
        if least == 1 or not value:
            yield value
        elif (side := sign(value)) > 0 or (side < 0 and least % 2 == 1):
            yield (root := power(value * side, 1 / Fraction(least)) * side)
            if least % 2 == 0 and not atom.positive:
                yield -root


def _inverted(atom: Indeterminate, level: Smooth, sign: Callable[[Smooth], int]) -> Iterator[Smooth]:
    """The arguments at which the atom has that value."""
    match atom.kind:
        case "base":
            yield level
        case "log":
            yield exp(level)
        case "exp" if sign(level) > 0:
            yield log(level)
        case "erfinv":
            yield ONE - erfc(level)
        case "erfc" if sign(level) > 0 > sign(level - 2):
            yield FUNCTIONS["erfinv"](ONE - level)
        case "asin":
            yield sine_and_cosine(level)[0]
        case "atan":
            sine, cosine = sine_and_cosine(level)
            if sign(cosine) > 0:
                yield sine * inverse(cosine, 1)
        case "sin" | "cos":
            for angle in (PI * fmpq(turns, 2) for turns in QUARTER_TURNS):
                if FUNCTIONS[atom.kind](angle) == level:
                    yield angle
