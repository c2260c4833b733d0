"""The search for a point at which a comparison fails. Whatever finds it, the formulas as written must confirm it."""

import math
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np
from flint import arb, fmpq

from theory.exact import balls
from theory.exact.balls import SIGNS, Blurred, Number, Valuation
from theory.exact.budget import Stuck, Undefined, attempt, if_defined
from theory.exact.intervals import Box
from theory.exact.tree import Node
from theory.proof.cases.domain import Domain
from theory.proof.cases.regions import Extent, Region
from theory.proof.cases.subdivision import middle, simplest, subdivide
from theory.proof.cases.translation import Translator
from theory.proof.normal_form.functions import power, substituted
from theory.proof.normal_form.terms import Smooth, constant
from theory.proof.signs.goals import Prover

CONFIRMED = 6  # suspects that are examined in each region, simplest first
STARTS, EVALUATIONS = 3, 150  # of a descent, the latter for each variable
FARTHEST = 600  # the logarithm of a distance that a descent may reach
FAR = ((10, 30), (10, 100), (10, 300), (2, 10**6), (2, 10**30), (2, 10**100))  # as a base and an exponent
CONFIRMATION_STEPS = 60_000


class Found(Exception):
    """A counterexample, which ends the search from any depth."""

    def __init__(self, point: Mapping[str, Smooth]) -> None:
        self.point = point


def at(point: Mapping[str, Smooth]) -> Valuation:
    return Valuation({name: value.ball({}) for name, value in point.items()})


