"""Case distinctions. A step that needs a sign which varies over a region is done again on each piece of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias, TypeVar

from flint import fmpq

from theory.exact import balls
from theory.exact.budget import Stuck, spend
from theory.proof.cases.regions import NATURAL, Extent, Region
from theory.proof.normal_form.factors import cleared, factored, plain_sign
from theory.proof.normal_form.functions import inverse
from theory.proof.normal_form.roots import roots
from theory.proof.normal_form.terms import Indeterminate, Smooth, alone, constant, slope_of

Signs: TypeAlias = Callable[[Smooth, Region], set[int]]
"""The signs that a term may have on a region: certainly no others."""

DEEPEST = 24  # splits within splits
FEW = 12  # a range of so many integers is taken one by one
_Value = TypeVar("_Value")


class Varies(Stuck):
    """The sign of a term is needed, and is not known to be the same throughout the region."""

    def __init__(self, term: Smooth) -> None:
        super().__init__("a case distinction could not be made")
        self.term = term


class Refine(Stuck):
    """The step can be done on these regions, which cover the present one."""

    def __init__(self, regions: list[Region]) -> None:
        super().__init__("a case distinction could not be made")
        self.regions = regions


class Outside(Exception):
    """No point of the region belongs to the domain."""


def strict_sign(signs: set[int], term: Smooth) -> int:
    if len(signs) != 1:
        raise Varies(term)
    return min(signs)


@dataclass(frozen=True)
class Splitter:
    signs: Signs
    assume: bool = False
    """Whether the sign of a term that cannot be solved may become a fact of each piece."""
    backwards: bool = False
    """Whether to prefer the variable that would otherwise come last."""
    solve: bool = True
    """Whether to solve a term in several variables for one of them."""

    def cases(
        self, region: Region, step: Callable[[Region], _Value], depth: int = DEEPEST
    ) -> Iterator[tuple[Region, _Value]]:
        """The step's result on each of some regions that cover this one."""
        spend(20)
        try:
            result = step(region)
        except Outside:
            return
        except (Varies, Refine) as need:
            if not depth:
                raise Stuck("there are too many cases") from None
            for piece in need.regions if isinstance(need, Refine) else self.pieces(region, need.term):
                yield from self.cases(piece, step, depth - 1)
        else:
            yield region, result

    def pieces(self, region: Region, term: Smooth, depth: int = 4) -> list[Region]:
        """Regions that cover this one, cut where a factor of the term vanishes."""
        number, found_factors = factored(cleared(term)[1])
        factors = [factor for factor, _ in found_factors if len(self.signs(factor, region)) > 1]
        first: list[Smooth] = []
        for factor in (factor for factor in factors if self.solve or len(factor.variables) == 1):
            cost = partial(self._cost, region, factor * balls.sign(number))
            for x in sorted(sorted(factor.variables, reverse=self.backwards), key=cost):
                try:
                    for root in roots(factor, x, lambda part: strict_sign(self._on_box(part, region), part)):
                        if found := self._cut(region, x, root):
                            return found
                except Varies as need:
                    first.append(need.term)
        for needed in first if depth else []:
            try:
                return replace(self, assume=False).pieces(region, needed, depth - 1)
            except Varies:
                continue
        if not self.assume or not factors or not factors[0].variables:
            raise Varies(term)
        return [replace(region, facts=(*region.facts, (factors[0], s))) for s in sorted(self.signs(factors[0], region))]

    def _on_box(self, term: Smooth, region: Region) -> set[int]:
        """Without the region's facts, since new terms must be defined on the whole box."""
        return self.signs(term, Region(region.ranges))

    def _cost(self, region: Region, term: Smooth, x: Indeterminate) -> tuple[bool, ...]:
        """It is best to solve for a variable that is linear and has no upper end, and that makes the term rise."""
        slope = slope_of(groups := term.in_variable(x), x)
        rises = any(monomial and plain_sign(part) > 0 for monomial, part in groups.items())
        whole, unit = region.ranges[x].kind == "whole", slope is not None and slope.rational in (1, -1)
        plain = all(atom == x for monomial in groups for atom, _ in monomial)
        rounded = whole and not (unit and region.is_integer(term))
        return rounded, not plain, rises == self.backwards, slope is None, region.ranges[x].high is not None, not unit

    def _cut(self, region: Region, x: Indeterminate, root: Smooth) -> list[Region]:
        """Above the root, at it and below it; nothing if it is outside the range of x."""
        low, high, kind = region.ranges[x]
        if kind == "whole" and not root.variables:
            return _cut_integers(region, x, root)
        gaps = [(root - end) * side for end, side in ((low, 1), (high, -1)) if end is not None]
        inside = {1} if kind == "open" else {0, 1}
        if any(not self._on_box(gap, region) & inside for gap in gaps):
            return []
        if kind == "closed":
            raise Stuck("the sign of an oscillating quantity is needed")
        if kind == "whole" and low is not None and high is not None and high - low < FEW:
            return [region.put(x, constant(value)) for value in range(int(low), int(high) + 1)]
        if kind == "whole" and (high is not None or not region.is_integer(root)):
            return region.faces(x)
        if varying := next((gap for gap in gaps if not self._on_box(gap, region) <= inside), None):
            raise Varies(varying)
        return [_above(region, x, root), region.put(x, root), *self._below(region, x, root)]

    def _below(self, region: Region, x: Indeterminate, root: Smooth) -> list[Region]:
        """Where it can, this says that another variable is large, which keeps terms simple and integers whole."""
        low, _, kind = region.ranges[x]
        for y in sorted(root.variables):
            groups, other = root.in_variable(y), region.ranges[y]
            if (slope := slope_of(groups, y)) is None or plain_sign(slope) <= 0 or other.high is not None:
                continue
            least = (alone(x) - groups.get((), constant(0))) * inverse(slope, 1)
            fits = other.kind == kind == "open" or (other.kind == kind and region.is_integer(least))
            slack = None if other.low is None else least - other.low + int(kind == "whole")
            if fits and (slack is None or -1 not in self._on_box(slack, region)):
                return [_above(region, y, least)]
        if kind == "open":
            return [region.between(x, None if low is None else constant(low), root)]
        if low is None:
            wider, d = region.with_variable(NATURAL)
            return [wider.put(x, root - d)]
        wider, u = region.with_variable(Extent(fmpq(0), fmpq(1)))
        return [region.put(x, constant(low)), wider.put(x, (root - low) * u + low)]


def _above(region: Region, x: Indeterminate, root: Smooth) -> Region:
    _, high, kind = region.ranges[x]
    if kind == "open":
        return region.between(x, root, None if high is None else constant(high))
    wider, d = region.with_variable(NATURAL)
    return wider.put(x, root + d)


def _cut_integers(region: Region, x: Indeterminate, root: Smooth) -> list[Region]:
    low, high, _ = region.ranges[x]
    whole = balls.sharpened(lambda: _floor(root))
    if (low is not None and whole < low) or (high is not None and whole + (root.rational != whole) > high):
        return []
    ends = [(whole + 1, high), *([(whole, whole), (low, whole - 1)] if root.rational == whole else [(low, whole)])]
    return [region.within(x, Extent(a, b, "whole")) for a, b in ends if a is None or b is None or a <= b]


def _floor(number: Smooth) -> balls.Number:
    if not balls.is_integer(whole := balls.floor(number.ball({}))):
        raise balls.Blurred("a number is too close to an integer")
    return whole
