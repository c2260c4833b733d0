"""BP: minimise ‖x‖₁ subject to ‖y − Ax‖ ≤ σ.

The paper's suprema run over all s-sparse signals. Here they run over two, zero and one large spike, which can only
make a lower bound harder to meet.
"""

from sympy import Eq, Expr, Max, Rational, log, oo, sqrt

from theory.berk import PAPER
from theory.berk.notation import NORMALISED, N, R_bp, R_ls, m, s
from theory.claims import Claim, Erratum
from theory.statement import BigO, BigOmega, BigTheta, ForSome, Statement, Tends
from theory.statistic import Inf, Mean
from theory.symbols import Named


def risk(name: str, tex: str, meaning: str) -> Named:
    return Named(
        f"R_{name}", rf"\tilde{{R}}_{{{tex}}}", f"risk of BP when {meaning}", Mean(Named(f"L_{name}", r"\tilde{L}"))
    )


t = Named("t", "t", "sets the parameter of BP, by σ² = η²(m + t√m)")
p = Named("p", "p", "an exponent")
k = Named("k", "k", "m = Nᵏ")
R_zero = risk("zero", "0", "x₀ = 0")
R_spike = risk("spike", "1", "x₀ is one spike far above the noise")
R_faint = risk("faint", r"\eta", "x₀ is one spike of size η, and σ = 2η√m")
R_star = Named("R_star", "R^{*}", "risk of tuned LS at that spike, as η → 0", Mean(Named("L_star", r"\hat{L}")))

PROPORTIONAL = "m/N tends to a constant below 1"
PROOF_GIVES = Rational(1, 256)  # see exponent-ceiling
many_rows = BigOmega(m, (s * log(N / s)) ** 2)


def some_power(quantity: Expr) -> Statement:
    return ForSome(BigOmega(quantity, N**p, N), p, p > 0, PROOF_GIVES)


def wrong_powers(quantity: Expr) -> list[Statement]:
    return [BigOmega(quantity, N ** Rational(3, 4), N), BigO(quantity, N ** Rational(1, 5), N)]


underconstrained = Claim(
    "bp-underconstrained",
    "With σ at or above the noise level, BP's worst risk is at least √m",
    PAPER.at("VII", "§VII-A, lemma on underconstrained BP"),
    BigOmega(Inf(R_spike, t), sqrt(m), m),
    given=[NORMALISED, many_rows, t >= 0],
    controls=[BigOmega(Inf(R_spike, t), m ** Rational(3, 4), m), BigOmega(R_star, sqrt(m), m)],
    errata=[
        Erratum(
            "slip",
            "§IX-D1",
            "The normalised error is placed among the effectively 2s-sparse vectors. The lemma on the descent cone "
            "gives 4s, as in §IX-C2. Only constants change.",
        )
    ],
)

power_law = Claim(
    "bp-power-law",
    "With m = Nᵏ, BP's worst risk is at least N^(k/2)",
    PAPER.at("VII", "Remark VII.1"),
    BigOmega(Inf(R_bp, t), N ** (k / 2), N),
    given=[NORMALISED, "x₀ is one spike far above the noise", many_rows, k > 0, k <= 1, t >= 0],
    controls=[BigOmega(Inf(R_bp, t), N ** (k / 2 + Rational(1, 4)), N), BigOmega(R_faint, N ** (k / 2), N)],
)

zero_signal = Claim(
    "bp-zero-signal",
    "At σ = η√m, BP's risk for the zero signal grows as a power of N",
    PAPER.at("IX", "§IX-D2, lower bound at σ = η√m"),
    some_power(R_zero),
    given=[NORMALISED, PROPORTIONAL, Eq(t, 0)],
    controls=wrong_powers(R_zero),
)

zero_signal_rate = Claim(
    "bp-zero-signal-rate",
    "Our own sharper law: that risk is of order √m / log N",
    PAPER.beside("IX", "§IX-D2"),
    BigTheta(R_zero, sqrt(m) / log(N), N),
    given=["A is Gaussian", PROPORTIONAL, Eq(t, 0)],
    controls=[BigTheta(R_zero, sqrt(m), N), BigTheta(R_zero, sqrt(m) / log(N) ** 3, N)],
)

overconstrained = Claim(
    "bp-overconstrained",
    "No σ below the noise level stops that growth",
    PAPER.at("IX", "§IX-D2, lower bound for σ < η√m"),
    some_power(Inf(R_zero, t)),
    given=[NORMALISED, PROPORTIONAL, t <= 0],
    controls=wrong_powers(Inf(R_zero, t)),
)

maximin_risk = Max(Inf(R_zero, t), Inf(R_spike, t))

maximin = Claim(
    "bp-maximin",
    "Some signal makes BP's risk grow for every σ below the noise level",
    PAPER.at("IX", "Theorem IX.2"),
    some_power(maximin_risk),
    given=[NORMALISED, PROPORTIONAL, t <= 0],
    controls=wrong_powers(maximin_risk),
)

minimax_risk = Inf(Max(R_zero, R_spike), t)

minimax = Claim(
    "bp-minimax",
    "Whatever σ is, BP's worst risk grows as a power of N",
    PAPER.at("VII", "Theorem VII.1"),
    some_power(minimax_risk),
    given=[NORMALISED, PROPORTIONAL],
    controls=[*wrong_powers(minimax_risk), some_power(R_ls)],
)

suboptimal = Claim(
    "bp-suboptimal-in-probability",
    "BP's minimax risk is unbounded relative to that of tuned LS",
    PAPER.at("VII", "Theorem II.3, and the corollary in §VII-B"),
    Tends(minimax_risk / R_star, oo, N),
    given=[NORMALISED, PROPORTIONAL, "s = 1, and both risks are averaged over A as well as z"],
    controls=[BigOmega(minimax_risk / R_star, N ** Rational(3, 4), N), BigO(minimax_risk, R_star, N)],
)
