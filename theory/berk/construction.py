"""The steps of the appendix that are pure algebra or calculus: how the bounds on widths build the two sets."""

from sympy import Expr, Max, Min, Rational, exp, log, sqrt

from theory.berk import PAPER
from theory.berk.constants import (
    C1,
    C2,
    L,
    alpha1,
    aspect,
    count_at,
    d,
    dilation,
    fewest_rows,
    inner_count,
    inner_factor,
    inner_goal,
    least_L,
    outer_goal,
)
from theory.berk.derivations import HAIR
from theory.berk.geometry import (
    alpha,
    crowding,
    delta,
    dimension,
    floor_count,
    floor_factor,
    hull_floor,
    hull_roof,
    packing,
    r,
    roof_factor,
)
from theory.berk.machinery import c, ranges
from theory.berk.notation import N, m
from theory.claims import Claim
from theory.statement import All, AtMost, Below, Equal, Tends
from theory.symbols import Named


def dilated(bound: Expr, factor: Expr) -> Expr:
    """A bound on the width of a polytope cut at radius r, for that polytope times a factor and cut at radius α."""
    return factor * bound.xreplace({r: alpha / factor})


polytope_roof = Min(4 * crowding, r * dimension)
polytope_floor = (1 - delta) * packing  # with κ = 1 − δ

hull_bounds_by_scaling = Claim(
    "hull-bounds-by-scaling",
    "Rescaling the two bounds for polytopes by 1 ± δ gives those for random hulls",
    PAPER.at("A", "§A-A1"),
    All(
        Equal(dilated(polytope_roof, 1 + delta), hull_roof(roof_factor)),
        Equal(dilated(polytope_floor, 1 - delta), hull_floor),
    ),
    given=ranges,
    controls=[
        Equal(dilated(polytope_roof, 1 - delta), hull_roof(roof_factor)),
        Equal(dilated(polytope_floor, 1 + delta), hull_floor),
    ],
)

outer_floor = dilation * floor_factor * sqrt(log(count_at(floor_count, alpha1.definition)))
outer_margin = (outer_floor / outer_goal).xreplace(fewest_rows)

outer_width_limit = Claim(
    "outer-width-limit",
    "The lower bound on the outer set's width tends to L/L_min times its goal",
    PAPER.at("A", "§A-A4, proof of the first proposition"),
    Tends(outer_margin, L / least_L, N),
    given=[*ranges, "m is the least that the ensemble allows"],
    controls=[Tends(outer_margin, (1 + HAIR) * L / least_L, N)],
)


def shortfall_tail(radius: Expr) -> Expr:
    """The Borell–TIS bound on the chance that the supremum over a set of this radius is below c times the goal."""
    return exp(-(((1 - c) * outer_goal / radius) ** 2) / 2)


outer_tail_vanishes = Claim(
    "outer-tail-vanishes",
    "A radius of order m^¼ makes the bound on the outer set's lower tail vanish",
    PAPER.at("A", "§A-A4, proof of the second proposition"),
    Tends(shortfall_tail(alpha1), 0, m),
    given=[c > 0, c < 1],
    controls=[Tends(shortfall_tail(alpha1**2), 0, m), Tends(shortfall_tail(alpha1), 0, m).without(c < 1)],
)

inner_roof = inner_factor * sqrt(Max(1, log(inner_count)))
grown = d * log(N) >= 1

inner_width_bound = Claim(
    "inner-width-bound",
    "From N = e^(1/d) on, the inner radius keeps the upper bound on the width below ½C₂√m",
    PAPER.at("A", "§A-A4, proof of the fourth proposition, with our condition on N"),
    AtMost(inner_roof, inner_goal),
    given=[*ranges, C2 > 0, L > 0, aspect > 0, N > 1, m >= aspect * N, grown],
    controls=[AtMost(inner_roof, (1 - HAIR) * inner_goal), AtMost(inner_roof, inner_goal).without(grown)],
)

q_norm = Named("q_norm", r"\|q\|", "length of a point q of the set")
z_norm = Named("z_norm", r"\|z\|", "length of the noise")
overlap = Named("overlap", r"\langle q, z \rangle", "inner product of q with the noise")
distance = q_norm**2 - 2 * overlap + z_norm**2


def meets(goal: Expr) -> Expr:
    return (q_norm**2 <= alpha1**2) & (z_norm**2 <= m + C1 * sqrt(m)) & (overlap >= goal)


def misses(goal: Expr) -> Expr:
    return (z_norm**2 >= m + C2 * sqrt(m)) & (overlap < goal)


widths_decide_feasibility = Claim(
    "widths-decide-feasibility",
    "The two goals for the widths put a point of the outer set within √m of z, and no point of the inner set",
    PAPER.at("A", "§A-A4, proofs of the third and sixth propositions"),
    All(AtMost(distance, m).where(meets(outer_goal)), Below(m, distance).where(misses(inner_goal))),
    given=[q_norm > 0, z_norm > 0],
    controls=[
        AtMost(distance, m).where(meets(Rational(9, 10) * outer_goal) & (C1 > 0)),
        Below(m, distance).where(misses(Rational(11, 10) * inner_goal) & (C2 > 0)),
    ],
)
