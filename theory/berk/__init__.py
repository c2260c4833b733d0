"""Berk, Plan and Yilmaz on the parameter sensitivity of three Lasso programs."""

from theory.claims import Paper

EXPERIMENTS = "checks.papers.berk"
PAPER = Paper(
    "berk",
    "Berk, Plan and Yilmaz",
    "On the best choice of Lasso program given data parameters",
    {
        "I": "Introduction",
        "II": "Summary of results",
        "IV": "Tools from probability and geometry",
        "V": "Instability of LS",
        "VI": "Stability of QP",
        "VII": "Instability of BP",
        "IX": "Results inside the proofs",
        "A": "Appendix",
    },
    headline=(
        "ls-cusp", "ls-overconstrained", "qp-right-stability", "program-equivalence", "subgaussian-rip", "sparse-width",
        "descent-cone-width", "polytope-width-upper", "projection-lemma", "borell-tis", "exponent-ceiling",
        "ls-tuned-rate", "bp-underconstrained", "bp-minimax",
    ),
)  # fmt: skip
