"""Smooth formulas in a normal form: sums of products of powers of atoms, with fractions as coefficients.

A term lives on a region, throughout which it is defined. So an atom whose exponent is not a natural number is positive
there, as is the argument of a logarithm. Whoever builds a term must know this, and later steps rely on it.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from math import floor, inf
from typing import Any, Self, TypeAlias

from flint import arb, fmpq

from theory.exact import balls, intervals
from theory.exact.balls import LONGEST, Number
from theory.exact.budget import Stuck, spend
from theory.exact.intervals import Interval

EXPANDED = 16  # a higher power of a sum is not multiplied out
LONGEST_NAME = 20_000  # characters in an atom; nothing is gained from one that is longer


class Indeterminate(str):
    """A variable, π, a function of a term, or a positive term as the `base` of a power. It is known by its text."""

    kind: str
    argument: "Smooth"
    positive: bool
    variables: frozenset["Indeterminate"]

    def __new__(cls, text: str, kind: str, argument: "Smooth | None" = None, positive: bool = False) -> Self:
        if len(text) > LONGEST_NAME:
            raise Stuck("a formula has grown too long")
        self = super().__new__(cls, text)
        self.kind, self.argument, self.positive = kind, argument or ZERO, positive
        self.variables = frozenset([self]) if kind == "variable" else self.argument.variables
        return self


Exponent: TypeAlias = int | Fraction
Monomial: TypeAlias = tuple[tuple[Indeterminate, Exponent], ...]


def fraction(value: Exponent) -> Number:
    return fmpq(value.numerator, value.denominator)


def exponent_of(value: Number) -> Exponent:
    return int(value.p) if value.q == 1 else Fraction(int(value.p), int(value.q))


def is_natural(exponent: Exponent) -> bool:
    return exponent.denominator == 1 and exponent >= 0


class Smooth:
    """A term: a coefficient for each monomial."""

    def __init__(self, parts: dict[Monomial, Number]) -> None:
        self.parts = parts

    def __iter__(self) -> Iterator[tuple[Monomial, Number]]:
        return iter(self.parts.items())

    def __len__(self) -> int:
        return len(self.parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Smooth) and self.parts == other.parts

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text

    def __add__(self, other: Any) -> "Smooth":
        return total([self, constant(other)])

    def __neg__(self) -> "Smooth":
        return self * -1

    def __sub__(self, other: Any) -> "Smooth":
        return self + constant(other) * -1

    def __mul__(self, other: Any) -> "Smooth":
        if not isinstance(other, Smooth):
            spend(1 + len(self) // 2)
            return Smooth({monomial: c * other for monomial, c in self} if other else {})
        bits = sum(max((c.height_bits() for c in term.parts.values()), default=0) for term in (self, other))
        if bits > 5 * LONGEST:
            raise Stuck("a number has grown too long")
        spend(1 + len(self) * len(other) * (1 + bits // 500))
        return total(_times(m, n, c * d) for m, c in self for n, d in other)

    def __pow__(self, count: int) -> "Smooth":
        if count < 2:
            return self if count else ONE
        half = self ** (count // 2)
        return half * half * self if count % 2 else half * half

    @cached_property
    def rational(self) -> Number | None:
        return self.parts.get((), fmpq(0)) if len(self) == (() in self.parts) else None

    @cached_property
    def atoms(self) -> list[Indeterminate]:
        """Those at the top level, longest first, so that each comes before any that it contains."""
        return sorted({atom for monomial in self.parts for atom, _ in monomial}, key=lambda atom: (-len(atom), atom))

    @cached_property
    def nested(self) -> list[Indeterminate]:
        """The atoms at every level."""
        return list(dict.fromkeys([*self.atoms, *(inner for atom in self.atoms for inner in atom.argument.nested)]))

    @cached_property
    def variables(self) -> frozenset[Indeterminate]:
        return frozenset().union(*(atom.variables for atom in self.atoms))

    @cached_property
    def text(self) -> str:
        spend(2 * len(self) * (len(self) > 1))  # shared constants are free, so that no count depends on earlier proofs
        ordered = sorted(self, key=lambda part: (part[1] < 0, not part[0], part[0]))
        return " + ".join(_written(*part) for part in ordered).replace("+ -", "- ") or "0"

    def collected(self, chosen: Callable[[Indeterminate, Exponent], Any]) -> dict[Monomial, "Smooth"]:
        """The coefficient of each product of chosen powers."""
        spend(2 * len(self))
        groups: dict[Monomial, dict[Monomial, Number]] = {}
        for monomial, c in self:
            inside = tuple(power for power in monomial if chosen(*power))
            groups.setdefault(inside, {})[tuple(power for power in monomial if power not in inside)] = c
        return {monomial: Smooth(groups[monomial]) for monomial in sorted(groups)}

    def in_variable(self, x: Indeterminate) -> dict[Monomial, "Smooth"]:
        """The coefficient of each product of powers that depend on x."""
        return self.collected(lambda atom, _: x in atom.variables)

    def polynomial(self, x: Indeterminate, highest: float = inf) -> dict[int, "Smooth"]:
        """The coefficient of each natural power of x, up to the highest. Other powers stay in the coefficient of x⁰."""
        groups = self.collected(lambda atom, e: atom == x and is_natural(e) and e <= highest)
        return {int(monomial[0][1]) if monomial else 0: part for monomial, part in groups.items()}

    def summands(self, known: dict[Any, Number]) -> list[Number]:
        """A ball for each part, given those of the variables. What is worked out is added to `known`."""
        spend(1 + len(self))
        values = []
        for monomial, c in self:
            for power in monomial:
                c *= known[power] if power in known else _ball(power, known)
            values.append(c)
        return values

    def ball(self, known: dict[Any, Number]) -> Number:
        return sum(self.summands(known), fmpq(0))

    def bounds(self, known: dict[Any, Interval]) -> Interval:
        """As `ball`, over a box."""
        found = intervals.around(0)
        for monomial, c in self:
            part = intervals.Interval(intervals.ONE, intervals.ONE)
            for power in monomial:
                part = intervals.multiply(part, known[power] if power in known else _bounds(power, known))
            found = intervals.add(found, intervals.multiply(part, intervals.around(c)))
        return found


def _ball(power: tuple[Indeterminate, Exponent], known: dict[Any, Number]) -> Number:
    atom, exponent = power
    if atom not in known:
        inner = arb(atom.argument.ball(known))
        known[atom] = (
            arb.pi() if atom.kind == "pi" else inner if atom.kind == "base" else balls.special(atom.kind, inner)
        )
    spend(2)
    small = isinstance(exponent, int) and abs(exponent) < 2**32
    value = known[atom] if exponent == 1 else arb(known[atom])
    known[power] = value**exponent if small else balls.special("exp", value.log() * fraction(exponent))
    return known[power]


def _bounds(power: tuple[Indeterminate, Exponent], known: dict[Any, Interval]) -> Interval:
    atom, exponent = power
    if atom not in known:
        inner = intervals.around(arb.pi()) if atom.kind == "pi" else atom.argument.bounds(known)
        found = inner if atom.kind in ("base", "pi") else intervals.apply(atom.kind, inner)
        known[atom] = Interval(max(found.low, intervals.ZERO), found.high) if atom.positive else found
    known[power] = intervals.power(known[atom], fraction(exponent))
    return known[power]


ZERO, ONE = Smooth({}), Smooth({(): fmpq(1)})


def constant(value: Any) -> Smooth:
    return value if isinstance(value, Smooth) else Smooth({(): fmpq(value)} if value else {})


def variable(name: str, positive: bool) -> Indeterminate:
    return Indeterminate(name, "variable", positive=positive)


def alone(atom: Indeterminate) -> Smooth:
    return product({atom: 1})


def slope_of(groups: dict[Monomial, Smooth], x: Indeterminate) -> Smooth | None:
    """A, if the collected term is A·x + B."""
    return groups.get(((x, 1),)) if groups.keys() <= {(), ((x, 1),)} else None


def total(terms: Iterable[Smooth]) -> Smooth:
    parts: dict[Monomial, Number] = {}
    for term in terms:
        spend(1 + len(term))
        for monomial, c in term.parts.items():
            parts[monomial] = parts[monomial] + c if monomial in parts else c
    return Smooth({monomial: c for monomial, c in parts.items() if c})


def product(powers: dict[Indeterminate, Exponent], coefficient: Number = ONE.rational) -> Smooth:
    """A product of powers. Whole powers of a base are multiplied out, unless that would be long."""
    kept, sums = [], []
    for atom, exponent in sorted(powers.items()):
        if atom.kind == "base" and (whole := floor(exponent)):
            number = atom.argument.rational
            if number is not None and number.height_bits() * abs(whole) <= LONGEST:
                coefficient, exponent = coefficient * number**whole, exponent - whole
            elif number is None and 0 < whole <= EXPANDED:
                sums.append(atom.argument**whole)
                exponent -= whole
        if exponent:
            kept.append((atom, exponent if exponent.denominator > 1 else exponent.numerator))
    found = Smooth({tuple(kept): coefficient})
    for factor in sums:
        found *= factor
    return found


def _times(first: Monomial, second: Monomial, coefficient: Number) -> Smooth:
    if not first or not second:
        return Smooth({first or second: coefficient})
    spend(len(first) + len(second))
    powers = dict(first)
    for atom, exponent in second:
        powers[atom] = powers[atom] + exponent if atom in powers else exponent
    return product(powers, coefficient)


def _written(monomial: Monomial, c: Number) -> str:
    def power(atom: Indeterminate, exponent: Exponent) -> str:
        if exponent == Fraction(1, 2):
            return f"sqrt{atom}" if atom.startswith("(") else f"sqrt({atom})"
        return atom if exponent == 1 else f"{atom}^{exponent}" if is_natural(exponent) else f"{atom}^({exponent})"

    def factors(number: Number, side: int) -> list[str]:
        return [str(number)] * (number != 1) + [power(atom, e * side) for atom, e in monomial if e * side > 0]

    above, below = "*".join(factors(abs(c.p), 1)) or "1", factors(c.q, -1)
    over = "" if not below else f"/{below[0]}" if len(below) == 1 else f"/({'*'.join(below)})"
    return f"{'-' * (c < 0)}{above}{over}"
