"""The least worst-case risk of any estimator, and how near the programs come to it."""

from sympy import Eq, Rational, log, sqrt

from theory.berk import PAPER
from theory.berk.blowup import R_star
from theory.berk.notation import NORMALISED, N, R_ls, R_qp, additive, ell, enough_rows, eta, m, s
from theory.berk.probability import epsilon
from theory.claims import Claim, Erratum
from theory.statement import All, AtMost, BigO, BigOmega, Equal
from theory.statistic import Inf, Mean, Quantile, Sup
from theory.symbols import Named

M_star = Named("M_star", "M^{*}", "minimax risk over all estimators, bounded from below by a Bayes risk")
bayes = Named("bayes", "B", "that bound on M* from below")
joint = Named("joint", r"B_{\mathrm{joint}}", "exact Bayes risk for all s spikes at once, which is also at most M*")
factor = Named("factor", "a", "sets the parameter of QP, by λ = a·√(2 log(N/s))")
scale = Named("scale", "c", "a factor that multiplies the normalised matrix")
energy = Named("energy", r"\|A\|_{F}^{2}", "sum of the squared entries of A")


best_qp = Inf(Sup(R_qp, eta), factor)
rate = s * log(N / s)

risk_equivalence = Claim(
    "risk-equivalence",
    "The minimax risk, that of the best QP and the benchmark R* are all of order s·log(N/s)",
    PAPER.at("II", "§II, proposition on risk equivalences, proved in §IX-A, with our log(eN/s) in the last bound"),
    All(BigOmega(M_star, rate, N, s), AtMost(bayes, best_qp), BigO(best_qp, R_star, N, s), BigO(R_star, ell, N, s)),
    given=[
        NORMALISED,
        "Risks are averaged over a Gaussian A as well as z, and sweeping η sweeps the size of the signal",
        "M* is at most QP's worst risk by definition; what can be checked is that the bound B is",
        enough_rows,
    ],
    controls=[
        BigO(M_star, s, N),
        BigO(M_star, rate / s ** Rational(1, 4), s),
        BigO(joint, rate / s ** Rational(1, 4), s),
        BigO(best_qp, R_star / log(N), N),
        BigO(R_star, s, N),
        BigO(R_star, additive, N),
        AtMost(3 * bayes, best_qp),
    ],
    errata=[
        Erratum(
            "unstated condition",
            "§II, proposition on risk equivalences",
            "s must stay well below N. At s = m = N − 1 the hypothesis, which has log(N/s), holds for all large N and "
            "the last bound is a constant, but the risk of tuned LS is not bounded. We simulate N up to 30, with "
            "entries 2ᴺ times the noise, and average over Gaussian matrices. Writing log(eN/s) removes this corner, "
            "and changes only constants for s up to N/2.",
            BigO(R_ls, rate, N).where(Eq(s, N - 1)).without(enough_rows),
        ),
        Erratum("slip", "§II, proposition on risk equivalences", "The definition of M* lacks its expectation."),
    ],
)

deviation = Quantile(abs(energy / N - 1), 1 - epsilon)

frobenius_bound = Claim(
    "minimax-frobenius-bound",
    "No estimator beats s·log(N/s) divided by the mean squared length of the columns",
    PAPER.at("IX", "§IX-C3, the lower bound in the proof of the lemma"),
    All(
        BigOmega(M_star, N / energy * rate, N, s),
        All(Equal(Mean(energy / N), 1), BigO(deviation, sqrt(log(2 / epsilon) / m), m, N)).where(Eq(scale, 1)),
    ),
    given=[f"{NORMALISED}, and then multiplied by c; both sides scale exactly as 1/c², so c is not swept"],
    controls=[
        BigO(M_star, N / energy * rate / s ** Rational(1, 4), s),
        BigO(joint, N / energy * rate / s ** Rational(1, 4), s),
        BigO(M_star, N / energy * s, N),
        Equal(Mean(energy / N), Rational(9, 10)).where(Eq(scale, 1)),
        BigO(deviation, m ** Rational(-3, 4), m),
    ],
    errata=[
        Erratum(
            "unstated condition",
            "§IX-C3, proof of the lower bound",
            "For ‖A‖_F²/N to concentrate, mN is asked to be of order δ⁻²·log(2/ε). That suits independent entries; "
            "with only independent rows, m itself must be of that order. We simulate rows that are each zero or √2 "
            "times a Gaussian one, by the toss of a coin. The lemma stands, since its own hypothesis on m is enough.",
            BigO(deviation, sqrt(log(2 / epsilon) / (m * N)), N),
        )
    ],
    tolerance=0.05,
)
