"""Methods from calculus: the sign of a derivative, the values at the ends of a range, and subdivision."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise

from flint import arb, fmpq

from theory.exact import intervals
from theory.exact.balls import Number
from theory.exact.budget import Stuck, Undefined, attempt
from theory.exact.intervals import Interval
from theory.proof.cases.regions import Extent, Region, short
from theory.proof.cases.subdivision import middle, simplest, subdivide
from theory.proof.expansions import series
from theory.proof.normal_form.factors import cleared, factored
from theory.proof.normal_form.functions import derivative, inverse
from theory.proof.normal_form.terms import ONE, Exponent, Indeterminate, Monomial, Smooth, constant
from theory.proof.signs.goals import TERM, Equivalent, Goal, Steps, Ways, shown

BISECTIONS = 24  # that enclose a change of sign
MOST_CHANGES = 6  # of sign, in a term at whose roots a range is cut
SUBDIVISION_STEPS = 2500  # for each level of depth that is left


def by_interior(goal: Goal) -> Ways:
    """A term is continuous up to the closed ends of its box, so only a strict inequality needs them apart."""
    if closed := [x for x, sides in goal.region.box if sides.kind == "closed"]:
        faces = goal.carrier.faces(closed[0])
        yield Equivalent(lambda: goal.on_each(faces if goal.strict else faces[:1], cost=0))


def _divisors(goal: Goal, x: Indeterminate) -> list[Smooth]:
    """What to divide by, so that a derivative loses a logarithm, an erfc or an exponential."""
    groups = goal.term.collected(lambda atom, _: x in atom.variables and atom.kind not in ("variable", "base"))

    def rank(monomial: Monomial) -> tuple[Exponent, ...]:
        inner = [(len(atom.argument.nested), exponent) for atom, exponent in monomial if atom.kind != "exp"]
        return (0, -max(inner)[0], -sum(e for _, e in inner)) if inner else (1, len(groups[monomial]))

    found = []
    for monomial in sorted(groups, key=rank):
        if all(atom.kind not in ("sin", "cos") for atom, _ in monomial) and len(groups) > 1:
            divisor = groups[monomial] * Smooth({tuple(p for p in monomial if p[0].kind == "exp"): fmpq(1)})
            found.append(divisor if x in divisor.variables else ONE)
    powers = {dict(monomial).get(x, 0) for monomial in goal.term.parts}
    highest = [Smooth({((x, max(powers)),): fmpq(1)})] if x.positive and max(powers) else []
    return list(dict.fromkeys([*found[:3], ONE, *highest]))


def by_derivatives(goal: Goal) -> Ways:
    """The term, or its quotient by a positive one, is monotone in a variable, at least between turning points."""
    if not goal.is_open or goal.depth < 1:
        return
    turning: list[Smooth] = []
    for x in sorted(goal.region.ranges, key=lambda x: sum(x in atom.variables for atom in goal.term.nested)):
        for divisor in _divisors(goal, x):
            if not (side := goal.side(divisor)):
                turning.append(divisor)
                continue
            divisor *= side
            if (key := (goal.term, divisor, x, goal.region.box)) not in goal.prover.slopes:
                slope = derivative(goal.term, x) * divisor - goal.term * derivative(divisor, x)
                goal.prover.slopes[key] = cleared(slope)[1]
            numerator = goal.prover.slopes[key]
            if direction := goal.side(numerator):
                yield partial(_monotone, goal, x, divisor, numerator, direction)
            else:
                turning.append(numerator)
    for term in turning if goal.depth > 1 else []:
        yield from split_at(goal, term)
    for x in goal.region.ranges if goal.depth > 1 and len(goal.region.box) > 1 else []:
        if goal.side(curvature := derivative(derivative(goal.term, x), x)) < 0:
            yield partial(_concave, goal, x, curvature)


def _monotone(goal: Goal, x: Indeterminate, divisor: Smooth, slope: Smooth, direction: int) -> Steps:
    goal.need(divisor, strict=True)
    quotient = goal.term * inverse(divisor, 1)
    strictly = goal.strict and attempt(lambda: at_end(goal, quotient, x, -direction, True)) is None
    start = at_end(goal, quotient, x, -direction, goal.strict and not strictly)
    steps = goal.need(slope * direction, strict=strictly)
    subject = shown(quotient, "this" if divisor == ONE else f"this, divided by {shown(divisor, 'a positive term')},")
    line = f"{subject} {start[0]}, and {'rises' if direction > 0 else 'falls'} with {x}"
    if not slope.variables:
        return f"{line}, since its slope is plainly {'positive' if direction > 0 else 'negative'}", *start[1:]
    sign = "the sign of" if direction > 0 else "the opposite sign to"
    return f"{line}, since its slope has {sign} {shown(slope * direction, 'a longer term')}", *steps


def _concave(goal: Goal, x: Indeterminate, curvature: Smooth) -> Steps:
    ends = [at_end(goal, goal.term, x, side, goal.strict)[0] for side in (-1, 1)]
    return f"{shown(goal.term, 'it')} is concave in {x}, {' and '.join(ends)}", *goal.need(-curvature, strict=False)


def at_end(goal: Goal, term: Smooth, x: Indeterminate, side: int, strict: bool) -> Steps:
    """That the term's limit is positive, or at least 0, at the upper end of x's range (side 1) or the lower (−1)."""
    end = goal.region.ranges[x][side > 0]

    def limit(region: Region) -> series.Limit:
        return series.limit(region.values[TERM], x, end, side, partial(goal.sign, region=region))

    steps, values = [], []
    if (key := (term, x, side, goal.region.box)) not in goal.prover.limits:
        goal.prover.limits[key] = list(goal.splitter.cases(goal.region.with_value(TERM, term), limit))
    for region, found in goal.prover.limits[key]:
        if found.infinite < 0:
            raise Stuck("the limit is −∞")
        proof = () if found.infinite else goal.need(found.value, region, strict)
        steps.append(proof if found.value.variables else ())
        values.append(found)
    plain = len(values) == 1 and len(str(values[0])) < 30
    place = f"{'-' * (side < 0)}oo" if end is None else short(end)
    return f"tends to {values[0] if plain else 'a limit of at least 0'} as {x} -> {place}", *max(steps, key=len)


def split_at(goal: Goal, term: Smooth, cost: int = 1) -> Ways:
    """Cases by the sign of a term: at its roots if they have a closed form, and else around them."""
    if not goal.is_open or goal.depth < cost:
        return
    if not (factor := next((f for f, _ in factored(cleared(term)[1])[1] if not goal.side(f)), None)):
        return
    words = f"split where {shown(factor, 'a derivative')} changes sign"
    single = len(factor.variables) == 1
    if not single or len(factor) <= 2:
        yield lambda: goal.on_each(goal.splitter.pieces(goal.carrier, factor), words, cost)
    if single:
        yield lambda: goal.on_each(around_roots(goal, factor), words, cost)
    if single and len(factor) == 3:  # a quadratic, whose roots are less simple than bounds on them
        yield lambda: goal.on_each(goal.splitter.pieces(goal.carrier, factor), words, cost)


def around_roots(goal: Goal, term: Smooth) -> list[Region]:
    """The carrier, cut at each change of sign that the samples show, or closely on both sides of it."""
    line = goal.region.about(term)
    ((x, sides),) = line.box
    signed = [
        (p[x], v > 0)
        for p, v in zip(goal.prover.samples(line), goal.prover.values(term, line), strict=True)
        if v > 0 or v < 0
    ]
    changes = [(a, b, rising) for (a, was), (b, rising) in pairwise(signed) if was != rising]
    if not 0 < len(changes) <= MOST_CHANGES:
        raise Stuck("there is no change of sign to cut at")
    cuts = set()
    for low, high, rising in changes:
        for _ in range(BISECTIONS):
            point = middle(Extent(low, high))
            if not ((value := term.ball({x: point})) > 0 or value < 0):
                low = high = point
                break
            low, high = (low, point) if (value > 0) == rising else (point, high)
        root = simplest(low, high)
        cuts |= {low, high} if abs(arb(term.ball({x: root}))) > 0 else {root}
    ends = [sides.low, *sorted(cuts), sides.high]
    carrier = goal.carrier
    return [
        *(carrier.put(x, constant(cut)) for cut in sorted(cuts)),
        *(carrier.within(x, Extent(*pair)) for pair in pairwise(ends)),
    ]


def by_subdivision(goal: Goal) -> Ways:
    """On each small piece, bounds on the term or on its Taylor expansion about the middle are positive."""
    if not goal.is_open or len(goal.region.box) > 3 or any(r.low is None or r.high is None for _, r in goal.region.box):
        return
    term = goal.term

    def way() -> Steps:
        slopes = {x: derivative(term, x) for x in goal.region.ranges}
        curvatures = {x: derivative(slope, x) for x, slope in slopes.items() if len(slopes) == 1}

        def settled(box: Mapping[Indeterminate, Extent]) -> bool:
            known: dict[object, Interval] = {x: sides.interval for x, sides in box.items()}
            if term.bounds(known).low > 0:
                return True
            centre: dict[object, Number] = {x: (r.low + r.high) / 2 for x, r in box.items()}  # type: ignore[operator]
            found = intervals.around(term.ball(centre))
            for x, slope in slopes.items():
                reach = intervals.add(known[x], intervals.around(-centre[x]))
                if curvatures:
                    bend = intervals.multiply(curvatures[x].bounds(known), intervals.around(fmpq(1, 2)))
                    found = intervals.add(found, intervals.multiply(bend, intervals.power(reach, fmpq(2))))
                rate = intervals.around(slope.ball(centre)) if curvatures else slope.bounds(known)
                found = intervals.add(found, intervals.multiply(rate, reach))
            return found.low > 0

        try:
            pieces = subdivide(goal.region.ranges, settled)
        except Undefined:
            raise Stuck("a bound is undefined") from None
        return (f"ball arithmetic on {pieces} piece{'s' * (pieces > 1)} shows that {shown(term, 'it')} is positive",)

    def bounded() -> Steps:
        if (steps := attempt(way, most=SUBDIVISION_STEPS * 2 ** max(goal.depth, 0))) is None:
            raise Stuck("subdivision does not end")
        return steps

    if not _touches(goal):
        yield bounded


def _touches(goal: Goal) -> bool:
    """Whether the samples come so close to 0 that subdivision is unlikely to end."""
    values = [abs(arb(value)).mid() for value in goal.prover.values(goal.term, goal.region)]
    return not min(values) > sorted(values)[len(values) // 2] * 1e-7
