"""Rates of growth as x → ∞: products of powers of x, log x, log log x, … and of exponentials of other rates."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

from theory.exact.budget import Stuck, spend
from theory.proof.normal_form.functions import is_zero
from theory.proof.normal_form.terms import ONE, ZERO, Smooth

Generator: TypeAlias = "int | Scale"


class Scale:
    """exp(Σ c·g) over generators g that tend to ∞. The generator k is the k-th iterated logarithm, so x is {1: 1}.

    The coefficients c may depend on other symbols.
    """

    def __init__(self, powers: dict[Generator, Smooth]) -> None:
        spend(2 + 2 * len(powers))
        self.powers = {g: powers[g] for g in sorted(powers, key=repr) if not is_zero(powers[g])}

    @cached_property
    def _key(self) -> str:
        return repr(self.powers)

    def __repr__(self) -> str:
        return self._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scale) and self._key == other._key

    def __mul__(self, other: "Scale") -> "Scale":
        if not self.powers or not other.powers:
            return self if self.powers else other
        return Scale(self.powers | {g: self.powers.get(g, ZERO) + c for g, c in other.powers.items()})

    def __pow__(self, exponent: object) -> "Scale":
        return Scale({g: c * exponent for g, c in self.powers.items()})

    @property
    def generator(self) -> Generator:
        """This rate as the argument of an exponential."""
        (g, c), *others = self.powers.items()
        return g - 1 if not others and isinstance(g, int) and g > 0 and c == ONE else self


def scale_of(generator: Generator) -> Scale:
    return Scale({generator + 1: ONE}) if isinstance(generator, int) else generator


def compare(a: Scale, b: Scale, sign: Callable[[Smooth], int]) -> int:
    """1 if a/b → ∞, −1 if a/b → 0, and 0 if they are the same. `sign` gives that of a coefficient."""
    if a == b or not (powers := (a * b**-1).powers):
        return 0
    fastest, *others = powers
    for g in others:
        both = isinstance(g, int) and isinstance(fastest, int)
        order = fastest - g if both else compare(scale_of(g), scale_of(fastest), sign)  # type: ignore[operator]
        if not order:
            raise Stuck("one rate of growth is written in two ways")
        fastest = g if order > 0 else fastest
    if not (side := sign(powers[fastest])):
        raise Stuck("an exponent vanishes")
    return side
