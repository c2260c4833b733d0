"""The search for a proof that a term is positive on a box.

A method reduces a goal to others. Samples only say which goals are worth trying: no proof rests on them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any, TypeAlias

from theory.exact import balls
from theory.exact.balls import Number
from theory.exact.budget import Stuck, attempt, spend
from theory.proof.cases.regions import Region
from theory.proof.cases.splitting import Splitter, strict_sign
from theory.proof.expansions.series import Limit
from theory.proof.normal_form.factors import cleared, factored, plain_sign
from theory.proof.normal_form.functions import aligned, is_zero
from theory.proof.normal_form.terms import Smooth, is_natural

Steps: TypeAlias = tuple[str, ...]
"""The main line of a proof, in words."""


@dataclass(frozen=True)
class Equivalent:
    """A way that loses nothing, so that no other is tried if it fails."""

    prove: Callable[[], Steps]


Ways: TypeAlias = Iterator[Callable[[], Steps] | Equivalent]
"""Ways to prove a goal. Each returns its steps, or raises `Stuck`."""
Method: TypeAlias = Callable[["Goal"], Ways]

DEPTHS = (1, 2, 4, 6, 9, 14)  # tried in turn, so that a short proof is found first
SIDE_DEPTH, SIDE_STEPS = 4, 60_000  # for a sign that is needed on the way
SHARE = 0.6  # of the budget that is left, for any one way
INTERLEAVED = 7  # samples are taken at this stride, so that a change of sign shows early
LONGEST_SHOWN = 70  # characters of a formula in an account
TERM = ("goal",)  # the key under which a region carries a goal's term


class Prover:
    def __init__(self, methods: Sequence[Method]) -> None:
        self.methods = methods
        self.slopes: dict[Any, Smooth] = {}
        self.limits: dict[Any, list[tuple[Region, Limit]]] = {}
        self._proved: dict[Any, Steps] = {}
        self._failed: dict[Any, int] = {}
        self._samples: dict[Any, list[dict[Any, Number]]] = {}
        self._seen: dict[Any, set[int]] = {}
        self._signs: dict[Any, set[int]] = {}

    def samples(self, region: Region) -> list[dict[Any, Number]]:
        """Each also keeps the values of the atoms that have been worked out there."""
        if region.box not in self._samples:
            self._samples[region.box] = region.samples()
            spend(len(self._samples[region.box]) * (1 + len(region.box)))
        return self._samples[region.box]

    def values(self, term: Smooth, region: Region) -> Iterator[Number]:
        return (term.ball(sample) for sample in self.samples(region))

    def seen(self, term: Smooth, region: Region) -> set[int]:
        """Signs that the term certainly takes."""
        region = region.about(term)
        if (key := (term, region.box)) not in self._seen:
            found: set[int] = set()
            samples = self.samples(region)
            for sample in (sample for start in range(INTERLEAVED) for sample in samples[start::INTERLEAVED]):
                found |= balls.certain_sign(term.ball(sample))
                if found >= {-1, 1}:
                    break
            self._seen[key] = found
        return self._seen[key]

    def prove(self, term: Smooth, region: Region, strict: bool, depth: int = DEPTHS[-1]) -> Steps | None:
        """That the term is positive, or if not `strict` at least 0, on the region's box."""
        for limit in sorted({min(depth, limit) for limit in DEPTHS}):
            if (steps := attempt(partial(self.search, term, region, strict, limit))) is not None:
                return steps
        return None

    def search(self, term: Smooth, region: Region, strict: bool, depth: int) -> Steps:
        spend(10)
        term = aligned(term)
        region = region.about(term)
        if (key := (term, region.box, strict)) in self._proved:
            return self._proved[key]
        if depth > self._failed.get(key, -1):
            self._failed[key] = depth  # also while it is open, so that no goal is reduced to itself
            if (steps := self._search(Goal(self, term, region, strict, depth))) is not None:
                self._proved[key] = steps
                return steps
        raise Stuck("no proof was found")

    def _search(self, goal: "Goal") -> Steps | None:
        if is_zero(goal.term):
            return None if goal.strict else ("the two sides are the same",)
        if evident(goal.term, goal.region) <= ({1} if goal.strict else {0, 1}):
            return (f"{shown(goal.term)} is plainly {'positive' if goal.strict else 'at least 0'}",)
        if not goal.region.box or self.seen(goal.term, goal.region) & ({-1, 0} if goal.strict else {-1}):
            return None

        if (reduced := cleared(goal.term)[1]) != goal.term:
            return attempt(lambda: goal.need(reduced, cost=0))
        for method in self.methods:
            ways = method(goal)
            while way := attempt(partial(next, ways, None)):
                if isinstance(way, Equivalent):
                    return attempt(way.prove)
                if (steps := attempt(way, SHARE)) is not None:
                    return steps
        return None

    def signs(self, term: Smooth, region: Region, depth: int = SIDE_DEPTH) -> set[int]:
        """The signs that a term may have, even between the integers of a whole variable."""
        if side := plain_sign(term):
            return {side}
        if is_zero(term):
            return {0}
        box = region.about(term).relaxed
        if (key := (term, box.box, depth)) not in self._signs:
            self._signs[key] = self._signs_on(term, box, depth)
        if len(self._signs[key]) == 1 or not region.facts:
            return self._signs[key]
        number, factors = factored(cleared(term)[1])
        found = {balls.sign(number)}
        for factor, count in factors:
            signs = self.signs(factor, box, depth)
            for fact, sign in region.facts:
                scale, parts = factored(cleared(fact)[1])
                if parts == [(factor, 1)]:
                    signs = {sign * balls.sign(scale)}
            found = {prod([a, *[b] * count]) for a in found for b in signs}
        return found & self._signs[key] or found

    def _signs_on(self, term: Smooth, box: Region, depth: int) -> set[int]:
        possible = evident(term, box)
        if len(possible) == 1 or not box.box or (seen := self.seen(term, box)) >= {-1, 1}:
            return possible
        side = -1 if -1 in seen else 1
        for strict in (True, False):
            if attempt(partial(self.prove, term * side, box, strict, depth), SHARE, SIDE_STEPS) is not None:
                return {side} if strict else {side, 0}
        return possible


