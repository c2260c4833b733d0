"""LS over a ball of the nuclear norm, for d×d matrices."""

from sympy import Rational, sqrt

from theory.berk import PAPER
from theory.berk.ls import diverges, wrong_rates
from theory.berk.notation import L_ls, eta, m, tau, tau_star
from theory.claims import Claim, Erratum
from theory.statement import All, Always, AtLeast, AtMost
from theory.symbols import Named

d = Named("d", "d", "side of the matrices")
r = Named("r", "r", "rank of X")
L_near = Named("L_near", "L'", "loss of the interpolant X′ = X₀ + ηζ, with ζ of least Frobenius norm")
inner = Named("inner", r"\langle Y, X \rangle", "sum of the entrywise products")
operator = Named("operator", r"\|Y\|", "largest singular value of Y")
nuclear = Named("nuclear", r"\|X\|_{*}", "sum of the singular values of X")
frobenius = Named("frobenius", r"\|X\|_{F}", "Frobenius norm of X")

below, above = tau < tau_star, tau > tau_star
shortfall = (tau_star - tau) ** 2 / (d * eta**2)

blowup = Claim(
    "nuclear-blowup",
    "Any error in τ makes the loss of nuclear-norm LS diverge too",
    PAPER.at("A", "§A-A3, lemma on nuclear norm recovery, with our sharper 1/d for its proof's 1/d²"),
    All(diverges.where(below), diverges.where(above & (m < d**2)), Always(AtLeast(L_ls, shortfall)).where(below)),
    given=["The measurements are any linear map of X, and τ* is the nuclear norm of X₀"],
    controls=[
        diverges.where(above),
        Always(AtLeast(L_ls, Rational(11, 10) * shortfall)).where(below),
        *(rate.where(below) for rate in wrong_rates),
    ],
    errata=[
        Erratum(
            "slip",
            "§A-A3, proof of the lemma",
            "The displayed bound on ‖X′ − X₀‖ is meant for X′ after it has been moved along the kernel, as in §IX-C1, "
            "and its last term lacks the divisor d. As defined, X′ = X₀ + ηζ is within a multiple of η of X₀. The "
            "lemma stands.",
            Always(AtLeast(L_near, (tau - tau_star) ** 2 / eta**2)).where(above),
        ),
        Erratum(
            "slip",
            "§A-A3, before the lemma",
            "The ball is defined with radius r; the proof rightly takes radius 1.",
        ),
    ],
    rounding=1e-4,
)

norm_inequalities = Claim(
    "nuclear-norm-inequalities",
    "The nuclear norm is dual to the operator norm, and within √r of the Frobenius norm",
    PAPER.at("A", "§A-A3"),
    All(
        Always(AtMost(inner, operator * nuclear)),
        Always(AtMost(frobenius, nuclear)),
        Always(AtMost(nuclear, sqrt(r) * frobenius)),
    ),
    controls=[
        Always(AtMost(inner, Rational(99, 100) * operator * nuclear)),
        Always(AtMost(inner, operator * frobenius)),
        Always(AtMost(frobenius, Rational(99, 100) * nuclear)),
        Always(AtMost(nuclear, r ** Rational(9, 20) * frobenius)),
    ],
)