class Search:
    """`claim` compares a margin with 0. The methods raise `Found`."""

    def __init__(self, claim: Node, domain: Domain, prover: Prover) -> None:
        self.claim, self.margin, self.domain, self.prover = claim, claim.args[0], domain, prover
        self.inhabited = False
        """Whether a point of the domain is known."""

    def holds(self, condition: Node, point: Mapping[str, Smooth]) -> bool:
        """Exactly: by balls, and where they overlap by algebra or by more digits."""
        try:
            return at(point).holds(condition)
        except Blurred:
            exact = Translator(Region({}, dict(point)), self.prover.signs)  # type: ignore[arg-type]
            if (found := attempt(lambda: exact.holds(condition), 0.8)) is not None:
                return found
            return balls.sharpened(lambda: at(point).holds(condition))

    def examine(self, point: Mapping[str, Smooth]) -> None:
        if all(self.holds(condition, point) for condition in self.domain.all_conditions):
            if not self.holds(Node(">", (self.margin * 0 + 1,)), point):  # it is undefined
                return
            self.inhabited = True
            if not self.holds(self.claim, point):
                if not self.domain.complete:
                    raise Stuck("it fails without a hypothesis that could not be used")
                raise Found(point)

    def _examine_sample(self, region: Region, sample: Mapping[Any, Number | Smooth]) -> None:
        """A symbol that should be an integer is rounded both ways."""

        def examine() -> None:
            values, options = {x: constant(sample[x]) for x in region.ranges}, []
            for name, sides in self.domain.ranges.items():
                value = substituted(region.values[name], values)
                if sides.kind != "whole" or region.is_integer(value):
                    options.append([value])
                elif balls.is_integer(below := balls.floor(value.ball({}))):
                    options.append([constant(below + 1), constant(below)])
                else:
                    return
            for chosen in product(*options):
                self.examine(dict(zip(self.domain.ranges, chosen, strict=True)))

        if_defined(examine, 0.5, CONFIRMATION_STEPS)

    def _margin(self, region: Region, term: Smooth | None) -> Callable[[dict[Any, Number]], Number]:
        """The margin as a function of the region's variables: by its term if it has one; NaN outside the domain."""

        def margin(sample: dict[Any, Number]) -> Number:
            if term is not None:
                inside = all(fact.ball(sample) * sign > 0 for fact, sign in region.facts)
                return term.ball(sample) if inside else arb.nan()
            point, conditions = self.domain.point(region, sample), self.domain.conditions
            found = if_defined(lambda: point.value(self.margin) if all(map(point.holds, conditions)) else None)
            return arb.nan() if found is None else found

        return margin

    def _breaks(self, margin: Number) -> bool:
        return bool(balls.certain_sign(margin) - SIGNS[self.claim.op])

    def sample(self, region: Region, term: Smooth | None = None) -> None:
        margin = self._margin(region, term)
        samples = sorted(self.prover.samples(region), key=lambda p: sum(p[x].height_bits() for x in region.ranges))
        margins = [(sample, margin(sample)) for sample in samples]
        for sample in [sample for sample, value in margins if self._breaks(value)][:CONFIRMED]:
            self._examine_sample(region, sample)
        for sample, _ in sorted(margins, key=lambda pair: not arb(pair[1]).is_finite())[:CONFIRMED]:
            if not self.inhabited:
                self._examine_sample(region, sample)

    def probe_ends(self, region: Region) -> None:
        """Points far closer to the ends of each range than any sample: log log x ≤ 100 fails only beyond e^(e^100)."""
        centre = {x: sides.at(fmpq(1)) for x, sides in region.box}
        for base, exponent in FAR:
            for x, (low, high, kind) in region.box:
                for end, side in ((low, -1), (high, 1)):
                    if end is None or kind != "whole":
                        step = power(constant(base), exponent if end is None else -exponent) * side
                        self._examine_sample(region, centre | {x: step if end is None else -step + end})

    def descend(self, region: Region, term: Smooth | None = None) -> None:
        """Nelder and Mead's method, from the places where the margin is least beside the size of its parts."""
        from scipy.optimize import minimize  # slow to import, and most claims are decided without it

        margin, names = self._margin(region, term), sorted(region.ranges)

        def sample_at(logs: Any, accuracy: float) -> dict[Any, Number]:
            distances = (_near(math.exp(np.clip(z, -FARTHEST, FARTHEST)), accuracy) for z in logs)
            return {x: region.ranges[x].at(distance) for x, distance in zip(names, distances, strict=True)}

        def height(logs: Any, relative: bool) -> float:
            value = margin(sample := sample_at(logs, 0))
            if self._breaks(value):
                raise _Below(logs)
            size = sum(map(abs, term.summands(sample))) if relative and term else 1
            return float((arb(value) / size).log().mid()) if value > 0 else math.inf

        grid = [[math.log(distance) for distance in row] for row in region.distances()] if names else []
        for relative in (True, False)[term is None :]:
            try:
                heights = [height(logs, relative) for logs in grid]
                for start in _starts(grid, heights):
                    options: dict[str, Any] = {"maxfev": EVALUATIONS * len(start), "xatol": 1e-15, "fatol": 0}
                    options["initial_simplex"] = np.vstack([start, start + np.eye(len(start)) / 4])
                    with np.errstate(invalid="ignore"):
                        minimize(height, start, (relative,), "Nelder-Mead", options=options)
            except _Below as below:
                for accuracy in (0.1, 1e-3, 1e-6, 1e-10, 0):
                    if self._breaks(margin(sample := sample_at(below.args[0], accuracy))):
                        self._examine_sample(region, sample)

    def subdivide(self) -> int:
        """Examines each piece on which bounds do not settle the claim. If this ends, the pieces are a proof."""

        def settled(piece: Mapping[str, Extent]) -> bool:
            box = Box({name: sides.interval for name, sides in piece.items()})
            try:
                if not all(map(box.may_hold, self.domain.conditions)):
                    return True
                if self.inhabited and box.bounds(self.margin).signs() <= SIGNS[self.claim.op]:
                    return True
            except Undefined:
                return True
            single = all(sides.is_point for sides in piece.values())
            sample: dict[Any, Number] = {name: r.low if r.is_point else middle(r) for name, r in piece.items()}
            if single or self._breaks(value := margin(sample)) or (not self.inhabited and arb(value).is_finite()):
                self.examine({name: constant(sample[name]) for name in piece})
            return single

        margin = self._margin(self.domain.region, None)
        return subdivide(self.domain.ranges, settled)


class _Below(Exception):
    """A descent has reached a negative margin."""


def _near(value: float, accuracy: float) -> Number:
    exact = fmpq(*value.as_integer_ratio())
    reach = exact * fmpq(*float(accuracy).as_integer_ratio())
    return simplest(exact - reach, exact + reach) if accuracy else exact


def _starts(grid: list[list[float]], heights: list[float]) -> list[Any]:
    """On a line, the local minima; in a box, the lowest points and the lowest near the centre."""
    order = [index for index in np.argsort(heights, kind="stable") if heights[index] < math.inf]
    if grid and len(grid[0]) == 1:
        order = [i for i in order if heights[i] <= min(heights[max(i - 1, 0) : i + 2])]
    central = sorted(order, key=lambda index: sum(map(abs, grid[index])))
    return [np.array(grid[index]) for index in dict.fromkeys([*central[:STARTS], *order[:STARTS]])]