def evident(term: Smooth, region: Region) -> set[int]:
    """The signs that the term's parts, or bounds on them, leave possible."""
    if side := plain_sign(term):
        return {side}
    signs = region.bounds(term).signs()
    if len(signs) == 2:  # it cannot vanish if no part has the other sign, and one part is never 0
        side = sum(signs)
        parts = [Smooth({monomial: c * side}) for monomial, c in term]
        never = any(all(a.positive or not is_natural(e) for a, e in monomial) for monomial in term.parts)
        if never and all(region.bounds(part).low >= 0 for part in parts):
            return {side}
    return signs


def shown(term: Smooth, otherwise: str = "the result") -> str:
    return term.text if len(term.text) <= LONGEST_SHOWN else otherwise


@dataclass(frozen=True)
class Goal:
    """That a term, which has no denominators, is positive on a box; or, if not `strict`, at least 0."""

    prover: Prover
    term: Smooth
    region: Region
    strict: bool
    depth: int

    def need(self, term: Smooth, region: Region | None = None, strict: bool | None = None, cost: int = 1) -> Steps:
        """The proof of another goal, which is like this one unless said otherwise."""
        strict = self.strict if strict is None else strict
        return self.prover.search(term, region or self.region, strict, self.depth - cost)

    def side(self, term: Smooth) -> int:
        """The one sign that the samples of a term suggest, or 0 if they have both."""
        seen = {plain_sign(term)} - {0} or self.prover.seen(term, self.region)
        return 0 if seen >= {-1, 1} else -1 if -1 in seen else 1

    def sign(self, term: Smooth, region: Region | None = None) -> int:
        return strict_sign(self.splitter.signs(term, region or self.region), term)

    def known_sign(self, term: Smooth) -> int:
        return min(signs) if len(signs := self.splitter.signs(term, self.region)) == 1 else 0

    @property
    def splitter(self) -> Splitter:
        return Splitter(partial(self.prover.signs, depth=min(SIDE_DEPTH, self.depth - 1)))

    @property
    def carrier(self) -> Region:
        """The region, carrying the term through every change of variables."""
        return replace(self.region, values={TERM: self.term})

    @property
    def has_factorials(self) -> bool:
        return any(atom.kind == "lgamma" and atom.variables for atom in self.term.nested)

    @property
    def is_open(self) -> bool:
        return all(sides.kind == "open" for _, sides in self.region.box)

    def on_each(self, pieces: Sequence[Region], words: str = "", cost: int = 1) -> Steps:
        """From the goal on pieces of the carrier. The account follows the hardest piece."""
        if any(-1 in self.prover.seen(piece.values[TERM], piece) for piece in pieces):
            raise Stuck("it fails on one piece")
        steps, piece = max(
            ((self.need(p.values[TERM], p, cost=cost), p) for p in pieces), key=lambda pair: len(pair[0])
        )
        return (f"{words}, and take the case {piece.described() or 'of a single point'}", *steps) if words else steps
