"""Case distinctions. A step that needs a sign which varies over a cell is done again on each piece of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias, TypeVar

from flint import fmpq

from theory.exact import balls
from theory.exact.budget import Stuck, spend
from theory.proof.cases.regions import NATURAL, Cell, Range
from theory.proof.normal_form.factors import cleared, factored, plain_sign
from theory.proof.normal_form.functions import inverse
from theory.proof.normal_form.roots import roots
from theory.proof.normal_form.terms import Atom, Term, alone, constant, slope_of

Signs: TypeAlias = Callable[[Term, Cell], set[int]]
"""The signs that a term may have on a cell: certainly no others."""

DEEPEST = 24  # splits within splits
FEW = 12  # a range of so many integers is taken one by one
_Value = TypeVar("_Value")


class Varies(Stuck):
    """The sign of a term is needed, and is not known to be the same throughout the cell."""

    def __init__(self, term: Term) -> None:
        super().__init__("a case distinction could not be made")
        self.term = term


class Refine(Stuck):
    """The step can be done on these cells, which cover the present one."""

    def __init__(self, cells: list[Cell]) -> None:
        super().__init__("a case distinction could not be made")
        self.cells = cells


class Outside(Exception):
    """No point of the cell belongs to the domain."""


def strict_sign(signs: set[int], term: Term) -> int:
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

    def cases(self, cell: Cell, step: Callable[[Cell], _Value], depth: int = DEEPEST) -> Iterator[tuple[Cell, _Value]]:
        """The step's result on each of some cells that cover this one."""
        spend(20)
        try:
            result = step(cell)
        except Outside:
            return
        except (Varies, Refine) as need:
            if not depth:
                raise Stuck("there are too many cases") from None
            for piece in need.cells if isinstance(need, Refine) else self.pieces(cell, need.term):
                yield from self.cases(piece, step, depth - 1)
        else:
            yield cell, result

    def pieces(self, cell: Cell, term: Term, depth: int = 4) -> list[Cell]:
        """Cells that cover this one, cut where a factor of the term vanishes."""
        number, found_factors = factored(cleared(term)[1])
        factors = [factor for factor, _ in found_factors if len(self.signs(factor, cell)) > 1]
        first: list[Term] = []
        for factor in (factor for factor in factors if self.solve or len(factor.variables) == 1):
            oriented = factor * balls.sign(number)
            for x in sorted(sorted(factor.variables, reverse=self.backwards), key=partial(self._cost, cell, oriented)):
                try:
                    for root in roots(factor, x, lambda part: strict_sign(self._on_box(part, cell), part)):
                        if found := self._cut(cell, x, root):
                            return found
                except Varies as need:
                    first.append(need.term)
        for needed in first if depth else []:
            try:
                return replace(self, assume=False).pieces(cell, needed, depth - 1)
            except Varies:
                continue
        if not self.assume or not factors or not factors[0].variables:
            raise Varies(term)
        return [replace(cell, facts=(*cell.facts, (factors[0], s))) for s in sorted(self.signs(factors[0], cell))]

    def _on_box(self, term: Term, cell: Cell) -> set[int]:
        """Without the cell's facts, since new terms must be defined on the whole box."""
        return self.signs(term, Cell(cell.ranges))

    def _cost(self, cell: Cell, term: Term, x: Atom) -> tuple[bool, ...]:
        """It is best to solve for a variable that is linear and has no upper end, and that makes the term rise."""
        slope = slope_of(groups := term.in_variable(x), x)
        rises = any(monomial and plain_sign(part) > 0 for monomial, part in groups.items())
        whole, unit = cell.ranges[x].kind == "whole", slope is not None and slope.rational in (1, -1)
        plain = all(atom == x for monomial in groups for atom, _ in monomial)
        rounded = whole and not (unit and cell.is_integer(term))
        return rounded, not plain, rises == self.backwards, slope is None, cell.ranges[x].high is not None, not unit

    def _cut(self, cell: Cell, x: Atom, root: Term) -> list[Cell]:
        """Above the root, at it and below it; nothing if it is outside the range of x."""
        low, high, kind = cell.ranges[x]
        if kind == "whole" and not root.variables:
            return _cut_integers(cell, x, root)
        gaps = [(root - end) * side for end, side in ((low, 1), (high, -1)) if end is not None]
        inside = {1} if kind == "open" else {0, 1}
        if any(not self._on_box(gap, cell) & inside for gap in gaps):
            return []
        if kind == "closed":
            raise Stuck("the sign of an oscillating quantity is needed")
        if kind == "whole" and low is not None and high is not None and high - low < FEW:
            return [cell.put(x, constant(value)) for value in range(int(low), int(high) + 1)]
        if kind == "whole" and (high is not None or not cell.is_integer(root)):
            return cell.faces(x)
        if varying := next((gap for gap in gaps if not self._on_box(gap, cell) <= inside), None):
            raise Varies(varying)
        return [_above(cell, x, root), cell.put(x, root), *self._below(cell, x, root)]

    def _below(self, cell: Cell, x: Atom, root: Term) -> list[Cell]:
        """Where it can, this says that another variable is large, which keeps terms simple and integers whole."""
        low, _, kind = cell.ranges[x]
        for y in sorted(root.variables):
            groups, other = root.in_variable(y), cell.ranges[y]
            if (slope := slope_of(groups, y)) is None or plain_sign(slope) <= 0 or other.high is not None:
                continue
            least = (alone(x) - groups.get((), constant(0))) * inverse(slope, 1)
            fits = other.kind == kind == "open" or (other.kind == kind and cell.is_integer(least))
            slack = None if other.low is None else least - other.low + int(kind == "whole")
            if fits and (slack is None or -1 not in self._on_box(slack, cell)):
                return [_above(cell, y, least)]
        if kind == "open":
            return [cell.between(x, None if low is None else constant(low), root)]
        if low is None:
            wider, d = cell.with_variable(NATURAL)
            return [wider.put(x, root - d)]
        wider, u = cell.with_variable(Range(fmpq(0), fmpq(1)))
        return [cell.put(x, constant(low)), wider.put(x, (root - low) * u + low)]


def _above(cell: Cell, x: Atom, root: Term) -> Cell:
    _, high, kind = cell.ranges[x]
    if kind == "open":
        return cell.between(x, root, None if high is None else constant(high))
    wider, d = cell.with_variable(NATURAL)
    return wider.put(x, root + d)


def _cut_integers(cell: Cell, x: Atom, root: Term) -> list[Cell]:
    low, high, _ = cell.ranges[x]
    whole = balls.sharpened(lambda: _floor(root))
    if (low is not None and whole < low) or (high is not None and whole + (root.rational != whole) > high):
        return []
    ends = [(whole + 1, high), *([(whole, whole), (low, whole - 1)] if root.rational == whole else [(low, whole)])]
    return [cell.within(x, Range(a, b, "whole")) for a, b in ends if a is None or b is None or a <= b]


def _floor(number: Term) -> balls.Number:
    if not balls.is_integer(whole := balls.floor(number.ball({}))):
        raise balls.Blurred("a number is too close to an integer")
    return whole
