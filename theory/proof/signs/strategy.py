"""The methods in the order in which they are tried, and their use on the regions of a domain."""

from collections.abc import Callable, Iterator
from functools import partial

from theory.exact.budget import Stuck, attempt
from theory.proof.cases.regions import Region
from theory.proof.cases.splitting import Splitter
from theory.proof.normal_form.factors import cleared
from theory.proof.normal_form.terms import Smooth
from theory.proof.signs import algebra, calculus, estimates, integers
from theory.proof.signs.goals import DEPTHS, SHARE, TERM, Goal, Prover, Steps, shown

MOST_RELAXED = 5  # integers that may be taken as real, since the ends of each range double the cases
METHODS = (
    algebra.by_coefficients,
    algebra.by_factors,
    algebra.by_scaling,
    calculus.by_interior,
    estimates.by_quadrants,
    algebra.by_inverses,
    algebra.by_logarithms,
    algebra.by_squaring,
    estimates.by_entropy,
    integers.by_real_values,
    integers.by_induction,
    estimates.by_stirling,
    integers.by_small_cases,
    calculus.by_subdivision,
    algebra.by_parts,
    calculus.by_derivatives,
    estimates.by_known_bounds,
    algebra.by_ordering,
)


def strategies(prover: Prover, start: Region, real_first: bool = False) -> Iterator[tuple[Splitter, list[Region]]]:
    """Ways to cut a domain: with integers kept whole or taken as real, and solving for either variable."""
    faces, whole = [start], [x for x, sides in start.box if sides.kind == "whole"]
    for x in whole if len(whole) <= MOST_RELAXED else []:
        faces = [face for region in faces for face in region.faces(x)]
    starts = [[start]] if len(faces) == 1 and faces[0] is start else [[start], faces][:: -1 if real_first else 1]
    for backwards in (False, True)[: len(start.box)] or (False,):
        yield from ((Splitter(prover.signs, True, backwards), regions) for regions in starts)


def on_region(prover: Prover, term: Smooth, region: Region, strict: bool, depth: int = DEPTHS[-1]) -> Steps | None:
    """A proof that a term is positive, or at least 0, at the points of a region that meet its facts."""
    if not region.facts:
        return prover.prove(term, region, strict, depth)
    ways: list[Callable[[], Steps | None]] = [partial(prover.prove, term, region, strict, depth)]
    for fact, sign in region.facts:
        ways += [partial(prover.prove, fact * -sign, region, False, min(depth, 4))] * abs(sign)  # the region is empty
        ways += [partial(_with_multiple, prover, term, region, strict, depth, fact, sign)]
        ways += [partial(_by_pieces, prover, term, region, strict, depth, fact, sign)] * (len(fact.variables) == 1)
    return next((steps for way in ways if (steps := attempt(way, SHARE)) is not None), None)


def _with_multiple(
    prover: Prover, term: Smooth, region: Region, strict: bool, depth: int, fact: Smooth, sign: int
) -> Steps | None:
    """Take away a multiple of the fact, chosen to cancel one of the term's parts."""
    term, fact = cleared(term)[1], cleared(fact)[1]
    for multiple in dict.fromkeys(term.parts[monomial] / c for monomial, c in fact if monomial in term.parts):
        if multiple * sign >= 0 and (steps := prover.prove(term - fact * multiple, region, strict and not sign, depth)):
            return f"use the known sign of {shown(fact, 'a hypothesis')}", *steps
    return None


def _by_pieces(
    prover: Prover, term: Smooth, region: Region, strict: bool, depth: int, fact: Smooth, sign: int
) -> Steps:
    """Between the roots of the fact, either it fails or the goal holds."""
    if any(sides.kind != "open" for _, sides in region.about(fact).box):
        raise Stuck("the fact is about an integer")
    goal, proofs = Goal(prover, term, Region(region.ranges, facts=((fact, sign),)), strict, depth), []
    for piece in calculus.around_roots(goal, fact):
        if sign in prover.signs(piece.facts[0][0], Region(piece.ranges)):
            if (steps := prover.prove(piece.values[TERM], piece, strict, depth)) is None:
                raise Stuck("no proof was found")
            proofs.append(steps)
    return f"enclose the roots of {shown(fact, 'a hypothesis')}", *max(proofs, key=len, default=())
