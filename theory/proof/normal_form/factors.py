"""Terms as polynomials in their atoms: common denominators, factors, and the signs that can be read off."""

from collections.abc import Callable
from fractions import Fraction
from math import lcm

from flint import fmpq, fmpq_mpoly_ctx, fmpz

from theory.exact import balls
from theory.exact.balls import Number
from theory.exact.budget import Stuck, spend
from theory.proof.normal_form.terms import (
    ONE,
    Exponent,
    Indeterminate,
    Smooth,
    alone,
    constant,
    is_natural,
    product,
    total,
)

# Beyond these sizes flint could take long over one factorisation, where no budget can stop it.
MOST_PARTS, MOST_ATOMS, HIGHEST_DEGREE, MOST_BITS = 200, 14, 48, 2000


def cleared(term: Smooth) -> tuple[dict[Indeterminate, Exponent], Smooth]:
    """Powers of positive atoms, and the term divided by them, which has no denominator and no such factor left."""
    common: dict[Indeterminate, Exponent] = {}
    while True:
        spend(1 + len(term) * (1 + len(term.atoms)) // 2)
        powers, least = [dict(monomial) for monomial in term.parts], {}
        for atom in term.atoms:
            exponents = [found.get(atom, 0) for found in powers]
            if (lowest := min(exponents)) and (atom.positive or not all(map(is_natural, exponents))):
                least[atom] = lowest
        if not least:
            return common, term
        common |= {atom: common.get(atom, 0) + exponent for atom, exponent in least.items()}
        term = total(
            product(found | {atom: found.get(atom, 0) - exponent for atom, exponent in least.items()}, c)
            for found, c in zip(powers, term.parts.values(), strict=True)
        )


def factored(term: Smooth) -> tuple[Number, list[tuple[Smooth, int]]]:
    """A number, and factors with their multiplicities, whose product is a term without denominators."""
    if term.rational is not None:
        return term.rational, []
    atoms, powers = term.atoms, [dict(monomial) for monomial in term.parts]
    roots = [lcm(*(found.get(atom, 0).denominator for found in powers)) for atom in atoms]
    degrees = [tuple(int(found.get(a, 0) * root) for a, root in zip(atoms, roots, strict=True)) for found in powers]
    highest, bits = max(map(sum, degrees)), max(c.height_bits() for c in term.parts.values())
    if len(term) > MOST_PARTS or len(atoms) > MOST_ATOMS or highest > HIGHEST_DEGREE or bits > MOST_BITS:
        size = abs(term.parts[max(term.parts)])
        return size, [(term * (1 / size), 1)]
    spend(20 + len(term) * (len(atoms) + highest))
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    number, found = ring.from_dict(dict(zip(degrees, term.parts.values(), strict=True))).factor()

    def restored(polynomial: Number) -> Smooth:
        return total(
            product({a: Fraction(int(d), root) for a, d, root in zip(atoms, degree, roots, strict=True) if d}, c)
            for degree, c in polynomial.terms()
        )

    return number, sorted(((restored(factor), int(count)) for factor, count in found), key=lambda pair: pair[0].text)


def plain_sign(term: Smooth) -> int:
    """1 or −1 if the term is a number of that sign, or if all its parts have it; else 0."""
    if term.rational is not None:
        return balls.sign(term.rational)
    if not term.variables:
        try:
            return balls.sharpened(lambda: balls.sign(term.ball({})))
        except balls.Blurred:
            return 0
    if not all(atom.positive or not is_natural(exponent) for monomial in term.parts for atom, exponent in monomial):
        return 0
    signs = {c > 0 for c in term.parts.values()}
    return 0 if len(signs) > 1 else 1 if True in signs else -1


def positive_factors(term: Smooth, sign: Callable[[Smooth], int]) -> dict[Indeterminate, Exponent]:
    """A positive term as a product of powers of positive atoms. `sign` is 0 for a factor whose sign it cannot tell."""
    powers, polynomial = cleared(term)
    number, factors = factored(polynomial)
    rest, found = constant(balls.sign(number)), []
    for factor, count in factors:
        if side := sign(factor):
            found.append((factor * side, count))
        rest *= (constant(side) if side else factor) ** count
    if rest.rational is not None and rest.rational <= 0:
        raise Stuck("a root or a logarithm is undefined")
    for factor, count in found + [(rest, 1)] * (rest != ONE):
        atom = factor.atoms[0] if factor.atoms and factor == alone(factor.atoms[0]) else base(factor)
        powers[atom] = powers.get(atom, 0) + count
    for whole, side in ((abs(number.p), 1), (number.q, -1)):
        for prime, count in _primes(whole):
            atom = base(constant(prime))
            powers[atom] = powers.get(atom, 0) + side * count
    return powers


def base(term: Smooth) -> Indeterminate:
    return Indeterminate(term.text if term.text.isdigit() else f"({term})", "base", term, positive=True)


def _primes(whole: Number) -> list[tuple[Number, int]]:
    """Small prime factors, and what is left."""
    found: list[tuple[Number, int]] = []
    spend(5 + whole.bit_length() // 10)
    for prime in _PRIMES:
        if whole == 1:
            return found
        count = 0
        while whole % prime == 0:
            whole, count = whole // prime, count + 1
        found += [(fmpq(prime), count)] * (count > 0)
        spend(count * (1 + whole.bit_length() // 5000))
    return found + [(fmpq(whole), 1)] * (whole > 1)


_PRIMES = [prime for prime in range(2, balls.LARGEST_FACTORIAL) if fmpz(prime).is_prime()]
