"""Methods for whole variables and factorials: induction, small cases apart, and letting a variable be real."""

from functools import partial
from math import lcm

from flint import fmpq

from theory.proof.cases.regions import Extent
from theory.proof.normal_form.functions import aligned, derivative, substituted
from theory.proof.normal_form.terms import Indeterminate, Smooth, alone, constant
from theory.proof.signs.calculus import at_end
from theory.proof.signs.goals import Equivalent, Goal, Steps, Ways, shown

LONGEST_STRIDE = 4  # of an induction; Γ(n/2) needs 2
INDUCTIVE = 9  # the depth from which induction is tried even on what seems true of all real numbers
ENUMERATED = 64  # integers that are checked one by one


def by_real_values(goal: Goal) -> Ways:
    if any(sides.kind == "whole" for _, sides in goal.region.box):
        way = partial(goal.need, goal.term, goal.region.relaxed, cost=4 * goal.has_factorials)
        likely = goal.prover.seen(goal.term, goal.region.relaxed) <= ({1} if goal.strict else {0, 1})
        yield Equivalent(way) if likely and not goal.has_factorials and goal.depth < INDUCTIVE else way


def by_induction(goal: Goal) -> Ways:
    """The term rises from each integer to the next; or it falls, and its limit is no less than 0."""
    for x, sides in goal.region.box if goal.depth > 0 else []:
        rates = [derivative(atom.argument, x).rational for atom in goal.term.nested if atom.kind == "lgamma"]
        if sides.low is None or sides.high is not None or None in rates or not (any(rates) or sides.kind == "whole"):
            continue
        if (stride := lcm(*(int(rate.q) for rate in rates))) <= LONGEST_STRIDE:  # type: ignore[union-attr]
            rise = aligned(substituted(goal.term, {x: alone(x) + stride}) - goal.term)
            if (side := goal.side(rise)) < 0:
                yield partial(_falling, goal, x, stride, -rise)
            elif side and sides.kind == "whole":
                yield partial(_rising, goal, x, stride, rise)


def _rising(goal: Goal, x: Indeterminate, stride: int, rise: Smooth) -> Steps:
    low = goal.region.ranges[x].low
    goal.on_each([goal.carrier.put(x, constant(low + step)) for step in range(stride)])  # type: ignore[operator]
    steps = goal.need(rise, strict=False)
    return f"by induction from {x} = {low}, since {x} -> {x} + {stride} adds {shown(rise, 'no less than 0')}", *steps


def _falling(goal: Goal, x: Indeterminate, stride: int, fall: Smooth) -> Steps:
    relaxed = Goal(goal.prover, goal.term, goal.region.relaxed, goal.strict, goal.depth)
    limit = at_end(relaxed, goal.term, x, 1, False)[0]
    return f"it {limit}, and {x} -> {x} + {stride} takes away {shown(fall, 'no less than 0')}", *goal.need(fall)


def by_small_cases(goal: Goal) -> Ways:
    """The first values of a whole variable one by one, and the rest together."""
    for x, (low, high, kind) in goal.region.box if goal.depth > 0 else []:
        if kind != "whole":
            continue
        carrier = goal.carrier
        if low is None or (low < 0 and (high is None or high - low >= ENUMERATED)):
            if high is None or high > 0:
                halves = [carrier.within(x, Extent(a, b, "whole")) for a, b in ((low, fmpq(-1)), (fmpq(0), high))]
                yield partial(goal.on_each, halves, f"split by the sign of {x}")
            continue
        for count in (1, 8, ENUMERATED) if len(goal.region.box) == 1 else (1,):
            last = low + count if high is None else min(low + count, high)
            pieces = [carrier.within(x, Extent(last, high, "whole"))]
            pieces += [carrier.put(x, constant(value)) for value in range(int(low), int(last))]
            yield partial(goal.on_each, pieces, f"check {x} < {last} one by one")
