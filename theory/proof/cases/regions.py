"""Regions: pieces of a domain, each the image of a box. `s < N` becomes N = s·u with u > 1, for example."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import count, product
from typing import Literal, NamedTuple

from flint import fmpq

from theory.exact import intervals
from theory.exact.balls import Number
from theory.exact.intervals import Interval
from theory.proof.normal_form.factors import plain_sign
from theory.proof.normal_form.functions import substituted
from theory.proof.normal_form.terms import Indeterminate, Smooth, alone, constant, is_natural, variable

# Where a range is sampled, as distances from its lower end. Claims tend to be tight at the ends and near 1.
_OUTWARD = [*map(fmpq, ("101/100", "5/4", "3/2", 2, 3, 4, 6, 10, 20, 50, 200, 1000, 10**4, 10**6, 10**9, 10**15))]
DISTANCES = [*(1 / distance for distance in reversed(_OUTWARD)), fmpq(1), *_OUTWARD]
_CORNERS = [fmpq(1), fmpq(1, 1000), fmpq(1000)]
_STRIDES = (618_034, 414_214, 732_051, 236_068, 645_751, 316_625, 872_983, 123_106)  # millionths; surds, so all differ
SCATTERED = 64  # samples of a box with several sides, besides its corners


class Extent(NamedTuple):
    """An end is a fraction, or None if it is infinite. A range of `whole` numbers includes its ends."""

    low: Number | None
    high: Number | None
    kind: Literal["open", "closed", "whole"] = "open"

    def at(self, distance: Number) -> Number:
        """A point of the range, which rises with the positive `distance`."""
        if self.low is None:
            centred = distance - 1 if distance > 1 else 1 - 1 / distance
            point = centred if self.high is None else self.high - 1 / distance
        else:
            point = self.low + distance if self.high is None else (self.low + self.high * distance) / (1 + distance)
        return fmpq((point + fmpq(2, 5)).floor()) if self.kind == "whole" else point

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low == self.high

    @property
    def interval(self) -> Interval:
        low = intervals.LINE.low if self.low is None else intervals.around(self.low).low
        return Interval(low, intervals.LINE.high if self.high is None else intervals.around(self.high).high)

    def described(self, name: str) -> str:
        sign = "<" if self.kind == "open" else "<="
        if self.high is None:
            limits = name if self.low is None else f"{name} {sign.replace('<', '>')} {short(self.low)}"
        else:
            limits = f"{'' if self.low is None else f'{short(self.low)} {sign} '}{name} {sign} {short(self.high)}"
        return f"whole {limits}" if self.kind == "whole" else f"real {name}" if limits == name else limits


NATURAL, INTEGER = Extent(fmpq(1), None, "whole"), Extent(None, None, "whole")
POSITIVE, REAL = Extent(fmpq(0), None), Extent(None, None)


def short(value: Number) -> str:
    """A fraction exactly, as a decimal where that is plainer, and as in 1 - 1e-30 if it is very near a simple one."""
    near = fmpq((value * 10**6).round(), 10**6)
    if near and 0 < abs(value - near) < fmpq(1, 10**15):
        return f"{short(near)} {'+' if value > near else '-'} {short(abs(value - near))}"
    places = next((places for places in range(400) if 10**places % value.q == 0), None)
    if places is None or (value.q < 10 and places):
        return str(value)
    digits = str(abs(value.p) * 10**places // value.q)
    zeros = len(digits) - len(digits.rstrip("0"))
    number = Decimal(f"{'-' * (value < 0)}{digits.rstrip('0') or 0}e{zeros - places}")
    return f"{number:e}".replace("e+", "e") if places > len(digits) + 3 or zeros > 5 else f"{number:f}"


@dataclass(frozen=True)
class Region:
    """`values` gives what each symbol is in terms of the variables, whose `ranges` make the box.

    `facts` are signs that cut the box down further, of terms that could not be solved for any variable.
    """

    ranges: Mapping[Indeterminate, Extent]
    values: Mapping[Hashable, Smooth] = field(default_factory=dict)
    facts: tuple[tuple[Smooth, int], ...] = ()

    @cached_property
    def box(self) -> tuple[tuple[Indeterminate, Extent], ...]:
        return tuple(sorted(self.ranges.items()))

    def variable(self, name: str) -> Indeterminate:
        return next(x for x in self.ranges if x == name)

    def about(self, term: Smooth) -> "Region":
        """The box of the term's own variables."""
        return Region({x: sides for x, sides in self.box if x in term.variables})

    @property
    def relaxed(self) -> "Region":
        """The box with all the real numbers between its integers."""
        return Region({x: sides._replace(kind="closed") if sides.kind == "whole" else sides for x, sides in self.box})

    def bounds(self, term: Smooth) -> Interval:
        return term.bounds({x: sides.interval for x, sides in self.box})

    def distances(self) -> Iterator[tuple[Number, ...]]:
        """Distances for each side of the box: its corners, points near its centre, and an even scatter."""
        if (sides := len(self.box)) < 2:
            yield from product(DISTANCES, repeat=sides)
            return
        yield from product(_CORNERS, repeat=sides) if sides < 4 else ((corner,) * sides for corner in _CORNERS)
        for moved in range(sides):
            yield tuple(_OUTWARD[0] if side == moved else fmpq(1) for side in range(sides))
        strides = [_STRIDES[side % len(_STRIDES)] * (1 + side // len(_STRIDES)) for side in range(sides)]
        for index in range(1, SCATTERED + 1):
            yield tuple(DISTANCES[index * stride % 10**6 * len(DISTANCES) // 10**6] for stride in strides)

    def samples(self) -> list[dict[Indeterminate, Number]]:
        """Points of the box, in order if it has one side."""
        points = (tuple(r.at(d) for (_, r), d in zip(self.box, row, strict=True)) for row in self.distances())
        return [dict(zip(sorted(self.ranges), point, strict=True)) for point in dict.fromkeys(points)]

    def with_variable(self, sides: Extent, name: str = "") -> tuple["Region", Smooth]:
        """The region with one more variable, and that variable."""
        names = (f"{letter}{index or ''}" for index in count() for letter in "uvw")
        name = name or next(name for name in names if name not in self.ranges and name not in self.values)
        x = variable(name, sides.low is not None and (sides.low > 0 or (sides.low == 0 and sides.kind == "open")))
        others = {other: kept for other, kept in self.ranges.items() if other != name}
        return replace(self, ranges={**others, x: sides}), alone(x)

    def with_value(self, key: Hashable, value: Smooth) -> "Region":
        return replace(self, values={**self.values, key: value})

    def with_symbol(self, name: str, sides: Extent) -> "Region":
        """The region with a symbol that is its own variable."""
        region, x = self.with_variable(sides, name)
        return region.with_value(name, x)

    def put(self, x: Indeterminate, value: Smooth) -> "Region":
        """The region on which x has that value."""
        return Region(
            {other: sides for other, sides in self.ranges.items() if other != x or x in value.variables},
            {key: substituted(term, {x: value}) for key, term in self.values.items()},
            tuple((substituted(term, {x: value}), sign) for term, sign in self.facts),
        )

    def within(self, x: Indeterminate, sides: Extent) -> "Region":
        """The region on which x has that range. A negative variable becomes minus a positive one."""
        if sides.is_point:
            return self.put(x, constant(sides.low))
        if sides.high is not None and sides.high <= 0:
            region, new = self.with_variable(Extent(-sides.high, None if sides.low is None else -sides.low, sides.kind))
            return region.put(x, -new)
        region, new = self.with_variable(sides, str(x))
        return region.put(x, new)

    def between(self, x: Indeterminate, low: Smooth | None, high: Smooth | None) -> "Region":
        """The region on which the real x lies strictly between two terms, of which the first is the less."""
        if all(end is None or end.rational is not None for end in (low, high)):
            first, last = (None if end is None else end.rational for end in (low, high))
            return self.within(x, Extent(first, last))
        if low is not None and high is not None:
            region, u = self.with_variable(Extent(fmpq(0), fmpq(1)))
            return region.put(x, low + (high - low) * u)
        end, side = (low, 1) if high is None else (high, -1)
        assert end is not None
        scaled = plain_sign(end) == side
        region, u = self.with_variable(Extent(fmpq(scaled), None))
        return region.put(x, end * u if scaled else end + u * side)

    def faces(self, x: Indeterminate) -> list["Region"]:
        """The open range of x, with all its real numbers, and its ends."""
        low, high, _ = self.ranges[x]
        ends = [self.put(x, constant(end)) for end in (low, high) if end is not None]
        return [self.within(x, Extent(low, high)), *ends]

    def is_integer(self, term: Smooth) -> bool:
        """Whether the term is a polynomial in whole variables, with whole coefficients."""

        def whole(atom: Indeterminate) -> bool:
            return self.ranges[atom].kind == "whole" if atom in self.ranges else atom.isdigit()

        return all(c.q == 1 and all(whole(a) and is_natural(e) for a, e in monomial) for monomial, c in term)

    def described(self) -> str:
        """As in `N = s*u with s > 1 and u > 1`."""
        settings = [
            f"{key} = {value}" for key, value in self.values.items() if isinstance(key, str) and key != value.text
        ]
        ranges = listed([sides.described(x) for x, sides in self.box])
        return " with ".join(filter(None, [", ".join(settings), ranges]))


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
